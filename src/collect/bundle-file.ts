// A file of a bundle. It is on disk without a name, so nothing is left of it however the process ends.

import { appendFileSync, closeSync, readSync } from 'node:fs';
import { sum } from '../common/collections.ts';
import { openNameless } from '../sources/scratch-space.ts';

const CHUNK_BYTES = 256 * 1024;

/** Whole lines. A file is in several, so that its oldest can go. */
interface Segment {
  descriptor: number;
  /** With what is not yet written. */
  size: number;
  firstLine: string;
}

export class BundleFile {
  path: string;
  hasLostStart = false;
  readonly #segmentBytes: number;
  readonly #segments: Segment[] = [];
  #unwritten = '';

  constructor(path: string, segmentBytes = Infinity) {
    this.path = path;
    this.#segmentBytes = segmentBytes;
    this.#open();
  }

  get size(): number {
    return sum(this.#segments, ({ size }) => size);
  }

  get firstLine(): string {
    return this.#segments[0]?.firstLine ?? '';
  }

  /** Returns how many bytes that is. */
  write(line: string): number {
    const last = this.#segments.at(-1);
    const segment = last && last.size < this.#segmentBytes ? last : this.#open();
    const bytes = Buffer.byteLength(line);
    segment.size += bytes;
    segment.firstLine ||= line;
    this.#unwritten += line;
    if (this.#unwritten.length >= CHUNK_BYTES) this.flush();
    return bytes;
  }

  flush(): void {
    const [segment, text] = [this.#segments.at(-1), this.#unwritten];
    this.#unwritten = '';
    if (!segment) return;
    // A full disk must not leave a size that the tar would then lie about.
    const bytes = Buffer.from(text);
    segment.size -= bytes.length;
    appendFileSync(segment.descriptor, bytes);
    segment.size += bytes.length;
  }

  /** Returns how many bytes have gone. */
  dropOldest(): number {
    this.flush();
    const oldest = this.#segments.shift();
    if (oldest) closeSync(oldest.descriptor);
    this.hasLostStart = true;
    return oldest?.size ?? 0;
  }

  *read(): Generator<Buffer> {
    for (const { descriptor, size } of this.#segments) {
      for (let at = 0; at < size; at += CHUNK_BYTES) {
        const bytes = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - at));
        yield bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, at));
      }
    }
  }

  #open(): Segment {
    this.flush();
    const segment = { descriptor: openNameless(), size: 0, firstLine: '' };
    this.#segments.push(segment);
    return segment;
  }
}
