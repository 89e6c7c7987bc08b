// Loki answers a query with a list of lines for each set of labels, and the level that it detects in a line is a label.
// So a step that says "error" is in another list than its header, and only their times bring them together again.

import { LIMITS } from '../common/limits.ts';
import type { Position } from '../common/problem.ts';
import { compareText } from '../common/text.ts';
import type { Content } from '../model/line.ts';

/** Twice what Loki gives for one query, unless it is told otherwise. */
const MOST_HELD_LINES = 10_000;

/** One list, if they are all Loki's. It runs the way that they did, so that the rows after these can go on from it. */
export function mergeLokiLists<T>(rows: T[], contentOf: (row: T) => Content): T[] {
  const listings = rows.map((row) => contentOf(row).listing);
  if (listings.includes(undefined)) return rows;
  const trend = listings.reduce((sum, listing, index) => {
    const before = listings[index - 1];
    return listing && before && listing.list === before.list ? sum + compareText(listing.nanos, before.nanos) : sum;
  }, 0);
  const direction = trend < 0 ? -1 : 1;
  const nanosOf = (row: T): string => contentOf(row).listing?.nanos ?? '';
  return rows.toSorted((a, b) => direction * compareText(nanosOf(a), nanosOf(b)));
}

type OnRecord = (content: Content, position: Position) => void;

/** Holds Loki's lines back while their document is read. Any other record passes at once. */
export class LokiMerger {
  readonly #onRecord: OnRecord;
  #held: [Content, Position][] = [];
  #heldLength = 0;

  constructor(onRecord: OnRecord) {
    this.#onRecord = onRecord;
  }

  add(content: Content, position: Position): void {
    if (!content.listing) {
      this.#onRecord(content, position);
      return;
    }
    this.#held.push([content, position]);
    this.#heldLength += content.text.length;
    if (this.#held.length >= MOST_HELD_LINES || this.#heldLength > LIMITS.lineBytes) this.flush();
  }

  flush(): void {
    this.#heldLength = 0;
    for (const record of mergeLokiLists(this.#held.splice(0), ([content]) => content)) this.#onRecord(...record);
  }
}
