// What etcd and the datastore logged, under the names that the findings give it.

import { type Count, Counts } from '../common/collections.ts';
import { ETCD_MARGIN_MS, lengthOf, overlapping } from '../common/periods.ts';
import type { Period } from '../common/time.ts';
import type { SignalId } from '../model/event.ts';
import type { Stall } from '../model/findings.ts';
import type { LogEvent } from './events.ts';
import type { Evidence } from './evidence.ts';
import { weightOf } from './operation.ts';

type Names = Partial<Record<SignalId, string>>;

export const ETCD_WARNINGS: Names = {
  'slow-fsync': 'slow fsync',
  'late-heartbeat': 'late heartbeat',
  'slow-read-index': 'slow ReadIndex',
  'slow-read': 'slow apply',
  'slow-write': 'slow apply',
  'leader-elected': 'leader elected',
  'leader-changed': 'leader elected',
  'leader-lost': 'leader lost',
  'no-space': 'database full',
};
export const SQL_WARNINGS: Names = { 'slow-sql': 'Slow SQL', 'slow-compaction': 'Slow SQL', 'sql-failed': 'SQL error' };

export function signalsIn(names: Names): SignalId[] {
  return Object.keys(names) as SignalId[];
}

export function nameOfWarning({ signal, phrase }: Pick<LogEvent, 'signal' | 'phrase'>, names: Names): string {
  return signal === 'sql-failed' && phrase === 'database is locked' ? phrase : (names[signal] ?? signal);
}

/** In all the logs. One whose time is not known may lie in the period, so it counts. */
export function countWarnings({ events, untimedEvents }: Evidence, names: Names): Count[] {
  const signals = signalsIn(names);
  return countByName([...events.of(...signals).all, ...untimedEvents.of(...signals).all], names).list();
}

/** What etcd logged during a stall, but not by the end of the one before it. Empty when no etcd log was given. */
export function etcdLogDuring(
  { events, coverage, slowness }: Evidence,
  stall: Period,
  previousEndMs: number,
): Pick<Stall, 'etcd' | 'etcdLogCovers'> {
  if (coverage.etcdMembers.length === 0) return {};
  const period = { first: stall.first, last: stall.last + ETCD_MARGIN_MS };
  const afterMs = previousEndMs <= stall.first ? previousEndMs + ETCD_MARGIN_MS : -Infinity;
  const warnings = events.of(...signalsIn(ETCD_WARNINGS)).during(period);
  const counts = countByName(
    warnings.filter(({ loggedMs }) => loggedMs > afterMs && loggedMs <= period.last),
    ETCD_WARNINGS,
  );
  for (const record of slowness.backingEtcd.length > 0 ? slowness.etcdRecords.during(period) : [])
    if (record.first > afterMs) counts.add(`${record.action} trace`, weightOf(record), lengthOf(record));
  const etcd = counts.list();
  return { etcd, etcdLogCovers: etcd.length > 0 || overlapping(coverage.ofEtcd, stall).length > 0 };
}

function countByName(events: LogEvent[], names: Names): Counts {
  const counts = new Counts();
  for (const event of events) counts.add(nameOfWarning(event, names), event.count, event.worstMs || undefined);
  return counts;
}
