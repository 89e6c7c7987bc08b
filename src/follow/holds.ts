import type { LogRecord } from '../model/record.ts';
import type { Bookmark, Tail } from './tailing/tail.ts';

/** How far each log's progress may go while some of its records wait for their requests. */
export class Holds {
  readonly #places = new WeakMap<LogRecord, { tail: Tail; bookmark: Bookmark }>();

  /** Call it as the record is given. */
  note(record: LogRecord, tail: Tail): void {
    this.#places.set(record, { tail, bookmark: tail.bookmark });
  }

  /** For each log that has any of these records: the bookmark before the first. */
  before(waiting: Iterable<LogRecord>): Map<Tail, Bookmark> {
    const holds = new Map<Tail, Bookmark>();
    for (const record of waiting) {
      const place = this.#places.get(record);
      if (place && place.bookmark.number < (holds.get(place.tail)?.number ?? Infinity))
        holds.set(place.tail, place.bookmark);
    }
    return holds;
  }
}
