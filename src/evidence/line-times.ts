// When the lines outside blocks were logged.

import { type Count, Counts, getOrAdd, groupBy, keyWithinBound } from '../common/collections.ts';
import { addBurst, type Burst, countDuring, type Timeline, timelineOf } from '../common/periods.ts';
import type { Period } from '../common/time.ts';
import type { LogRecord } from '../model/record.ts';

const BURST_MS = 1000;
const MOST_EXACT_TIMES = 2000;

/** When one kind of line was logged. A flood of them is kept by the second, so that it takes little memory. */
export class Occurrences {
  #bursts = new Map<number, Burst>();
  #isBySecond = false;

  get bursts(): Burst[] {
    return [...this.#bursts.values()];
  }

  add(ms: number, tookMs?: number): void {
    this.#addBurst({ first: ms, last: ms, count: 1, worstMs: tookMs });
    if (this.#isBySecond || this.#bursts.size <= MOST_EXACT_TIMES) return;
    // All of them, or the result would depend on which came first.
    const exact = this.bursts;
    this.#bursts = new Map();
    this.#isBySecond = true;
    for (const burst of exact) this.#addBurst(burst);
  }

  #addBurst(burst: Burst): void {
    const { first, last } = burst;
    const key = this.#isBySecond ? Math.floor(first / BURST_MS) : first;
    addBurst(
      getOrAdd(this.#bursts, key, () => ({ first, last, count: 0 })),
      burst,
    );
  }
}

/** Lines of a few names, such as etcd's warnings. */
export class NamedLines {
  /** By name, then by writer. */
  readonly #times = new Map<string, Map<string, Occurrences>>();
  readonly #untimed = new Counts();

  add(name: string, { writer, time }: Pick<LogRecord, 'writer' | 'time'>, tookMs?: number): void {
    const byWriter = getOrAdd(this.#times, keyWithinBound(this.#times, name), () => new Map<string, Occurrences>());
    if (time) getOrAdd(byWriter, writer, () => new Occurrences()).add(time.ms, tookMs);
    else this.#untimed.add(name, 1, tookMs);
  }

  timelines(): Map<string, Timeline> {
    const byName = groupBy(this.list(), ({ name }) => name);
    return new Map([...byName].map(([name, bursts]) => [name, timelineOf(bursts)]));
  }

  /** Each burst by itself, with its name and writer. */
  list(): (Burst & { name: string; writer: string })[] {
    return [...this.#times].flatMap(([name, byWriter]) =>
      [...byWriter].flatMap(([writer, { bursts }]) => bursts.map((burst) => ({ ...burst, name, writer }))),
    );
  }

  /** One whose time is not known may lie in the period, so it counts. */
  count(period: Period): Count[] {
    const counts = countDuring(this.timelines(), period);
    for (const { name, count, worstMs } of this.#untimed.list()) counts.add(name, count, worstMs);
    return counts.list();
  }
}
