# Tells kustomize where else a generated secret's name stands.
nameReference:
  - kind: Secret
    fieldSpecs:
      - {kind: TriggerAuthentication, path: spec/secretTargetRef/name}
