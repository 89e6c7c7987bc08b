// The names that are the same in every cluster, and so say nothing of one. A name that is missing here becomes a pseudonym.

function setOf(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

export const STANDARD_NAMESPACES = setOf('default kube-system kube-public kube-node-lease');

export const STANDARD_USERS = setOf(`
  system:admin system:aggregator system:anonymous system:apiserver system:kube-aggregator system:kube-controller-manager
  system:kube-proxy system:kube-scheduler system:unsecured kubernetes-admin kube-apiserver-kubelet-client`);

/** Those in kube-system. */
export const STANDARD_SERVICE_ACCOUNTS = setOf(`
  attachdetach-controller bootstrap-signer certificate-controller clusterrole-aggregation-controller coredns
  cronjob-controller daemon-set-controller deployment-controller disruption-controller endpoint-controller
  endpointslice-controller endpointslicemirroring-controller ephemeral-volume-controller expand-controller
  generic-garbage-collector horizontal-pod-autoscaler job-controller kube-dns kube-proxy
  legacy-service-account-token-cleaner metrics-server namespace-controller node-controller persistent-volume-binder
  pod-garbage-collector pv-protection-controller pvc-protection-controller replicaset-controller replication-controller
  resource-claim-controller resourcequota-controller root-ca-cert-publisher route-controller service-account-controller
  service-cidrs-controller service-controller statefulset-controller token-cleaner ttl-after-finished-controller
  ttl-controller validatingadmissionpolicy-status-controller`);

export const STANDARD_PROGRAMS = setOf(`
  cloud-controller-manager coredns curl etcd Go-http-client hyperkube k0s k3s kube-apiserver kube-controller-manager
  kube-probe kube-proxy kube-scheduler kubeadm kubectl kubelet kubelite metrics-server Mozilla rke2`);

export const STANDARD_OBJECTS = setOf(`
  cloud-controller-manager coredns default extension-apiserver-authentication kube-controller-manager kube-dns kube-proxy
  kube-root-ca.crt kube-scheduler kubernetes masterleases metrics-server
  catch-all exempt global-default leader-election node-high system workload-high workload-low
  endpoint-controller kube-system-service-accounts probes service-accounts system-leader-election system-node-high
  system-nodes workload-leader-election`);

export const STANDARD_GROUPS = setOf(`
  apps autoscaling batch extensions policy admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io
  authentication.k8s.io authorization.k8s.io certificates.k8s.io coordination.k8s.io custom.metrics.k8s.io
  discovery.k8s.io events.k8s.io external.metrics.k8s.io flowcontrol.apiserver.k8s.io internal.apiserver.k8s.io
  meta.k8s.io metrics.k8s.io networking.k8s.io node.k8s.io rbac.authorization.k8s.io resource.k8s.io scheduling.k8s.io
  storage.k8s.io storagemigration.k8s.io`);

export const STANDARD_RESOURCES = setOf(`
  apiservices bindings certificatesigningrequests clusterrolebindings clusterroles clustertrustbundles componentstatuses
  configmaps controllerrevisions cronjobs csidrivers csinodes csistoragecapacities customresourcedefinitions daemonsets
  deployments deviceclasses endpoints endpointslices events flowschemas horizontalpodautoscalers ingressclasses ingresses
  ipaddresses jobs leasecandidates leases limitranges localsubjectaccessreviews mutatingadmissionpolicies
  mutatingadmissionpolicybindings mutatingwebhookconfigurations namespaces networkpolicies nodes persistentvolumeclaims
  persistentvolumes poddisruptionbudgets pods podsecuritypolicies podtemplates priorityclasses
  prioritylevelconfigurations rangeallocations replicasets replicationcontrollers resourceclaims resourceclaimtemplates
  resourcequotas resourceslices rolebindings roles runtimeclasses secrets selfsubjectaccessreviews selfsubjectreviews
  selfsubjectrulesreviews serviceaccounts servicecidrs services statefulsets storageclasses storageversions
  subjectaccessreviews tokenreviews validatingadmissionpolicies validatingadmissionpolicybindings
  validatingwebhookconfigurations volumeattachments volumeattributesclasses
  apiServerIPInfo serviceipallocations servicenodeportallocations`);

export const STANDARD_SUBRESOURCES = setOf(`
  approval attach binding ephemeralcontainers eviction exec finalize log portforward proxy resize scale status token`);

/** Of the built-in types, as in `*core.Pod`. A version is one too. */
export const STANDARD_GO_PACKAGES = setOf(`
  admissionregistration api apiextensions apiregistration apps autoscaling batch certificates coordination core discovery
  extensions flowcontrol networking node policy rbac resource scheduling storage unstructured`);

/** Of /readyz, and the hooks that it waits for. */
export const STANDARD_CHECKS = setOf(`
  autoregister-completion etcd etcd-readiness informer-sync kms-providers log ping shutdown
  apiservice-registration-controller bootstrap-controller crd-informer-synced priority-and-fairness-config-producer
  rbac/bootstrap-roles scheduling/bootstrap-system-priority-classes start-apiextensions-controllers
  start-service-ip-repair-controllers`);
