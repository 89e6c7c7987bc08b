import { Counts, getOrAdd, largestFirst, sum } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import { isoTime, roundMs } from '../common/time.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Operation } from '../evidence/operation.ts';
import { blockCountOf, countOperations, waitedMsOf, weightOf } from '../evidence/operation.ts';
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

/** Of a summary's groups only the slowest counts, since the others' ends are not known. */
function finishedTogether(operations: Operation[]): Stall['finishedTogether'] {
  const byEnd = operations.toSorted((a, b) => a.last - b.last);
  let first = 0;
  let best = { first, count: 0 };
  for (const [index, { last }] of byEnd.entries()) {
    while (last - (byEnd[first]?.last ?? last) > TOGETHER_MS) first++;
    if (index - first + 1 > best.count) best = { first, count: index - first + 1 };
  }
  const group = byEnd.slice(best.first, best.first + best.count);
  const withinMs = roundMs((group.at(-1)?.last ?? 0) - (group[0]?.last ?? 0));
  return { operations: best.count, clients: new Set(group.flatMap(({ client }) => client ?? [])).size, withinMs };
}
