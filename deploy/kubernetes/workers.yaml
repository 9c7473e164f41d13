# worker-pod.yaml completes these. None names its replicas, so `apply` does not undo scaling.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coppice-generator
  labels: {app.kubernetes.io/component: worker}
spec:
  selector:
    matchLabels: {coppice/pool: generator}
  template:
    metadata:
      labels: {coppice/pool: generator}
    spec:
      containers:
        - name: worker
          image: coppice
          args:
            - worker
            - --role=generate
            - --slots=8
            - --name=$(POD)
            - --state=/data
            - --log-format=json
          envFrom:
            - secretRef: {name: coppice-models}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 4Gi}
      volumes:
        - {name: access, secret: {secretName: coppice-generate, defaultMode: 0440}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coppice-judge
  labels: {app.kubernetes.io/component: worker}
spec:
  selector:
    matchLabels: {coppice/pool: judge}
  template:
    metadata:
      labels: {coppice/pool: judge}
    spec:
      containers:
        - name: worker
          image: coppice
          args:
            - worker
            - --role=judge
            - --slots=8
            - --name=$(POD)
            - --state=/data
            - --log-format=json
          envFrom:
            - secretRef: {name: coppice-models}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 4Gi}
      volumes:
        - {name: access, secret: {secretName: coppice-judge, defaultMode: 0440}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coppice-verifier
  labels: {app.kubernetes.io/component: worker}
spec:
  selector:
    matchLabels: {coppice/pool: verifier}
  template:
    metadata:
      labels: {coppice/pool: verifier}
    spec:
      containers:
        - name: worker
          image: coppice
          args:
            - worker
            - --role=verify
            - --slots=2
            - --name=$(POD)
            - --state=/data
            - --log-format=json
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 8Gi}
      volumes:
        - {name: access, secret: {secretName: coppice-verify, defaultMode: 0440}}
