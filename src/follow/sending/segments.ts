// A queue of lines on disk. It is a row of numbered files, so that what has been taken frees its space.

import {
  closeSync,
  constants,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { sum } from '../../common/collections.ts';
import { readAt } from '../../sources/bytes.ts';
import type { SpoolPlace } from '../state.ts';

interface Segment {
  number: number;
  size: number;
}

const SEGMENT_NAME = /^(?<number>\d{12})\.jsonl$/;
const READ_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;

export class Segments {
  readonly #directory: string;
  /** Oldest first. The queue's front is in the first of these, or in the newest when there is none. */
  readonly #finished: Segment[];
  #newest: Segment;
  #offset: number;
  #isSynced = true;
  #isListed = false;

  constructor(directory: string, front: SpoolPlace) {
    this.#directory = directory;
    const names = statSync(directory, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(directory).sort() : [];
    const numbers = names.flatMap((name) => SEGMENT_NAME.exec(name)?.groups?.number ?? []).map(Number);
    this.#finished = numbers.map((number) => ({ number, size: statSync(this.#pathOf(number)).size }));
    // A number is never used again, or an old saved place could pass over new lines.
    this.#newest = this.#finished.pop() ?? { number: front.segment + 1, size: 0 };
    this.#offset = this.#oldest.number === front.segment ? Math.min(front.offset, this.#oldest.size) : 0;
    // A killed process leaves its lines in the page cache.
    this.#isSynced = this.#newest.size === 0;
  }

  get front(): SpoolPlace {
    return { segment: this.#oldest.number, offset: this.#offset };
  }

  get frontPath(): string {
    return this.#pathOf(this.#oldest.number);
  }

  get waitingBytes(): number {
    return sum(this.#finished, ({ size }) => size) + this.#newest.size - this.#offset;
  }

  get newestBytes(): number {
    return this.#newest.size;
  }

  /** The lines of the newest file, taken or not. */
  readNewest(): string[] {
    const { number, size } = this.#newest;
    return size === 0 ? [] : readAt(this.#pathOf(number), 0, size).toString().split('\n');
  }

  /** If it throws, the queue is as it was. */
  append(lines: string[]): void {
    // The newline comes first, to end a line that a crash cut.
    const bytes = Buffer.from(lines.map((line) => `\n${line}`).join(''));
    mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    withFile(this.#pathOf(this.#newest.number), constants.O_WRONLY | constants.O_CREAT, (descriptor) => {
      for (let at = 0; at < bytes.length; ) at += writeSync(descriptor, bytes, at, undefined, this.#newest.size + at);
    });
    this.#newest.size += bytes.length;
    this.#isSynced = false;
  }

  /** Makes all that was appended outlast a power cut. */
  sync(): void {
    if (this.#isSynced) return;
    withFile(this.#pathOf(this.#newest.number), constants.O_WRONLY, fsyncSync);
    // A new file's name is part of its directory. Windows cannot open one, and needs no such step.
    if (!this.#isListed && process.platform !== 'win32')
      for (const path of [this.#directory, join(this.#directory, '..')]) withFile(path, constants.O_RDONLY, fsyncSync);
    this.#isSynced = this.#isListed = true;
  }

  /** Call `sync` first. */
  beginNext(): void {
    this.#finished.push(this.#newest);
    this.#newest = { number: this.#newest.number + 1, size: 0 };
    this.#isListed = false;
    this.drop(0);
  }

  /** Whole lines from the front, and their size. Undefined if the file has been cut or deleted. */
  peek(): { lines: string[]; bytes: number } | undefined {
    const rest = this.#oldest.size - this.#offset;
    if ((statSync(this.frontPath, { throwIfNoEntry: false })?.size ?? 0) < this.#oldest.size) return undefined;
    for (let length = READ_BYTES; ; length *= 2) {
      const read = readAt(this.frontPath, this.#offset, Math.min(length, rest));
      const bytes = length >= rest ? rest : read.lastIndexOf(NEWLINE);
      if (bytes > 0) return { lines: read.toString('utf8', 0, bytes).split('\n'), bytes };
    }
  }

  /** Takes bytes off the front, at most to the end of its file. */
  drop(bytes: number): void {
    this.#offset = Math.min(this.#offset + bytes, this.#oldest.size);
    while (this.#finished[0] && this.#offset === this.#finished[0].size) {
      try {
        rmSync(this.frontPath, { force: true });
      } catch {
        // A disk that has gone read-only must not stop the sending. The file that is left costs only repeats.
      }
      this.#finished.shift();
      this.#offset = 0;
    }
  }

  /** Deletes every file. */
  clear(): void {
    this.beginNext();
    while (this.#finished.length > 0) this.drop(Infinity);
    this.#isSynced = true;
  }

  get #oldest(): Segment {
    return this.#finished[0] ?? this.#newest;
  }

  #pathOf(number: number): string {
    return join(this.#directory, `${String(number).padStart(12, '0')}.jsonl`);
  }
}

function withFile(path: string, flags: number, use: (descriptor: number) => void): void {
  const descriptor = openSync(path, flags, 0o600);
  try {
    use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
