apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: coppice-deny-the-rest
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: coppice}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: coppice-daemon
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: coppice, app.kubernetes.io/component: daemon}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: coppice, app.kubernetes.io/component: worker}
      ports: [{port: 7411}]
    # Label the namespaces of your clients, of Prometheus and of KEDA so.
    - from:
        - namespaceSelector:
            matchLabels: {coppice/client: "true"}
      ports: [{port: 7411}, {port: 7412}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: coppice-workers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: coppice, app.kubernetes.io/component: worker}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: coppice, app.kubernetes.io/component: daemon}
      ports: [{port: 7411}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: coppice-models
spec:
  podSelector:
    matchExpressions:
      - {key: coppice/pool, operator: In, values: [generator, judge]}
  policyTypes: [Egress]
  egress:
    # Public addresses only. A model within your own network needs a rule of its own.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports: [{port: 443}]
