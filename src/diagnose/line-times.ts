// The times of lines outside blocks, kept as printed until their writer's blocks have shown the year and the zone.

import { getOrAdd, MOST_NAMES } from '../common/collections.ts';
import type { Period } from '../common/time.ts';
import type { LineTime, LogClock } from '../model/record.ts';
import { resolveTime } from '../timing/line-clock.ts';
import { addBurst, type Burst } from './periods.ts';

const BURST_MS = 1000;
const MOST_EXACT_TIMES = 2000;

/** When one kind of line was logged. A flood of them is kept by the second, so that it takes little memory. */
export class Occurrences {
  readonly #bursts = new Map<LineTime['lacks'], Map<number, Burst>>();

  add({ lacks, ms }: LineTime, tookMs?: number): void {
    const bursts = getOrAdd(this.#bursts, lacks, () => new Map<number, Burst>());
    const key = bursts.size < MOST_EXACT_TIMES ? ms : ms - (ms % BURST_MS);
    const burst = getOrAdd(bursts, key, () => ({ first: ms, last: ms, count: 0 }));
    addBurst(burst, { first: ms, last: ms, count: 1, worstMs: tookMs });
  }

  resolve(clock: LogClock | undefined): Burst[] {
    return [...this.#bursts].flatMap(([lacks, bursts]) =>
      [...bursts.values()].flatMap((burst) => {
        const first = resolveTime({ lacks, ms: burst.first }, clock);
        return first === undefined ? [] : { ...burst, first, last: first + burst.last - burst.first };
      }),
    );
  }
}

/** When each writer's first and last lines were logged. */
export class LogExtents {
  readonly #byWriter = new Map<string, Map<LineTime['lacks'], Burst>>();

  add(writer: string, { lacks, ms }: LineTime): void {
    if (this.#byWriter.size >= 10 * MOST_NAMES && !this.#byWriter.has(writer)) return;
    const periods = getOrAdd(this.#byWriter, writer, () => new Map<LineTime['lacks'], Burst>());
    const period = getOrAdd(periods, lacks, () => ({ first: ms, last: ms, count: 0 }));
    addBurst(period, { first: ms, last: ms, count: 1 });
  }

  of(writer: string, clock: LogClock): Period {
    const periods = [...(this.#byWriter.get(writer) ?? [])];
    // Where klog's own clock is there, a shipper's says less.
    const ofKlog = periods.filter(([lacks]) => lacks === 'year');
    const times = (ofKlog.length > 0 ? ofKlog : periods).flatMap(([lacks, { first, last }]) =>
      [first, last].flatMap((ms) => resolveTime({ lacks, ms }, clock) ?? []),
    );
    return { first: Math.min(...times), last: Math.max(...times) };
  }
}
