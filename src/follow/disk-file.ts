import { readAt, tryReadAt } from '../sources/bytes.ts';
import { GzipError } from '../sources/gunzip.ts';
import { endOfHole, openText } from '../sources/open-text.ts';
import { HEAD_BYTES, PROBE_BYTES } from './fingerprint.ts';

/** A file with text in it, as it was a moment ago. */
export interface DiskFile {
  path: string;
  /** On disk, so compressed for gzip. */
  size: number;
  isGzip: boolean;
  /** Where its text begins: past the hole that truncation leaves when the writer does not append. */
  start: number;
  /** Its first bytes of text. */
  head: Buffer;
}

const SLICE_BYTES = 16 * 1024;

/** Undefined when there is no text in it yet. Throws when it is binary, or damaged from its start. */
export async function identify(path: string, size: number): Promise<DiskFile | undefined> {
  const skipped = endOfHole(path, size);
  const { isGzip, start, chunks } = await openText(slicesOf(path, skipped, size));
  let head: Buffer = Buffer.alloc(0);
  try {
    for await (const chunk of chunks) {
      head = Buffer.concat([head, chunk.subarray(0, HEAD_BYTES - head.length)]);
      if (head.length === HEAD_BYTES) break;
    }
  } catch (error) {
    // Reading will meet the damage again, after the text before it.
    if (head.length === 0 || !(error instanceof GzipError)) throw error;
  }
  return head.length === 0 ? undefined : { path, size, isGzip, start: skipped + start, head };
}

function* slicesOf(path: string, from: number, to: number): Generator<Buffer> {
  for (let at = from; at < to; at += SLICE_BYTES) yield readAt(path, at, Math.min(SLICE_BYTES, to - at));
}

/** Copy-and-truncate has copied and not yet truncated. A few equal bytes prove nothing: every line begins alike. */
export function isCopyOf(live: DiskFile, other: DiskFile): boolean {
  if (other.isGzip || other.size > live.size || (other.size - other.start < PROBE_BYTES && other.size !== live.size))
    return false;
  if (!live.head.subarray(0, other.head.length).equals(other.head)) return false;
  const from = Math.max(0, other.size - PROBE_BYTES);
  const [a, b] = [live, other].map(({ path }) => tryReadAt(path, from, other.size - from));
  return a !== undefined && b !== undefined && a.equals(b);
}
