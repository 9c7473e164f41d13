# Scales each pool, from zero, to the slots that the running problems could keep busy.
# It needs KEDA 2.18 or later.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [authentication.yaml, scaled-objects.yaml]
configurations: [references.yaml]
