// What time it is by the logs, and up to when they have said all that they will.

import { SECOND_MS } from '../../common/time.ts';
import type { LogRecord } from '../../model/record.ts';

export interface HorizonSettings {
  /** A clock that never goes back. */
  now(): number;
  /** The calendar's. */
  epochMs(): number;
}

export interface ReadingTimes {
  /** That of the log that has got furthest. */
  newestMs: number;
  /** That log had been read to its end before, so its newest line has only just been written. */
  isLive: boolean;
  /** All before this has been read and joined. Infinite when no log has more. */
  backlogMs: number;
}

/** A record waits up to five seconds for the rest of its request. */
const JOINED_AFTER_MS = 7 * SECOND_MS;

export class Horizon {
  readonly #now: () => number;
  /** The logs' clock, minus `now`. It follows the calendar until a line is seen being written. */
  #offsetMs: number;
  #times: ReadingTimes = { newestMs: -Infinity, isLive: false, backlogMs: -Infinity };
  #followedMs = -Infinity;
  /** By the second in which they were read: the oldest of the records whose requests may not be whole yet. */
  readonly #arrivals = new Map<number, number>();

  constructor({ now, epochMs }: HorizonSettings) {
    this.#now = now;
    this.#offsetMs = epochMs() - now();
  }

  /** A backlog is of the past, however lately it was read. */
  get presentMs(): number {
    return Math.max(this.#now() + this.#offsetMs, this.#times.newestMs);
  }

  get completeToMs(): number {
    return Math.min(this.presentMs - JOINED_AFTER_MS, this.#times.backlogMs, ...this.#arrivals.values());
  }

  note(times: ReadingTimes): void {
    const { newestMs, isLive, backlogMs } = times;
    const nowMs = this.#now();
    // The end of a backlog arrives all at once.
    if (this.#times.backlogMs < Infinity && backlogMs === Infinity) this.#arrive(this.#times.backlogMs);
    this.#times = times;
    for (const [second] of this.#arrivals)
      if (nowMs - second * SECOND_MS >= JOINED_AFTER_MS) this.#arrivals.delete(second);
    if (backlogMs < Infinity || newestMs === this.#followedMs) return;
    this.#followedMs = newestMs;
    if ((isLive && newestMs > -Infinity) || newestMs > nowMs + this.#offsetMs) this.#offsetMs = newestMs - nowMs;
  }

  /** It must be dated. A mere line is of no request, and one from a log in an unknown zone would hold all else back. */
  noteArrival({ kind, time }: LogRecord): void {
    if (time && kind !== 'line' && this.#times.backlogMs === Infinity) this.#arrive(time.ms);
  }

  #arrive(ms: number): void {
    const second = Math.floor(this.#now() / SECOND_MS);
    this.#arrivals.set(second, Math.min(ms, this.#arrivals.get(second) ?? Infinity));
  }
}
