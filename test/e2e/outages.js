// A full etcd, long ago and now, as a node's logs have it.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/processes.js';

/** The recorded outage of a full etcd, in the logs of the four programs that the pod reads. */
export function addOldOutage(node) {
  const files = ['etcd-1', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager'];
  for (const name of files) {
    const container = name.replace('-1', '');
    const path = join(node, `var/log/pods/kube-system_${container}-old_9f8e/${container}/0.log`);
    cpSync(join(ROOT, `examples/chains/etcd-full/${name}.log`), path);
  }
}

/** A line of the API server's, with the time of this moment. */
export function klogLineNow(message) {
  const [, month, day, time] = /-(\d+)-(\d+)T(.*)Z/.exec(new Date().toISOString());
  return `E${month}${day} ${time}000       1 ${message}\n`;
}

export const ETCD_IS_FULL =
  'status.go:71] "Unhandled Error" err="apiserver received an error that is not an metav1.Status: rpctypes.EtcdError{code:0x8, desc:\\"etcdserver: mvcc: database space exceeded\\"}: etcdserver: mvcc: database space exceeded" logger="UnhandledError"';
