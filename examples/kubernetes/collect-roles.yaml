# The least that `klogtrace collect` and --context need. This binds nobody:
#   kubectl create clusterrolebinding klogtrace-collect --clusterrole=klogtrace-collect --user=USER
# Bound so, it shows every pod's log and its spec, with any environment that is written there. To narrow that, move the
# first two rules to a Role in kube-system.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: klogtrace-collect
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  - nonResourceURLs: [/metrics, /readyz, /version]
    verbs: [get]
---
# For the audit log and rotated logs only. It is NOT read-only: `get` on nodes/proxy opens the kubelet's whole API, which
# can run commands in any pod of that node, past admission and the audit log. Bind it only to someone who is an admin
# anyway, and name the control-plane nodes in resourceNames.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: klogtrace-collect-node-logs
rules:
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
