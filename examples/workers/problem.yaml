name: round-trip
statement: Order the stops, one on each line, so that the round trip through them all is short.

candidate:
  kind: text
  seeds: [seed.txt]

objective:
  metric: length
  goal: minimize

stages:
  - name: measure
    worker: route-measurer
    private: [map.json]

generators:
  - worker: route-untangler

search:
  seed: 1

budget:
  candidates: 40

ignore: [README.md, .gitignore, build, go_verifier, typescript_generator]
