name: cap-set
statement: |
  A cap set is a set of vectors over {0, 1, 2} in which no three distinct ones add up to zero,
  modulo 3, in every coordinate. Find a large one in dimension n = 8.

  Write priority(vector, n), which gives a float for a tuple of n digits. The vectors are offered in
  order of falling priority, ties in lexicographic order, and each is taken unless it would complete
  such a triple. The score is the number taken. Use the standard library only.

candidate:
  seeds: [seed.py]
  max_size: 32KiB

stages:
  - name: build
    produce: [python3, run.py, "{candidate}", "{output}"]
    command: [python3, score.py, "{output}"]
    timeout: 30s
    memory: 1GiB

budget:
  candidates: 200

ignore: [README.md]
