import { Counts, sum } from '../common/collections.ts';
import { isoTime, roundMs } from '../common/time.ts';
import type { Stall } from './findings.ts';
import type { Operation, Server } from './server.ts';

/** Two or more operations, each of which began before the earlier ones had all ended. */
export interface Chain {
  start: number;
  end: number;
  operations: Operation[];
  /** When its server's chain before it ended. */
  previousEnd: number;
}

/** A stall, with the chain that it describes. */
export interface Episode extends Chain {
  server: Server;
  stall: Stall;
  isLoad: boolean;
}

const TOGETHER_MS = 25;
/** In a long chain a few operations end together by chance. Half of the chain, or this many, do not. */
const BEYOND_CHANCE = 8;
const MOST_NAMED = 5;
/** A short paste is all one chain. Load is sustained only when the chain far outlasts any one operation. */
const SUSTAINED_LENGTHS = 4;

/** A server's stalls and sustained load, in order. Its operations must be in order of their starts. */
export function findEpisodes(server: Server): Episode[] {
  return findChains(server.operations).map((chain) => {
    const isLoad = isSustained(chain, server.end - server.start);
    return { ...chain, server, stall: describeChain(chain, server.name, isLoad), isLoad };
  });
}

function findChains(byStart: Operation[]): Chain[] {
  const chains: Chain[] = [];
  let chain: Chain | undefined;
  for (const operation of byStart) {
    const { start, end } = operation;
    if (chain && start < chain.end) {
      chain.end = Math.max(chain.end, end);
      if (chain.operations.push(operation) === 2) chains.push(chain);
    } else chain = { start, end, operations: [operation], previousEnd: chains.at(-1)?.end ?? -Infinity };
  }
  return chains;
}

function isSustained({ start, end, operations }: Chain, logLengthMs: number): boolean {
  const longest = operations.reduce((most, operation) => Math.max(most, operation.end - operation.start), 0);
  return end - start > logLengthMs / 2 && end - start > SUSTAINED_LENGTHS * longest;
}

function describeChain({ start, end, operations }: Chain, server: string, isLoad: boolean): Stall {
  const together = finishedTogether(operations);
  const what = new Counts();
  for (const { client, action } of operations) what.add(client ? `${client}: ${action}` : action);
  return {
    server,
    start: isoTime(start),
    durationMs: roundMs(end - start),
    blocks: sum(operations, ({ blocks }) => blocks),
    operations: operations.length,
    finishedTogether: together,
    hasSharedCause:
      !isLoad && together.clients > 1 && together.operations >= Math.min(BEYOND_CHANCE, operations.length / 2),
    what: what.list().slice(0, MOST_NAMED),
  };
}

function finishedTogether(operations: Operation[]): Stall['finishedTogether'] {
  const byEnd = operations.toSorted((a, b) => a.end - b.end);
  let first = 0;
  let best = { first, count: 0 };
  for (const [last, { end }] of byEnd.entries()) {
    while (end - (byEnd[first]?.end ?? end) > TOGETHER_MS) first++;
    if (last - first + 1 > best.count) best = { first, count: last - first + 1 };
  }
  const group = byEnd.slice(best.first, best.first + best.count);
  const withinMs = roundMs((group.at(-1)?.end ?? 0) - (group[0]?.end ?? 0));
  return { operations: best.count, clients: new Set(group.flatMap(({ sender }) => sender ?? [])).size, withinMs };
}
