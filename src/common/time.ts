export const NANOS_PER_MILLI = 1e6;
export const MICROS_PER_MILLI = 1000;
export const SECOND_MS = 1000;
export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;
export const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** Epoch nanoseconds do not fit a double, so a moment is whole milliseconds and the nanoseconds past them. */
export interface Moment {
  ms: number;
  nanos: number;
}

/** In epoch milliseconds. `first` is after `last` when it is empty or unknown. */
export interface Period {
  first: number;
  last: number;
}

/** Makes `period` cover the other too. */
export function stretchOver(period: Period, { first, last }: Period): void {
  period.first = Math.min(period.first, first);
  period.last = Math.max(period.last, last);
}

/** A clock reading, counted as if the clock showed UTC. With `offsetMs` it names an instant. */
export interface ClockTime extends Moment {
  offsetMs?: number;
}

// OTLP cannot carry times before 1970, and backends keep them in 63 bits.
const FIRST_YEAR = 1971;
const LAST_YEAR = 2200;
const LONGEST_DURATION_NS = 365 * DAY_MS * NANOS_PER_MILLI;
const ZERO = '0'.charCodeAt(0);

/** Midnight of a calendar date, or undefined when there is no such date. Months count from 1. */
export function dateMs(year: number, month: number, day: number): number | undefined {
  if (!(year >= FIRST_YEAR && year <= LAST_YEAR && month >= 1 && month <= 12 && day >= 1)) return undefined;
  const ms = Date.UTC(year, month - 1, day);
  return day <= 28 || ms < Date.UTC(year, month, 1) ? ms : undefined;
}

/** Milliseconds since midnight for digits of the form `15:04:05`, or undefined when no clock shows that. */
export function clockMs(text: string, at = 0): number | undefined {
  const hours = digitsAt(text, at, 2);
  const minutes = digitsAt(text, at + 3, 2);
  const seconds = digitsAt(text, at + 6, 2);
  if (hours > 23 || minutes > 59 || seconds > 59) return undefined;
  return hours * HOUR_MS + minutes * MINUTE_MS + seconds * SECOND_MS;
}

/** For characters that are known to be digits. Slicing them out for `Number` takes several times as long. */
export function digitsAt(text: string, at: number, count: number): number {
  let value = 0;
  for (let index = at; index < at + count; index++) value = value * 10 + text.charCodeAt(index) - ZERO;
  return value;
}

/** The midnight of the digits that `text` begins with, in the form `2006-01-02`. */
export function isoDateMs(text: string): number | undefined {
  return dateMs(digitsAt(text, 0, 4), digitsAt(text, 5, 2), digitsAt(text, 8, 2));
}

// 2024-07-02T10:15:01.000380+02:00, or as Go prints it: 2019-03-14 08:02:11.2188 +0300
const TIMESTAMP = /^\d{4}-\d\d-\d\d[T ]?(\d\d:\d\d:\d\d)(?:[.,](\d{1,9}))? ?(Z|UTC|[+-]\d\d:?\d\d)?/;

/** Reads the timestamp that `text` begins with. */
export function parseTimestamp(text: string): ClockTime | undefined {
  const [, clock, fraction = '', zone] = TIMESTAMP.exec(text) ?? [];
  if (!clock) return undefined;
  const midnight = isoDateMs(text);
  const sinceMidnight = clockMs(clock);
  if (midnight === undefined || sinceMidnight === undefined) return undefined;
  const nanos = Number(fraction.padEnd(9, '0'));
  return {
    ms: midnight + sinceMidnight + Math.floor(nanos / NANOS_PER_MILLI),
    nanos: nanos % NANOS_PER_MILLI,
    offsetMs: zone === undefined ? undefined : parseOffset(zone),
  };
}

/** Epoch milliseconds with a fraction, for a program that logs in UTC unless it says otherwise. */
export function epochMsOf(text: string): number | undefined {
  const time = parseTimestamp(text);
  return time && time.ms - (time.offsetMs ?? 0) + time.nanos / NANOS_PER_MILLI;
}

// +05:30, -0800, +2, UTC+8
const OFFSET = /^(?:UTC|GMT)?(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>[0-5]\d))?$/;

export function parseOffset(text: string): number | undefined {
  if (text === 'Z' || text === 'UTC') return 0;
  const { sign, hours, minutes = 0 } = OFFSET.exec(text)?.groups ?? {};
  if (!sign || Number(hours) > 14) return undefined;
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS);
}

// 1h52m31.2s, 41.2µs. A micro sign that was re-encoded on its way is whatever non-ASCII stands before the s.
const DURATION_PART = /(\d{1,12}(?:\.\d{1,12})?)(ns|ms|(?:u|\?\??|[^\0-~]{1,4})s|[smhd])/y;
const UNIT_NANOS = new Map(Object.entries({ ns: 1, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9, d: 86_400e9 }));
const MICROSECOND_NANOS = 1e3;

/** A Go duration in milliseconds, if it is one that something can take. */
export function millisOf(value: unknown): number | undefined {
  const nanos = typeof value === 'string' ? parseDuration(value) : undefined;
  return nanos === undefined || nanos < 0 ? undefined : nanos / NANOS_PER_MILLI;
}

/** A Go duration in nanoseconds. Also takes days, for flags. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  const isNegative = text.startsWith('-');
  let nanos = 0;
  DURATION_PART.lastIndex = isNegative ? 1 : 0;
  do {
    const [, amount, unit] = DURATION_PART.exec(text) ?? [];
    if (!unit) return undefined;
    nanos += Math.round(Number(amount) * (UNIT_NANOS.get(unit) ?? MICROSECOND_NANOS));
  } while (DURATION_PART.lastIndex < text.length);
  if (nanos > LONGEST_DURATION_NS) return undefined;
  return isNegative ? -nanos : nanos;
}

/** `812ms`, `1.86s`, `66.0s`, `7m16s`, `3h05m`. */
export function formatMs(ms: number): string {
  if (ms > 0 && ms < 0.95) return '<1ms';
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 100 * SECOND_MS) return `${(ms / SECOND_MS).toFixed(ms < 9995 ? 2 : 1)}s`;
  if (ms < HOUR_MS) return `${inSixties(Math.round(ms / SECOND_MS), 'm')}s`;
  return `${inSixties(Math.round(ms / MINUTE_MS), 'h')}m`;
}

function inSixties(count: number, separator: string): string {
  return `${Math.floor(count / 60)}${separator}${String(count % 60).padStart(2, '0')}`;
}

/** The remainder that is never negative. */
export function modulo(value: number, period: number): number {
  return ((value % period) + period) % period;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** `UTC+05:30` */
export function formatZone(offsetMs: number): string {
  if (offsetMs === 0) return 'UTC';
  return `UTC${offsetMs < 0 ? '-' : '+'}${inSixties(Math.abs(offsetMs) / MINUTE_MS, ':').padStart(5, '0')}`;
}

export function roundMs(ms: number): number {
  return Math.round(ms * 1000) / 1000;
}

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}

/** A few requests of one moment count as a second's. */
export function ratePerSecond(count: number, ms: number): number {
  return Number(((count * SECOND_MS) / Math.max(SECOND_MS, ms)).toPrecision(4));
}
