import { getOrAdd } from '../common/collections.ts';
import { DAY_MS, dateMs, parseTimestamp } from '../common/time.ts';
import type { Line } from '../model/line.ts';
import { klogDate, parseKlogHeader } from '../parse/klog.ts';
import { instantsOf } from '../parse/stamps.ts';

/** An ordinary line's time. What it lacks, a year or a zone, is known only once the blocks have been read. */
export interface LineTime {
  lacks: 'nothing' | 'zone' | 'year';
  ms: number;
}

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

/** Stands in for the year, since it has every date. */
const LEAP_YEAR = 2000;
const BURST_MS = 1000;
const MOST_EXACT_TIMES = 2000;

export function overlaps(a: Period, b: Period): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function timeOfLine(klog: string | undefined, line: Line): LineTime | undefined {
  const header = klog === undefined ? undefined : parseKlogHeader(klog);
  const midnight = header && dateMs(LEAP_YEAR, header.month, header.day);
  if (header && midnight) return { lacks: 'year', ms: midnight + header.clockMs };
  const [instant] = instantsOf(line);
  if (instant !== undefined) return { lacks: 'nothing', ms: instant };
  for (let layer: Line | undefined = line; layer; layer = layer.outer) {
    const [stamp] = layer.content?.stamps ?? [];
    const time = typeof stamp === 'string' ? parseTimestamp(stamp) : undefined;
    if (time) return { lacks: 'zone', ms: time.ms };
  }
  return undefined;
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
