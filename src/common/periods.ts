import { firstWhere } from './collections.ts';
import type { Period } from './time.ts';

/** etcd logs an operation as it ends, which is just about when the API server's wait for it does. */
export const ETCD_MARGIN_MS = 50;

export function overlaps(a: Period, b: Period): boolean {
  return a.first <= b.last && b.first <= a.last;
}

/** Things that took time, in order of their starts. It finds those of a period without a walk through all. */
export class Timeline<T extends Period> {
  readonly all: T[];
  /** For the stretch of `all` that has each index as its middle, as in a bisection: the latest end in it. */
  readonly #latestEnds: Float64Array;

  constructor(items: T[]) {
    this.all = items.toSorted((a, b) => a.first - b.first);
    this.#latestEnds = new Float64Array(items.length);
    this.#index(0, items.length);
  }

  /** Those that overlap the period, in order. */
  during(period: Period): T[] {
    const found: T[] = [];
    const visit = (from: number, to: number): void => {
      const middle = (from + to) >> 1;
      const item = this.all[middle];
      if (from >= to || !item || (this.#latestEnds[middle] ?? 0) < period.first) return;
      visit(from, middle);
      if (overlaps(item, period)) found.push(item);
      if (item.first <= period.last) visit(middle + 1, to);
    };
    visit(0, this.all.length);
    return found;
  }

  #index(from: number, to: number): number {
    if (from >= to) return -Infinity;
    const middle = (from + to) >> 1;
    const latest = Math.max(this.all[middle]?.last ?? 0, this.#index(from, middle), this.#index(middle + 1, to));
    this.#latestEnds[middle] = latest;
    return latest;
  }
}

/** Groups those that follow each other with no pause longer than `gapMs`. */
export function runsOf<T extends Period>(items: T[], gapMs: number): [T, ...T[]][] {
  const runs: [T, ...T[]][] = [];
  let endMs = -Infinity;
  for (const item of items.toSorted((a, b) => a.first - b.first)) {
    if (item.first - endMs > gapMs) runs.push([item]);
    else runs.at(-1)?.push(item);
    endMs = Math.max(endMs, item.last);
  }
  return runs;
}

/** How long both last together. */
export function overlapOf(a: Period, b: Period): number {
  return Math.max(0, Math.min(a.last, b.last) - Math.max(a.first, b.first));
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

/** The part of it that lies in another. */
export function clipped(period: Period, to: Period): Period {
  return { first: Math.max(period.first, to.first), last: Math.min(period.last, to.last) };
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
