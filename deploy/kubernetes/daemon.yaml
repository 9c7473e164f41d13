apiVersion: v1
kind: Service
metadata:
  name: coppice
spec:
  selector: {app.kubernetes.io/name: coppice, app.kubernetes.io/component: daemon}
  ports:
    - {name: grpc, port: 7411, targetPort: grpc}
    - {name: https, port: 7412, targetPort: https}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coppice
spec:
  # A second would have a database of its own.
  replicas: 1
  serviceName: coppice
  selector:
    matchLabels: {app.kubernetes.io/name: coppice, app.kubernetes.io/component: daemon}
  template:
    metadata:
      labels: {app.kubernetes.io/name: coppice, app.kubernetes.io/component: daemon}
      annotations: {kubectl.kubernetes.io/default-container: daemon}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: tokens
          image: coppice
          command: [coppice-register-tokens, /data/coppice.db, /secrets/tokens]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tokens, mountPath: /secrets/tokens, readOnly: true}
      containers:
        - name: daemon
          image: coppice
          args:
            - serve
            - --db=/data/coppice.db
            - --listen=unix:/tmp/coppice.socket
            - --listen=0.0.0.0:7411
            - --http=0.0.0.0:7412
            - --http-host=coppice
            - --http-host=coppice.coppice.svc
            - --tls-cert=/secrets/tls/tls.crt
            - --tls-key=/secrets/tls/tls.key
            - --log-format=json
          env:
            # For `kubectl exec`, and the probes.
            - {name: COPPICE_SERVER, value: "unix:/tmp/coppice.socket"}
          ports:
            - {name: grpc, containerPort: 7411}
            - {name: https, containerPort: 7412}
          # Not /healthz, which fails on a full disk: the daemon then still serves reads, and a
          # restart makes no room. Kubernetes' gRPC probe has no TLS.
          startupProbe:
            exec: {command: [coppice, list]}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 300
          readinessProbe:
            exec: {command: [coppice, list]}
            timeoutSeconds: 10
          livenessProbe:
            exec: {command: [coppice, list]}
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 4
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: tls, secret: {secretName: coppice-tls, defaultMode: 0440}}
        - {name: tokens, secret: {secretName: coppice-tokens, defaultMode: 0440}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        # It must be a block device. SQLite's write-ahead log does not work over NFS.
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
