// The times of lines outside blocks, kept as printed until their writer's blocks have shown the year and the zone.

import { type Count, Counts, getOrAdd, groupBy, keyWithinBound } from '../common/collections.ts';
import type { Period } from '../common/time.ts';
import type { LineTime, LogClock, LogRecord } from '../model/record.ts';
import { resolveTime } from '../timing/line-clock.ts';
import { addBurst, type Burst, countDuring, type Timeline, timelineOf } from './periods.ts';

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

/** Lines of a few names, such as etcd's warnings. */
export class NamedLines {
  /** By name, then by writer. */
  readonly #times = new Map<string, Map<string, Occurrences>>();
  readonly #untimed = new Counts();

  add(name: string, { writer, time }: Pick<LogRecord, 'writer' | 'time'>, tookMs?: number): void {
    const byWriter = getOrAdd(this.#times, keyWithinBound(this.#times, name), () => new Map<string, Occurrences>());
    if (time) getOrAdd(byWriter, writer, () => new Occurrences()).add(time, tookMs);
    else this.#untimed.add(name, 1, tookMs);
  }

  resolve(clockOf: (writer: string) => LogClock): Map<string, Timeline> {
    const byName = groupBy(this.list(clockOf), ({ name }) => name);
    return new Map([...byName].map(([name, bursts]) => [name, timelineOf(bursts)]));
  }

  /** Each burst by itself, with its name and writer. */
  list(clockOf: (writer: string) => LogClock): (Burst & { name: string; writer: string })[] {
    return [...this.#times].flatMap(([name, byWriter]) =>
      [...byWriter].flatMap(([writer, times]) =>
        times.resolve(clockOf(writer)).map((burst) => ({ ...burst, name, writer })),
      ),
    );
  }

  /** One whose time is not known may lie in the period, so it counts. */
  count(period: Period, clockOf: (writer: string) => LogClock): Count[] {
    const counts = countDuring(this.resolve(clockOf), period);
    for (const { name, count, worstMs } of this.#untimed.list()) counts.add(name, count, worstMs);
    return counts.list();
  }
}
