// That the store was slow or failed, as its clients saw it. It is etcd, or a database that the API server calls etcd.

import { groupBy } from '../../common/collections.ts';
import { ETCD_MARGIN_MS, overlapping, runsOf, spanning, widened } from '../../common/periods.ts';
import { type Period, SECOND_MS } from '../../common/time.ts';
import { countOf, type LogEvent, worstOf } from '../../evidence/events.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { countOperations, isSlow, type Operation, SLOW_SPAN_MS } from '../../evidence/operation.ts';
import type { Basis } from '../../model/incident.ts';
import { type Clue, type Condition, cluesIf, conditionOf, type Detector } from '../condition.ts';
import { PAUSE_MS } from './lines.ts';
import { isIdleFollower } from './members.ts';
import { basisOf, is, timeIn, waitingFor } from './time-spent.ts';

/** A server that wakes from a pause finds all its deadlines passed in the same second. */
const FEWEST_SECONDS_WITH_DEADLINES = 2;
/** etcd warns from 100 ms. Nobody feels a few such calls, but this many in a row are a store that is struggling. */
const MANY_SLOW_CALLS = 20;

export const storeSlow: Detector = (evidence) => {
  const { events, slowness, coverage } = evidence;
  // A write's last step has admission in it too. No webhook sees a lease.
  const isSurelyInStore = (operation: Operation): boolean =>
    timeIn(
      operation,
      ({ id, spentOn }) => id === 'etcd' && (spentOn !== 'write' || operation.traits.isLease || operation.blocks > 1),
    ) > 0;
  const isConfirmed = (run: Operation[]): boolean =>
    coverage.sqlStore === 'shown' ||
    run.some(isSurelyInStore) ||
    slowness.etcdRecords.during(spanning(run)).length > 0 ||
    events.of('slow-fsync', 'slow-write').during(spanning(run)).length > 0;
  const waiting = runsOf(waitingFor(evidence, 'etcd'), PAUSE_MS.long).filter(isConfirmed).flat();
  const byRequests = runsOf(waiting, PAUSE_MS.short).map((run) =>
    slowStore(evidence, { operations: run }, basisOf(run, is('etcd'))),
  );

  const calls = events.of('slow-call', 'slow-read', 'slow-write', 'slow-read-index', 'late-heartbeat', 'slow-sql').all;
  const ofClients = calls.filter(
    (call) => call.signal !== 'slow-write' || !isIdleFollower(evidence, call.writer, widened(call, PAUSE_MS.short)),
  );
  const byLines = runsOf(ofClients, PAUSE_MS.short)
    .filter((run) => run.some(isFelt) || countOf(run) >= MANY_SLOW_CALLS)
    .map((run) => slowStore(evidence, { events: run, worstMs: worstOf(run) || undefined }, 'measured'));
  const records = slowness.backingEtcd.length > 0 ? slowness.etcdRecords.all.filter(isSlow) : [];
  const byRecords = runsOf(records, PAUSE_MS.short).map((run) => slowStore(evidence, { operations: run }, 'measured'));
  return [...byRequests, ...byLines, ...byRecords];
};

/** etcd retries a ReadIndex after half a second. */
function isFelt({ signal, worstMs }: LogEvent): boolean {
  return worstMs >= SLOW_SPAN_MS || signal === 'slow-read-index';
}

export function slowStore(evidence: Evidence, found: Partial<Condition>, basis: Basis): Condition {
  const { sqlStore } = evidence.coverage;
  if (sqlStore) return conditionOf('datastore-slow', { ...found, basis: sqlStore === 'shown' ? basis : 'inferred' });
  const slow = conditionOf('etcd-slow', { ...found, basis });
  const fsyncs = evidence.events.of('slow-fsync').during(slow);
  const clues = [
    ...slow.clues,
    ...whatEtcdLogged(evidence, widened(slow, ETCD_MARGIN_MS)),
    ...cluesIf({ 'stray-fsync': fsyncs.length > 0 }),
  ];
  return { ...slow, events: [...slow.events, ...fsyncs], clues };
}

function whatEtcdLogged(evidence: Evidence, period: Period): Clue[] {
  const { events, coverage } = evidence;
  const { scans, waits } = etcdWorkDuring(evidence, period);
  if (scans > waits) return ['etcd-scanned'];
  const lines = events.of('slow-call', 'slow-read', 'slow-write', 'slow-fsync', 'late-heartbeat', 'slow-read-index');
  if (waits > 0 || lines.during(period).length > 0) return ['etcd-waited'];
  if (coverage.etcdMembers.length === 0) return [];
  if (coverage.ofEtcd.length === 0) return ['etcd-log-empty'];
  return [overlapping(coverage.ofEtcd, period).length > 0 ? 'etcd-log-quiet' : 'etcd-log-of-other-time'];
}

/** How many of etcd's slow records went through many keys, and how many waited to commit. */
export function etcdWorkDuring({ slowness }: Evidence, period: Period): { scans: number; waits: number } {
  const records = slowness.etcdRecords.during(period);
  const scans = countOperations(records.filter(({ traits }) => traits.sort === 'list'));
  return { scans, waits: countOperations(records) - scans };
}

export const storeFailing: Detector = ({ events, coverage }) => {
  const id = coverage.sqlStore === 'shown' ? 'datastore-failing' : 'etcd-failing';
  const errors = [...events.naming('etcd-timeout', 'sql').all, ...events.of('read-timed-out').all];
  const isPastDeadline = ({ fault, reason, writer }: LogEvent): boolean =>
    fault === undefined && reason === 'timeout' && coverage.mayBeApiServer(writer);
  const deadlines = runsOf(events.of('etcd-call-failed').all.filter(isPastDeadline), PAUSE_MS.short).filter(
    (run) =>
      groupBy(run, ({ last }) => Math.floor((last - run[0].last) / SECOND_MS)).size >= FEWEST_SECONDS_WITH_DEADLINES,
  );
  return [
    ...runsOf(errors, PAUSE_MS.short).map((run) => conditionOf(id, { events: run, harm: 'failures' })),
    ...deadlines.map((run) => conditionOf(id, { events: run, basis: 'inferred', clues: ['only-deadlines'] })),
  ];
};
