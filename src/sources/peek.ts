import { SNIFF_BYTES } from './binary.ts';
import type { ByteSource } from './bytes.ts';
import { ENCODING_HEAD_BYTES } from './encoding.ts';

/** Truncating a log leaves a hole of zeros when its writer does not append. Fewer zeros than this may be UTF-16. */
export const SHORTEST_HOLE = 8;

/** Bytes whose beginning has been looked at, and is still to be read. */
export interface Peeked {
  /** Enough to tell what they are. */
  head: Buffer;
  /** The length of the hole before them. */
  start: number;
  /** From `head` on. A failure to read comes from here, after all that preceded it. */
  chunks: AsyncGenerator<Buffer>;
  /** For a caller that will not read them. */
  close(): Promise<unknown>;
}

export async function peek(source: ByteSource): Promise<Peeked> {
  const rest = asBuffers(source);
  const { head, start, failure } = await readHead(rest);
  const close = (): Promise<unknown> => rest.return(undefined);
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      yield head;
      if (failure) throw failure;
      yield* rest;
    } finally {
      await close();
    }
  }
  return { head, start, chunks: chunks(), close };
}

export async function* asBuffers(source: ByteSource): AsyncGenerator<Buffer> {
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

export function leadingZeros(bytes: Buffer): number {
  let count = 0;
  while (bytes[count] === 0) count++;
  return count;
}
