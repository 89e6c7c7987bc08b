import { openSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { Socket } from 'node:net';
import { describeBinary, holeLength, isGzip, SNIFF_BYTES } from './binary.ts';
import { gunzip } from './gunzip.ts';

const CHUNK_BYTES = 1024 * 1024;
const MOST_GZIP_LAYERS = 3;

export type ByteSource = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

export class BinaryFileError extends Error {}

/** A chunk is valid only until the next is asked for. */
export async function* readFileChunks(path: string): AsyncGenerator<Buffer> {
  const file = await open(path);
  // One buffer fills while the other is parsed.
  let [filling, spare] = [Buffer.allocUnsafe(CHUNK_BYTES), Buffer.allocUnsafe(CHUNK_BYTES)];
  let reading = file.read(filling);
  try {
    for (let { bytesRead } = await reading; bytesRead > 0; { bytesRead } = await reading) {
      [filling, spare] = [spare, filling];
      reading = file.read(filling);
      reading.catch(() => {});
      yield spare.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** A read through the thread pool could not be given up while the writer is silent. */
export function readPipe(path: string): AsyncIterable<Buffer> {
  return new Socket({ fd: openSync(path, 'r'), readable: true, writable: false });
}

/** Decompresses what is gzip, and throws BinaryFileError for what then is not text. */
export async function* textBytes(source: ByteSource, gzipLayers = 0): AsyncGenerator<Buffer> {
  const chunks = asBuffers(source);
  const head = await readHead(chunks);
  const all = async function* (): AsyncGenerator<Buffer> {
    yield head.bytes;
    if (head.failure) throw head.failure;
    yield* chunks;
  };
  try {
    if (isGzip(head.bytes) && gzipLayers < MOST_GZIP_LAYERS) return yield* textBytes(gunzip(all()), gzipLayers + 1);
    const binary = describeBinary(head.bytes);
    if (binary) throw new BinaryFileError(`it is ${binary}`);
    yield* all();
  } finally {
    await chunks.return(undefined);
  }
}

async function* asBuffers(source: ByteSource): AsyncGenerator<Buffer> {
  for await (const chunk of source) {
    yield typeof chunk === 'string' ? Buffer.from(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  }
}

/** A live stream may have only one short line to give for now, so a line of text is enough. */
async function readHead(chunks: AsyncGenerator<Buffer>): Promise<{ bytes: Buffer; failure?: unknown }> {
  let bytes: Buffer = Buffer.alloc(0);
  let isInHole = false;
  try {
    while (bytes.length < SNIFF_BYTES && !(bytes.includes('\n') && !bytes.includes(0))) {
      const { done, value } = await chunks.next();
      if (done) return { bytes: isInHole && bytes.length === 0 ? Buffer.alloc(1) : bytes };
      bytes = bytes.length === 0 && value.length >= SNIFF_BYTES ? value : Buffer.concat([bytes, value]);
      const hole: number = holeLength(bytes, isInHole ? 1 : undefined);
      isInHole = hole === bytes.length && hole > 0;
      bytes = bytes.subarray(hole);
    }
    return { bytes };
  } catch (failure) {
    return { bytes, failure };
  }
}
