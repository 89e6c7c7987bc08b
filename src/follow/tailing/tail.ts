import { basename } from 'node:path';
import { sum } from '../../common/collections.ts';
import { describeError, errorCode } from '../../common/errors.ts';
import { SECOND_MS } from '../../common/time.ts';
import type { Log } from '../../model/line.ts';
import type { LogRecord } from '../../model/record.ts';
import { LogParser, type ParseSettings } from '../../read/log-parser.ts';
import { describeLog } from '../../sources/describe-log.ts';
import { GzipError } from '../../sources/gunzip.ts';
import { compareAge } from '../../sources/rotation.ts';
import type { Section } from '../../unwrap/sections.ts';
import type { SavedLog } from '../state.ts';
import { Cursor, FileRewritten, type Mark } from './cursor.ts';
import { type DiskFile, FileMoved } from './disk-file.ts';
import { LogFiles, type Snapshot } from './log-files.ts';
import { type LossEvents, Losses } from './losses.ts';
import { isUnreadableFileOf, matchFiles } from './match-files.ts';
import { Stream } from './stream.ts';

export interface TailEvents extends LossEvents {
  onRecord(record: LogRecord): void;
  /** The files or the parser have changed, so there may be more to acknowledge. */
  onProgress(): void;
}

/** A place in each of a log's files. A restart from there gives every record that had not been given when it was made. */
export interface Bookmark {
  /** Later ones have higher numbers. */
  number: number;
  marks: Map<Cursor, Mark>;
  section?: Section;
}

/** The runtime may still be copying a dead container's last lines when the next one starts. */
const SUCCESSOR_GRACE_MS = SECOND_MS;
/** A log that vanishes between two looks this close together was deleted with its pod, not rotated away unread. */
const LONGEST_BLINK_MS = 2 * SECOND_MS;
/** A rotation that fails this often in a row is passed over, and tried again now and then. */
const DISK_ERRORS = { most: 3, retryAfterMs: 30 * SECOND_MS };

/** Follows one log through its rotations, as one stream of bytes into one parser. */
export class Tail {
  readonly path: string;
  readonly log: Log;
  readonly files: LogFiles;
  /** It lies before any record that is being given. */
  bookmark: Bookmark = { number: 0, marks: new Map() };
  readonly #foundAs: string;
  readonly #createParser: () => LogParser;
  readonly #events: TailEvents;
  readonly #losses: Losses;
  #stream: Stream;
  /** Oldest first. */
  #cursors: Cursor[];
  /** Deleted files whose traces are read and not yet acknowledged. */
  #departed: Cursor[] = [];
  /** The banner that the acknowledged place stands under. */
  #section: Section | undefined;
  #snapshot: Snapshot | undefined;
  #lookedMs = -Infinity;
  #lookFailure: string | undefined;
  #lastReadError: unknown;
  #readFailure: string | undefined;
  readonly #diskErrors = new WeakMap<Cursor, number>();
  #supersededSinceMs: number | undefined;

  constructor({ path, foundAs, files, section }: SavedLog, settings: ParseSettings, events: TailEvents) {
    this.files = new LogFiles(path);
    this.path = path;
    this.log = describeLog(path, [path, foundAs]);
    this.#foundAs = foundAs;
    this.#events = events;
    this.#losses = new Losses(path, events);
    this.#createParser = () => new LogParser(this.log, settings, events.onRecord);
    this.#section = section;
    this.#stream = new Stream(this.#createParser(), section);
    this.#cursors = files.map((saved) => new Cursor(saved));
  }

  get hasMore(): boolean {
    return this.#cursors.some(({ hasMore }) => hasMore);
  }

  /** Why what is being logged now cannot be read. A bad rotation is counted instead, since it holds nothing up. */
  get failure(): string | undefined {
    return this.#lookFailure ?? (this.hasMore ? this.#readFailure : undefined);
  }

  get newestFile(): DiskFile | undefined {
    return this.#cursors.at(-1)?.file;
  }

  /** Of the files that it has now. */
  get bytesRead(): number {
    return sum(this.#cursors, ({ offset }) => offset);
  }

  get bytesBehind(): number {
    return sum(this.#cursors, (cursor) => cursor.bytesPast(cursor.acknowledged.offset));
  }

  /** Something that was read and is not yet acknowledged cannot be read again. */
  get hasDepartedFile(): boolean {
    return this.#departed.length > 0;
  }

  get isGone(): boolean {
    return this.#cursors.length + this.#departed.length === 0 && this.failure === undefined && this.files.areGone;
  }

  /** Catches up with what happened to the files. */
  async look(nowMs: number): Promise<void> {
    const wasWatched = nowMs - this.#lookedMs <= LONGEST_BLINK_MS;
    this.#lookedMs = nowMs;
    for (const cursor of this.#cursors) if (nowMs >= (cursor.retryAtMs ?? Infinity)) cursor.retryAtMs = undefined;
    const snapshot = await this.files.look(nowMs).catch((error) => {
      if (errorCode(error) !== 'ENOENT')
        this.#lookFailure = `${this.#events.nameOf(this.path)}: ${describeError(error)}`;
    });
    if (!snapshot) return;
    const owners = matchFiles(this.#cursors, snapshot.files);
    const found = new Set(owners.values());
    const missing = this.#cursors.filter((cursor) => !found.has(cursor));
    const waiting = missing.filter((cursor) => snapshot.faults.some((fault) => isUnreadableFileOf(cursor, fault)));
    for (const cursor of missing) {
      const wasTruncated = cursor.name === basename(this.path) && !this.files.areGone;
      const wentQuietly = wasWatched && cursor.file !== undefined && snapshot.files.length === 0 && !wasTruncated;
      if (!waiting.includes(cursor)) this.#forget(cursor, wentQuietly);
      cursor.file = undefined;
    }
    this.#losses.tellOfFaults(snapshot, waiting);
    const blocking = this.#losses.blockingFault;
    this.#lookFailure = blocking && `${this.#events.nameOf(blocking.path)}: ${blocking.reason}`;
    const present = snapshot.files.map((file) => {
      const cursor = owners.get(file) ?? Cursor.atStartOf(file);
      const lost = cursor.attach(file, file.path === this.path, snapshot.liveInode);
      if (lost > 0) this.#losses.tellOfShortCopy(lost);
      return cursor;
    });
    this.#cursors = [...waiting, ...present].sort((a, b) => compareAge(a.name, b.name));
    this.#snapshot = snapshot;
    this.#events.onProgress();
  }

  /** Parses a chunk of what the last look found, older files first. False when there is no more to be had for now. */
  async readChunk(): Promise<boolean> {
    const cursor = this.#cursors.find(({ hasMore }) => hasMore);
    if (!cursor?.file) return false;
    const { file } = cursor;
    this.#events.onProgress();
    this.#moveBookmark();
    let chunk: Buffer;
    try {
      chunk = await cursor.read(file);
    } catch (error) {
      return this.#recover(error, cursor, file);
    }
    this.#lastReadError = undefined;
    this.#readFailure = undefined;
    this.#diskErrors.delete(cursor);
    if (chunk.length === 0) return true;
    const lastRead = this.#stream.lastRead ?? cursor;
    if (this.#cursors.indexOf(cursor) < this.#cursors.indexOf(lastRead)) {
      // Late bytes of an older file must not land inside a newer one's line, so reading goes on as after a restart.
      for (const each of this.#cursors) each.returnToAcknowledged();
      this.#beginStream(this.#section);
    } else this.#parse(chunk, cursor, file);
    return true;
  }

  /** Gives up on blocks whose rest is not coming. The log is known to have been quiet only until the last look. */
  expire(): void {
    if (this.hasMore) return;
    const { parser, lastRead } = this.#stream;
    const before = parser.resumePoint.offset;
    parser.expire(this.#lookedMs);
    if (parser.resumePoint.offset !== before) this.#events.onProgress();
    if (!this.#snapshot?.hasSuccessor || !lastRead) return;
    this.#supersededSinceMs ??= this.#lookedMs;
    if (this.#lookedMs - this.#supersededSinceMs >= SUCCESSOR_GRACE_MS) this.#endStream();
  }

  /** Every record that was given before that bookmark is safe. Without one, every record is. */
  acknowledge(upTo?: Bookmark): void {
    this.#moveBookmark();
    const { marks, section } = upTo ?? this.bookmark;
    for (const [cursor, mark] of marks) cursor.acknowledge(mark);
    this.#section = section;
    this.#departed = this.#departed.filter(({ offset, acknowledged }) => offset > acknowledged.offset);
  }

  /** Safe at any moment. It has the files that wait out an outage too, so that a restart can tell if they are gone. */
  toSaved(): SavedLog {
    const files = [...this.#departed, ...this.#cursors].map((cursor) => cursor.toSaved());
    return { path: this.path, foundAs: this.#foundAs, files, section: this.#section };
  }

  #moveBookmark(): void {
    const cursors = [...this.#departed, ...this.#cursors];
    const marks = new Map(cursors.map((cursor) => [cursor, cursor.mark(this.#stream.resumePlaceIn(cursor))]));
    this.bookmark = { number: this.bookmark.number + 1, marks, section: this.#stream.parser.resumePoint.section };
  }

  #parse(chunk: Buffer, cursor: Cursor, file: DiskFile): void {
    const { lastRead = cursor } = this.#stream;
    const beginsMidFile = lastRead !== cursor && cursor.offset - chunk.length !== file.start;
    if (beginsMidFile) this.#endStream();
    this.#stream.write(chunk, cursor, file);
    this.#supersededSinceMs = undefined;
  }

  /** Says whether reading can go on without another look. */
  #recover(error: unknown, cursor: Cursor, { path }: DiskFile): boolean {
    // A rotation since the last look can pass for a rewrite, so that counts once it has outlasted a look.
    const isRewritten = error instanceof FileRewritten && this.#lastReadError instanceof FileRewritten;
    const isMoved = error instanceof FileMoved || error instanceof FileRewritten || errorCode(error) === 'ENOENT';
    this.#lastReadError = isRewritten ? undefined : error;
    if (error instanceof GzipError) this.#events.onLoss(`${path}: ${error.message}`);
    else if (isRewritten) {
      this.#losses.tellOfRewrite(path, error);
      this.#endStream();
      cursor.rewind();
    } else if (!isMoved) this.#noteDiskError(cursor, path, describeError(error));
    this.files.isStale = true;
    return isRewritten || error instanceof GzipError || cursor.retryAtMs !== undefined;
  }

  #noteDiskError(cursor: Cursor, path: string, reason: string): void {
    const count = (this.#diskErrors.get(cursor) ?? 0) + 1;
    this.#diskErrors.set(cursor, count);
    const isPassedOver = path !== this.path && count >= DISK_ERRORS.most;
    this.#readFailure = isPassedOver ? undefined : `${this.#events.nameOf(path)}: ${reason}`;
    if (isPassedOver) cursor.retryAtMs = this.#lookedMs + DISK_ERRORS.retryAfterMs;
    if (!isPassedOver || count > DISK_ERRORS.most) return;
    this.#losses.tellOfUnreadable(path, reason);
    this.#endStream();
  }

  #forget(cursor: Cursor, wentQuietly: boolean): void {
    const unread = cursor.bytesPast(cursor.offset);
    const isNewest = cursor === this.#cursors.at(-1);
    // Rotation deletes the oldest first. If the newest that we knew is gone, files that we never saw may be too.
    this.#losses.tellOfDeletion(cursor.name, unread, isNewest && !wentQuietly);
    if (unread > 0 || (isNewest && (!wentQuietly || this.files.areGone))) this.#endStream();
    if (cursor.offset > cursor.acknowledged.offset) this.#departed.push(cursor);
  }

  /** What comes next does not continue what came before. */
  #endStream(): void {
    this.#stream.parser.end();
    this.#beginStream();
  }

  #beginStream(section?: Section): void {
    this.#stream = new Stream(this.#createParser(), section);
    this.#events.onProgress();
  }
}
