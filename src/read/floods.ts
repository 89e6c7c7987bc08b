// While etcd has no leader, an API server can log one line thousands of times a second.

import { SECOND_MS } from '../common/time.ts';
import { SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import { keyOfTopic } from '../model/event.ts';
import type { LogRecord, RecordOf } from '../model/record.ts';

/**
 * These many of a topic's lines in each second pass one by one. One that took long can be matched to its request, and
 * one that carries its request can be shown as that.
 */
const MOST_UNFOLDED = { traceable: 20, other: 1 };
const MOST_TOPICS = 1000;

/** Counts one more line like one that was folded, this much later. False when their record has been given. */
export type FoldAnother = (laterMs: number) => boolean;

interface Second {
  second: number;
  count: Record<keyof typeof MOST_UNFOLDED, number>;
  folded?: RecordOf<'event'>;
}

/** Folds the rest of a second's like events into one record. */
export class Floods {
  readonly #onRecord: (record: LogRecord) => void;
  readonly #topics = new Map<string, Second>();

  constructor(onRecord: (record: LogRecord) => void) {
    this.#onRecord = onRecord;
  }

  /** Undefined when the record has passed by itself. */
  add(record: RecordOf<'event'>): FoldAnother | undefined {
    const { event, time, writer } = record;
    const key = `${writer}\n${keyOfTopic(event)}`;
    const second = Math.floor((time?.ms ?? 0) / SECOND_MS);
    let current = this.#topics.get(key);
    if (current?.second !== second) {
      if (this.#topics.size >= MOST_TOPICS) this.flush();
      else if (current) this.#give(current);
      current = { second, count: { traceable: 0, other: 0 } };
      this.#topics.set(key, current);
    }
    const sort = event.access || (event.tookMs ?? 0) >= SLOW_REQUEST_MS ? 'traceable' : 'other';
    if (event.folded || ++current.count[sort] <= MOST_UNFOLDED[sort]) {
      this.#onRecord(record);
      return undefined;
    }
    const { tookMs } = event;
    const atMs = time?.ms ?? 0;
    if (current.folded) fold(current.folded, atMs, tookMs);
    else current.folded = record;
    return (laterMs) => {
      if (current.folded) fold(current.folded, atMs + laterMs, tookMs);
      return current.folded !== undefined;
    };
  }

  /** For a live log, where no later line may come to end a topic's second. */
  giveFolded(): void {
    for (const second of this.#topics.values()) this.#give(second);
  }

  flush(): void {
    this.giveFolded();
    this.#topics.clear();
  }

  #give(second: Second): void {
    if (second.folded) this.#onRecord(second.folded);
    second.folded = undefined;
  }
}

function fold({ event, time }: RecordOf<'event'>, atMs: number, tookMs: number | undefined): void {
  event.folded ??= { count: 1, totalMs: event.tookMs ?? 0, spreadMs: 0 };
  event.folded.count++;
  event.folded.totalMs += tookMs ?? 0;
  event.folded.spreadMs = Math.max(event.folded.spreadMs, atMs - (time?.ms ?? 0));
  if (tookMs !== undefined) event.tookMs = Math.max(event.tookMs ?? 0, tookMs);
}
