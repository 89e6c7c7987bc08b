// From a kubeconfig to a bundle. The cluster may be sick, so this makes few calls at once, and tries none again.

import { tmpdir } from 'node:os';
import { tryTo } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { isoTime } from '../common/time.ts';
import { SNAPSHOT_FILE } from '../model/bundle.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { Bundle } from './bundle.ts';
import { BundleFile } from './bundle-file.ts';
import { Collection } from './collection.ts';
import { connect, type Target } from './connect.ts';
import { timeOf } from './download.ts';
import { type Job, jobsFor } from './logs.ts';
import { findChosen, findControlPlane, type PodChoice } from './pods.ts';
import { collectState } from './state.ts';

export interface CollectSettings extends Target {
  sinceMs: number;
  pods: PodChoice[];
  /** Between the samples of /metrics. */
  sampleMs: number;
  mostBytes: number;
  /** The cluster has answered. `progress` says how far the collection is, whenever it is asked. */
  onStart(context: string, progress: () => string): void;
  /** The rest may then take minutes. */
  onUnready(checks: string[]): void;
}

export interface Collected {
  bundle: Bundle;
  snapshot: Snapshot;
  logCount: number;
}

/** Beside the one call for the cluster's state. */
const LOGS_AT_ONCE = 3;

export async function collect(settings: CollectSettings): Promise<Collected> {
  const { sinceMs, pods, sampleMs, mostBytes, onStart, onUnready } = settings;
  // Made first, so that a directory that cannot be written costs the cluster nothing.
  const snapshotFile = await tryTo(
    `write in ${tmpdir()}, which TMPDIR can change`,
    () => new BundleFile(SNAPSHOT_FILE),
  );
  const { kubectl, ...cluster } = await connect(settings);
  const bundle = new Bundle(mostBytes);
  const collection = new Collection(kubectl, bundle, sinceMs);
  let progress = (): string => 'finding the pods';
  onStart(cluster.context, () => progress());

  /** Gives the jobs that those lead to. */
  async function runAll(jobs: Job[], what: string): Promise<Job[]> {
    const waiting = [...jobs];
    const later: Job[] = [];
    let doneCount = 0;
    progress = () => `${what}${doneCount} of ${counted(jobs.length, 'log')}, ${Math.round(bundle.bytes / 1e6)} MB`;
    const work = async (): Promise<void> => {
      for (let job = waiting.shift(); job; job = waiting.shift()) {
        const next = await job();
        if (next) later.push(next);
        doneCount++;
      }
    };
    await Promise.all(Array.from({ length: LOGS_AT_ONCE }, work));
    return later;
  }

  async function collectLogs(): Promise<void> {
    const containers = await findControlPlane(collection, cluster.platform !== undefined);
    for (const choice of pods) containers.push(...(await findChosen(collection, choice)));
    const distinct = containers.filter(({ pod, name }, index) => {
      return (
        index === containers.findIndex((other) => other.pod.metadata.uid === pod.metadata.uid && other.name === name)
      );
    });
    await runAll(await runAll(jobsFor(collection, distinct), ''), 'the rotations of ');
    progress = () => 'sampling /metrics';
  }
  await Promise.all([collectState(collection, sampleMs, onUnready), collectLogs()]);
  for (const [{ hasLostStart, firstLine }, part] of collection.parts) {
    const firstMs = timeOf(firstLine);
    if (hasLostStart)
      collection.gaps.push({ ...part, reason: 'full', keptFrom: firstMs ? isoTime(firstMs) : undefined });
  }

  const { observations, logs, gaps } = collection;
  const asked = { pods: pods.length > 0 ? pods.map(({ text }) => text) : undefined, since: isoTime(sinceMs) };
  const header = { format: 1, ...cluster, ...asked, end: isoTime(Date.now()) } as const;
  for (const entry of [header, ...observations, ...logs, ...gaps]) snapshotFile.write(`${JSON.stringify(entry)}\n`);
  snapshotFile.flush();
  const logCount = bundle.files.length;
  bundle.add(snapshotFile);
  return { bundle, snapshot: { ...header, observations, gaps }, logCount };
}
