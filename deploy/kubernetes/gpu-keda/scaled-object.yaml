apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: coppice-gpu-verifier
spec:
  scaleTargetRef: {name: coppice-gpu-verifier}
  minReplicaCount: 0
  maxReplicaCount: 4
  triggers:
    - type: metrics-api
      authenticationRef: {name: coppice}
      metadata:
        url: https://coppice.coppice.svc:7412/api/v1/GetDemand?offer.role=ROLE_VERIFY&offer.labels=gpu&offer.labels=allow:gpus&offer.only_labelled=true
        valueLocation: wanted_slots
        targetValue: "1"
        authMode: bearer,tls
