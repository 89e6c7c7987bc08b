import { basename } from 'node:path';
import { describeError } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { SECOND_MS } from '../common/time.ts';
import type { LogRecord } from '../model/record.ts';
import { LogParser, type ParseSettings } from '../read/log-parser.ts';
import { GzipError } from '../sources/gunzip.ts';
import { describeLog } from '../sources/rotation.ts';
import { Cursor, FileMoved, FileRewritten, type Place } from './cursor.ts';
import { LogFiles, type Snapshot } from './log-files.ts';
import type { SavedLog } from './state.ts';

export interface TailEvents {
  onRecord(record: LogRecord): void;
  /** Lines are gone that were not read, or may be. */
  onLoss(message: string): void;
  onNotice(message: string): void;
  /** The parser has let go of something, so there may be more to acknowledge. */
  onProgress(): void;
}

/** A run of one file's bytes that went to the parser. `from` counts as the parser does, across files. */
interface ByteRange extends Place {
  cursor: Cursor;
  from: number;
  to: number;
}

/** The runtime may still be copying a dead container's last lines when the next one starts. */
const SUCCESSOR_GRACE_MS = SECOND_MS;
const FRESH_MS = 500;

/** A log that vanishes between two looks this close together was deleted with its pod, not rotated away unread. */
const LONGEST_BLINK_MS = 2 * SECOND_MS;

/** Follows one log through its rotations, as one stream of bytes into one parser. */
export class Tail {
  readonly path: string;
  readonly files: LogFiles;
  readonly #foundAs: string;
  readonly #createParser: () => LogParser;
  readonly #events: TailEvents;
  #parser: LogParser;
  /** Oldest first. */
  #cursors: Cursor[];
  /** Deleted files whose traces are read and not yet delivered. */
  #departed: Cursor[] = [];
  #lookedMs = -Infinity;
  #readFailure: string | undefined;
  #ranges: ByteRange[] = [];
  #snapshot: Snapshot | undefined;
  #supersededSinceMs: number | undefined;

  constructor({ path, foundAs, files }: SavedLog, settings: ParseSettings, events: TailEvents) {
    this.files = new LogFiles(path);
    this.path = path;
    this.#foundAs = foundAs;
    this.#events = events;
    this.#createParser = () => new LogParser(describeLog(path, [path, foundAs]), settings, events.onRecord);
    this.#parser = this.#createParser();
    this.#cursors = files.map((saved) => new Cursor(saved));
  }

  get hasMore(): boolean {
    return this.#cursors.some(({ hasMore }) => hasMore);
  }

  /** Why some of it cannot be read. */
  get failure(): string | undefined {
    return this.#snapshot?.failure ?? (this.hasMore ? this.#readFailure : undefined);
  }

  get bytesBehind(): number {
    return this.#cursors.reduce((sum, { unacknowledgedBytes }) => sum + unacknowledgedBytes, 0);
  }

  get isGone(): boolean {
    return this.#cursors.length === 0 && this.failure === undefined && this.files.areGone;
  }

  /** Catches up with what happened to the files, and says whether anything did. */
  async look(nowMs: number): Promise<boolean> {
    const wasWatched = nowMs - this.#lookedMs <= LONGEST_BLINK_MS;
    this.#lookedMs = nowMs;
    const snapshot = await this.files.look();
    if (!snapshot) return false;
    const unclaimed = [...snapshot.files];
    const owners = new Map<unknown, Cursor>();
    // A short head fits many files, so the long ones choose first.
    for (const cursor of this.#cursors.toSorted((a, b) => b.headLength - a.headLength)) {
      const file = cursor.findAmong(unclaimed);
      if (file) owners.set(unclaimed.splice(unclaimed.indexOf(file), 1)[0], cursor);
    }
    const found = new Set(owners.values());
    const missing = this.#cursors.filter((cursor) => !found.has(cursor));
    for (const cursor of missing) cursor.file = undefined;
    // A file that cannot be read now may be one of them.
    if (!snapshot.failure) this.#forget(missing, snapshot, wasWatched);
    if (snapshot.binary && snapshot.binary !== this.#snapshot?.binary)
      this.#events.onNotice(`passing over ${snapshot.binary}`);
    const present = snapshot.files.map((file) => {
      const cursor = owners.get(file) ?? Cursor.atStartOf(file);
      cursor.attach(file, file.path === this.path);
      return cursor;
    });
    this.#cursors = snapshot.failure ? [...missing, ...present] : present;
    this.#snapshot = snapshot;
    return true;
  }

  /** Parses what the last look found, older files first. After each chunk it says whether stopping there is cheap. */
  async *read(): AsyncGenerator<{ canPause: boolean }> {
    for (const cursor of this.#cursors.filter(({ hasMore }) => hasMore)) {
      try {
        for await (const chunk of cursor.read()) {
          this.#readFailure = undefined;
          this.#parse(chunk, cursor);
          // A gzip would have to be decompressed from its start again.
          yield { canPause: !cursor.file?.isGzip };
        }
      } catch (error) {
        if (!this.#recover(error, cursor)) return;
      }
    }
  }

  /** Gives up on blocks whose rest is not coming. That takes a fresh look, and all that it found read. */
  expire(nowMs: number): void {
    if (this.hasMore || nowMs - this.#lookedMs > FRESH_MS) return;
    this.#parser.expire(nowMs);
    if (!this.#snapshot?.hasSuccessor || this.#ranges.length === 0) return;
    this.#supersededSinceMs ??= nowMs;
    if (nowMs - this.#supersededSinceMs >= SUCCESSOR_GRACE_MS) this.#endStream();
  }

  /** Every trace given so far has been delivered. A restart can then begin at the oldest that is yet to be given. */
  acknowledge(): void {
    const point = this.#parser.resumePoint;
    const firstOpen = this.#ranges.findIndex(({ to }) => to > point.offset);
    this.#ranges = firstOpen === -1 ? this.#ranges.slice(-1) : this.#ranges.slice(firstOpen);
    this.#departed = [];
    for (const cursor of this.#cursors) {
      const range = this.#ranges.find((open) => open.cursor === cursor && open.to > point.offset);
      const { offset, line } = range ?? cursor;
      const passed = range ? point.offset - range.from : 0;
      cursor.acknowledged = passed > 0 ? { offset: offset + passed, line: point.line } : { offset, line };
    }
  }

  /** Safe at any moment. It has the files that wait out an outage too, so that a restart can tell if they are gone. */
  toSaved(): SavedLog {
    const files = [...this.#departed, ...this.#cursors].map((cursor) => cursor.toSaved());
    return { path: this.path, foundAs: this.#foundAs, files };
  }

  #parse(chunk: Buffer, cursor: Cursor): void {
    let range = this.#ranges.at(-1);
    if (range?.cursor !== cursor) {
      const from = range?.to ?? 0;
      range = { cursor, from, to: from, offset: cursor.offset - chunk.length, line: cursor.line };
      this.#ranges.push(range);
      const name = cursor.file?.path ?? cursor.name;
      if (range.offset === cursor.file?.start) this.#parser.beginFile(name);
      else this.#parser.resumeFile(name, cursor.line, cursor.file?.head ?? chunk);
    }
    this.#parser.write(chunk);
    range.to += chunk.length;
    cursor.line = this.#parser.cursor.line;
    this.#supersededSinceMs = undefined;
  }

  /** Says whether reading can go on with the next file. */
  #recover(error: unknown, cursor: Cursor): boolean {
    const path = cursor.file?.path;
    if (error instanceof GzipError) {
      this.#events.onLoss(`${path}: ${error.message}`);
      this.#endStream();
      return true;
    }
    if (error instanceof FileRewritten) {
      this.#events.onLoss(
        `${path} was truncated or rewritten, so it is read from its start; its last lines before that may be lost`,
      );
      this.#endStream();
      cursor.rewind();
    } else if (!(error instanceof FileMoved)) this.#readFailure = `${path}: ${describeError(error)}`;
    this.files.markStale();
    return false;
  }

  #forget(missing: Cursor[], snapshot: Snapshot, wasWatched: boolean): void {
    const newest = this.#cursors.at(-1);
    for (const cursor of missing) {
      const name = `${this.path} (last seen as ${cursor.name})`;
      const wasTruncated = cursor.name === basename(this.path) && !this.files.areGone;
      // Rotation deletes the oldest first. If the newest that we knew is gone, files that we never saw may be too.
      const mayHideGap = cursor === newest && (snapshot.files.length > 0 || wasTruncated || !wasWatched);
      if (cursor.unreadBytes > 0) {
        this.#events.onLoss(
          `${name} was deleted with ${counted(cursor.unreadBytes, 'byte')} unread; its blocks there are lost`,
        );
      } else if (mayHideGap) {
        this.#events.onLoss(
          `${name} was deleted, truncated or moved away; what was written since it was last read may be lost`,
        );
      }
      if (cursor.unreadBytes > 0 || cursor === newest) this.#endStream();
      if (cursor.offset > cursor.acknowledged.offset) this.#departed.push(cursor);
    }
  }

  /** What comes next does not continue what came before. */
  #endStream(): void {
    this.#parser.end();
    this.#parser = this.#createParser();
    this.#ranges = [];
    this.#events.onProgress();
  }
}
