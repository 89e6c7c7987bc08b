// What an API server's pod says of its logs.

import { posix } from 'node:path';
import type { LogEntry } from '../model/snapshot.ts';
import type { Container } from './pods.ts';

/** OpenShift has it in a config file, and not among the flags. */
const OF_OPENSHIFT = { namespace: 'openshift-kube-apiserver', path: '/var/log/kube-apiserver/audit.log' };

/** On its node. It is `-` where the events go to the pod's own log. */
export function auditPathOf(container: Container): string | undefined {
  const { pod, volumeMounts } = container;
  const isOpenShift = pod.metadata.namespace === OF_OPENSHIFT.namespace;
  const given = flagOf(container, 'audit-log-path') ?? (isOpenShift ? OF_OPENSHIFT.path : undefined);
  if (!given?.startsWith('/')) return given;
  const [mount] = volumeMounts
    .filter(({ mountPath }) => !posix.relative(mountPath, given).startsWith('..'))
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  const onHost = pod.spec.volumes.find(({ name }) => name === mount?.name)?.hostPath?.path;
  return mount && onHost
    ? posix.join(onHost, mount.subPath, posix.relative(mount.mountPath, given))
    : posix.normalize(given);
}

export function settingsOf(container: Container): Pick<LogEntry, 'version' | 'verbosity'> {
  const verbosity = Number(flagOf(container, 'v') ?? 0);
  const logsBlocksAnyway = flagOf(container, 'vmodule')?.includes('trace');
  return {
    version: logsBlocksAnyway ? undefined : /:(v1\.\d+\.\d+)/.exec(container.image)?.[1],
    verbosity: verbosity >= 0 ? verbosity : undefined,
  };
}

/** The flags may be a shell script's words. The last one counts. */
function flagOf({ command, args }: Container, name: string): string | undefined {
  const pattern = new RegExp(String.raw`\s--?${name}[= ]["']?([^\s"']+)`, 'g');
  return [...['', ...command, ...args].join(' ').matchAll(pattern)].at(-1)?.[1];
}
