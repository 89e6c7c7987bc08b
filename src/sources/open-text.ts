// What may stand between a file and its text: gzip, and the hole of zeros that truncating a log leaves.

import { firstWhere } from '../common/collections.ts';
import { refusalOf } from './binary.ts';
import { readAt } from './bytes.ts';
import { gunzip, isGzip, MOST_GZIP_LAYERS } from './gunzip.ts';
import { leadingZeros, type Peeked, peek, SHORTEST_HOLE } from './peek.ts';

export interface OpenedText {
  isGzip: boolean;
  /** The length of the hole, in decompressed bytes. */
  start: number;
  /** From there on. The first chunk shows the encoding. */
  chunks: AsyncGenerator<Buffer>;
}

/** Throws BinaryFileError for what is not text. A failure to read comes from `chunks`, after all that preceded it. */
export async function openText({ head, start, chunks, close }: Peeked, gzipLayers = 0): Promise<OpenedText> {
  if (isGzip(head) && gzipLayers < MOST_GZIP_LAYERS) return openText(await peek(gunzip(chunks)), gzipLayers + 1);
  const refusal = refusalOf(head.length === 0 && start > 0 ? Buffer.alloc(1) : head);
  if (!refusal) return { isGzip: gzipLayers > 0, start, chunks };
  await close();
  throw refusal;
}

/** Where a file's hole ends, without reading it: a hole can be gigabytes, and UTF-8 text has no zeros. */
export function endOfHole(path: string, size: number): number {
  if (leadingZeros(readAt(path, 0, SHORTEST_HOLE)) < SHORTEST_HOLE) return 0;
  return firstWhere(size, (position) => readAt(path, position, 1)[0] !== 0);
}
