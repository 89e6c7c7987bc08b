import { isJoined } from '../join/joiner.ts';
import type { LogRecord } from '../model/record.ts';
import type { LogClock } from '../timing/log-clock.ts';
import type { Tail } from './tailing/tail.ts';

/** Which log to read next. To join, it is the one that is furthest behind in time, which keeps a backlog's pieces together. */
export class ReadingOrder {
  readonly #clock: LogClock;
  readonly #isByTime: boolean;
  readonly #lastRecords = new WeakMap<Tail, LogRecord>();
  /** The same of those that show a request, or a piece of one. */
  readonly #lastPieces = new WeakMap<Tail, LogRecord>();
  readonly #lastTurns = new WeakMap<Tail, number>();
  #turn = 0;

  /** Unless it is by time, the logs take turns. */
  constructor(clock: LogClock, isByTime: boolean) {
    this.#clock = clock;
    this.#isByTime = isByTime;
  }

  note(record: LogRecord, tail: Tail): void {
    // These sum up a time that the log has left behind.
    const isSummary = record.kind === 'silence' || (record.kind === 'event' && record.event.folded);
    if (!record.time || isSummary) return;
    this.#lastRecords.set(tail, record);
    if (isJoined(record) || record.kind === 'traffic') this.#lastPieces.set(tail, record);
  }

  /** -Infinity for a log that has yet to show a time. */
  readToMs(tail: Tail): number {
    const record = this.#lastRecords.get(tail);
    if (record) this.#clock.date(record);
    return record?.time?.ms ?? -Infinity;
  }

  hasShownPiece(tail: Tail): boolean {
    return this.#lastPieces.has(tail);
  }

  next(tails: Tail[]): Tail | undefined {
    const rankOf = (tail: Tail): number => (this.#isByTime ? this.readToMs(tail) : (this.#lastTurns.get(tail) ?? 0));
    const ranks = tails.map(rankOf);
    const next = tails[ranks.indexOf(ranks.reduce((least, rank) => Math.min(least, rank), Infinity))];
    if (next) this.#lastTurns.set(next, ++this.#turn);
    return next;
  }

  /** The writers that those logs have just had a piece of, and whose clocks may be in any zone. */
  writersOfUnknownZone(tails: Tail[]): string[] {
    const records = tails.flatMap((tail) => this.#lastPieces.get(tail) ?? []);
    for (const record of records) this.#clock.date(record);
    return records.filter(({ time }) => time?.zone === 'assumed').map(({ writer }) => writer);
  }
}
