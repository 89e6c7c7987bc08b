import { Counts, getOrAdd, largestFirst, sum } from '../common/collections.ts';
import { lengthOf, spanning } from '../common/periods.ts';
import type { Period } from '../common/time.ts';
import { isoTime, roundMs } from '../common/time.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Operation } from '../evidence/operation.ts';
import { blockCountOf, countOperations, endsOf, waitedMsOf, weightOf } from '../evidence/operation.ts';
import type { Slowdown } from '../evidence/slowdowns.ts';
import type { Stall } from '../model/findings.ts';
import type { Cause } from '../model/incident.ts';
import { MAJORITY } from './detectors/time-spent.ts';

const TOGETHER_MS = 25;
/** In a long chain a few operations end together by chance. Half of the chain, or this many, do not. */
const BEYOND_CHANCE = 8;
const MOST_NAMED = 5;
/** Between a client and what it did. No program has it in its name. */
export const OF_CLIENT = ': ';

/** That of the incident that has most of its time. Operations too short to be felt are in none. */
export function causeOfSlowdown({ operations }: Slowdown, causeOf: Map<Operation, Cause>): Cause {
  const times = new Map<Cause, { ms: number }>();
  for (const operation of operations) {
    const cause = causeOf.get(operation);
    if (cause) getOrAdd(times, cause, () => ({ ms: 0 })).ms += waitedMsOf(operation);
  }
  const [[cause, { ms }] = [undefined, { ms: 0 }]] = largestFirst(times, ([, time]) => time.ms);
  if (!cause) return { id: 'none', basis: 'measured' };
  const { id, culprit, basis } = cause;
  return ms > MAJORITY * sum(times.values(), (time) => time.ms)
    ? { id, culprit, basis }
    : { id: 'mixed', basis: 'inferred' };
}

/** For each audit log, the name of its API server, where the findings list that too. */
export function serverNamesIn({ servers, coverage }: Evidence): Map<string, string> {
  const byShortName = new Map(servers.map(({ name }) => [coverage.nameOf(name), name]));
  const audited = servers.filter(({ name }) => coverage.processOf(name) !== coverage.nameOf(name));
  return new Map(audited.map(({ name }) => [name, byShortName.get(coverage.processOf(name)) ?? name]));
}

export function describeStall(slowdown: Slowdown, cause: Cause, serverNames: Map<string, string>): Stall {
  const { operations, isLoad } = slowdown;
  const together = finishedTogether(operations);
  const what = new Counts();
  const hit = new Counts();
  for (const operation of operations) {
    const { client, action, server } = operation;
    what.add(client ? `${client}${OF_CLIENT}${action}` : action, weightOf(operation));
    hit.add(serverNames.get(server) ?? server, weightOf(operation));
  }
  const servers = hit.list().map(({ name }) => name);
  return {
    server: servers[0] ?? '',
    servers,
    cause,
    start: isoTime(slowdown.first),
    durationMs: roundMs(lengthOf(slowdown)),
    blocks: sum(operations, blockCountOf),
    operations: countOperations(operations),
    waitedMs: roundMs(sum(operations, waitedMsOf)),
    finishedTogether: together,
    hasSharedCause:
      !isLoad &&
      together.clients > 1 &&
      together.operations >= Math.min(BEYOND_CHANCE, countOperations(operations) / 2),
    what: what.list().slice(0, MOST_NAMED),
  };
}

function finishedTogether(operations: Operation[]): Stall['finishedTogether'] {
  const byEnd = operations.map(endingOf).sort((a, b) => a.last - b.last);
  let [from, count] = [0, 0];
  let best = { from, to: 0, count };
  for (const [index, ending] of byEnd.entries()) {
    count += ending.count;
    while (ending.last - (byEnd[from]?.first ?? ending.last) > TOGETHER_MS) count -= byEnd[from++]?.count ?? 0;
    if (count > best.count) best = { from, to: index + 1, count };
  }
  const together = byEnd.slice(best.from, best.to);
  const clients = new Set(together.flatMap(({ client }) => client ?? [])).size;
  return { operations: best.count, clients, withinMs: roundMs(lengthOf(spanning(together))) };
}

/** Of a summary's group whose ends are further apart, only the slowest's is known. */
function endingOf(operation: Operation): Period & { count: number; client: string | undefined } {
  const { client, last } = operation;
  const ends = endsOf(operation);
  if (lengthOf(ends) > TOGETHER_MS) return { first: last, last, count: 1, client };
  return { first: ends.first, last: ends.last, count: weightOf(operation), client };
}
