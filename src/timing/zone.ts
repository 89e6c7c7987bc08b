import { getOrAdd } from '../common/collections.ts';
import { UsageError } from '../common/errors.ts';
import type { Position } from '../common/problem.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, type Period, parseOffset, SECOND_MS } from '../common/time.ts';
import type { LogTime } from '../model/record.ts';
import type { BlockTrace } from '../model/trace.ts';

/** A moment at which a writer's offset from UTC can be seen. */
export interface Sighting extends Pick<LogTime, 'offsetMs' | 'zone'> {
  writer: string;
  clockMs: number;
  position: Position;
}

/** The offsets from UTC that a clock reading can have: two in the hour that the end of summer time repeats. */
export type Zone = (clockMs: number) => number[];

export interface Offset extends Pick<BlockTrace, 'offsetMs' | 'zone'> {
  isGuess?: boolean;
  /** Other records may know better. */
  isOpen?: boolean;
}

export const OFFSET_STEP_MS = 15 * MINUTE_MS;
/** A runtime stamps a line at once, and an export may round that to seconds. */
const PROMPT_STAMP_MS = 5 * SECOND_MS;
/** In hours: the offsets in use that are not whole. */
const FRACTIONAL_OFFSETS = [-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75];
/** Intl would take BST for Bangladesh and CST for Chicago. The exceptions are IANA's own names. */
const ABBREVIATION = /^(?!GMT|UCT|[CEMW]ET|[EHM]ST)[a-z]{2,3}T$/i;
const ZONE_ADVICE = 'Try an IANA name such as Asia/Kolkata, or an offset such as +05:30.';

/** Takes an IANA name or an offset such as `+05:30`. */
export function parseZone(text: string): Zone {
  const fixed = parseOffset(text);
  if (fixed !== undefined) return () => [fixed];
  if (ABBREVIATION.test(text))
    throw new UsageError(`"${text}" is an abbreviation, and those can mean several time zones. ${ZONE_ADVICE}`);
  const format = offsetFormat(text);
  const offsetAt = (instant: number): number => {
    const name = format.formatToParts(instant).find(({ type }) => type === 'timeZoneName')?.value;
    return parseOffset(name ?? '') ?? 0;
  };
  // Intl is slow, and an offset changes seldom, and only on a quarter hour.
  const byDay = new Map<number, number[]>();
  const byQuarter = new Map<number, number[]>();
  return (clockMs) => {
    const day = Math.floor(clockMs / DAY_MS) * DAY_MS;
    const around = getOrAdd(byDay, day, () => [...new Set([offsetAt(day - DAY_MS), offsetAt(day + 2 * DAY_MS)])]);
    if (around.length === 1) return around;
    const quarter = Math.floor(clockMs / OFFSET_STEP_MS) * OFFSET_STEP_MS;
    return getOrAdd(byQuarter, quarter, () => {
      const fitting = around.filter((offset) => offsetAt(quarter - offset) === offset);
      return fitting.length > 0 ? fitting : around;
    });
  };
}

/** For what was logged in this time on a clock that prints no offset: by the given zone, else by its wrappers' times. */
export function findOffset(clock: Period, instants: number[], given: Zone | undefined): Offset {
  const shown = instants.map((instant) => offsetShownBy(instant, clock.last)).find((offset) => offset !== undefined);
  if (given) {
    const offsets = given(clock.first);
    if (shown !== undefined && offsets.includes(shown)) return { offsetMs: shown, zone: 'option' };
    return { offsetMs: offsets[0] ?? 0, zone: 'option', isGuess: offsets.length > 1, isOpen: true };
  }
  if (shown === undefined) return { offsetMs: 0, zone: 'assumed', isOpen: true };
  // A CI job that prints an old log stamps it too, and then some blocks are a zone away by chance.
  const isPrompt = instants.some((instant) => Math.abs(clock.last - shown - instant) <= PROMPT_STAMP_MS);
  return { offsetMs: shown, zone: 'wrapper', isGuess: shown !== 0 && !isPrompt };
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    throw new UsageError(`"${timeZone}" is not a time zone. ${ZONE_ADVICE}`);
  }
}

/**
 * The offset that makes a block end when its wrapper says. A stamp that is no zone's offset away
 * was put on later, by a shipper, and says nothing.
 */
export function offsetShownBy(instant: number, endClockMs: number): number | undefined {
  const difference = endClockMs - instant;
  const offset = Math.round(difference / OFFSET_STEP_MS) * OFFSET_STEP_MS || 0;
  const hours = offset / HOUR_MS;
  const isOnEarth = Number.isInteger(hours) ? hours >= -12 && hours <= 14 : FRACTIONAL_OFFSETS.includes(hours);
  return isOnEarth && Math.abs(difference - offset) <= MINUTE_MS ? offset : undefined;
}
