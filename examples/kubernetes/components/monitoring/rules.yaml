# Written by `npm run monitoring`, from src/monitoring and the report's wording.
# Without the operator, what is under `spec` is a rule file for Prometheus 2.42 or later.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: klogtrace
  namespace: kube-system
  labels:
    app.kubernetes.io/name: klogtrace
spec:
  groups:
    - name: klogtrace-cluster
      interval: 15s
      rules:
        - alert: KlogtraceEtcdCorrupt
          expr: max_over_time(klogtrace_condition{condition="etcd-corrupt"}[10m]) == 1
          labels:
            severity: critical
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} in the last 10 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition=\"etcd-corrupt\",basis=\"inferred\",instance=%q,subject=%q}[10m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd's members had different data."
            description: Take a snapshot of a sound member, and replace the one that differs. etcdctl endpoint hashkv --cluster shows which. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceEtcdFull
          expr: max_over_time(klogtrace_condition{condition="etcd-full"}[10m]) == 1
          labels:
            severity: critical
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} in the last 10 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition=\"etcd-full\",basis=\"inferred\",instance=%q,subject=%q}[10m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd's database was full."
            description: Stop whatever fills it. Then compact, defragment each member, and run etcdctl alarm disarm. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceEtcdNoQuorum
          expr: |-
            klogtrace_condition{condition="etcd-no-quorum"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
          for: 15s
          keep_firing_for: 5m
          labels:
            severity: critical
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} just now: {{ if printf `klogtrace_condition_info{condition="etcd-no-quorum",basis="inferred",instance=%q,subject=%q}` $labels.instance $labels.subject | query }}probably {{ end }}etcd had no quorum.'
            description: Check that most members are running, and the network between them. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceEtcdFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="etcd-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none|delays"}
            )[1m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum"}[1m])
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 3 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="etcd-failing",basis="inferred",instance=%q,subject=%q}[1m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd could not serve requests in time.'
            description: "Check etcd's health, its disk and its leader: etcdctl endpoint status --cluster. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceEtcdFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="etcd-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="etcd-failing",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd could not serve requests in time.'
            description: "Check etcd's health, its disk and its leader: etcdctl endpoint status --cluster. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceDatastoreFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="datastore-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none|delays"}
            )[1m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum"}[1m])
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 3 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="datastore-failing",basis="inferred",instance=%q,subject=%q}[1m])` $labels.instance $labels.subject | query }}probably {{ end }}the SQL datastore failed.'
            description: "Check that database: its disk, its size, and whether the kine table's compaction keeps up. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceDatastoreFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="datastore-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="datastore-failing",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}the SQL datastore failed.'
            description: "Check that database: its disk, its size, and whether the kine table's compaction keeps up. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceWebhookFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="webhook-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none|delays"}
            )[1m:15s])
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 3 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="webhook-failing",basis="inferred",instance=%q,subject=%q}[1m])` $labels.instance $labels.subject | query }}probably {{ end }}the webhook {{ or $labels.subject "(unnamed)" }} failed.'
            description: If it is down and fails closed, restore its pods, or set its failurePolicy to Ignore meanwhile. If it fails open, restore its pods, and check what passed meanwhile. If the error is "expired", renew its certificate, and restart its pods. If it is another x509 error, update the caBundle in its configuration, or reissue its certificate. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceWebhookFailing
          expr: max_over_time(klogtrace_condition{condition="webhook-failing"}[5m]) == 1
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="webhook-failing",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}the webhook {{ or $labels.subject "(unnamed)" }} failed.'
            description: If it is down and fails closed, restore its pods, or set its failurePolicy to Ignore meanwhile. If it fails open, restore its pods, and check what passed meanwhile. If the error is "expired", renew its certificate, and restart its pods. If it is another x509 error, update the caBundle in its configuration, or reissue its certificate. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceConversionFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="conversion-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none|delays"}
            )[1m:15s])
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 3 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="conversion-failing",basis="inferred",instance=%q,subject=%q}[1m])` $labels.instance $labels.subject | query }}probably {{ end }}the conversion webhook of {{ or $labels.subject "(unnamed)" }} failed.'
            description: "Check the pods behind that webhook, which this shows: kubectl get crd NAME -o jsonpath='{.spec.conversion}'. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceConversionFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="conversion-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="conversion-failing",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}the conversion webhook of {{ or $labels.subject "(unnamed)" }} failed.'
            description: "Check the pods behind that webhook, which this shows: kubectl get crd NAME -o jsonpath='{.spec.conversion}'. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceAuthorizationFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="authorization-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none|delays"}
            )[1m:15s])
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 3 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="authorization-failing",basis="inferred",instance=%q,subject=%q}[1m])` $labels.instance $labels.subject | query }}probably {{ end }}requests could not be authorized.'
            description: "Check the API server's authorization webhook, and the way to it. If the scheduler or the controller manager gets 403s, check the system: roles and their bindings, and the API server's --authorization-mode. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceAuthorizationFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="authorization-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="authorization-failing",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}requests could not be authorized.'
            description: "Check the API server's authorization webhook, and the way to it. If the scheduler or the controller manager gets 403s, check the system: roles and their bindings, and the API server's --authorization-mode. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceApiserverUnreachable
          expr: |-
            max_over_time((
              klogtrace_condition{condition="apiserver-unreachable"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none|delays"}
            )[1m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[1m])
          for: 7m
          labels:
            severity: critical
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 5 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="apiserver-unreachable",basis="inferred",instance=%q,subject=%q}[1m])` $labels.instance $labels.subject | query }}probably {{ end }}the API server could not be reached at {{ or $labels.subject "(unnamed)" }}.'
            description: "Check that the API server was up, and the way from that pod to {{ or $labels.subject \"(unnamed)\" }}: DNS, any proxy, kube-proxy, the CNI and firewalls. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceApiserverUnreachable
          expr: |-
            max_over_time((
              klogtrace_condition{condition="apiserver-unreachable"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="apiserver-unreachable",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}the API server could not be reached at {{ or $labels.subject "(unnamed)" }}.'
            description: "Check that the API server was up, and the way from that pod to {{ or $labels.subject \"(unnamed)\" }}: DNS, any proxy, kube-proxy, the CNI and firewalls. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceRequestsHanging
          expr: |-
            max_over_time((
              klogtrace_condition{condition="requests-hanging"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none|delays"}
            )[1m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[1m])
          for: 7m
          labels:
            severity: critical
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 5 minutes: requests got no answer."
            description: "This shows what fails now: kubectl get --raw '/readyz?verbose'. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceRequestsHanging
          expr: |-
            max_over_time((
              klogtrace_condition{condition="requests-hanging"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: requests got no answer."
            description: "This shows what fails now: kubectl get --raw '/readyz?verbose'. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceProbesFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="probes-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none|delays"}
            )[1m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[1m])
          for: 7m
          labels:
            severity: critical
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 5 minutes: the API server failed its health probes."
            description: "This shows which check fails: kubectl get --raw '/readyz?verbose'. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceProbesFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="probes-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: the API server failed its health probes."
            description: "This shows which check fails: kubectl get --raw '/readyz?verbose'. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceApiserverDown
          expr: |-
            max_over_time((
              klogtrace_condition{condition="apiserver-down"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[10m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdCorrupt|KlogtraceEtcdFull|KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing|KlogtraceWebhookFailing|KlogtraceConversionFailing"}[10m])
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} in the last 10 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="apiserver-down",basis="inferred",instance=%q,subject=%q}[10m])` $labels.instance $labels.subject | query }}probably {{ end }}the API server ({{ or $labels.subject "(unnamed)" }}) was down.'
            description: If nobody stopped it, find why it died, such as an OOM kill or its liveness probe, in the kubelet's log and the kernel's. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceLeaseLost
          expr: |-
            max_over_time((
              klogtrace_condition{condition="lease-lost"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[10m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdCorrupt|KlogtraceEtcdFull|KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing|KlogtraceWebhookFailing|KlogtraceConversionFailing|KlogtraceAuthorizationFailing|KlogtraceApiserverUnreachable"}[10m])
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} in the last 10 minutes: {{ or $labels.subject "(unnamed)" }} lost its lease.'
            description: Check that its API server was running, and its node and the way between them. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceEtcdSlowDisk
          expr: max_over_time(klogtrace_condition{condition="etcd-slow-disk"}[5m]) == 1
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="etcd-slow-disk",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd member {{ or $labels.subject "(unnamed)" }} had a slow disk.'
            description: Check the disk of {{ or $labels.subject "(unnamed)" }}, and what else writes to it. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceEtcdElections
          expr: |-
            max_over_time((
              klogtrace_condition{condition="etcd-elections"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="etcd-elections",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd changed its leader.'
            description: Check the old leader's disk and CPU, and the network between the members. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceEtcdDefragmenting
          expr: |-
            max_over_time((
              klogtrace_condition{condition="etcd-defragmenting"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdFull"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="etcd-defragmenting",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd member {{ or $labels.subject "(unnamed)" }} was being defragmented.'
            description: Find who runs etcdctl defrag, and have it take each member out of use first. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceEtcdUnreachable
          expr: |-
            max_over_time((
              klogtrace_condition{condition="etcd-unreachable"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="etcd-unreachable",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd could not be reached at {{ or $labels.subject "(unnamed)" }}.'
            description: Check that etcd was running and listening at {{ or $labels.subject "(unnamed)" }}, and why it stopped. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceApiserverFrozen
          expr: |-
            max_over_time((
              klogtrace_condition{condition="apiserver-frozen"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="apiserver-frozen",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}the API server ({{ or $labels.subject "(unnamed)" }}) stood still.'
            description: Check its process and its node for CPU throttling, swapping or a paused VM. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceWatchCacheFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="watch-cache-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdCorrupt|KlogtraceEtcdFull|KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing|KlogtraceWebhookFailing|KlogtraceConversionFailing|KlogtraceApiserverUnreachable"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="watch-cache-failing",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}the watch cache of {{ or $labels.subject "(unnamed)" }} could not fill.'
            description: Start from the cache's error. One stored object that cannot be read stops it. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceCertificateInvalid
          expr: |-
            max_over_time((
              klogtrace_condition{condition="certificate-invalid"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="certificate-invalid",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ if $labels.subject }}a certificate was refused on a connection to {{ $labels.subject }}{{ else }}a certificate was refused{{ end }}.'
            description: "If it has expired, renew that certificate, and restart what uses it. On kubeadm, this lists them: kubeadm certs check-expiration. Check the clocks too. If it has not, reissue that certificate, or give its caller the right authority and address. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceAuthenticationFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="authentication-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="authentication-failing",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ if $labels.subject }}the credentials of {{ $labels.subject }} were refused{{ else }}requests could not be authenticated{{ end }}.'
            description: "{{ if $labels.subject }}Renew its token or certificate, and restart it. The API server's log says why it was refused.{{ else }}If the audit log shows 401s for only a few clients, renew the credentials of those clients. If many get them, check the API server's token webhook, and the way to it.{{ end }} For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceApiserviceUnavailable
          expr: |-
            max_over_time((
              klogtrace_condition{condition="apiservice-unavailable"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="apiservice-unavailable",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}the APIService {{ or $labels.subject "(unnamed)" }} was unavailable.'
            description: "Restore its pods and the way to them from the control plane, or delete it. To see its state: kubectl get apiservice. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtracePeerUnreachable
          expr: |-
            max_over_time((
              klogtrace_condition{condition="peer-unreachable"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="peer-unreachable",basis="inferred",instance=%q,subject=%q}[5m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ or $labels.subject "(unnamed)" }} could not be reached.'
            description: Check that something was listening at {{ or $labels.subject "(unnamed)" }}, and the network to it. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceRequestsFailing
          expr: |-
            max_over_time((
              klogtrace_condition{condition="requests-failing"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[5m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[5m])
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 9 minutes: {{ if $labels.subject }}calls from {{ $labels.subject }} to the API server failed{{ else }}requests failed{{ end }}."
            description: "{{ if $labels.subject }}Check that its API server was running, and its node and the way between them.{{ else }}This shows what fails now: kubectl get --raw '/readyz?verbose'.{{ end }} For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceEtcdMemberDown
          expr: max_over_time(klogtrace_condition{condition="etcd-member-down"}[2m]) == 1
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="etcd-member-down",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ if $labels.subject }}etcd member {{ $labels.subject }} was down{{ else }}an etcd member was down{{ end }}.'
            description: "{{ if $labels.subject }}Find what took {{ $labels.subject }} away: an OOM kill, a reboot, or the network.{{ else }}Find what took that member away: an OOM kill, a reboot, or the network.{{ end }} For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceEtcdSlowPeers
          expr: |-
            max_over_time((
              klogtrace_condition{condition="etcd-slow-peers"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition=\"etcd-slow-peers\",basis=\"inferred\",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}the network between etcd's members was slow."
            description: Check etcd_network_peer_round_trip_time_seconds, and the links between the hosts. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceEtcdSlow
          expr: |-
            max_over_time((
              klogtrace_condition{condition="etcd-slow"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum"}[2m])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="etcd-slow",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}etcd was slow to answer.'
            description: A commit waits for etcd's disk and for its peers. To tell which, see etcd_disk_wal_fsync_duration_seconds and etcd_network_peer_round_trip_time_seconds. If both are low, check the network from the API server to etcd, and whether either was paused or short of CPU. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceDatastoreSlow
          expr: |-
            max_over_time((
              klogtrace_condition{condition="datastore-slow"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum"}[2m])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="datastore-slow",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}the SQL datastore was slow.'
            description: "Check that database: its disk, its size, and whether the kine table's compaction keeps up. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceWebhookSlow
          expr: |-
            max_over_time((
              klogtrace_condition{condition="webhook-slow"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdNoQuorum"}[2m])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="webhook-slow",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ if $labels.subject }}the webhook {{ $labels.subject }} was slow{{ else }}an admission webhook was slow{{ end }}.'
            description: "{{ if $labels.subject }}Check the pods behind {{ $labels.subject }}, and the timeoutSeconds and failurePolicy set there.{{ else }}Only a Trace block names a slow webhook. From 1.31, start the API server with --v=2 to have it log them.{{ end }} For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceConversionSlow
          expr: |-
            max_over_time((
              klogtrace_condition{condition="conversion-slow"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="conversion-slow",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}the conversion webhook of {{ or $labels.subject "(unnamed)" }} was slow.'
            description: "Check the pods behind that webhook, which this shows: kubectl get crd NAME -o jsonpath='{.spec.conversion}'. For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceAuthenticationSlow
          expr: |-
            max_over_time((
              klogtrace_condition{condition="authentication-slow"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="authentication-slow",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}authentication was slow.'
            description: Check the API server's token webhook or identity provider. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceAuthorizationSlow
          expr: |-
            max_over_time((
              klogtrace_condition{condition="authorization-slow"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="authorization-slow",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}authorization was slow.'
            description: Check the API server's authorization webhook. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceQueueFull
          expr: |-
            max_over_time((
              klogtrace_condition{condition="queue-full"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[2m])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition=\"queue-full\",basis=\"inferred\",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ if $labels.subject }}{{ $labels.subject }} filled the API server's queue{{ else }}the API server's queue was full{{ end }}."
            description: "{{ if $labels.subject }}Slow {{ $labels.subject }} down, or give it a FlowSchema and a priority level of its own. To watch the queue: kubectl get --raw '/debug/api_priority_and_fairness/dump_requests?includeRequestDetails=1'.{{ else }}Check who fills that priority level: kubectl get --raw '/debug/api_priority_and_fairness/dump_requests?includeRequestDetails=1'.{{ end }} For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceSlowBeforeHandler
          expr: |-
            max_over_time((
              klogtrace_condition{condition="slow-before-handler"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdFailing|KlogtraceDatastoreFailing"}[2m])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="slow-before-handler",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}requests waited for authentication, the queue or authorization.'
            description: To tell which, start the API server with --v=3, which logs a line for every request. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceHeavyLists
          expr: |-
            max_over_time((
              klogtrace_condition{condition="heavy-lists"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="heavy-lists",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ if $labels.subject }}{{ $labels.subject }} made heavy lists{{ else }}clients made heavy lists{{ end }}.'
            description: "{{ if $labels.subject }}Have {{ $labels.subject }} watch instead, or list in pages: with a limit, and without resourceVersion=0, at which the limit is ignored. If the responses are small, check the client's link and its CPU.{{ else }}Have them watch instead, or list in pages: with a limit, and without resourceVersion=0, at which the limit is ignored. If the responses are small, check the client's link and its CPU.{{ end }} For the chain and its log lines, run klogtrace report on that node's logs."
        - alert: KlogtraceRequestStorm
          expr: |-
            max_over_time((
              klogtrace_condition{condition="request-storm"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdFull|KlogtraceEtcdNoQuorum|KlogtraceWebhookFailing"}[2m])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="request-storm",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ or $labels.subject "(unnamed)" }} made a storm of requests.'
            description: Have it watch or cache, or limit it with a FlowSchema. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceRetryLoop
          expr: |-
            max_over_time((
              klogtrace_condition{condition="retry-loop"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdFull|KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing|KlogtraceWebhookFailing"}[2m])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="retry-loop",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ or $labels.subject "(unnamed)" }} was in a retry loop.'
            description: If it gets 401s, renew its credentials, and have it back off. If it gets 403s, give it that right or stop it asking, and have it back off. If it gets 409s, restart it, and fix its retry. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceClientThrottling
          expr: |-
            max_over_time((
              klogtrace_condition{condition="client-throttling"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
            unless on (cluster) max_over_time(ALERTS{alertstate="firing", severity="critical", alertname=~"KlogtraceEtcdFull|KlogtraceEtcdNoQuorum|KlogtraceEtcdFailing|KlogtraceDatastoreFailing|KlogtraceWebhookFailing"}[2m])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="client-throttling",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}{{ or $labels.subject "(unnamed)" }} waited in its own rate limiter.'
            description: Raise that client's QPS and burst, or have it ask for less. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceBackendSlow
          expr: |-
            max_over_time((
              klogtrace_condition{condition="backend-slow"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition=\"backend-slow\",basis=\"inferred\",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}a metrics API's own backend was slow."
            description: Check the adapter's source, such as Prometheus, the kubelets or a cloud API. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceOperationSlow
          expr: |-
            max_over_time((
              klogtrace_condition{condition="operation-slow"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: 'Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: {{ if printf `max_over_time(klogtrace_condition_info{condition="operation-slow",basis="inferred",instance=%q,subject=%q}[2m])` $labels.instance $labels.subject | query }}probably {{ end }}"{{ or $labels.subject "(unnamed)" }}" was slow.'
            description: Check how much that operation has to do, and its node's CPU and disk. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceSlowInStep
          expr: |-
            max_over_time((
              klogtrace_condition{condition="slow-in-step"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: unrelated calls were slow in step."
            description: The API server itself may have stood still. Check its CPU throttling and swapping. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceSlowForSeveralReasons
          expr: |-
            max_over_time((
              klogtrace_condition{condition="slow-for-several-reasons"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: requests were slow for no single cause."
            description: If all are slow at once, check the CPU of the node that they share. For the chain and its log lines, run klogtrace report on that node's logs.
        - alert: KlogtraceSlowUnexplained
          expr: |-
            max_over_time((
              klogtrace_condition{condition="slow-unexplained"} == 1
              unless ignoring (basis, harm) klogtrace_condition_info{harm=~"none"}
            )[2m:15s])
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: "Seen on {{ or $labels.node $labels.instance }} for over 7 minutes: requests were slow."
            description: At --v=4 a Trace block prints every step. Check the API server's CPU too. For the chain and its log lines, run klogtrace report on that node's logs.
    - name: klogtrace-health
      rules:
        - alert: KlogtraceDown
          expr: up{job="klogtrace"} == 0 or absent(up{job="klogtrace"})
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: '{{ with or $labels.node $labels.instance }}Prometheus cannot scrape {{ or $labels.container "klogtrace" }} on {{ . }}.{{ else }}Prometheus finds no klogtrace pod.{{ end }}'
            description: Run kubectl describe pods -A -l app.kubernetes.io/name=klogtrace. If they run, check the network policies and Prometheus's podMonitorSelector.
        - alert: KlogtraceInTrouble
          expr: klogtrace_trouble == 1
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: klogtrace on {{ or $labels.node $labels.instance }} cannot {{ if eq $labels.of "backend" }}deliver spans{{ else if eq $labels.of "logs" }}read a log{{ else }}save its progress{{ end }}.
            description: "{{ if eq $labels.of \"backend\" }}Check the backend's address, credentials and CA. Spans wait in the spool meanwhile.{{ else if eq $labels.of \"logs\" }}Check the file's owner and mode before it rotates away.{{ else }}Check the space and permissions of its state directory.{{ end }} Its log and /readyz have the error."
        - alert: KlogtraceSpoolNearlyFull
          expr: klogtrace_spool_bytes / klogtrace_spool_limit_bytes > 0.8
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: klogtrace's spool on {{ or $labels.node $labels.instance }} is {{ humanizePercentage $value }} full.
            description: Once it is full, spans wait in the logs, and are lost when those rotate away. Restore the backend, or raise --spool-size.
        - alert: KlogtraceFallingBehind
          expr: |-
            min_over_time(klogtrace_bytes_behind[5m]) - min_over_time(klogtrace_bytes_behind[5m] offset 15m) > 5e6
            unless ignoring (of) klogtrace_trouble{of="backend"} == 1
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: The logs on {{ or $labels.node $labels.instance }} grow faster than klogtrace delivers them.
            description: Raise its CPU limit if it is throttled, or check how fast the backend answers.
        - alert: KlogtraceSilentServer
          expr: klogtrace_silent_servers > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: klogtrace cannot see the slow requests of the API server on {{ or $labels.node $labels.instance }}.
            description: "It logs no Trace block: from 1.31 none is logged below --v=2, however slow a request is. Add its audit log, which has every slow request. Or start the API server with --v=2. Unless it has --profiling=false, you can raise its level without a restart, but only on the replica that answers: printf 2 | kubectl replace --raw /debug/flags/v -f -"
        - alert: KlogtraceLogsLost
          expr: |-
            increase(klogtrace_files_lost_total[15m]) > 0
            or (klogtrace_files_lost_total > 0 unless last_over_time(klogtrace_files_lost_total[6h] offset 15m))
          labels:
            severity: warning
          annotations:
            summary: A log on {{ or $labels.node $labels.instance }} was deleted or damaged before klogtrace had read it.
            description: klogtrace's log names the file. If an outage came first, raise --spool-size, or keep logs longer with the kubelet's containerLogMaxFiles.
        - alert: KlogtraceSpansLost
          expr: |-
            increase(klogtrace_spans_rejected_total[15m]) > 0
            or (klogtrace_spans_rejected_total > 0 unless last_over_time(klogtrace_spans_rejected_total[6h] offset 15m))
          labels:
            severity: warning
          annotations:
            summary: The backend refused spans from {{ or $labels.node $labels.instance }}.
            description: klogtrace's log says why, and rejected.jsonl in its state directory keeps those that were refused singly.
