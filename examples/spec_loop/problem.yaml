name: spec-loop
statement: Implement SPEC.md in Python, with the standard library only.

candidate:
  seeds: [seed.py]
  context: [SPEC.md]
  max_size: 16KiB

stages:
  - name: checks
    command: [python3, checks.py, "{candidate}"]
    result: exit_code
    timeout: 30s

  - name: review
    rubric:
      reviews: 2
      dimensions:
        - name: fidelity
          north_star: true
          weight: 3
          fields:
            - name: behaviour
              question: Does it do all that points 1 to 4 and 6 ask, and nothing else?
              weight: 2
              levels:
                - It is fitted to certain inputs, or leaves a point out.
                - An input that people would often type gives the wrong pages.
                - Only a rare input gives the wrong pages, or takes too long.
                - You can find no input on which it departs from the specification.
            - name: refusals
              question: Does it refuse what point 5 lists?
              levels:
                - Bad input is often accepted.
                - Some bad input is accepted, or a message does not quote the item.
                - All bad input is refused, and each message quotes the item.
        - name: craft
          fields:
            - name: clarity
              question: Could a maintainer check it against the specification in one reading?
              levels:
                - No; it is tangled or repeats itself.
                - With effort.
                - Yes; its names and its shape follow the specification.

search:
  policy: refine

stop:
  threshold: 0.9
  patience: 4

budget:
  candidates: 20

ignore: [README.md]
