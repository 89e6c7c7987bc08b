// Fits the traffic of any log into a page: second by second around the incidents, and in longer steps elsewhere.

import { getOrAdd, groupBy, largestFirst, sum } from '../../common/collections.ts';
import { overlapping, runsOf, spanning, Timeline, unionOf, widened } from '../../common/periods.ts';
import { MINUTE_MS, type Period, SECOND_MS, stretchOver } from '../../common/time.ts';
import { LONGEST_QUIET_MS } from '../../evidence/audit-logs.ts';
import { cellOf, latencyIn, outcomeIn, senderIn } from '../page/cells.ts';
import type { Step, Traffic } from '../page/data.ts';
import { type CountedCalls, secondOf } from './call-store.ts';

const MOST_SENDERS = 60;
const MOST_STEPS = { overall: 100_000, bySender: 200 };
/** For the steps that are split into seconds. A second, however busy, seldom fills more cells than that. */
const CELLS = { most: 250_000, ofSecond: 400 };

type Counts = Map<number, number>;

interface Second extends Period {
  requests: number;
  byOutcome: Counts;
}

/** `incidents` come most impact first. The senders' names are still the real ones. */
export function toTraffic(calls: CountedCalls, incidents: Period[]): Traffic {
  const surroundings = incidents.map((incident) => widened(incident, MINUTE_MS));
  const seconds = countSeconds(calls);
  const named = namedSenders(calls, unionOf(surroundings));

  const overall = new Steps();
  const overallLength = shortestStep(seconds, MOST_STEPS.overall);
  for (const { first, byOutcome } of seconds)
    for (const [cell, count] of byOutcome) overall.add(stepAt(first, overallLength), overallLength, cell, count);

  const bySender = new Steps();
  const length = shortestStep(seconds, MOST_STEPS.bySender);
  const split = stepsToSplit(seconds, length, surroundings);
  const numbers = new Map(named.map((sender, number) => [sender, number]));
  for (const { first, cells } of calls.batches()) {
    const own = split.has(stepAt(first, length)) ? SECOND_MS : length;
    for (const cell of cells) {
      const renumbered = cellOf(numbers.get(senderIn(cell)) ?? named.length, outcomeIn(cell), latencyIn(cell));
      bySender.add(stepAt(first, own), own, renumbered, 1);
    }
  }
  return {
    by: calls.by,
    senders: named.map((sender) => calls.senders[sender] ?? ''),
    covered: runsOf(seconds, LONGEST_QUIET_MS).map(spanning),
    overall: overall.list(),
    bySender: bySender.list(),
  };
}

/** In order. */
function countSeconds(calls: CountedCalls): Second[] {
  const seconds = new Map<number, Second>();
  for (const { first, last, cells } of calls.batches()) {
    const second = getOrAdd(seconds, secondOf(first), () => ({ first, last, requests: 0, byOutcome: new Map() }));
    stretchOver(second, { first, last });
    second.requests += cells.length;
    for (const cell of cells) raise(second.byOutcome, cellOf(0, outcomeIn(cell), 0), 1);
  }
  return [...seconds.values()].sort((a, b) => a.first - b.first);
}

/** In turns: the busiest of all, the busiest around the incidents, and those with most failures. */
function namedSenders(calls: CountedCalls, surroundings: Period[]): number[] {
  const [all, near, failing]: [Counts, Counts, Counts] = [new Map(), new Map(), new Map()];
  for (const batch of calls.batches()) {
    const isNear = overlapping(surroundings, batch).length > 0;
    for (const cell of batch.cells) {
      raise(all, senderIn(cell), 1);
      if (isNear) raise(near, senderIn(cell), 1);
      if (outcomeIn(cell) === 'throttled' || outcomeIn(cell) === 'serverErrors') raise(failing, senderIn(cell), 1);
    }
  }
  const rankings = [all, near, failing].map((counts) => largestFirst(counts, ([, count]) => count));
  const turns = Array.from({ length: MOST_SENDERS + 1 }, (_, turn) =>
    rankings.flatMap((ranking) => ranking[turn]?.[0] ?? []),
  );
  return [...new Set(turns.flat())].filter((sender) => sender < calls.senders.length).slice(0, MOST_SENDERS);
}

function shortestStep(seconds: Second[], mostSteps: number): number {
  let length = SECOND_MS;
  while (new Set(seconds.map(({ first }) => stepAt(first, length))).size > mostSteps) length *= 2;
  return length;
}

/** Those around the incidents come first, and then all others while there is room. */
function stepsToSplit(seconds: Second[], length: number, surroundings: Period[]): Set<number> {
  const steps = Array.from(
    groupBy(seconds, ({ first }) => stepAt(first, length)),
    ([first, own]) => ({
      first,
      last: first + length,
      cells: sum(own, ({ requests }) => Math.min(requests, CELLS.ofSecond)),
    }),
  );
  const timeline = new Timeline(steps);
  const split = new Set<number>();
  let room = CELLS.most;
  for (const { first, cells } of new Set([...surroundings.flatMap((period) => timeline.during(period)), ...steps])) {
    if (cells > room) continue;
    room -= cells;
    split.add(first);
  }
  return split;
}

class Steps {
  readonly #byStart = new Map<number, { length: number; counts: Counts }>();

  add(first: number, length: number, cell: number, count: number): void {
    raise(getOrAdd(this.#byStart, first, () => ({ length, counts: new Map() })).counts, cell, count);
  }

  /** Cells that are in order pack better. */
  list(): Step[] {
    const inOrder = <T>(map: Map<number, T>): [number, T][] => [...map].sort(([a], [b]) => a - b);
    return inOrder(this.#byStart).map(([first, { length, counts }]) => ({
      first,
      last: first + length,
      counts: inOrder(counts).flat(),
    }));
  }
}

function stepAt(ms: number, length: number): number {
  return Math.floor(ms / length) * length;
}

function raise(counts: Counts, key: number, count: number): void {
  counts.set(key, (counts.get(key) ?? 0) + count);
}
