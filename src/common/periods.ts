import { Counts, firstWhere, halves } from './collections.ts';
import { type Period, stretchOver } from './time.ts';

/** Lines of one kind that were logged close together. */
export interface Burst extends Period {
  count: number;
  worstMs?: number;
}

/** etcd logs an operation as it ends, which is just about when the API server's wait for it does. */
export const ETCD_MARGIN_MS = 50;

export function overlaps(a: Period, b: Period): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function addBurst(total: Burst, burst: Burst): void {
  const { count, worstMs } = burst;
  stretchOver(total, burst);
  total.count += count;
  if (worstMs !== undefined) total.worstMs = Math.max(total.worstMs ?? 0, worstMs);
}

/** Bursts in a tree of sums, so that adding up those of one stall takes no walk through all. A burst is a leaf. */
export interface Timeline extends Burst {
  latestFirst?: number;
  earliestLast?: number;
  parts?: Timeline[];
}

const MOST_PARTS = 16;

export function timelineOf(bursts: Burst[]): Timeline {
  const build = (parts: Timeline[]): Timeline => {
    if (parts.length > MOST_PARTS) return build(halves(parts).map(build));
    const whole = { first: Infinity, last: -Infinity, latestFirst: -Infinity, earliestLast: Infinity, count: 0, parts };
    for (const part of parts) {
      addBurst(whole, part);
      whole.latestFirst = Math.max(whole.latestFirst, part.latestFirst ?? part.first);
      whole.earliestLast = Math.min(whole.earliestLast, part.earliestLast ?? part.last);
    }
    return whole;
  };
  return build(bursts.filter(({ first, last }) => first <= last).sort((a, b) => a.first - b.first));
}

/** Adds up the bursts that overlap the period, but for those that began by `after`. */
export function sumDuring(timeline: Timeline, period: Period, after = -Infinity): Burst {
  const total = { first: Infinity, last: -Infinity, count: 0 };
  const visit = (part: Timeline): void => {
    const { first, latestFirst = first, earliestLast = part.last, parts = [] } = part;
    if (!overlaps(part, period) || latestFirst <= after) return;
    if (first > after && latestFirst <= period.last && earliestLast >= period.first) addBurst(total, part);
    else parts.forEach(visit);
  };
  visit(timeline);
  return total;
}

/** The same for each of several names. */
export function countDuring(timelines: Iterable<[string, Timeline]>, period: Period, after?: number): Counts {
  const counts = new Counts();
  for (const [name, timeline] of timelines) {
    const { count, worstMs } = sumDuring(timeline, period, after);
    if (count > 0) counts.add(name, count, worstMs);
  }
  return counts;
}

/** The same time, as periods that are in order and apart. */
export function unionOf(periods: Period[]): Period[] {
  const union: Period[] = [];
  for (const { first, last } of periods.filter(({ first, last }) => first <= last).sort((a, b) => a.first - b.first)) {
    const previous = union.at(-1);
    if (previous && first <= previous.last) previous.last = Math.max(previous.last, last);
    else union.push({ first, last });
  }
  return union;
}

/** Those of a union that overlap the period. */
export function overlapping<T extends Period>(union: T[], period: Period): T[] {
  return union.slice(...indexesOverlapping(union, period));
}

export function indexesOverlapping(union: Period[], { first, last }: Period): [from: number, to: number] {
  const from = firstWhere(union.length, (index) => (union[index]?.last ?? first) >= first);
  const to = firstWhere(union.length, (index) => (union[index]?.first ?? last) > last);
  return [from, to];
}

/** From the first of them to the last. */
export function spanning(periods: Period[]): Period {
  return {
    first: periods.reduce((earliest, { first }) => Math.min(earliest, first), Infinity),
    last: periods.reduce((latest, { last }) => Math.max(latest, last), -Infinity),
  };
}

export function widened({ first, last }: Period, ms: number): Period {
  return { first: first - ms, last: last + ms };
}

/** That of a stall or freeze in the findings, or of a request in the page. */
export function periodFrom({ start, durationMs }: { start: string | number; durationMs: number }): Period {
  const first = typeof start === 'string' ? Date.parse(start) : start;
  return { first, last: first + durationMs };
}

export function lengthOf({ first, last }: Period): number {
  return last - first;
}
