/** Who wrote a line, as far as its path and wrappers say. */
export interface Origin {
  service?: string;
  cluster?: string;
  host?: string;
  namespace?: string;
  pod?: string;
  podUid?: string;
  container?: string;
}

const POD_LOG_PATHS = [
  // /var/log/pods/kube-system_etcd-a_0a1b2c/etcd/0.log
  /(?:^|\/)(?<namespace>[a-z\d-]+)_(?<pod>[a-z\d.-]+)_(?<podUid>[\w-]+)\/(?<container>[a-z\d-]+)\/\d+\.log[^/]*$/,
  // /var/log/containers/etcd-a_kube-system_etcd-<64 hex digits>.log
  /(?:^|\/)(?<pod>[a-z\d.-]+)_(?<namespace>[a-z\d-]+)_(?<container>[a-z\d-]+)-[\da-f]{64}\.log[^/]*$/,
  // must-gather: namespaces/openshift-etcd/pods/etcd-a/etcd/etcd/logs/current.log
  /(?:^|\/)namespaces\/(?<namespace>[^/]+)\/pods\/(?<pod>[^/]+)\/(?<container>[^/]+)\/[^/]+\/logs\//,
  // must-gather: audit_logs/openshift-apiserver/node-a-audit.log.gz
  /(?:^|\/)audit_logs\/(?<service>[a-z-]+)\/[^/]+$/,
  // Troubleshoot's support bundle: cluster-resources/pods/logs/kube-system/etcd-a/etcd-previous.log
  /(?:^|\/)cluster-resources\/pods\/logs\/(?<namespace>[^/]+)\/(?<pod>[^/]+)\/(?<container>[^/]+?)(?:-previous)?\.log$/,
  // Our own bundle: logs-by-pod/kube-system/etcd-a/etcd-previous.log
  /(?:^|\/)logs-by-pod\/(?<namespace>[^/]+)\/(?<pod>[^/]+)\/(?<container>[^/]+?)(?:-previous)?\.log$/,
];
const POD_NAME = /^[a-z\d][a-z\d.]*-[a-z\d.-]+$/;
/** A static pod's name ends in its node's, which can be anything. */
const STATIC_POD = /^(?:etcd|kube-(?:apiserver|controller-manager|scheduler|proxy))(?=-)/;
/** A controller adds a hash, random letters without vowels, or a number: coredns-5d78c9869d-x7k2p. */
const GENERATED_END = /(?:(?:-[b-df-hj-np-tv-z2-9]{6,10})?-[b-df-hj-np-tv-z2-9]{5}|-\d+)$/;

/** The pod that a log's path names, if it is one of the layouts that name one. */
export function originOfPath(path: string): Origin | undefined {
  const portable = path.replaceAll('\\', '/');
  for (const pattern of POD_LOG_PATHS) {
    const groups = pattern.exec(portable)?.groups;
    if (groups) return { ...groups, service: groups.service ?? groups.container };
  }
  return undefined;
}

/** The program that a pod is named after. Undefined when the text does not look like a pod's name. */
export function programOfPod(name: string): string | undefined {
  if (!POD_NAME.test(name)) return undefined;
  return STATIC_POD.exec(name)?.[0] ?? name.replace(GENERATED_END, '');
}
