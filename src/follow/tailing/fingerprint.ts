import { hash } from 'node:crypto';
import { getOrAdd } from '../../common/collections.ts';
import type { SavedFile } from '../state.ts';

/** A hash of a file's decompressed bytes from `start` to `end`. Names and inodes are reused; these bytes are not. */
export type Fingerprint = SavedFile['head'];

/** A file is known by its first bytes... */
export const HEAD_BYTES = 1024;
/** ...and an offset in it is trusted only while the bytes before it are still the ones that were read. */
export const PROBE_BYTES = 64;

export function fingerprint(bytes: Buffer, start: number): Fingerprint {
  return { start, end: start + bytes.length, sha256: hash('sha256', bytes) };
}

const hashesOfHeads = new WeakMap<Buffer, Map<number, string>>();

/** As `matches`, for a file's head. After a start, each file's is compared with every saved one. */
export function matchesHead({ start, end, sha256 }: Fingerprint, head: Buffer): boolean {
  const hashes = hashesOfHeads.get(head) ?? new Map<number, string>();
  hashesOfHeads.set(head, hashes);
  return getOrAdd(hashes, end - start, () => hash('sha256', head.subarray(0, end - start))) === sha256;
}

/** `bytes` begin at the fingerprint's start, and may go on past its end. */
export function matches({ start, end, sha256 }: Fingerprint, bytes: Buffer): boolean {
  return bytes.length >= end - start && hash('sha256', bytes.subarray(0, end - start)) === sha256;
}
