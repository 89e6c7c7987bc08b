// Spans wait here for the backend, so that reading need not.
//
// What joined depends on what had arrived, so reading a log again could give other spans than were sent. Each line therefore
// names the records that its spans were made of, and a restart passes over those.

import { hash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import * as v from 'valibot';
import { dropOldest, sum } from '../../common/collections.ts';
import { describeError } from '../../common/errors.ts';
import { parseJson } from '../../common/json.ts';
import { replaceFile } from '../../export/output-file.ts';
import { identityOf, type LogRecord } from '../../model/record.ts';
import { SPOOL_DIRECTORY, type SpoolPlace } from '../state.ts';
import { restoreSpan, SavedSpan, saveSpan } from './saved-span.ts';
import { Segments } from './segments.ts';

export interface SpoolSettings {
  stateDirectory: string;
  spoolBytes: number;
  onLoss(message: string): void;
}

/** Progress lags by about a minute at most, so this many cover 800 slow records a second. */
const MOST_RECORDS = 50_000;
const SEGMENT_BYTES = 8 * 1024 * 1024;
/** While the disk is full, this much waits in memory. */
const MOST_UNWRITTEN = 2 * 1024 * 1024;

/** Every later release must read these lines. */
export const Entry = v.object({ records: v.array(v.string()), spans: v.array(SavedSpan) });

export class Spool {
  readonly #settings: SpoolSettings;
  readonly #segments: Segments;
  /** It has the keys from before the newest segment, one a line. */
  readonly #keysPath: string;
  /** Oldest first. */
  readonly #keys = new Set<string>();
  #unwritten: string[] = [];
  /** What the backend is being given: so many bytes of the files, or lines that could not be written. */
  #taken: number | 'unwritten' | undefined;
  #failure: unknown;

  constructor(settings: SpoolSettings, front: SpoolPlace) {
    const directory = join(settings.stateDirectory, SPOOL_DIRECTORY);
    this.#settings = settings;
    this.#keysPath = join(directory, 'records');
    try {
      this.#segments = new Segments(directory, front);
      this.#segments.drop(0);
      if (existsSync(this.#keysPath)) this.#remember(readFileSync(this.#keysPath, 'utf8').split('\n'));
      for (const line of this.#segments.readNewest()) this.#remember(entryOf(line)?.records ?? []);
    } catch (error) {
      throw new Error(`cannot read ${directory}: ${describeError(error)}. Mend it, or delete it and lose its spans.`);
    }
  }

  /** Where the spans begin that the backend has yet to take. */
  get front(): SpoolPlace {
    return this.#segments.front;
  }

  get waitingBytes(): number {
    return this.#segments.waitingBytes + this.#unwrittenBytes;
  }

  get isEmpty(): boolean {
    return this.waitingBytes === 0 && this.#taken === undefined;
  }

  get isFull(): boolean {
    return this.waitingBytes >= this.#settings.spoolBytes || this.#unwrittenBytes >= MOST_UNWRITTEN;
  }

  /** No span that has yet to be delivered is only in memory. */
  get isWritten(): boolean {
    return this.#unwritten.length === 0 && this.#taken !== 'unwritten';
  }

  has(record: LogRecord): boolean {
    return this.#keys.size > 0 && keysOf(record).some((key) => this.#keys.has(key));
  }

  add(records: LogRecord[], spans: ReadableSpan[]): void {
    this.addSaved(records.flatMap(keysOf), spans.map(saveSpan));
  }

  addSaved(keys: string[], spans: object[]): void {
    this.#remember(keys);
    this.#unwritten.push(JSON.stringify({ records: keys, spans }));
  }

  /** Writes what has been added. If it cannot, sending goes on from memory, and `sync` says why. */
  write(): void {
    if (this.#unwritten.length === 0 && !this.#failure) return;
    try {
      this.#segments.append(this.#unwritten);
      this.#unwritten = [];
      if (this.#segments.newestBytes >= SEGMENT_BYTES && this.isWritten) this.#beginSegment();
      this.#failure = undefined;
    } catch (error) {
      this.#failure = error;
    }
  }

  /** Call it before saving a checkpoint that relies on the spool. Throws if it cannot be relied on. */
  sync(): void {
    this.write();
    if (this.#failure) throw this.#failure;
    this.#segments.sync();
  }

  /** The oldest spans, which stay until `acknowledge`. Throws if they cannot be read. */
  take(): ReadableSpan[] {
    const lines = this.#segments.waitingBytes > 0 ? this.#takeWritten() : this.#takeUnwritten();
    return lines.flatMap((line) => entryOf(line)?.spans.map(restoreSpan) ?? []);
  }

  acknowledge(): void {
    if (typeof this.#taken === 'number') this.#segments.drop(this.#taken);
    this.#taken = undefined;
  }

  /** For logs that are to be sent again. */
  forgetRecords(): void {
    this.#keys.clear();
    rmSync(this.#keysPath, { force: true });
  }

  discard(): void {
    this.forgetRecords();
    this.#segments.clear();
  }

  get #unwrittenBytes(): number {
    return sum(this.#unwritten, ({ length }) => length);
  }

  #takeWritten(): string[] {
    const { frontPath } = this.#segments;
    const found = this.#segments.peek();
    if (!found) this.#settings.onLoss(`${frontPath} was deleted or cut, and the spans that waited in it are lost`);
    this.#taken = found?.bytes ?? Infinity;
    return found?.lines ?? [];
  }

  #takeUnwritten(): string[] {
    this.#taken = 'unwritten';
    return this.#unwritten.splice(0);
  }

  #remember(keys: string[]): void {
    for (const key of keys) this.#keys.add(key);
    // Seldom, since finding the oldest of a set that is always being cut takes longer and longer.
    if (this.#keys.size > 1.2 * MOST_RECORDS) dropOldest(this.#keys, MOST_RECORDS);
  }

  /** A key on disk stands for spans that are safe, so those are synced first. */
  #beginSegment(): void {
    this.#segments.sync();
    replaceFile(this.#keysPath, [...this.#keys].join('\n'), `${this.#keysPath}.tmp`);
    this.#segments.beginNext();
  }
}

/** Undefined for a line that a crash cut, on which no checkpoint relied. */
function entryOf(line: string): v.InferOutput<typeof Entry> | undefined {
  const entry = parseJson(line);
  return v.is(Entry, entry) ? entry : undefined;
}

/** None for a line that cannot be told from its copies, which makes no span by itself. */
function keysOf(record: LogRecord): string[] {
  const identity = identityOf(record);
  return identity === undefined ? [] : [hash('sha256', identity, 'base64url').slice(0, 11)];
}
