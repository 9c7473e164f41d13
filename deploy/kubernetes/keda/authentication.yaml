apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: coppice
spec:
  secretTargetRef:
    - {parameter: token, name: coppice-reader, key: token}
    - {parameter: ca, name: coppice-reader, key: ca.crt}
    # KEDA reads `ca` only in its `tls` mode, which insists on these. The daemon does not.
    - {parameter: cert, name: coppice-reader, key: client.crt}
    - {parameter: key, name: coppice-reader, key: client.key}
