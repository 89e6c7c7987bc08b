// What was wrong inside etcd, by its own log or its errors.

import { sum } from '../../common/collections.ts';
import { lengthOf, overlaps, runsOf, spanning, unionOf, widened } from '../../common/periods.ts';
import { HOUR_MS, MINUTE_MS, type Period, SECOND_MS } from '../../common/time.ts';
import { countOf, type LogEvent, worstOf } from '../../evidence/events.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { isSlow } from '../../evidence/operation.ts';
import { type Condition, cluesIf, conditionOf, type Detector } from '../condition.ts';
import { after, of, PAUSE_MS, type Run, runsBy } from './lines.ts';
import { isIdleFollower, memberOf } from './members.ts';
import { MAJORITY } from './time-spent.ts';

/** A pause makes one late heartbeat for each peer. A slow disk makes a series, and slows the writes too. */
const SERIES = { heartbeats: 8, writes: 3 };
/** Only when every member's log is there does none show a slow disk. */
const SLOW_PEERS = { members: 3, retries: 3, ms: 3 * SECOND_MS, mostStrayLines: 2 };
const LONGEST_DEFRAG_MS = 10 * MINUTE_MS;

export const etcdFull: Detector = ({ events }) =>
  runsOf([...events.of('no-space').all, ...events.naming('etcd-full').all], PAUSE_MS.long).map((run) =>
    conditionOf('etcd-full', { events: run, harm: 'failures' }),
  );

export const etcdCorrupt: Detector = ({ events }) =>
  runsOf([...events.of('corrupt').all, ...events.naming('etcd-corrupt').all], PAUSE_MS.long).map((run) =>
    conditionOf('etcd-corrupt', { events: run, harm: 'failures' }),
  );

export const etcdDefragmenting: Detector = (evidence) => {
  const { events, coverage } = evidence;
  const starts = runsBy(events.of('defrag-started').all, ({ writer }) => writer, SECOND_MS).map(([start]) => {
    const end = events.of('defrag-finished').during(after(start.last, HOUR_MS)).find(of(start.writer));
    return end ? [start, end] : [start];
  });
  const paired = new Set(starts.flat());
  const ends = events.of('defrag-finished').all.flatMap((end) => (paired.has(end) ? [] : [[end]]));
  return [...starts, ...ends].flatMap((lines) => {
    const { writer = '', signal } = lines.at(-1) ?? {};
    const { first, last } = spanning(lines);
    const isUnfinished = signal === 'defrag-started';
    // With no end, it was still running when the logs were taken, unless that was long after.
    const period = { first, last: isUnfinished && coverage.endMs - last < LONGEST_DEFRAG_MS ? coverage.endMs : last };
    const found = { ...period, subject: memberOf(evidence, writer), events: lines };
    return isSlow(period)
      ? conditionOf('etcd-defragmenting', { ...found, clues: cluesIf({ unfinished: isUnfinished }) })
      : [];
  });
};

export const etcdSlowDisk: Detector = (evidence) => {
  const { events } = evidence;
  const byWriter = ({ writer }: LogEvent): string => writer;
  const synced = runsBy(events.of('slow-fsync').all, byWriter, PAUSE_MS.long).flatMap((run) =>
    bySlowFsyncs(evidence, run),
  );
  const late = runsBy(events.of('late-heartbeat').all, byWriter, PAUSE_MS.short).flatMap((run) =>
    byLateHeartbeats(evidence, run),
  );
  return [...synced, ...late];
};

/** A pause that catches an fsync logs one as long as itself. So they convict only if most stalls and elections have one. */
function bySlowFsyncs(evidence: Evidence, run: Run): Condition[] {
  const { events, slowness } = evidence;
  const [{ writer }] = run;
  const around = widened(spanning(run), PAUSE_MS.short);
  const subject = memberOf(evidence, writer);
  const found = { subject, events: run, count: countOf(run), worstMs: worstOf(run) };
  if (isIdleFollower(evidence, writer, spanning(run)))
    return [conditionOf('etcd-slow-disk', { ...found, harm: 'none', clues: ['idle-follower'] })];

  // Under a second, etcd would not have logged a stall's fsync.
  const waits = [
    ...slowness.slow.during(around).filter(({ traits }) => traits.program !== 'other'),
    ...slowness.etcdRecords.during(around),
  ];
  const stalls = unionOf(waits.filter((wait) => lengthOf(wait) >= SECOND_MS));
  const hasFsync = (stall: Period): boolean => events.of('slow-fsync').during(stall).some(of(writer));
  const elections = countOf(events.of('became-leader').during(around));
  const isInMost = stalls.length === 0 || stalls.filter(hasFsync).length > MAJORITY * stalls.length;
  if (!isInMost || found.count <= MAJORITY * elections) return [];
  const stalled = unionOf(waits).filter((stall) => overlaps(stall, spanning(run)));
  const isMeasured = sum(run, ({ totalMs }) => totalMs) >= MAJORITY * sum(stalled, lengthOf);
  const { first, last } = spanning([...run, ...stalls.filter(hasFsync)]);
  return [conditionOf('etcd-slow-disk', { ...found, first, last, basis: isMeasured ? 'measured' : 'inferred' })];
}

/** Fsyncs under a second are not logged. */
function byLateHeartbeats(evidence: Evidence, run: Run): Condition[] {
  const [{ writer }] = run;
  const meanwhile = evidence.events.of('slow-write', 'slow-fsync').during(spanning(run)).filter(of(writer));
  const writes = meanwhile.filter(({ signal }) => signal === 'slow-write');
  if (countOf(run) < SERIES.heartbeats || countOf(writes) < SERIES.writes) return [];
  const { first, last } = spanning(run);
  const subject = memberOf(evidence, writer);
  const count = countOf(run);
  return [
    conditionOf('etcd-slow-disk', {
      subject,
      events: [...run, ...writes],
      first,
      last,
      count,
      basis: 'inferred',
      clues: ['late-heartbeats'],
    }),
  ];
}

/** No line states it: reads waited for the other members, and nothing else was wrong with any. */
export const etcdSlowPeers: Detector = (evidence) => {
  const { events, coverage } = evidence;
  if (coverage.etcdMembers.length < SLOW_PEERS.members) return [];
  return runsOf(events.of('slow-read-index', 'peer-congested').all, PAUSE_MS.short).flatMap((run) => {
    const period = spanning(run);
    const around = widened(period, SECOND_MS);
    const hasOtherCause =
      events.of('slow-fsync', 'election-started', 'leader-changed', 'peer-down', 'defrag-finished').during(around)
        .length > 0 || countOf(events.of('late-heartbeat', 'slow-write').during(around)) > SLOW_PEERS.mostStrayLines;
    if (hasOtherCause || countOf(run) < SLOW_PEERS.retries || lengthOf(period) < SLOW_PEERS.ms) return [];
    const [only, another] = new Set(run.map(({ writer }) => writer));
    const names = only && !another ? [memberOf(evidence, only)] : undefined;
    return conditionOf('etcd-slow-peers', { events: run, names, count: countOf(run), basis: 'inferred' });
  });
};
