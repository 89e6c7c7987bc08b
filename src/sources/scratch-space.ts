import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describeError } from '../common/errors.ts';

/** Bytes that are set aside for later: in memory up to a size, and past it in a temporary file. */
export class ScratchSpace {
  #memoryLeft: number;
  #descriptor: number | undefined;
  #fileSize = 0;

  constructor(memoryBytes: number) {
    this.#memoryLeft = memoryBytes;
  }

  /** Returns what fetches them again. */
  put(bytes: Buffer): () => Buffer {
    this.#memoryLeft -= bytes.length;
    // A copy, since a compressor's result can be a small part of a large buffer.
    if (this.#memoryLeft >= 0) return fromMemory(Buffer.from(bytes));
    try {
      this.#descriptor ??= openNameless();
      appendFileSync(this.#descriptor, bytes);
    } catch (error) {
      throw new Error(
        `logs this large are put in order of time in ${tmpdir()}, which cannot be written: ${describeError(error)}. Set TMPDIR to a directory with room, or give fewer logs.`,
      );
    }
    this.#fileSize += bytes.length;
    return fromFile(this.#descriptor, this.#fileSize - bytes.length, bytes.length);
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}

/** The file has no name, so nobody else can open it, and it goes however the process ends. */
export function openNameless(): number {
  const path = join(tmpdir(), `klogtrace-${randomUUID()}`);
  const descriptor = openSync(path, 'ax+', 0o600);
  unlinkSync(path);
  return descriptor;
}

function fromMemory(bytes: Buffer): () => Buffer {
  return () => bytes;
}

function fromFile(descriptor: number, position: number, length: number): () => Buffer {
  return () => {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
  };
}
