// Finds a time in text that was copied from any of the logs, or from the page.

import { clockMs, DAY_MS, MINUTE_MS, MONTHS, modulo, parseOffset, SECOND_MS } from '../../common/time.ts';
import { formatDate } from '../format.ts';
import type { PageRequest } from './data.ts';

const MONTH = `(?:${MONTHS.join('|')})`;
// 2026-07-10, 07-10, klog's I0710, a block's 10-Jul-2026, journald's Jul 10
const DATES = [
  String.raw`(?:\d{4}-)?(?<month>\d\d)-(?<day>\d\d)`,
  String.raw`[IWEF](?<month>\d\d)(?<day>\d\d)`,
  String.raw`(?<day>\d\d)-(?<month>${MONTH})-\d{4}`,
  String.raw`(?<month>${MONTH}) +(?<day>\d\d?)`,
].map((date) => new RegExp(String.raw`\b${date}[T ]+$`, 'i'));
// 03:30, 03:30:04.123456Z, 03:30:04 UTC+05:30. Not the end of an address, nor the middle of a longer row of colons.
const CLOCK =
  /(?<![\d.]|\d:|[a-su-z])(?<minute>\d\d?:\d\d)(?<second>:\d\d)?(?:\.\d+)?(?![\d:]) ?(?<zone>(?:UTC)?[+-]\d\d:?\d\d|UTC|Z\b)?/i;

export interface SearchedTime {
  /** The text without the time. */
  rest: string;
  /** Whether a request ran in that second or minute, on a clock with one of these offsets unless the text has its own. */
  isDuring(request: PageRequest, offsets: number[]): boolean;
}

export function findTime(text: string): SearchedTime | undefined {
  const clock = CLOCK.exec(text);
  const { minute = '', second, zone } = clock?.groups ?? {};
  const timeOfDay = clockMs(`${minute.padStart(5, '0')}${second ?? ':00'}`);
  if (!clock || timeOfDay === undefined) return undefined;
  const before = text.slice(0, clock.index);
  const date = DATES.map((form) => form.exec(before)).find(Boolean);
  const monthAndDay = date?.groups && monthAndDayOf(date.groups);
  const givenOffset = zone && parseOffset(zone.toUpperCase());
  return {
    rest: `${before.slice(0, date?.index)} ${text.slice(clock.index + clock[0].length)}`,
    isDuring: ({ start, durationMs }, offsets) =>
      (typeof givenOffset === 'number' ? [givenOffset] : offsets).some((offset) => {
        const end = start + durationMs;
        const msBeforeEnd = modulo(end + offset - timeOfDay, DAY_MS);
        const isOnDate = !monthAndDay || formatDate(Math.round(end - msBeforeEnd), offset).endsWith(monthAndDay);
        return msBeforeEnd < durationMs + (second ? SECOND_MS : MINUTE_MS) && isOnDate;
      }),
  };
}

/** `07-10`. Most forms have no year. */
function monthAndDayOf({ month = '', day = '' }: Record<string, string>): string {
  const byName = MONTHS.findIndex((name) => name.toLowerCase() === month.toLowerCase()) + 1;
  return [byName || month, day].map((part) => String(part).padStart(2, '0')).join('-');
}
