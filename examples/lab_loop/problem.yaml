name: lab-loop
statement: |
  Design a paper helicopter that falls as slowly as possible. It is cut from one strip of 80 g/m² office
  paper: two wings side by side at the top, bent out in opposite directions, and below them a body,
  whose sides are folded in to form a stem.

  Answer with one JSON object. `width`, `wing_length`, `body_length` and `stem_width` are in
  millimetres, `paper_clips` is how many go on the end of the stem, and `rationale` says in two
  sentences why it should beat what has been measured.

candidate:
  kind: json
  seeds: [seed.json]

stages:
  - name: buildable
    command: [python3, check_design.py, "{candidate}"]
    timeout: 30s

  - name: ranking
    tournament:
      judge:
        criteria: Which is more worth building next? Go by physics, and above all by what has been measured.
      matches: 2

  - name: lab
    manual:
      instructions: >-
        Build it, and drop it three times from 2.5 m. Under `seconds`, give the mean time of the fall. If it
        does not spin, write no under `valid`. Under `feedback`, say what you saw.
      term: 14 days
    round:
      size: 6
      top: 3
      budget: 9
      by: {metric: seconds, goal: maximize}

budget:
  candidates: 18

ignore: [README.md, "*.csv"]
