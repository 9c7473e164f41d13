name: bug-fix
statement: |
  A cent goes missing when a cost does not divide evenly.

      $ echo "flat-1 paid 100.00 for flat-1, flat-2, flat-3" | python3 -m tally
      flat-2 owes flat-1 33.33
      flat-3 owes flat-1 33.33
      tally: the books are out by 0.01

  The shares of a cost must add up to it, and differ by at most a cent. The odd cents go to those
  who are named first. A refund, which is a negative cost, must undo its cost exactly.

candidate:
  kind: patch

repository:
  path: repository
  editable: [tally]

generators:
  - agent: {steps: 20}

stages:
  - name: tests
    command: [python3, -m, unittest, discover, --verbose, --start-directory, tests]
    regression: true
    timeout: 1 min

  - name: acceptance
    command: [python3, acceptance_test.py]
    private: [acceptance_test.py]
    holdout: true
    result: exit_code
    timeout: 1 min

selection:
  by: [score, consensus, {vote: {votes: 3}}]

budget:
  candidates: 5

ignore: [README.md]
