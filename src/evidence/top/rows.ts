// Requests counted by some of their keys, in bounded memory.

import { largestFirst } from '../../common/collections.ts';
import { copyOf } from '../../common/heap.ts';
import { type Period, SECOND_MS, stretchOver } from '../../common/time.ts';
import { Latencies } from './latencies.ts';
import { outcomeOf } from './outcomes.ts';

export const MOST_ROWS = 10_000;
/** As many as a sparkline has room for. */
const MOST_STEPS = 20;

export class Row {
  requests = 0;
  clientErrors = 0;
  throttled = 0;
  serverErrors = 0;
  readonly latencies = new Latencies();
  /** By the number of the step, from the epoch. */
  steps = new Map<number, number>();

  addStep(step: number, count: number): void {
    this.steps.set(step, (this.steps.get(step) ?? 0) + count);
  }

  halveSteps(): void {
    const { steps } = this;
    this.steps = new Map();
    for (const [step, count] of steps) this.addStep(Math.floor(step / 2), count);
  }

  merge(other: Row): void {
    this.requests += other.requests;
    this.clientErrors += other.clientErrors;
    this.throttled += other.throttled;
    this.serverErrors += other.serverErrors;
    this.latencies.merge(other.latencies);
    for (const [step, count] of other.steps) this.addStep(step, count);
  }
}

export class Rows {
  readonly byKey = new Map<string, Row>();
  /** Those that have lost their own rows. */
  readonly other = new Row();
  /** It doubles as the logs turn out longer, in whatever order they come. */
  stepMs = SECOND_MS;

  /** The numbers of the first and the last. */
  readonly steps: Period = { first: Infinity, last: -Infinity };

  /** Call it before a request of that time is added. */
  cover(atMs: number): void {
    const { steps } = this;
    const step = this.#stepOf(atMs);
    if (step >= steps.first && step <= steps.last) return;
    stretchOver(steps, { first: step, last: step });
    while (steps.last - steps.first >= MOST_STEPS) {
      this.stepMs *= 2;
      Object.assign(steps, { first: Math.floor(steps.first / 2), last: Math.floor(steps.last / 2) });
      for (const row of [...this.byKey.values(), this.other]) row.halveSteps();
    }
  }

  add(key: string, status: number, atMs: number): Row {
    const row = this.byKey.get(key) ?? this.#open(key);
    row.requests++;
    const outcome = outcomeOf(status);
    if (outcome !== 'succeeded') row[outcome]++;
    row.addStep(this.#stepOf(atMs), 1);
    return row;
  }

  #stepOf(ms: number): number {
    return Math.floor(ms / this.stepMs);
  }

  /** The quietest give way, so that a client who comes late to a log of many still gets its row. */
  #open(key: string): Row {
    if (this.byKey.size >= MOST_ROWS) {
      for (const [quiet, row] of largestFirst(this.byKey, ([, { requests }]) => requests).slice(MOST_ROWS / 2)) {
        this.other.merge(row);
        this.byKey.delete(quiet);
      }
    }
    const row = new Row();
    this.byKey.set(copyOf(key), row);
    return row;
  }
}
