// The year of a klog line, from the dates that the logs show elsewhere.

import { dropOldest, getOrAdd, largestFirst, MOST_NAMES } from '../common/collections.ts';
import { DAY_MS, dateMs, modulo } from '../common/time.ts';

/** A date this close to a known one is of its year. Any further, and the line's place in its log says more. */
const NEAR_DAYS = 92;
/** A log may run a little past the last line that was read from it, as when several pods' stand end to end. */
const OVERRUN_MS = 31 * DAY_MS;
/** 29 February may be this far off. */
const LEAP_YEARS = 4;
const HALF_YEAR_MS = 184 * DAY_MS;
const MOST_WRITERS = 10 * MOST_NAMES;

/** The year of one writer's lines of one day. */
export interface Year {
  writer: string;
  /** One of those lines, and the last date before it. */
  yearlessMs: number;
  afterMs: number | undefined;
  /** What moves them into it. */
  shiftMs: number;
  isGuess: boolean;
}

/** The same date and time of day, within half a year of `nearMs`. */
export function inYearNear(yearlessMs: number, nearMs: number): number | undefined {
  const year = yearOf(nearMs);
  return [year, year - 1, year + 1]
    .map((candidate) => inYear(yearlessMs, candidate))
    .find((ms) => ms !== undefined && Math.abs(ms - nearMs) <= HALF_YEAR_MS);
}

export class Years {
  /** Days since the epoch on which something dated was logged. */
  readonly #days = new Set<number>();
  readonly #writers = new Map<string, { days: Set<number>; lastMs: number }>();
  readonly #answers = new Map<string, Year>();
  readonly #epochMs: () => number;
  #lastYearlessMs: number | undefined;

  constructor(epochMs: () => number) {
    this.#epochMs = epochMs;
  }

  /** Without a writer, it is a time that the user asked for. */
  noteDate(ms: number, writer?: string): void {
    const day = dayOf(ms);
    const own = writer === undefined ? undefined : this.#writerOf(writer);
    if (!this.#days.has(day) || own?.days.has(day) === false) this.#answers.clear();
    this.#days.add(day);
    own?.days.add(day);
    if (own) own.lastMs = ms;
  }

  /** Returns the last date that its writer logged before it. */
  noteYearless(yearlessMs: number, writer: string): number | undefined {
    if (dayOf(yearlessMs) !== dayOf(this.#lastYearlessMs ?? 0)) this.#answers.clear();
    this.#lastYearlessMs = yearlessMs;
    return this.#writers.get(writer)?.lastMs;
  }

  of(yearlessMs: number, writer: string, afterMs: number | undefined): Year {
    const key = `${dayOf(yearlessMs)} ${afterMs && dayOf(afterMs)} ${writer}`;
    return getOrAdd(this.#answers, key, () => {
      dropOldest(this.#answers, MOST_WRITERS);
      return this.#find(yearlessMs, writer, afterMs);
    });
  }

  /** Whether the dates that have been noted since give the same year. */
  stillHolds({ yearlessMs, writer, afterMs, shiftMs }: Year): boolean {
    return this.of(yearlessMs, writer, afterMs).shiftMs === shiftMs;
  }

  #find(yearlessMs: number, writer: string, afterMs: number | undefined): Year {
    const own = [...(this.#writers.get(writer)?.days ?? [])];
    const nearMs = closestTo(own, yearlessMs, afterMs) ?? closestTo([...this.#days], yearlessMs, afterMs);
    const datedMs = inYear(yearlessMs, yearOf(nearMs ?? this.#guess(yearlessMs, own, afterMs))) ?? yearlessMs;
    const shiftMs = (dayOf(datedMs) - dayOf(yearlessMs)) * DAY_MS;
    return { writer, yearlessMs, afterMs, shiftMs, isGuess: nearMs === undefined };
  }

  /** A log runs forwards, and not past today. */
  #guess(yearlessMs: number, ownDays: number[], afterMs: number | undefined): number {
    const tomorrowMs = this.#epochMs() + DAY_MS;
    if (afterMs !== undefined) return latestBy(yearlessMs, Math.min(tomorrowMs, afterMs + 365 * DAY_MS));
    if (ownDays.length > 0) return latestBy(yearlessMs, Math.min(...ownDays) * DAY_MS);
    if (this.#days.size > 0)
      return latestBy(yearlessMs, Math.min(tomorrowMs, Math.max(...this.#days) * DAY_MS + HALF_YEAR_MS));
    const endMs = latestBy(this.#lastYearlessMs ?? yearlessMs, tomorrowMs);
    return latestBy(yearlessMs, Math.min(tomorrowMs, endMs + OVERRUN_MS));
  }

  #writerOf(writer: string): { days: Set<number>; lastMs: number } {
    const known = getOrAdd(this.#writers, writer, () => ({ days: new Set<number>(), lastMs: 0 }));
    dropOldest(this.#writers, MOST_WRITERS);
    return known;
  }
}

/** In a log of over a year the date can be known twice, and then the one before the line decides. */
function closestTo(days: number[], yearlessMs: number, afterMs: number | undefined): number | undefined {
  const near = days.flatMap((day) => {
    const ms = inYearNear(yearlessMs, day * DAY_MS);
    const daysOff = ms === undefined ? Infinity : Math.abs(dayOf(ms) - day);
    return ms !== undefined && daysOff <= NEAR_DAYS ? { ms, daysOff } : [];
  });
  const isAfter = (ms: number): boolean => afterMs !== undefined && dayOf(ms) >= dayOf(afterMs) - NEAR_DAYS;
  const later = near.filter(({ ms }) => isAfter(ms)).sort((a, b) => a.ms - b.ms);
  return (later[0] ?? largestFirst(near, ({ daysOff }) => -daysOff)[0])?.ms;
}

/** The last time with this date that is not after the limit. */
function latestBy(yearlessMs: number, limitMs: number): number {
  const times = Array.from({ length: LEAP_YEARS + 1 }, (_, back) => inYear(yearlessMs, yearOf(limitMs) - back));
  return times.find((ms) => ms !== undefined && dayOf(ms) <= dayOf(limitMs)) ?? limitMs;
}

function inYear(yearlessMs: number, year: number): number | undefined {
  const date = new Date(yearlessMs);
  const midnight = dateMs(year, date.getUTCMonth() + 1, date.getUTCDate());
  return midnight && midnight + modulo(yearlessMs, DAY_MS);
}

function dayOf(ms: number): number {
  return Math.floor(ms / DAY_MS);
}

function yearOf(ms: number): number {
  return new Date(ms).getUTCFullYear();
}
