import { firstWhere } from '../common/collections.ts';
import type { Chain } from './stalls.ts';

/** In epoch milliseconds. `first` is after `last` when it is empty or unknown. */
export interface Period {
  first: number;
  last: number;
}

/** Lines of one kind that were logged close together. */
export interface Burst extends Period {
  count: number;
  worstMs?: number;
}

export function overlaps(a: Period, b: Period): boolean {
  return a.first <= b.last && b.first <= a.last;
}

export function widen(period: Period, { first, last }: Period): void {
  period.first = Math.min(period.first, first);
  period.last = Math.max(period.last, last);
}

/** Bursts in order, so that finding those of one stall does not take a walk through all. */
export class Timeline {
  readonly #bursts: Burst[];
  /** For each burst, the latest time that it or any before it runs to. */
  readonly #reach: number[] = [];

  constructor(bursts: Burst[]) {
    this.#bursts = bursts.filter(({ first, last }) => first <= last).sort((a, b) => a.first - b.first);
    for (const { last } of this.#bursts) this.#reach.push(Math.max(last, this.#reach.at(-1) ?? last));
  }

  touches({ first, last }: Period): boolean {
    return this.#firstReaching(first) < this.#firstAfter(last);
  }

  /** Adds up those that touch the chain, or begin within the margin after it. None counts for two chains of a server. */
  during({ start, end, previousEnd }: Chain, marginMs: number): Pick<Burst, 'count' | 'worstMs'> {
    const total: Pick<Burst, 'count' | 'worstMs'> = { count: 0 };
    const from = Math.max(this.#firstReaching(start), this.#firstAfter(previousEnd + marginMs));
    for (const { last, count, worstMs } of this.#bursts.slice(from, this.#firstAfter(end + marginMs))) {
      if (last < start) continue;
      total.count += count;
      if (worstMs !== undefined) total.worstMs = Math.max(total.worstMs ?? 0, worstMs);
    }
    return total;
  }

  #firstReaching(ms: number): number {
    return firstWhere(this.#reach.length, (index) => (this.#reach[index] ?? ms) >= ms);
  }

  #firstAfter(ms: number): number {
    return firstWhere(this.#bursts.length, (index) => (this.#bursts[index]?.first ?? ms) > ms);
  }
}
