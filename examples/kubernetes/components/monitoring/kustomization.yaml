# Scraping and alerts for the Prometheus Operator, and a dashboard for Grafana.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - pod-monitor.yaml
  - rules.yaml
configMapGenerator:
  - name: klogtrace-dashboard
    # The base's namespace does not reach what an overlay adds.
    namespace: kube-system
    files:
      - klogtrace.json=dashboard.json
    options:
      # With a hash, each version would stay behind as another dashboard of the same uid.
      disableNameSuffixHash: true
      labels:
        # What the sidecar of Grafana's Helm chart looks for.
        grafana_dashboard: "1"
