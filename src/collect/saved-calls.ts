import { getOrAdd } from '../common/collections.ts';
import { MICROS_PER_MILLI } from '../common/time.ts';
import type { LogRecord } from '../model/record.ts';
import type { SavedCalls } from '../model/saved-records.ts';
import type { Call } from '../model/traffic.ts';

const MOST_IN_LINE = 50_000;

export type CallLog = Pick<SavedCalls, 'source' | 'clock'> & Pick<LogRecord, 'writer' | 'origin' | 'position'>;

interface Batch {
  saved: SavedCalls;
  indexes: Map<string, number>;
  lastMicros: number;
}

/** Every request in a few bytes: most are like an earlier one, but for their times. */
export class CallBatches {
  readonly #onFull: (calls: SavedCalls) => void;
  readonly #batches = new Map<string, Batch>();

  constructor(onFull: (calls: SavedCalls) => void) {
    this.#onFull = onFull;
  }

  add(log: CallLog, sort: Omit<Call, 'durationMs'>, atMs: number, durationMs: number | undefined): void {
    const key = `${log.source} ${log.writer} ${log.clock.offsetMs}`;
    const batch = getOrAdd(
      this.#batches,
      key,
      (): Batch => ({ saved: { ...log, kind: 'calls', sorts: [], calls: [] }, indexes: new Map(), lastMicros: 0 }),
    );
    const { sorts, calls } = batch.saved;
    const index = getOrAdd(batch.indexes, Object.values(sort).join('\n'), () => sorts.push(sort) - 1);
    const atMicros = Math.round(atMs * MICROS_PER_MILLI);
    const micros = durationMs === undefined ? null : Math.round(durationMs * MICROS_PER_MILLI);
    calls.push([index, atMicros - batch.lastMicros, micros]);
    batch.lastMicros = atMicros;
    if (calls.length < MOST_IN_LINE) return;
    this.#batches.delete(key);
    this.#onFull(batch.saved);
  }

  end(): void {
    for (const { saved } of this.#batches.values()) this.#onFull(saved);
  }
}
