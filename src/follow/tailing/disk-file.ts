import { type Stats, statSync } from 'node:fs';
import { readAt, tryReadAt } from '../../sources/bytes.ts';
import { GzipError } from '../../sources/gunzip.ts';
import { endOfHole, openText } from '../../sources/open-text.ts';
import { peek } from '../../sources/peek.ts';
import { HEAD_BYTES, PROBE_BYTES } from './fingerprint.ts';

/** A file with text in it, as it was a moment ago. */
export interface DiskFile {
  path: string;
  /** Its size is that on disk, so compressed for gzip. */
  stats: Stats;
  isGzip: boolean;
  /** Where its text begins: past the hole that truncation leaves when the writer does not append. */
  start: number;
  /** Its first bytes of text. */
  head: Buffer;
}

/** The file at the path is no longer the one that was seen there. The next look will find where it went. */
export class FileMoved extends Error {}

const SLICE_BYTES = 16 * 1024;

/** Undefined when there is no text in it yet. Throws when it is binary, or damaged from its start. */
export async function identify(path: string, stats: Stats): Promise<DiskFile | undefined> {
  const skipped = endOfHole(path, stats.size);
  const bytes = await peek(slices(skipped, stats.size, (at, length) => readAt(path, at, length)));
  const { isGzip, start, chunks } = await openText(bytes);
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
  if (head.length === 0 && !isGzip && path.endsWith('.gz')) throw new GzipError('it has no gzip data');
  return head.length === 0 ? undefined : { path, stats, isGzip, start: skipped + start, head };
}

export function* slices(from: number, to: number, read: (at: number, length: number) => Buffer): Generator<Buffer> {
  for (let at = from; at < to; at += SLICE_BYTES) yield read(at, Math.min(SLICE_BYTES, to - at));
}

/** Throws FileMoved if another file has taken the path. A new one can take a freed inode, but a gzip never changes. */
export function readSeen({ path, stats, isGzip }: DiskFile, position: number, length: number): Buffer {
  const bytes = readAt(path, position, length);
  const { ino, size, mtimeMs } = statSync(path);
  if (ino !== stats.ino || (isGzip && (size !== stats.size || mtimeMs !== stats.mtimeMs))) throw new FileMoved();
  return bytes;
}

export function beginsWith({ head }: DiskFile, other: DiskFile): boolean {
  return head.subarray(0, other.head.length).equals(other.head);
}

/** Copy-and-truncate has copied and not yet truncated. A few equal bytes prove nothing: every line begins alike. */
export function isCopyOf(live: DiskFile, other: DiskFile): boolean {
  const { size } = other.stats;
  const isTelling = size === live.stats.size || (size < live.stats.size && size - other.start >= PROBE_BYTES);
  if (other.isGzip || !isTelling || !beginsWith(live, other)) return false;
  const from = Math.max(0, size - PROBE_BYTES);
  const ending = tryReadAt(other.path, from, size - from);
  return ending !== undefined && tryReadAt(live.path, from, size - from)?.equals(ending) === true;
}
