// Which slow operations belong together, by their times alone.

import { groupBy } from '../common/collections.ts';
import { lengthOf, overlapping } from '../common/periods.ts';
import { type Period, SECOND_MS, stretchOver } from '../common/time.ts';
import type { Operation } from './operation.ts';
import { countOperations, extentOfGroup } from './operation.ts';

/** A slow operation and all that are chained to it by overlap. With two or more it is a stall, or sustained load. */
export interface Slowdown extends Period {
  operations: Operation[];
  isLoad: boolean;
}

/** The clocks of two machines are apart by less. */
const SAME_END_MS = 100;
/** A short paste is all one chain. Load is sustained only when it lasts, and far outlasts any one operation. */
const SUSTAINED = { ms: 30 * SECOND_MS, lengths: 4 };

/** For servers that one cause can hit together. `covered` is the time that the logs cover, as a union. */
export function findSlowdowns(operations: Operation[], covered: Period[]): Slowdown[] {
  const ofOneProcess = [...groupBy(operations, ({ server, run }) => `${run} ${server}`).values()];
  const chains = ofOneProcess.flatMap((own) => chain(own.map(slowdownOf)));
  for (const slowdown of chains) slowdown.isLoad = isSustained(slowdown, covered);
  return ofOneProcess.length > 1 ? acrossServers(chains) : chains;
}

/** Two servers are often slow at once by chance. That counts only beside a stall, or when they recover together. */
function acrossServers(slowdowns: Slowdown[]): Slowdown[] {
  const isLone = ({ operations }: Slowdown): boolean => operations.length === 1 && countOperations(operations) === 1;
  const ofOneServer = slowdowns.filter((slowdown) => !isLone(slowdown));
  const byEnd = slowdowns.filter(isLone).sort((a, b) => a.last - b.last);
  const endedTogether = mergeWhile(byEnd, (a, b) => b.last - a.last <= SAME_END_MS && b.first < a.last);
  const stalls = chain([...ofOneServer, ...endedTogether.filter((slowdown) => !isLone(slowdown))]);
  const cores = stalls.map((stall) => ({ first: stall.first, last: stall.last, stall }));
  const lone = endedTogether.filter(isLone).filter((slowdown) => {
    const [core] = overlapping(cores, slowdown);
    if (core) absorb(core.stall, slowdown);
    return !core;
  });
  return [...stalls, ...lone].sort((a, b) => a.first - b.first);
}

function slowdownOf(operation: Operation): Slowdown {
  const { first, last } = extentOfGroup(operation);
  return { first, last, operations: [operation], isLoad: false };
}

function chain(slowdowns: Slowdown[]): Slowdown[] {
  slowdowns.sort((a, b) => a.first - b.first);
  return mergeWhile(slowdowns, (a, b) => b.first < a.last);
}

function mergeWhile(slowdowns: Slowdown[], belong: (earlier: Slowdown, later: Slowdown) => boolean): Slowdown[] {
  const merged: Slowdown[] = [];
  for (const slowdown of slowdowns) {
    const previous = merged.at(-1);
    if (previous && belong(previous, slowdown)) absorb(previous, slowdown);
    else merged.push(slowdown);
  }
  return merged;
}

function absorb(slowdown: Slowdown, other: Slowdown): void {
  stretchOver(slowdown, other);
  slowdown.isLoad ||= other.isLoad;
  for (const operation of other.operations) slowdown.operations.push(operation);
}

function isSustained(slowdown: Slowdown, covered: Period[]): boolean {
  if (lengthOf(slowdown) < SUSTAINED.ms) return false;
  const [log = slowdown] = overlapping(covered, slowdown);
  const longest = slowdown.operations.reduce((most, operation) => Math.max(most, lengthOf(operation)), 0);
  return lengthOf(slowdown) > Math.max(lengthOf(log) / 2, SUSTAINED.lengths * longest);
}
