# Verifiers with one NVIDIA GPU each, kept for the stages that have `gpus: 1` and `labels: [gpu]`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [verifier.yaml]
