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
];

/** The pod that a log's path names, if it is one of the layouts that name one. */
export function originOfPath(path: string): Origin | undefined {
  const portable = path.replaceAll('\\', '/');
  for (const pattern of POD_LOG_PATHS) {
    const groups = pattern.exec(portable)?.groups;
    if (groups) return { ...groups, service: groups.container };
  }
  return undefined;
}
