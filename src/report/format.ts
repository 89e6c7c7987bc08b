// Shared by the terminal and the page, so it imports nothing of Node's.
import type { Count } from '../common/collections.ts';
import { formatMs, formatZone } from '../common/time.ts';
import type { Cause } from '../model/incident.ts';
import type { Table } from './page/data.ts';

export type Clock = (time: string | number) => string;

/** `03:29:25.421` on a clock that is `offsetMs` ahead of UTC. */
export function formatClock(time: string | number, offsetMs: number): string {
  return shifted(time, offsetMs).slice(11, 23);
}

export function formatDate(time: string | number, offsetMs: number): string {
  return shifted(time, offsetMs).slice(0, 10);
}

export function isOneDay(start: string | number, end: string | number, offsetMs: number): boolean {
  return formatDate(start, offsetMs) === formatDate(end, offsetMs);
}

/** `2026-07-10 03:29:25.421 UTC` */
export function formatMoment(time: number, offsetMs: number): string {
  return `${formatDate(time, offsetMs)} ${formatClock(time, offsetMs)} ${formatZone(offsetMs)}`;
}

/** Gives `03:29:25.421`, or `07-10 03:29:25.421` in logs that go past a midnight. */
export function clockFor(start: string | number, end: string | number, offsetMs: number): Clock {
  if (isOneDay(start, end, offsetMs)) return (time) => formatClock(time, offsetMs);
  return (time) => `${formatDate(time, offsetMs).slice(5)} ${formatClock(time, offsetMs)}`;
}

/** `2026-07-10 03:29:19 to 03:30:26` */
export function formatRange(start: string | number, end: string | number, offsetMs: number): string {
  const dated = (time: string | number): string => shifted(time, offsetMs).slice(0, 19).replace('T', ' ');
  return `${dated(start)} to ${isOneDay(start, end, offsetMs) ? dated(end).slice(11) : dated(end)}`;
}

export function formatShare(share: number): string {
  // Rounding up to 100% would hide that something else took time.
  if (share > 0.99 && share < 1) return `${Math.floor(share * 1000) / 10}%`;
  return share < 0.005 ? '<1%' : `${Math.round(share * 100)}%`;
}

/** False for the causes that only say that there is none to name. */
export function isAnswer({ id }: Pick<Cause, 'id'>): boolean {
  return id !== 'mixed' && id !== 'unknown' && id !== 'none';
}

/** What stands before a cause that is a guess. */
export function hedgeOf(cause: Cause): string {
  return cause.basis === 'inferred' && isAnswer(cause) ? 'probably ' : '';
}

/** `probably queueing (alice)` */
export function formatCause(cause: Cause): string {
  return `${hedgeOf(cause)}${cause.id}${cause.culprit ? ` (${cause.culprit})` : ''}`;
}

/** `a, b and 3 more` */
export function listSome(items: string[], most: number): string {
  // "1 more" is hardly shorter than its name.
  return listInWords(items.length > most + 1 ? [...items.slice(0, most), `${items.length - most} more`] : items);
}

export function listInWords(items: string[]): string {
  return items.length > 1 ? `${items.slice(0, -1).join(', ')} and ${items.at(-1)}` : items.join('');
}

export function listCounts(counts: Count[]): string {
  const entries = counts.map(({ name, count, worstMs }) => {
    const figures = [
      count > 1 && `${count} times`,
      worstMs && `${count > 1 ? 'up to ' : ''}${formatMs(worstMs)}`,
    ].filter(Boolean);
    return figures.length > 0 ? `${name} (${figures.join(', ')})` : name;
  });
  return entries.join(', ');
}

/** `>` before a title marks a column of numbers. */
export function columnsOf(titles: string[]): Table['columns'] {
  return titles.map((title) => ({ title: title.replace(/^>/, ''), isNumeric: title.startsWith('>') }));
}

function shifted(time: string | number, offsetMs: number): string {
  return new Date(new Date(time).getTime() + offsetMs).toISOString();
}
