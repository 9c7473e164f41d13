name: paper-review
statement: |
  Write a short research note in Markdown on how to place points for numerical integration over the
  unit cube, so as to beat independent random points. Give it the sections Idea, Experiment, Results
  and Limits.

  Experiment holds the note's one Python code block, which defines points(n, dimensions, rng): a list
  of n points in the unit cube. It may use the standard library, with rng, a random.Random, as its only
  source of chance. It is run 40 times with n = 256 in 4 dimensions, on three integrands:

  - smooth: the product of 1 + (x - 1/2) over the coordinates
  - peak: exp(-9 r²), where r is the distance from the centre
  - step: 1 where the coordinates add up to less than 3/2, and otherwise 0

  For each, the run measures how many times smaller the root mean square error is than that of
  independent points. Results has a table with a row for each, as `| smooth | 1.23 |`. Every number
  with a decimal point in the prose must be one that the run measured. You cannot know them before the
  run: give your best guess, and you will be told the true ones.

candidate:
  kind: text
  seeds: [seed.md]
  max_size: 16KiB

stages:
  - name: experiment
    produce: [python3, run.py, "{candidate}", "{output}"]
    command: [python3, measure.py, "{output}"]
    timeout: 1 min
    memory: 1GiB

  - name: numbers
    command: [python3, check_numbers.py, "{candidate}"]
    timeout: 30s

  - name: review
    rubric:
      reviews: 3
      artifacts: [results.json]
      dimensions:
        - name: contribution
          north_star: true
          floor: 0.25
          weight: 2
          fields:
            - name: gain
              question: Going by results.json, how far does the method beat independent points?
              levels:
                - On no integrand.
                - Clearly on one integrand.
                - Clearly on two.
                - On all three, and tenfold on at least one.
        - name: soundness
          floor: 0.5
          fields:
            - name: claims
              question: Does the note claim only what its code and the run support?
              levels:
                - It describes another method than its code, or claims what was not measured.
                - It overstates, or passes over a weak result.
                - Each claim is supported, and the weak results are explained.
        - name: presentation
          fields:
            - name: clarity
              question: Could a reader rebuild the method from the prose?
              levels: ["No.", Roughly., "Yes, and would know why it works."]

search:
  policy: refine

stop:
  threshold: 0.95
  patience: 8

budget:
  candidates: 30

ignore: [README.md]
