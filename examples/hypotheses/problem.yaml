name: hypotheses
statement: |
  Since the spring, the tomato plants of one greenhouse bay have wilted on some afternoons, and their
  yield has fallen. Propose one hypothesis for the cause, in under 300 words of Markdown with the
  sections Claim, Evidence and Test.

  Under Evidence, quote the documents word for word, each quotation on a line of its own that starts
  with `>`, and say what follows from it. Deal with what speaks against the claim too. Under Test,
  give one cheap experiment, and the result that would refute the claim.

candidate:
  kind: text
  suffix: .md
  context: [evidence]
  max_size: 4KiB

stages:
  - name: quotations
    command: [python3, check_quotations.py, "{candidate}"]
    timeout: 30s

  - name: review
    rubric:
      reviews: 1
      dimensions:
        - name: soundness
          north_star: true
          floor: 0.5
          fields:
            - name: consistency
              question: Does the claim agree with the documents?
              levels:
                - One of them rules it out.
                - None rules it out, but it leaves much unexplained.
                - It explains which plants wilt, when, and since when.
        - name: testability
          floor: 0.5
          fields:
            - name: test
              question: Could the test refute the claim?
              levels: ["No.", "Yes, with its rivals.", "Yes, and tell it from its rivals."]

  - name: ranking
    tournament:
      judge:
        criteria: Prefer the claim that explains more of the evidence with fewer assumptions, and then the sharper test.
      matches: 2
      meta_review_every: 12

search:
  operators: {edit: 2, rewrite: 1, cross: 1}

selection:
  finalists: 4

budget:
  candidates: 12

ignore: [README.md]
