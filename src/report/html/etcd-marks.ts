import { largestFirst } from '../../common/collections.ts';
import { lengthOf } from '../../common/periods.ts';
import { roundMs } from '../../common/time.ts';
import { ETCD_WARNINGS, nameOfWarning, signalsIn } from '../../evidence/etcd-log.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import type { EtcdLog, EtcdMark } from '../page/data.ts';
import type { Lanes } from './lanes.ts';
import { type EtcdRecord, MOST_ETCD_MARKS } from './request-store.ts';

/** etcd's warnings and records, for its lanes and for what it did during each request. */
export function markEtcd(
  evidence: Evidence,
  records: EtcdRecord[],
  lanes: Lanes,
  isFiltered: boolean,
): EtcdLog | undefined {
  const { etcdMembers, ofEtcd: covered } = evidence.coverage;
  if (etcdMembers.length === 0) return undefined;
  const warnings = evidence.events.of(...signalsIn(ETCD_WARNINGS)).all.map((event) => {
    const { writer, loggedMs: first, last, count, worstMs } = event;
    return { name: nameOfWarning(event, ETCD_WARNINGS), writer, first, last, count, worstMs: worstMs || undefined };
  });
  const traced = records.map((record) => ({ ...record, count: 1, worstMs: lengthOf(record) }));
  const marks = [...warnings, ...traced].map(
    ({ writer, worstMs, ...mark }): EtcdMark => ({
      ...mark,
      lane: lanes.indexOf({ name: writer, isEtcd: true }),
      worstMs: worstMs && roundMs(worstMs),
    }),
  );
  // A warning with no duration, such as a lost leader, is rare and grave.
  const worstFirst = largestFirst(marks, ({ worstMs = Number.MAX_VALUE }) => worstMs);
  const firstLeft = worstFirst[MOST_ETCD_MARKS];
  return {
    marks: worstFirst.slice(0, MOST_ETCD_MARKS).sort((a, b) => a.first - b.first),
    covered,
    isFiltered,
    cutMs: firstLeft && (firstLeft.worstMs ?? 0),
  };
}
