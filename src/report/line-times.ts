import { getOrAdd } from '../common/collections.ts';
import { DAY_MS } from '../common/time.ts';
import type { LineTime } from '../model/record.ts';
import { klogDate } from '../parse/klog.ts';

/** What a server's blocks say of its clock. */
export interface LogClock {
  nearMs: number;
  offsetMs: number;
}

export interface Period {
  first: number;
  last: number;
}

export interface Burst extends Period {
  count: number;
  worstMs?: number;
}

const BURST_MS = 1000;
const MOST_EXACT_TIMES = 2000;

export function overlaps(a: Period, b: Period): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function resolveTime({ lacks, ms }: LineTime, clock: LogClock | undefined): number | undefined {
  if (lacks === 'nothing') return ms;
  if (!clock) return undefined;
  if (lacks === 'zone') return ms - clock.offsetMs;
  const date = new Date(ms);
  const midnight = klogDate({ month: date.getUTCMonth() + 1, day: date.getUTCDate() }, clock.nearMs);
  return midnight && midnight + (ms % DAY_MS) - clock.offsetMs;
}

/** When one kind of line was logged. A flood of them is kept by the second, so that it takes little memory. */
export class Occurrences {
  readonly #bursts = new Map<LineTime['lacks'], Map<number, Burst>>();

  add({ lacks, ms }: LineTime, tookMs?: number): void {
    const bursts = getOrAdd(this.#bursts, lacks, () => new Map<number, Burst>());
    const key = bursts.size < MOST_EXACT_TIMES ? ms : ms - (ms % BURST_MS);
    const burst = getOrAdd(bursts, key, (): Burst => ({ first: ms, last: ms, count: 0 }));
    burst.first = Math.min(burst.first, ms);
    burst.last = Math.max(burst.last, ms);
    burst.count++;
    if (tookMs !== undefined) burst.worstMs = Math.max(burst.worstMs ?? 0, tookMs);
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
