apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: klogtrace
  # The base's namespace does not reach what an overlay adds.
  namespace: kube-system
  labels:
    app.kubernetes.io/name: klogtrace
spec:
  # The rules look for job="klogtrace".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: klogtrace
  podMetricsEndpoints:
    - port: metrics
      # A moment, such as a lost lease, shows for only 20 s.
      interval: 15s
      relabelings:
        - { sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node }
    - port: otel-metrics
      interval: 30s
      relabelings:
        - { sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node }
