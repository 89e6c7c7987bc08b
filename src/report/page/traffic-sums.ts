// Adds up the traffic of the time in view.

import { largestFirst, sum } from '../../common/collections.ts';
import { lengthOf, overlapOf, overlapping, spanning } from '../../common/periods.ts';
import { clamp, type Period, ratePerSecond, SECOND_MS } from '../../common/time.ts';
import type { TrafficRow } from '../../model/traffic.ts';
import {
  FIRST_LATENCY,
  forEachCell,
  LATENCIES,
  latencyIn,
  msOfLatency,
  NO_LATENCY,
  outcomeIn,
  senderIn,
} from './cells.ts';
import type { Step, Traffic } from './data.ts';

/** As many as `top` has. */
const MOST_SPARKS = 20;

export interface SenderRow extends TrafficRow {
  sender: number;
}

/** A column of the chart. */
export interface Column extends Period {
  /** By layer. */
  counts: number[];
  /** How many of its seconds the log has. */
  seconds: number;
}

/** `period` is the view, stretched to the whole steps that it touches. The busiest row is first. */
export function sendersDuring(traffic: Traffic, view: Period): { period: Period; rows: SenderRow[] } {
  const steps = stepsIn(traffic.bySender, view);
  const period = spanning([view, ...steps]);
  const longest = steps.reduce((ms, step) => Math.max(ms, lengthOf(step)), SECOND_MS);
  const sparkMs = doubledTo(longest, lengthOf(period) / MOST_SPARKS);
  const sparkOf = (ms: number): number => Math.floor(ms / sparkMs) - Math.floor(period.first / sparkMs);
  const tallies = Array.from({ length: traffic.senders.length + 1 }, () => ({
    outcomes: { succeeded: 0, clientErrors: 0, throttled: 0, serverErrors: 0 },
    latencies: new Array<number>(LATENCIES).fill(0),
    overTime: new Array<number>(sparkOf(period.last - 1) + 1).fill(0),
  }));
  for (const { first, counts } of steps) {
    const spark = sparkOf(first);
    forEachCell(counts, (cell, count) => {
      const tally = tallies[senderIn(cell)];
      if (!tally) return;
      tally.outcomes[outcomeIn(cell)] += count;
      raise(tally.latencies, latencyIn(cell), count);
      raise(tally.overTime, spark, count);
    });
  }
  const rows = tallies.map(({ outcomes, latencies, overTime }, sender): SenderRow => {
    const requests = sum(overTime, (count) => count);
    const perSecond = ratePerSecond(requests, coveredMs(traffic, period));
    return {
      sender,
      requests,
      perSecond,
      ...outcomes,
      p50Ms: quantile(latencies, 0.5),
      p99Ms: quantile(latencies, 0.99),
      overTime,
    };
  });
  return { period, rows: largestFirst(rows, ({ requests }) => requests).filter(({ requests }) => requests > 0) };
}

/** No column is shorter than `shortestMs`, or than its step. */
export function chartColumnsOf(
  traffic: Traffic,
  steps: Step[],
  shortestMs: number,
  layerOf: (cell: number) => number,
): Column[] {
  const columns: Column[] = [];
  for (const step of steps) {
    if (step.first >= (columns.at(-1)?.last ?? -Infinity)) {
      const length = doubledTo(lengthOf(step), shortestMs);
      const first = Math.floor(step.first / length) * length;
      const period = { first, last: first + length };
      columns.push({
        ...period,
        counts: [],
        seconds: clamp(coveredMs(traffic, period), SECOND_MS, length) / SECOND_MS,
      });
    }
    const { counts = [] } = columns.at(-1) ?? {};
    forEachCell(step.counts, (cell, count) => raise(counts, layerOf(cell), count));
  }
  return columns;
}

export function stepsIn(steps: Step[], view: Period): Step[] {
  return overlapping(steps, view).filter((step) => overlapOf(step, view) > 0);
}

function coveredMs({ covered }: Traffic, period: Period): number {
  return sum(overlapping(covered, period), (part) => overlapOf(part, period));
}

/** By nearest rank, as `top` has it. A log that times only the slow requests would skew it. */
function quantile(latencies: number[], share: number): number | undefined {
  const timed = latencies.slice(FIRST_LATENCY);
  let left = Math.ceil(share * sum(timed, (count) => count));
  if (left === 0 || latencies[NO_LATENCY.untimed]) return undefined;
  const index = timed.findIndex((count) => {
    left -= count;
    return left <= 0;
  });
  return msOfLatency(FIRST_LATENCY + index);
}

function doubledTo(ms: number, leastMs: number): number {
  return ms * 2 ** Math.max(0, Math.ceil(Math.log2(leastMs / ms)));
}

function raise(counts: number[], index: number, count: number): void {
  counts[index] = (counts[index] ?? 0) + count;
}
