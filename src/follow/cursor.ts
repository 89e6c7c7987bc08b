import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { tryReadAt } from '../sources/bytes.ts';
import { GzipError } from '../sources/gunzip.ts';
import { openText } from '../sources/open-text.ts';
import type { DiskFile } from './disk-file.ts';
import { createChecker, type Fingerprint, fingerprint, HEAD_BYTES, matches, PROBE_BYTES } from './fingerprint.ts';
import type { SavedFile } from './state.ts';

const CHUNK_BYTES = 256 * 1024;
const NOTHING = Buffer.alloc(0);

/** The file at the path is no longer the one that was seen there. The next look will find where it went. */
export class FileMoved extends Error {}
/** The file begins as it did, but what was read from it is no longer there. */
export class FileRewritten extends Error {}

/** A place in a file's decompressed bytes. */
export interface Place {
  offset: number;
  line: number;
}

type ReadAt = (position: number, length: number) => Promise<Buffer>;

/** How far one file has been read and acknowledged, through its renames and its compression. */
export class Cursor implements Place {
  name: string;
  /** Undefined until the file has been found again after a start. */
  file: DiskFile | undefined;
  offset: number;
  line: number;
  acknowledged: Place;
  #head: Fingerprint;
  #probe: Fingerprint;
  /** The most that it is known to hold. A gzip's own size stands in until it has been read. */
  #size: number;
  /** The size of the gzip that has been read to its end. */
  #finishedGzip: number | undefined;
  /** The file as it was when it was last read to its end. */
  #finished: DiskFile | undefined;

  static atStartOf({ start, size }: DiskFile): Cursor {
    const nothing = fingerprint(NOTHING, start);
    return new Cursor({ name: '', head: nothing, probe: nothing, offset: start, line: 1, size });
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

  get unreadBytes(): number {
    return Math.max(0, this.#size - this.offset);
  }

  get unacknowledgedBytes(): number {
    return Math.max(0, this.#size - this.acknowledged.offset);
  }

  /** Also true when a file has changed without growing, since it may have been rewritten. */
  get hasMore(): boolean {
    return this.file?.isGzip
      ? this.file.size !== this.#finishedGzip
      : this.file !== undefined && this.file !== this.#finished;
  }

  toSaved(): SavedFile {
    const offset = Math.min(this.acknowledged.offset, this.offset);
    const finishedGzip = offset === this.offset ? this.#finishedGzip : undefined;
    return {
      name: this.name,
      head: this.#head,
      probe: this.#probe,
      offset,
      line: this.acknowledged.line,
      size: this.#size,
      finishedGzip,
    };
  }

  /** Which of `files` this is. Files that begin with the same banner differ further on. */
  findAmong(files: DiskFile[]): DiskFile | undefined {
    const candidates = files.filter(({ start, head }) => start === this.#head.start && matches(this.#head, head));
    if (candidates.length < 2) return candidates[0];
    const hasProbe = ({ path, isGzip, size }: DiskFile): boolean =>
      isGzip
        ? size === this.#finishedGzip
        : matches(this.#probe, tryReadAt(path, this.#probe.start, PROBE_BYTES) ?? NOTHING);
    return candidates.find(hasProbe) ?? candidates[0];
  }

  attach(file: DiskFile, isLive: boolean): void {
    this.file = file;
    this.name = basename(file.path);
    if (this.headLength < file.head.length) this.#head = fingerprint(file.head, file.start);
    if (file.isGzip) return;
    this.#size = file.size;
    // A copy lacks what was written while it was made, which may have been read from the original.
    if (!isLive && file.size < this.#probe.end) this.#moveTo(Math.min(this.offset, file.size));
  }

  rewind(): void {
    this.#moveTo(this.#head.start);
    this.line = 1;
    this.acknowledged = { offset: this.offset, line: 1 };
  }

  /** Gives the unread bytes, and has moved past each chunk by the time it is given. */
  async *read(): AsyncGenerator<Buffer> {
    const { file } = this;
    if (!file) return;
    const handle = await open(file.path).catch((error: NodeJS.ErrnoException) => {
      throw error.code === 'ENOENT' ? new FileMoved() : error;
    });
    const readAt: ReadAt = async (position, length) => {
      const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
      return buffer.subarray(0, bytesRead);
    };
    try {
      for await (const chunk of file.isGzip ? this.#readGzip(file, readAt) : this.#readPlain(file, readAt)) {
        this.#moveTo(this.offset + chunk.length, chunk.subarray(-PROBE_BYTES));
        this.#size = Math.max(this.#size, this.offset);
        yield chunk;
      }
    } finally {
      await handle.close();
    }
  }

  #moveTo(offset: number, bytesBefore: Buffer = NOTHING): void {
    this.offset = offset;
    this.#probe = fingerprint(bytesBefore, offset - bytesBefore.length);
    this.#finishedGzip = undefined;
  }

  async *#readPlain(file: DiskFile, readAt: ReadAt): AsyncGenerator<Buffer> {
    do {
      const wanted = Math.max(0, Math.min(CHUNK_BYTES, file.size - this.offset));
      const chunk = await readAt(this.offset, wanted);
      // Checked after the read, so that a truncation at any moment before shows.
      const probe = await readAt(this.#probe.start, PROBE_BYTES);
      if (!matches(this.#head, await readAt(this.#head.start, HEAD_BYTES))) throw new FileMoved();
      if (!matches(this.#probe, probe)) throw new FileRewritten();
      if (chunk.length < wanted) throw new FileMoved();
      if (chunk.length > 0) yield chunk;
    } while (this.offset < file.size);
    this.#finished = file;
  }

  async *#readGzip({ size }: DiskFile, readAt: ReadAt): AsyncGenerator<Buffer> {
    async function* compressed(): AsyncGenerator<Buffer> {
      for (let at = 0; at < size; at += CHUNK_BYTES) yield await readAt(at, Math.min(CHUNK_BYTES, size - at));
    }
    const keepsHead = createChecker(this.#head);
    const keepsProbe = createChecker(this.#probe);
    const text = await openText(compressed());
    let at = text.start;
    try {
      for await (const bytes of text.chunks) {
        if (!keepsHead(bytes, at)) throw new FileMoved();
        if (!keepsProbe(bytes, at)) throw new FileRewritten();
        at += bytes.length;
        if (at > this.offset) yield bytes.subarray(bytes.length - (at - this.offset));
      }
    } catch (error) {
      // A damaged gzip will not mend, unless it grows.
      if (error instanceof GzipError) [this.#finishedGzip, this.#size] = [size, this.offset];
      throw error;
    }
    [this.#finishedGzip, this.#size] = [size, this.offset];
  }
}
