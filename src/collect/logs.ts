// Which calls get the logs. The live files come first, since the newest lines matter most if room or patience runs out.

import { isoTime, SECOND_MS } from '../common/time.ts';
import { auditLogPath, podLogPath } from '../model/bundle.ts';
import { auditPathOf, settingsOf } from './api-server-flags.ts';
import type { Collection } from './collection.ts';
import { download, timeOf } from './download.ts';
import { downloadRotations, SERVED_BY_KUBELET, urlOnNode } from './node-files.ts';
import type { Container } from './pods.ts';

/** It gives the job for its rotations, if it may need any. */
export type Job = () => Promise<Job | undefined>;

/** A program logs its first line this soon. */
const STARTING_MS = 5 * SECOND_MS;

export function jobsFor(collection: Collection, containers: Container[]): Job[] {
  const apiServers = containers.filter(({ program }) => program === 'kube-apiserver');
  return [
    ...containers.map((container) => podLogJob(collection, container, false)),
    ...containers.filter((each) => noteRestart(collection, each)).map((each) => podLogJob(collection, each, true)),
    ...apiServers.flatMap((server) => auditLogJob(collection, server) ?? []),
  ];
}

/** Says whether it may have restarted in the time that was asked for. */
function noteRestart({ sinceMs, observations }: Collection, { status, pod }: Container): boolean {
  const { restartCount: count = 0, lastState } = status ?? {};
  const { finishedAt: end, reason, exitCode } = lastState?.terminated ?? {};
  if (!end) return count > 0 || exitCode !== undefined;
  if (Date.parse(end) < sinceMs) return false;
  const detail = [reason, `exit code ${exitCode}`].filter(Boolean).join(', ');
  observations.push({ observed: 'container-restarted', name: pod.metadata.name, start: end, end, count, detail });
  return true;
}

function podLogJob(collection: Collection, container: Container, isPrevious: boolean): Job {
  const { kubectl, sinceMs, logs } = collection;
  const { name, node, status, pod, program } = container;
  const { namespace, name: podName, uid, annotations } = pod.metadata;
  const { restartCount = 0, state, lastState } = status ?? {};
  const path = podLogPath(namespace, podName, name, isPrevious);
  const urlWith = (options: Record<string, string>): string => {
    const query = { container: name, timestamps: 'true', ...(isPrevious && { previous: 'true' }), ...options };
    return `/api/v1/namespaces/${namespace}/pods/${podName}/log?${new URLSearchParams(query)}`;
  };

  const part = { unseen: isPrevious ? 'previous-log' : 'pod-log', name: podName, node } as const;
  const older = { ...part, unseen: 'pod-rotations' } as const;

  // The API gives only the file that is written to. Its first line shows whether an older one is needed.
  async function addRotations(): Promise<undefined> {
    const startMs = Date.parse((isPrevious ? lastState?.terminated : state?.running)?.startedAt ?? '');
    for await (const line of kubectl.lines(urlWith({ limitBytes: '100' }))) {
      if (timeOf(line) <= sinceMs || timeOf(line) <= startMs + STARTING_MS) return;
      break;
    }
    // A static pod's directory goes by the kubelet's own id for it.
    const id = annotations?.['kubernetes.io/config.mirror'] ?? uid;
    // While a container waits to start again, its current log is its previous one.
    const run = restartCount - Number(isPrevious && !state?.waiting);
    const live = `${SERVED_BY_KUBELET}pods/${namespace}_${podName}_${id}/${name}/${run}.log`;
    await downloadRotations(collection, live, { path, part: older });
  }

  return async () => {
    const url = urlWith({ sinceTime: isoTime(sinceMs).replace(/\.\d+/, '') });
    if ((await collection.attempt(part, () => download(collection, { url, path, part }))) === undefined)
      return undefined;
    logs.push({ log: path, ...(program === 'kube-apiserver' && settingsOf(container)) });
    return () => collection.attempt(older, addRotations);
  };
}

function auditLogJob(collection: Collection, server: Container): Job | undefined {
  const { node } = server;
  const live = auditPathOf(server);
  if (live === '-') return undefined;
  const part = { unseen: 'audit-log', node, path: live } as const;
  if (!live?.startsWith(SERVED_BY_KUBELET)) {
    collection.gaps.push({ ...part, reason: live ? 'out-of-reach' : 'absent' });
    return undefined;
  }
  const path = auditLogPath(node, 'audit');
  const older = { ...part, unseen: 'audit-rotations' } as const;
  // The rest of one that is cut short is missing, which beside the next file would pass for a silence.
  const addRotations = (): Promise<undefined> =>
    downloadRotations(collection, live, { path, pathIfCut: auditLogPath(node, 'cut-short'), part: older });
  return async () => {
    const url = urlOnNode(node, live);
    const needsOlder = await collection.attempt(part, () => download(collection, { url, path, part }));
    return needsOlder ? () => collection.attempt(older, addRotations) : undefined;
  };
}
