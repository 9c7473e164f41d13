name: bin-packing
statement: |
  Write the priority function of an online bin packer. Bins hold 150. Items arrive one at a time,
  with whole sizes drawn evenly from 20 to 100, and cannot be moved once placed.

  priority(item, room) is asked about each bin that the item fits in, an empty one (room 150)
  included. The item goes to the bin with the highest priority; of equals, to the fullest.
  The score is the per cent of bins used beyond the lower bound.

candidate:
  seeds: [seed.py]
  max_size: 8KiB

objective:
  goal: minimize

stages:
  - name: pack
    produce: [python3, tabulate.py, "{candidate}", "{output}"]
    command: [python3, score.py, "{output}", search]
    private: [score.py]
    timeout: 10s
    memory: 512MiB

budget:
  candidates: 200

ignore: [README.md, unseen.yaml]
