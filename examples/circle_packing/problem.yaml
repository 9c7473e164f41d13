name: circle-packing
statement: |
  Place 26 circles in the unit square so that the sum of their radii is as large as possible.

  Write pack(), which returns 26 triples (x, y, r). Circles may touch each other and the sides, but
  the check is exact: an overlap of one rounding error fails, so leave a hair of room. Use the
  standard library only. You have 60 seconds.

candidate:
  seeds: [seed.py]
  max_size: 32KiB

stages:
  - name: pack
    produce: [python3, run.py, "{candidate}", "{output}"]
    command: [python3, score.py, "{output}"]
    timeout: 60s
    memory: 1GiB

budget:
  candidates: 200

ignore: [README.md]
