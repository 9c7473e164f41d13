# Each `targetValue` is that worker's --slots.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: coppice-generator
spec:
  scaleTargetRef: {name: coppice-generator}
  minReplicaCount: 0
  maxReplicaCount: 4
  triggers:
    - type: metrics-api
      authenticationRef: {name: coppice}
      metadata:
        url: https://coppice.coppice.svc:7412/api/v1/GetDemand?offer.role=ROLE_GENERATE
        valueLocation: wanted_slots
        targetValue: "8"
        authMode: bearer,tls
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: coppice-judge
spec:
  scaleTargetRef: {name: coppice-judge}
  minReplicaCount: 0
  maxReplicaCount: 4
  triggers:
    - type: metrics-api
      authenticationRef: {name: coppice}
      metadata:
        url: https://coppice.coppice.svc:7412/api/v1/GetDemand?offer.role=ROLE_JUDGE
        valueLocation: wanted_slots
        targetValue: "8"
        authMode: bearer,tls
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: coppice-verifier
spec:
  scaleTargetRef: {name: coppice-verifier}
  minReplicaCount: 0
  maxReplicaCount: 32
  triggers:
    - type: metrics-api
      authenticationRef: {name: coppice}
      metadata:
        url: https://coppice.coppice.svc:7412/api/v1/GetDemand?offer.role=ROLE_VERIFY
        valueLocation: wanted_slots
        targetValue: "2"
        authMode: bearer,tls
