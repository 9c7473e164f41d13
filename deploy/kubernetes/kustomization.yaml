# First: deploy/make-secrets deploy/kubernetes/secrets
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: coppice

images:
  - name: coppice
    # Where you pushed the image of deploy/docker/Dockerfile.
    newName: registry.example/coppice
    newTag: 0.1.0

resources:
  - namespace.yaml
  - daemon.yaml
  - workers.yaml
  - network-policy.yaml

# Any of: keda, gpu, and gpu-keda, which needs both.
components: []

patches:
  - path: worker-pod.yaml
    target: {kind: Deployment, labelSelector: app.kubernetes.io/component=worker}

# A secret's name holds a hash of its content, so a change restarts the pods that use it.
secretGenerator:
  - name: coppice-tls
    type: kubernetes.io/tls
    files: [tls.crt=secrets/server.crt, tls.key=secrets/server.key]
  - name: coppice-tokens
    files:
      - secrets/owner.token
      - secrets/reader.token
      - secrets/generate.token
      - secrets/verify.token
      - secrets/judge.token
  - name: coppice-generate
    files: [secrets/ca.crt, token=secrets/generate.token]
  - name: coppice-verify
    files: [secrets/ca.crt, token=secrets/verify.token]
  - name: coppice-judge
    files: [secrets/ca.crt, token=secrets/judge.token]
  - name: coppice-reader
    files: [secrets/ca.crt, token=secrets/reader.token, secrets/client.crt, secrets/client.key]
  - name: coppice-models
    envs: [secrets/models.env]
