// What only a snapshot shows. Its failed webhooks, refusals and APIServices name a fault, so the others find those.

import { overlaps, widened } from '../../common/periods.ts';
import type { LogEvent } from '../../evidence/events.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { isControlPlaneLease } from '../../kubernetes/leases.ts';
import type { SignalId } from '../../model/event.ts';
import type { ConditionId } from '../../model/incident.ts';
import { type Condition, conditionOf, type Detector } from '../condition.ts';
import { PAUSE_MS } from './lines.ts';
import { slowStore } from './store.ts';
import { MAJORITY } from './time-spent.ts';

/** In any cluster a call is slow now and then, or its client gives up on it. */
const NOTABLE = { calls: 5, share: 0.01 };
const ETCD_CHECK = /^etcd/;
const REFUSING_STORE: ConditionId[] = ['etcd-full', 'etcd-corrupt', 'etcd-unreachable'];

export const slowInSample: Detector = (evidence) => [
  ...notable(evidence, 'sampled-slow-webhook').map((event) =>
    conditionOf('webhook-slow', { subject: event.culprit, events: [event], harm: 'delays' }),
  ),
  ...notable(evidence, 'sampled-queue-wait').map((event) =>
    conditionOf('queue-full', { events: [event], harm: 'delays' }),
  ),
  ...notable(evidence, 'sampled-slow-etcd').map((event) => slowEtcd(evidence, event)),
];

/** One that fails its check too does not answer at all. */
function slowEtcd(evidence: Evidence, calls: LogEvent): Condition {
  const checks = failedChecks(evidence).filter(isOfEtcd);
  return checks.length > 0
    ? conditionOf(failingStoreOf(evidence), { events: [...checks, calls], harm: 'failures' })
    : slowStore(evidence, { events: [calls], harm: 'delays' }, 'measured');
}

function failingStoreOf({ coverage }: Evidence): ConditionId {
  return coverage.sqlStore === 'shown' ? 'datastore-failing' : 'etcd-failing';
}

export const notReady: Detector = (evidence) =>
  failedChecks(evidence)
    .filter((check) => !isOfEtcd(check))
    .map((check) => conditionOf('probes-failing', { events: [check], harm: 'unknown' }));

/** An operator's lease also expires when it is scaled down or removed. */
export const leaseExpired: Detector = ({ events }) =>
  events.of('lease-expired').all.flatMap((event) => {
    const subject = event.subject?.split('/').at(-1) ?? '';
    const { first } = event;
    const found = { subject, lease: subject, events: [event], first, last: first, atMs: first };
    return isControlPlaneLease(subject)
      ? conditionOf('lease-lost', { ...found, harm: 'failures', clues: ['lease-vacant'] })
      : [];
  });

/** A counter does not say why. So these stand alone only when nothing was going on that would. */
export function unexplainedInSample(evidence: Evidence, known: Condition[]): Condition[] {
  const apartFrom = (causes: Condition[], events: LogEvent[]): LogEvent[] =>
    events.filter((event) => !causes.some((cause) => overlaps(cause, widened(event, PAUSE_MS.short))));
  const id = failingStoreOf(evidence);
  const ofStore = apartFrom(
    known.filter((condition) => REFUSING_STORE.includes(condition.id)),
    [...notable(evidence, 'sampled-etcd-error'), ...failedChecks(evidence).filter(isOfEtcd)],
  ).map((event) => conditionOf(id, { events: [event], harm: 'failures', clues: ['errors-unread'] }));

  // An APIService can be down for months, and its requests are not among those that are counted.
  const harmful = [...known, ...ofStore].filter(({ id, harm }) => harm !== 'none' && id !== 'apiservice-unavailable');
  const left = (signal: SignalId, as: ConditionId, harm: Condition['harm']): Condition[] =>
    apartFrom(harmful, notable(evidence, signal)).map((event) => conditionOf(as, { events: [event], harm }));
  return [
    ...ofStore,
    ...left('sampled-server-error', 'requests-failing', 'failures'),
    ...left('sampled-slow-request', 'slow-unexplained', 'delays'),
  ];
}

function notable({ events }: Evidence, signal: SignalId): LogEvent[] {
  return events
    .of(signal)
    .all.filter(
      ({ count, outOf = count }) => count > MAJORITY * outOf || count >= Math.max(NOTABLE.calls, NOTABLE.share * outOf),
    );
}

function failedChecks({ events }: Evidence): LogEvent[] {
  return events.of('check-failed').all;
}

function isOfEtcd({ subject = '' }: LogEvent): boolean {
  return ETCD_CHECK.test(subject);
}
