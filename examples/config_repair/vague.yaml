name: config-repair-vague
statement: The service does not start with this configuration. Mend it, and keep TLS on.

candidate:
  kind: json
  seeds: [config.json]

objective:
  target: 1

stages:
  - name: start
    command: [python3, verify.py, vague, "{candidate}"]
    timeout: 1 min

generators:
  - command: [python3, mender.py, "{brief}", "{output}"]

search:
  policy: refine

budget:
  candidates: 30

ignore: [README.md, "*.yaml"]
