import { constants, gunzipSync } from 'node:zlib';
import { describeBinary, holeLength, isGzip } from '../sources/binary.ts';
import { readAt, tryReadAt } from '../sources/read-at.ts';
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

const SNIFF_BYTES = 4096;
/** This much gzip can hold a hole of 128 MB, which is as much as may be in memory. */
const GZIP_HOLE_BYTES = 128 * 1024;

/** A string says what kind of binary file it is. Undefined when there is no text in it yet. */
export function identify(path: string, size: number): DiskFile | string | undefined {
  const raw = readAt(path, 0, Math.min(SNIFF_BYTES, size));
  const { start, text } = isGzip(raw) ? headOfGzip(path, raw, size) : headOfPlain(path, raw, size);
  if (text.length === 0) return isGzip(raw) && start > 0 ? 'a gzip that begins with too many zeros' : undefined;
  return (
    describeBinary(text) ?? { path, size, isGzip: isGzip(raw), start, head: Buffer.from(text.subarray(0, HEAD_BYTES)) }
  );
}

function headOfPlain(path: string, raw: Buffer, size: number): { start: number; text: Buffer } {
  if (holeLength(raw) === 0) return { start: 0, text: raw };
  // The hole can be gigabytes, and text has no zeros.
  let [low, high] = [0, size];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (readAt(path, middle, 1)[0] === 0) low = middle + 1;
    else high = middle;
  }
  return { start: low, text: readAt(path, low, Math.min(SNIFF_BYTES, size - low)) };
}

function headOfGzip(path: string, raw: Buffer, size: number): { start: number; text: Buffer } {
  const inflate = (bytes: Buffer): Buffer => gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH });
  const first = inflate(raw);
  const bytes = holeLength(first) === 0 ? first : inflate(readAt(path, 0, Math.min(GZIP_HOLE_BYTES, size)));
  const start = holeLength(bytes);
  return { start, text: bytes.subarray(start) };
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
