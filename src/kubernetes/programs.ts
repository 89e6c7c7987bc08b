// Which program a container, a unit or a log file is, by its name in the distributions that we know.

export const CONTROL_PLANE = ['kube-apiserver', 'etcd', 'kube-scheduler', 'kube-controller-manager'];

export function isApiServerName(name: string): boolean {
  return /^(?:kube-?)?api(?:server)?(?:$|[^a-z])/.test(name) || isBundle(name);
}

/** One process that runs the API server among others. */
export function isBundle(name: string): boolean {
  return /^k[03]s|^rke2|kubelite/.test(name);
}

export function isEtcdName(name: string): boolean {
  return /(?:^|[^a-z])etcd(?!-operator)/.test(name);
}

/** A part of Kubernetes other than the API server and etcd. */
export function isComponentName(name: string): boolean {
  return /kubelet|kube-proxy|scheduler|controller-manager/.test(name);
}

/** MicroK8s keeps its objects in dqlite, unless it is told otherwise. */
export function suggestsSqlStore(name: string): boolean {
  return /microk8s|kubelite|\bkine\b|dqlite/.test(name);
}
