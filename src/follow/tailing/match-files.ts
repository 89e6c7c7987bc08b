import { basename } from 'node:path';
import { largestFirst } from '../../common/collections.ts';
import type { Cursor } from './cursor.ts';
import type { DiskFile } from './disk-file.ts';
import { PROBE_BYTES } from './fingerprint.ts';
import type { Fault } from './log-files.ts';

/** Which cursor each file has, if any. */
export function matchFiles(cursors: Cursor[], files: DiskFile[]): Map<DiskFile, Cursor> {
  const owners = new Map<DiskFile, Cursor>();
  // A file that has not changed is the same object at each look, and most are rotations that never will.
  const present = new Set(files);
  for (const cursor of cursors) if (cursor.file && present.has(cursor.file)) owners.set(cursor.file, cursor);
  const settled = new Set(owners.values());
  const unsettled = cursors.filter((cursor) => !settled.has(cursor));
  // A short head fits many files. So the long ones choose first, and a short one only among files older than theirs.
  for (const cursor of largestFirst(unsettled, ({ headLength }) => headLength)) {
    const newer = cursor.headLength < PROBE_BYTES ? cursors.slice(cursors.indexOf(cursor) + 1) : [];
    const bound = files.findIndex((file) => newer.some((other) => other === owners.get(file)));
    const file = cursor.findAmong(files.filter((file, index) => !owners.has(file) && (bound === -1 || index < bound)));
    if (file) owners.set(file, cursor);
  }
  return owners;
}

/** After a start, only its name is known. */
export function isUnreadableFileOf({ inode, name }: Cursor, { kind, path, stats }: Fault): boolean {
  return kind === 'unreadable' && (inode === undefined ? name === basename(path) : inode === stats.ino);
}
