apiVersion: apps/v1
kind: Deployment
metadata:
  name: coppice-gpu-verifier
  labels: {app.kubernetes.io/component: worker}
spec:
  selector:
    matchLabels: {coppice/pool: gpu-verifier}
  template:
    metadata:
      labels: {coppice/pool: gpu-verifier}
    spec:
      containers:
        - name: worker
          image: coppice
          args:
            - worker
            - --role=verify
            - --slots=1
            - --label=gpu
            - --allow=gpus
            - --only-labelled
            - --name=$(POD)
            - --state=/data
            - --log-format=json
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {memory: 16Gi, nvidia.com/gpu: 1}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      volumes:
        - {name: access, secret: {secretName: coppice-verify, defaultMode: 0440}}
