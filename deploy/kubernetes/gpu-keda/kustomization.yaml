# Scales the GPU verifiers too. It needs the components `gpu` and `keda`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scaled-object.yaml]
