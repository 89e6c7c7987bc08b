// /readyz, APIServices, leases and events. Only what is wrong or has changed is kept of them.

import * as v from 'valibot';
import { groupBy, sum } from '../common/collections.ts';
import { spanning } from '../common/periods.ts';
import { cutAtSpace } from '../common/text.ts';
import { isoTime, type Period, SECOND_MS } from '../common/time.ts';
import { isControlPlaneLease } from '../kubernetes/leases.ts';
import type { Observation } from '../model/snapshot.ts';
import { withoutSecrets } from '../redact/secrets.ts';
import { CallError } from './call-error.ts';
import type { Collection } from './collection.ts';
import type { Kubectl } from './kubectl.ts';

const TEXT = v.nullish(v.string(), '');
/** NaN where there is none. */
const TIME = v.pipe(TEXT, v.transform(Date.parse));
const NAMED = v.object({ name: TEXT, namespace: TEXT });
const CONDITION = v.object({ type: TEXT, status: TEXT, reason: TEXT, message: TEXT, lastTransitionTime: TIME });
const API_SERVICES = v.object({
  items: v.array(v.object({ metadata: NAMED, status: v.object({ conditions: v.nullish(v.array(CONDITION), []) }) })),
});
const LEASE = v.object({
  metadata: NAMED,
  spec: v.object({
    holderIdentity: TEXT,
    leaseDurationSeconds: v.optional(v.number(), 0),
    leaseTransitions: v.optional(v.number(), 0),
    acquireTime: TIME,
    renewTime: TIME,
  }),
});
const EVENTS = v.object({
  metadata: v.object({ continue: TEXT }),
  items: v.array(
    v.object({
      involvedObject: NAMED,
      message: TEXT,
      count: v.optional(v.number(), 1),
      firstTimestamp: TIME,
      lastTimestamp: TIME,
      eventTime: TIME,
    }),
  ),
});

type Lease = v.InferOutput<typeof LEASE>;

/** Events have no cache, so a list of every namespace's would have etcd read them all. */
const EVENT_LISTS = [
  { observed: 'leader-elected', namespace: 'kube-system', fieldSelector: 'reason=LeaderElection' },
  { observed: 'node-not-ready', namespace: 'default', fieldSelector: 'reason=NodeNotReady,involvedObject.kind=Node' },
] as const;
const MOST_EVENTS = 500;
const FAILED_CHECK = /\[-\]([\w/-]{1,100}) failed/g;

export async function failedChecks({ kubectl }: Collection): Promise<Observation[]> {
  try {
    await kubectl.text('/readyz?verbose');
    return [];
  } catch (error) {
    // kubectl quotes the body of a 500.
    const checks = error instanceof CallError ? [...error.message.matchAll(FAILED_CHECK)] : [];
    if (checks.length === 0) throw error;
    const now = isoTime(Date.now());
    return checks.map(([, name]) => ({ observed: 'check-failed', name, start: now, end: now }));
  }
}

export async function readApiServices({ kubectl }: Collection): Promise<Observation[]> {
  const { items } = await kubectl.json('/apis/apiregistration.k8s.io/v1/apiservices?resourceVersion=0', API_SERVICES);
  const nowMs = Date.now();
  return items.flatMap(({ metadata: { name }, status: { conditions } }) =>
    conditions
      .filter(({ type, status }) => type === 'Available' && status === 'False')
      .map(({ reason, message, lastTransitionTime }) => ({
        observed: 'apiservice-unavailable',
        name,
        ...timesOf({ first: Math.min(lastTransitionTime || nowMs, nowMs), last: nowMs }),
        detail: cutAtSpace(withoutSecrets(`${reason}: ${message}`)),
      })),
  );
}

export async function readEvents({ kubectl, sinceMs, gaps }: Collection): Promise<Observation[]> {
  const found: Observation[] = [];
  for (const { observed, namespace, fieldSelector } of EVENT_LISTS) {
    const query = new URLSearchParams({ fieldSelector, limit: String(MOST_EVENTS) });
    const { metadata, items } = await kubectl.json(`/api/v1/namespaces/${namespace}/events?${query}`, EVENTS);
    if (metadata.continue && items.length === MOST_EVENTS) gaps.push({ unseen: 'events', reason: 'too-many' });
    const recent = items
      .filter(({ message }) => !message.endsWith('stopped leading'))
      .map(({ involvedObject, count, firstTimestamp, lastTimestamp, eventTime }) => {
        const last = lastTimestamp || eventTime;
        // Of one that began to repeat earlier, only the last time is known to count.
        const repeats = firstTimestamp >= sinceMs ? { first: firstTimestamp, count } : { first: last, count: 1 };
        return { name: nameOf(involvedObject), last, ...repeats };
      })
      .filter(({ last }) => last >= sinceMs);
    for (const [name, own] of groupBy(recent, (event) => event.name))
      found.push({ observed, name, ...timesOf(spanning(own)), count: sum(own, ({ count }) => count) });
  }
  return found;
}

/** Each node has one too, which says only what its events do. */
export async function listLeases(kubectl: Kubectl): Promise<Lease[]> {
  const query = new URLSearchParams({ fieldSelector: 'metadata.namespace!=kube-node-lease', resourceVersion: '0' });
  return (await kubectl.json(`/apis/coordination.k8s.io/v1/leases?${query}`, v.object({ items: v.array(LEASE) })))
    .items;
}

/** This machine's clock may be ahead of the cluster's. So a lease has expired only if it also stands still until `later`. */
export function leaseChanges(earlier: Lease[], later: Lease[] | undefined, sinceMs: number): Observation[] {
  const nowMs = Date.now();
  const renewals = new Map(earlier.map(({ metadata, spec }) => [nameOf(metadata), spec.renewTime]));
  return (later ?? earlier).flatMap(({ metadata, spec }) => {
    const { holderIdentity, leaseDurationSeconds, leaseTransitions, acquireTime, renewTime } = spec;
    const name = nameOf(metadata);
    const expiryMs = renewTime + leaseDurationSeconds * SECOND_MS;
    // Programs that are gone leave their leases behind, and an API server's own is no election.
    const matters =
      isControlPlaneLease(metadata.name) || (acquireTime > 0 && holderIdentity !== '' && expiryMs >= sinceMs);
    const found: Observation[] = [];
    if (later && matters && expiryMs < nowMs && renewals.get(name) === renewTime)
      found.push({ observed: 'lease-expired', name, ...timesOf({ first: expiryMs, last: nowMs }) });
    if (leaseTransitions > 0 && holderIdentity !== '' && acquireTime >= sinceMs)
      found.push({ observed: 'leader-elected', name, ...timesOf({ first: acquireTime, last: acquireTime }) });
    return found;
  });
}

function nameOf({ namespace, name }: Lease['metadata']): string {
  return namespace ? `${namespace}/${name}` : name;
}

function timesOf({ first, last }: Period): Pick<Observation, 'start' | 'end'> {
  return { start: isoTime(first), end: isoTime(last) };
}
