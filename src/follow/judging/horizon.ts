// What time it is by the logs, and up to when they have said all that they will.
//
// Three clocks meet here, and only here. `now` measures how long things take. The calendar says that a backlog is past. All
// other times in this folder are the logs' own, which may differ from the calendar's.

import { largestFirst } from '../../common/collections.ts';
import { MINUTE_MS, SECOND_MS } from '../../common/time.ts';
import type { LogRecord } from '../../model/record.ts';

export interface HorizonSettings {
  /** A clock that never goes back. */
  now(): number;
  /** The calendar's. */
  epochMs(): number;
}

export interface ReadingTimes {
  /** `isLive` for one that is being read as it is written. */
  logTimes: { path: string; readToMs: number; isLive: boolean }[];
  /** All before this has been read and joined. Infinite when no log has more. */
  backlogMs: number;
}

/** A record waits up to five seconds for the rest of its request. */
const JOINED_AFTER_MS = 7 * SECOND_MS;
/** Logs that differ by more are on different clocks, as when one's zone is not known. */
const ONE_CLOCK_MS = 10 * MINUTE_MS;

export class Horizon {
  presentMs: number;
  /** The latest time that has been read, of the logs that are not far ahead of the present. */
  newestMs = -Infinity;
  /** The present is known only from a backlog whose times lie ahead, so nothing in it is of now. */
  isBacklogAhead = false;
  readonly #settings: HorizonSettings;
  /** By path: how far the log had been read, and `now` when it got there. */
  #reached = new Map<string, { readToMs: number; atMs: number }>();
  #backlogMs = -Infinity;
  /** By the second of `now` in which they were read: the oldest of the records whose requests may not be whole yet. */
  readonly #arrivals = new Map<number, number>();

  constructor(settings: HorizonSettings) {
    this.#settings = settings;
    this.presentMs = settings.epochMs();
  }

  get completeToMs(): number {
    return Math.min(this.presentMs - JOINED_AFTER_MS, this.#backlogMs, ...this.#arrivals.values());
  }

  note({ logTimes, backlogMs }: ReadingTimes): void {
    const nowMs = this.#settings.now();
    // The end of a backlog arrives all at once.
    if (this.#backlogMs < Infinity && backlogMs === Infinity) this.#arrive(this.#backlogMs);
    this.#backlogMs = backlogMs;
    for (const [second] of this.#arrivals)
      if (nowMs - second * SECOND_MS >= JOINED_AFTER_MS) this.#arrivals.delete(second);
    this.#findPresent(
      logTimes.filter(({ readToMs }) => readToMs > -Infinity),
      nowMs,
    );
  }

  /** It must be dated. A mere line is of no request, and one from a log in an unknown zone would hold all else back. */
  noteArrival({ kind, time }: LogRecord): void {
    if (time && kind !== 'line' && this.#backlogMs === Infinity) this.#arrive(time.ms);
  }

  /** A line that is seen being written is of now. Where logs disagree, those that are nearest the calendar count. */
  #findPresent(logs: ReadingTimes['logTimes'], nowMs: number): void {
    const calendarMs = this.#settings.epochMs();
    const earlier = this.#reached;
    const hasLiveLog = logs.some(({ isLive }) => isLive);
    this.#reached = new Map();
    const presents = logs.flatMap(({ path, readToMs, isLive }) => {
      const known = earlier.get(path);
      const atMs = known?.readToMs === readToMs ? known.atMs : nowMs;
      this.#reached.set(path, { readToMs, atMs });
      const ms = readToMs + nowMs - atMs;
      return isLive ? ms : hasLiveLog ? [] : Math.max(ms, calendarMs);
    });
    const [nearestMs = calendarMs] = largestFirst(presents, (ms) => -Math.abs(ms - calendarMs));
    const latestNear = (times: number[], otherwiseMs: number): number =>
      times.reduce((latest, ms) => (ms <= nearestMs + ONE_CLOCK_MS ? Math.max(latest, ms) : latest), otherwiseMs);
    this.presentMs = latestNear(presents, nearestMs);
    this.newestMs = latestNear(
      logs.map(({ readToMs }) => readToMs),
      -Infinity,
    );
    this.isBacklogAhead = !hasLiveLog && this.presentMs > calendarMs + ONE_CLOCK_MS;
  }

  #arrive(ms: number): void {
    const second = Math.floor(this.#settings.now() / SECOND_MS);
    this.#arrivals.set(second, Math.min(ms, this.#arrivals.get(second) ?? Infinity));
  }
}
