# The same stage on other instances, for `coppice verify`.
statement: Check a priority function on instances that no search has seen.

objective:
  goal: minimize

stages:
  - name: unseen
    produce: [python3, tabulate.py, "{candidate}", "{output}"]
    command: [python3, score.py, "{output}", unseen]
    private: [score.py]
    timeout: 10s
    memory: 512MiB
