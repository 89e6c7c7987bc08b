// What any cluster says of itself, a managed one too. These calls go one after the other.

import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '../common/time.ts';
import type { Observation } from '../model/snapshot.ts';
import { CallError } from './call-error.ts';
import type { Collection } from './collection.ts';
import { compareSamples, failuresSinceStart, isWanted, unavailableApiServices } from './counters.ts';
import { Kubectl } from './kubectl.ts';
import { failedChecks, leaseChanges, listLeases, readApiServices, readEvents } from './objects.ts';
import { Sample } from './sample.ts';

type Samples = [Sample, ...Sample[]];

/** Each call may reach another replica. Of this many, two are of one, for up to four replicas. */
const MOST_SAMPLES = 5;
const RETRY_MS = 2 * SECOND_MS;
/** /metrics asks etcd for its size, and takes 20 s to give up. */
const WAIT_FOR_ETCD_MS = 25 * SECOND_MS;

export async function collectState(
  collection: Collection,
  sampleMs: number,
  onUnready: (checks: string[]) => void,
): Promise<void> {
  const { kubectl, observations, sinceMs } = collection;
  const observe = async (unseen: 'readyz' | 'apiservices' | 'events', read: typeof readEvents): Promise<boolean> => {
    const found = await collection.attempt({ unseen }, () => read(collection));
    observations.push(...(found ?? []));
    return found !== undefined;
  };

  await observe('readyz', failedChecks);
  const checks = observations.flatMap(({ observed, name }) => (observed === 'check-failed' && name) || []);
  if (checks.length > 0) onUnready(checks);
  const hasApiServices = await observe('apiservices', readApiServices);
  const leases = await collection.attempt({ unseen: 'leases' }, () => listLeases(kubectl));
  const first = await collection.attempt({ unseen: 'metrics' }, () => takeSample(collection));
  if (first || leases) await pause(collection, (first?.taken.last ?? Date.now()) + sampleMs - Date.now());
  if (first) {
    const samples: Samples = [first];
    const rises = (await collection.attempt({ unseen: 'metrics' }, () => compareWithLater(collection, samples))) ?? [];
    const failing = rises.filter(({ observed }) => observed === 'webhook-failed').map(({ name }) => name);
    observations.push(...rises, ...failuresSinceStart(samples).filter(({ name }) => !failing.includes(name)));
    if (!hasApiServices) observations.push(...unavailableApiServices(first));
  }
  const later = leases && (await collection.attempt({ unseen: 'leases' }, () => listLeases(kubectl)));
  // Only these need etcd, so they come last.
  await observe('events', readEvents);
  const told = observations.filter(({ observed }) => observed === 'leader-elected').map(({ name }) => name);
  const changes = leases ? leaseChanges(leases, later, sinceMs) : [];
  observations.push(...changes.filter(({ observed, name }) => observed !== 'leader-elected' || !told.includes(name)));
}

/** Adds to `samples` each that is of another replica. */
async function compareWithLater(collection: Collection, samples: Samples): Promise<Observation[]> {
  while (samples[0].startMs !== undefined && samples.length < MOST_SAMPLES) {
    if (samples.length > 1) await pause(collection, RETRY_MS);
    const sample = await takeSample(collection);
    const earlier = samples.find(({ startMs }) => startMs === sample.startMs);
    if (earlier) return compareSamples(earlier, sample);
    samples.push(sample);
  }
  throw new CallError('other-replicas');
}

async function takeSample({ kubectl }: Collection): Promise<Sample> {
  const patient = new Kubectl({ ...kubectl.settings, timeoutMs: kubectl.settings.timeoutMs + WAIT_FOR_ETCD_MS });
  const first = Date.now();
  const lines: string[] = [];
  for await (const line of patient.lines('/metrics')) if (isWanted(line)) lines.push(line);
  return new Sample(lines, { first, last: Date.now() });
}

/** After Ctrl-C it is the next call that says so. */
async function pause({ kubectl }: Collection, ms: number): Promise<void> {
  await sleep(Math.max(0, ms), undefined, { signal: kubectl.settings.signal }).catch(() => {});
}
