import { closeSync, openSync, readSync } from 'node:fs';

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
