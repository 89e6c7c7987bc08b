import type { Stats } from 'node:fs';
import { basename } from 'node:path';
import { clamp } from '../../common/time.ts';
import { tryReadAt } from '../../sources/bytes.ts';
import { GzipError } from '../../sources/gunzip.ts';
import { openText } from '../../sources/open-text.ts';
import { peek } from '../../sources/peek.ts';
import type { SavedFile } from '../state.ts';
import { type DiskFile, FileMoved, readSeen, slices } from './disk-file.ts';
import { type Fingerprint, fingerprint, HEAD_BYTES, matches, matchesHead, PROBE_BYTES } from './fingerprint.ts';

const CHUNK_BYTES = 256 * 1024;
const NOTHING = Buffer.alloc(0);

/** The file begins as it did, but what was read from it is no longer there. */
export class FileRewritten extends Error {}
/** A rotation begins as the file that was read did, but ends too soon to show that it is that file. */
export class RotationTooShort extends FileRewritten {}

/** A place in a file's decompressed bytes. */
export type Place = Pick<SavedFile, 'offset' | 'line'>;

/** A place as of one pass through a file. It means nothing once reading has gone back. */
export type Mark = Place & { pass: number };

/** How far one file has been read and acknowledged, through its renames and its compression. */
export class Cursor implements Place {
  name: string;
  /** Undefined while the file has not been found, as after a start. */
  file: DiskFile | undefined;
  inode: number | undefined;
  offset: number;
  line: number;
  acknowledged: Place;
  /** Set while it is passed over, after a disk error. */
  retryAtMs: number | undefined;
  #head: Fingerprint;
  #probe: Fingerprint;
  /** The most that it is known to hold. A gzip's own size stands in until it has been read. */
  #size: number;
  /** The size of the gzip that has been read to its end. */
  #finishedGzip: number | undefined;
  /** The file as it was when it was last read to its end. */
  #finished: DiskFile | undefined;
  /** Kept between reads, since a gzip can only be entered at its start. It holds no file open. */
  #inflating: AsyncGenerator<Buffer, undefined> | undefined;
  #pass = 0;
  #isLive = false;
  /** A copy lacks what was written between the copying and the truncation, which may have been read already. */
  #isCopy = false;

  static atStartOf({ start, stats }: DiskFile): Cursor {
    const nothing = fingerprint(NOTHING, start);
    return new Cursor({ name: '', head: nothing, probe: nothing, offset: start, line: 1, size: stats.size });
  }

  constructor({ name, head, probe, offset, line, size, finishedGzip }: SavedFile) {
    this.name = name;
    this.offset = offset;
    this.line = line;
    this.acknowledged = { offset, line };
    this.#head = head;
    this.#probe = probe;
    this.#size = size;
    this.#finishedGzip = finishedGzip;
  }

  get headLength(): number {
    return this.#head.end - this.#head.start;
  }

  bytesPast(offset: number): number {
    return Math.max(0, this.#size - offset);
  }

  /** Also true when a file has changed without growing, since it may have been rewritten. */
  get hasMore(): boolean {
    const { file } = this;
    if (file === undefined || this.retryAtMs !== undefined) return false;
    return file.isGzip ? file.stats.size !== this.#finishedGzip : file !== this.#finished;
  }

  /** Whether a file that cannot be opened is known to be this one, with nothing that is not acknowledged. */
  hasDelivered({ ino, size }: Stats): boolean {
    const isUnchanged = ino === this.inode && size === (this.#finishedGzip ?? this.#size);
    return isUnchanged && this.bytesPast(this.acknowledged.offset) === 0;
  }

  toSaved(): SavedFile {
    const offset = Math.min(this.acknowledged.offset, this.offset);
    const finishedGzip = offset === this.offset ? this.#finishedGzip : undefined;
    const identity = { name: this.name, head: this.#head, probe: this.#probe };
    return { ...identity, offset, line: this.acknowledged.line, size: this.#size, finishedGzip };
  }

  /** Which of `files` this is. Files that begin with the same banner differ further on. */
  findAmong(files: DiskFile[]): DiskFile | undefined {
    const candidates = files.filter(({ start, head }) => start === this.#head.start && matchesHead(this.#head, head));
    const hasProbe = ({ path, isGzip, stats }: DiskFile): boolean =>
      isGzip
        ? stats.size === this.#finishedGzip
        : matches(this.#probe, tryReadAt(path, this.#probe.start, PROBE_BYTES) ?? NOTHING);
    return (candidates.length > 1 && candidates.find(hasProbe)) || candidates[0];
  }

  /** Returns how many unread bytes the file was seen to have that it now lacks. */
  attach(file: DiskFile, isLive: boolean, liveInode: number | undefined): number {
    this.#isCopy ||= this.#isLive && !isLive && this.inode === liveInode;
    this.#isLive = isLive;
    this.file = file;
    this.inode = file.stats.ino;
    this.name = basename(file.path);
    if (this.headLength < file.head.length) this.#head = fingerprint(file.head, file.start);
    if (file.isGzip) return 0;
    const lost = this.#isCopy ? this.bytesPast(Math.max(this.offset, file.stats.size)) : 0;
    this.#size = file.stats.size;
    return lost;
  }

  mark(place: Place): Mark {
    return { ...place, pass: this.#pass };
  }

  acknowledge({ offset, line, pass }: Mark): void {
    if (pass === this.#pass) this.acknowledged = { offset, line };
  }

  rewind(): void {
    this.#pass++;
    this.#moveTo(this.#head.start);
    this.line = 1;
    this.acknowledged = { offset: this.offset, line: 1 };
  }

  returnToAcknowledged(): void {
    if (this.offset <= this.acknowledged.offset) return;
    this.#pass++;
    this.offset = this.acknowledged.offset;
    this.line = this.acknowledged.line;
    this.#finished = this.#finishedGzip = this.#inflating = undefined;
  }

  /** The next unread bytes of `file`, which it has moved past. Empty when there are none. */
  async read(file: DiskFile): Promise<Buffer> {
    if (!file.isGzip) return this.#readPlain(file);
    const inflating = this.#inflating ?? this.#inflate(file);
    this.#inflating = undefined;
    const { done, value = NOTHING } = await inflating.next();
    if (!done) this.#inflating = inflating;
    return value;
  }

  #moveTo(offset: number, bytesBefore: Buffer = NOTHING): void {
    const probe = bytesBefore.subarray(-PROBE_BYTES);
    this.offset = offset;
    this.#probe = fingerprint(probe, offset - probe.length);
    this.#finishedGzip = undefined;
  }

  #checkRotationLength(length: number): void {
    if (length >= this.#probe.end) return;
    if (!this.#isCopy) throw new RotationTooShort();
    this.#moveTo(Math.min(this.offset, length));
  }

  #readPlain(file: DiskFile): Buffer {
    const { size } = file.stats;
    if (!this.#isLive) this.#checkRotationLength(size);
    const wanted = clamp(size - this.offset, 0, CHUNK_BYTES);
    const chunk = readSeen(file, this.offset, wanted);
    // Checked after the read, so that a truncation at any moment before shows.
    const probe = readSeen(file, this.#probe.start, PROBE_BYTES);
    if (!matches(this.#head, readSeen(file, this.#head.start, HEAD_BYTES))) throw new FileMoved();
    if (!matches(this.#probe, probe)) throw new FileRewritten();
    if (chunk.length < wanted) throw new FileMoved();
    if (chunk.length > 0) this.#moveTo(this.offset + chunk.length, chunk);
    if (this.offset >= size) this.#finished = file;
    return chunk;
  }

  async *#inflate(file: DiskFile): AsyncGenerator<Buffer, undefined> {
    const readSlice = (at: number, length: number): Buffer =>
      readSeen({ ...file, path: this.file?.path ?? '' }, at, length);
    const { start, chunks } = await openText(await peek(slices(0, file.stats.size, readSlice)));
    const probe = this.#probe;
    let probed = NOTHING;
    let at = start;
    const finish = (): void => {
      this.#finishedGzip = file.stats.size;
      this.#size = this.offset;
    };
    try {
      for await (const bytes of chunks) {
        if (at < probe.end)
          probed = Buffer.concat([probed, bytes.subarray(Math.max(0, probe.start - at), probe.end - at)]);
        at += bytes.length;
        if (at >= probe.end && !matches(probe, probed)) throw new FileRewritten();
        if (at <= this.offset) continue;
        const unread = bytes.subarray(this.offset - at);
        this.#moveTo(at, unread);
        this.#size = Math.max(this.#size, at);
        yield unread;
      }
    } catch (error) {
      // A damaged gzip will not mend, unless it grows.
      if (error instanceof GzipError) finish();
      throw error;
    }
    this.#checkRotationLength(at);
    finish();
  }
}
