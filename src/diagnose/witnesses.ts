// What the other lines and logs say of the time of each spell.

import { type Count, groupBy } from '../common/collections.ts';
import {
  countDuring,
  ETCD_MARGIN_MS,
  overlapping,
  sumDuring,
  type Timeline,
  timelineOf,
  unionOf,
  widened,
} from '../common/periods.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../common/time.ts';
import type { Evidence } from '../evidence/evidence.ts';
import { isEtcds } from '../evidence/logs.ts';
import type { Operation } from '../evidence/operation.ts';
import type { Server } from '../evidence/server.ts';
import type { Spell } from '../evidence/spells.ts';

export interface Meanwhile {
  /** Undefined when no etcd log was given. */
  etcd: EtcdWitness | undefined;
  /** The address that the API server failed to dial most. */
  undialled: string | undefined;
  queueFull: number;
  /** An API server's log is of this time, and would have had a block for a slow handler. */
  logsBlocks: boolean;
}

export interface EtcdWitness {
  logged: Count[];
  /** False when its log is of another time, so that its silence says nothing. */
  covers: boolean;
  /** Its log has no line with a time, so it may not have been captured. */
  isEmpty: boolean;
  /** Its slow records that went through many keys, and those that waited to commit. */
  scans: number;
  waits: number;
}

export interface SeenSpell extends Spell {
  meanwhile: Meanwhile;
}

/** `members` are the servers of etcd's records, where those are not themselves the subject. */
export function createWitness(evidence: Evidence, members: Server[]): (spells: Spell[]) => SeenSpell[] {
  const { logs } = evidence;
  const etcdDuring = createEtcdWitness(evidence, members);
  const dials = evidence.unreached.etcd.timelines();
  const loggingBlocks = [
    ...evidence.servers.filter(({ isApiServer, blockCount }) => isApiServer && blockCount > 0).map(extentOfServer),
    ...logs.all
      .filter(({ writer, isApiServers }) => isApiServers && evidence.starts.logsBlocks(writer))
      .map(({ writer }) => evidence.extentOf(writer)),
  ];
  const withBlocks = unionOf(loggingBlocks.map((period) => widened(period, MINUTE_MS)));

  return (spells) =>
    spells.map((spell, index) => {
      const meanwhile = {
        etcd: etcdDuring?.(spell, spells[index - 1]),
        undialled: dials.size > 0 ? countDuring(dials, widened(spell, SECOND_MS)).list()[0]?.name : undefined,
        queueFull: evidence.audit.traffic?.throttled ? evidence.audit.countRefusals([spell]).queueFull : 0,
        logsBlocks: overlapping(withBlocks, spell).length > 0,
      };
      return Object.assign(spell, { meanwhile });
    });
}

function createEtcdWitness(
  evidence: Evidence,
  members: Server[],
): ((spell: Spell, previous: Spell | undefined) => EtcdWitness) | undefined {
  const covered = coveredByEtcd(evidence);
  if (!covered) return undefined;
  const records = members.flatMap(({ operations }) => operations);
  const traced = [...groupBy(records, ({ action }) => `${action} trace`)].map(([name, alike]): [string, Timeline] => [
    name,
    timelineOfRecords(alike),
  ]);
  const timelines = [...evidence.etcdWarnings.timelines(), ...traced];
  const scans = timelineOfRecords(records.filter(({ traits }) => traits.sort === 'list'));
  const waits = timelineOfRecords(records.filter(({ traits }) => traits.sort !== 'list'));

  return (spell, previous) => {
    const period = { first: spell.first, last: spell.last + ETCD_MARGIN_MS };
    // No line counts for two spells.
    const after = previous && previous.last <= spell.first ? previous.last + ETCD_MARGIN_MS : undefined;
    const logged = countDuring(timelines, period, after).list();
    // A healthy etcd can log nothing for minutes, so an empty log may well be a quiet one.
    const isEmpty = covered.length === 0;
    const covers = logged.length > 0 || isEmpty || overlapping(covered, spell).length > 0;
    return { logged, covers, isEmpty, scans: sumDuring(scans, period).count, waits: sumDuring(waits, period).count };
  };
}

/** The time of which etcd's logs can speak, as a union. Undefined when none was given. */
export function coveredByEtcd(evidence: Evidence): Period[] | undefined {
  const logs = evidence.logs.all.filter(isEtcds);
  const servers = evidence.servers.filter(({ isEtcd }) => isEtcd);
  if (logs.length + servers.length === 0) return undefined;
  const extents = [...servers.map(extentOfServer), ...logs.map(({ writer }) => evidence.extentOf(writer))];
  return unionOf(extents.map((period) => widened(period, MINUTE_MS)));
}

function timelineOfRecords(records: Operation[]): Timeline {
  return timelineOf(records.map(({ start, end }) => ({ first: start, last: end, count: 1, worstMs: end - start })));
}

export function extentOfServer({ start, end }: Server): Period {
  return { first: start, last: end };
}
