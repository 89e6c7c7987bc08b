// What joined depends on what had arrived, so reading a log again could give other spans than were sent. Each request is
// therefore written down before it is sent. A restart sends what was written, and passes over the records that it was made of.

import { hash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import * as v from 'valibot';
import { dropOldest } from '../../common/collections.ts';
import { describeError } from '../../common/errors.ts';
import { parseJson } from '../../common/json.ts';
import { replaceFile } from '../../export/output-file.ts';
import { identityOf, type LogRecord } from '../../model/record.ts';
import { restoreSpan, SavedSpan, saveSpan } from './saved-span.ts';

const FILE_NAME = 'joined.jsonl';
/** Progress lags by about a minute at most, so this many cover 800 slow records a second. */
const MOST_RECORDS = 50_000;
const LONGEST_GROWTH = 2 * 1024 * 1024;

/** Every later release must read these lines. */
const Entry = v.union([
  /** What came before this is void. */
  v.object({ begunWith: v.string() }),
  v.object({ records: v.array(v.string()), spans: v.array(SavedSpan) }),
  v.object({ delivered: v.literal(true) }),
]);

export class Journal {
  /** The spans that the backend has yet to acknowledge. */
  pending: ReadableSpan[] = [];
  readonly #path: string;
  /** Oldest first. */
  readonly #keys = new Set<string>();
  /** In characters, since the file was last written whole. Infinite when it lacks an entry. */
  #growth = 0;
  /** The flags that its spans were made with. */
  #flags: string | undefined;

  constructor(directory: string) {
    this.#path = join(directory, FILE_NAME);
    const text = this.#read();
    // The next save rewrites it, since an earlier release wrote its spans with their secrets.
    this.#growth = text.includes('"spans"') ? Infinity : 0;
    // A line that a crash cut short was never sent.
    for (const entry of text.split('\n').map(parseJson)) {
      if (!v.is(Entry, entry)) continue;
      if ('begunWith' in entry) this.#forget(entry.begunWith);
      else if ('delivered' in entry) this.pending = [];
      else this.#remember(entry.records, entry.spans.map(restoreSpan));
    }
  }

  isMadeWith(flags: string): boolean {
    return this.#flags === flags;
  }

  /** It loses nothing, since progress is never past the records of a pending span. */
  beginAgain(flags: string): void {
    this.#forget(flags);
    this.#append({ begunWith: flags });
    // The old spans may have a field that is now dropped.
    this.#growth = Infinity;
  }

  has(record: LogRecord): boolean {
    return this.#keys.size > 0 && keysOf(record).some((key) => this.#keys.has(key));
  }

  /** Call it before the spans are sent. */
  add(records: LogRecord[], spans: ReadableSpan[]): void {
    const keys = records.flatMap(keysOf);
    this.#remember(keys, spans);
    this.#append({ records: keys, spans: spans.map(saveSpan) });
  }

  acknowledge(): void {
    if (this.pending.length > 0) this.#append({ delivered: true });
    this.pending = [];
  }

  /** Throws if the file cannot be brought up to date. */
  compactIfDue(): void {
    if (this.#growth < LONGEST_GROWTH) return;
    const entry = { records: [...this.#keys], spans: this.pending.map(saveSpan) };
    const lines = [{ begunWith: this.#flags }, entry].map((each) => JSON.stringify(each));
    replaceFile(this.#path, lines.join('\n'), `${this.#path}.tmp`);
    this.#growth = 0;
  }

  #read(): string {
    try {
      return existsSync(this.#path) ? readFileSync(this.#path, 'utf8') : '';
    } catch (error) {
      throw new Error(
        `cannot read ${this.#path}: ${describeError(error)}. Mend or delete it; that costs only repeats.`,
      );
    }
  }

  #forget(flags: string): void {
    this.#flags = flags;
    this.#keys.clear();
    this.pending = [];
  }

  #remember(keys: string[], spans: ReadableSpan[]): void {
    this.pending = this.pending.concat(spans);
    for (const key of keys) this.#keys.add(key);
    dropOldest(this.#keys, MOST_RECORDS);
  }

  /** It is not synced, since the disk may be etcd's. That outlasts a killed process, and a power cut loses no span. */
  #append(entry: object): void {
    // The newline comes first, to end a line that was cut.
    const line = `\n${JSON.stringify(entry)}`;
    try {
      appendFileSync(this.#path, line, { mode: 0o600 });
      this.#growth += line.length;
    } catch {
      // Sending goes on. The next save writes the whole file, or says why it cannot.
      this.#growth = Infinity;
    }
  }
}

/** None for a line that cannot be told from its copies, which makes no span by itself. */
function keysOf(record: LogRecord): string[] {
  const identity = identityOf(record);
  return identity === undefined ? [] : [hash('sha256', identity, 'base64url').slice(0, 11)];
}
