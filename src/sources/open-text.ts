// What may stand between a file and its text: gzip, and the hole of zeros that truncating a log leaves when its writer
// does not append.

import { firstWhere } from '../common/collections.ts';
import { describeBinary, SNIFF_BYTES } from './binary.ts';
import { type ByteSource, readAt } from './bytes.ts';
import { ENCODING_HEAD_BYTES } from './encoding.ts';
import { gunzip } from './gunzip.ts';

const MOST_GZIP_LAYERS = 3;
const SHORTEST_HOLE = 8;

export class BinaryFileError extends Error {}

export interface OpenedText {
  isGzip: boolean;
  /** The length of the hole, in decompressed bytes. */
  start: number;
  /** From there on. The first chunk shows the encoding. */
  chunks: AsyncGenerator<Buffer>;
}

/** Throws BinaryFileError for what is not text. A failure to read comes from `chunks`, after all that preceded it. */
export async function openText(source: ByteSource, gzipLayers = 0): Promise<OpenedText> {
  const rest = asBuffers(source);
  const { head, start, failure } = await readHead(rest);
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      yield head;
      if (failure) throw failure;
      yield* rest;
    } finally {
      await rest.return(undefined);
    }
  }
  const isGzip = head[0] === 0x1f && head[1] === 0x8b;
  if (isGzip && gzipLayers < MOST_GZIP_LAYERS) return openText(gunzip(chunks()), gzipLayers + 1);
  const binary = describeBinary(head.length === 0 && start > 0 ? Buffer.alloc(1) : head);
  if (!binary) return { isGzip: gzipLayers > 0, start, chunks: chunks() };
  await rest.return(undefined);
  throw new BinaryFileError(`it is ${binary}`);
}

/** Where a file's hole ends, without reading it: a hole can be gigabytes, and UTF-8 text has no zeros. */
export function endOfHole(path: string, size: number): number {
  if (leadingZeros(readAt(path, 0, SHORTEST_HOLE)) < SHORTEST_HOLE) return 0;
  return firstWhere(size, (position) => readAt(path, position, 1)[0] !== 0);
}

async function* asBuffers(source: ByteSource): AsyncGenerator<Buffer> {
  for await (const chunk of source) {
    yield typeof chunk === 'string' ? Buffer.from(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  }
}

async function readHead(chunks: AsyncGenerator<Buffer>): Promise<{ head: Buffer; start: number; failure?: unknown }> {
  let head: Buffer = Buffer.alloc(0);
  let start = 0;
  // A live stream may have only one short line to give for now, so a line of text is enough.
  const isTextLine = (): boolean => head.length >= ENCODING_HEAD_BYTES && head.includes('\n') && !head.includes(0);
  try {
    while (head.length < SNIFF_BYTES && !isTextLine()) {
      const { done, value } = await chunks.next();
      if (done) break;
      head = head.length === 0 && value.length >= SNIFF_BYTES ? value : Buffer.concat([head, value]);
      const zeros = leadingZeros(head);
      if (start + zeros < SHORTEST_HOLE) continue;
      start += zeros;
      head = Buffer.from(head.subarray(zeros));
    }
    return { head, start };
  } catch (failure) {
    return { head, start, failure };
  }
}

function leadingZeros(bytes: Buffer): number {
  let count = 0;
  while (bytes[count] === 0) count++;
  return count;
}
