import { Counts, sum } from '../common/collections.ts';
import { isoTime, roundMs } from '../common/time.ts';
import type { Stall } from './findings.ts';
import type { Burst } from './line-times.ts';
import type { Operation } from './operations.ts';
import type { Server } from './survey.ts';

/** Two or more operations, each of which began before the earlier ones had all ended. */
export interface Chain {
  start: number;
  end: number;
  operations: Operation[];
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

export function findChains(byStart: Operation[]): Chain[] {
  const chains: Chain[] = [];
  let chain: Chain | undefined;
  for (const operation of byStart) {
    if (chain && operation.start < chain.end) {
      chain.end = Math.max(chain.end, operation.end);
      if (chain.operations.push(operation) === 2) chains.push(chain);
    } else chain = { start: operation.start, end: operation.end, operations: [operation] };
  }
  return chains;
}

export function isSustained({ start, end, operations }: Chain, logLengthMs: number): boolean {
  const longest = operations.reduce((most, operation) => Math.max(most, operation.end - operation.start), 0);
  return end - start > logLengthMs / 2 && end - start > SUSTAINED_LENGTHS * longest;
}

export function describeChain({ start, end, operations }: Chain, server: string, isLoad: boolean): Stall {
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
  let [first, bestFirst, bestCount] = [0, 0, 0];
  for (const [last, { end }] of byEnd.entries()) {
    while (end - (byEnd[first]?.end ?? end) > TOGETHER_MS) first++;
    if (last - first + 1 > bestCount) [bestFirst, bestCount] = [first, last - first + 1];
  }
  const group = byEnd.slice(bestFirst, bestFirst + bestCount);
  const withinMs = roundMs((group.at(-1)?.end ?? 0) - (group[0]?.end ?? 0));
  return { operations: bestCount, clients: new Set(group.flatMap(({ client }) => client ?? [])).size, withinMs };
}

/** Pairs each burst with the first chain that it touches. One server's chains are in order and do not overlap. */
export function forEachDuring<B extends Burst>(
  chains: Episode[],
  bursts: B[],
  marginMs: number,
  visit: (chain: Episode, burst: B) => void,
): void {
  let index = 0;
  for (const burst of bursts.toSorted((a, b) => a.first - b.first)) {
    while ((chains[index]?.end ?? Infinity) + marginMs < burst.first) index++;
    const chain = chains[index];
    if (chain && chain.start <= burst.last) visit(chain, burst);
  }
}
