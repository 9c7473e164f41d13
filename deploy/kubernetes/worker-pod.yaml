# What all workers share. They have no probe: they serve nothing, and a silent one loses its leases.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: each-worker
spec:
  template:
    metadata:
      labels: {app.kubernetes.io/name: coppice, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # To finish the tasks in hand.
      terminationGracePeriodSeconds: 900
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          env:
            - {name: COPPICE_SERVER, value: "coppice:7411"}
            - {name: COPPICE_TLS_CA, value: /secrets/access/ca.crt}
            - {name: COPPICE_TOKEN_FILE, value: /secrets/access/token}
            # The restricted level leaves no user namespaces for bubblewrap.
            - {name: COPPICE_SANDBOX, value: landlock}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: state, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: access, mountPath: /secrets/access, readOnly: true}
      volumes:
        - {name: state, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
