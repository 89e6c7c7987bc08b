import { closeSync, constants, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';

const CHUNK_BYTES = 1024 * 1024;

export type ByteSource = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

/** A chunk is valid only until the next is asked for. */
export async function* readFileChunks(path: string): AsyncGenerator<Buffer> {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > CHUNK_BYTES) return yield* readAhead(path);
  // Two buffers and the thread pool would cost a small file more than parsing it. Signals still need their turn.
  await setImmediate();
  yield readFileSync(path);
}

async function* readAhead(path: string): AsyncGenerator<Buffer> {
  const file = await open(path);
  // One buffer fills while the other is parsed.
  let spare = Buffer.allocUnsafe(CHUNK_BYTES);
  let reading = file.read(Buffer.allocUnsafe(CHUNK_BYTES));
  try {
    for (let filled = await reading; filled.bytesRead > 0; filled = await reading) {
      reading = file.read(spare);
      reading.catch(() => {});
      spare = filled.buffer;
      yield filled.buffer.subarray(0, filled.bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** Neither a blocking open nor a read through the thread pool could be given up while the writer is absent or silent. */
export function readPipe(path: string): AsyncIterable<Buffer> {
  return new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), readable: true, writable: false });
}

export function tryReadAt(path: string, position: number, length: number): Buffer | undefined {
  try {
    return readAt(path, position, length);
  } catch {
    return undefined;
  }
}

export function readAt(path: string, position: number, length: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}
