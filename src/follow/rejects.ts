import { closeSync, fstatSync, fsyncSync, ftruncateSync, openSync, writeFileSync } from 'node:fs';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { toJsonLines } from '../spans/json-lines.ts';

export const REJECTS_FILE = 'rejected.jsonl';
const MOST_BYTES = 32 * 1024 * 1024;

/** Appends a span that the backend will not take. False when the file is at its cap; throws when it cannot be written. */
export function keepRejected(path: string, span: ReadableSpan): boolean {
  const line = Buffer.from(toJsonLines([span]));
  const descriptor = openSync(path, 'a');
  const { size } = fstatSync(descriptor);
  try {
    if (size + line.length > MOST_BYTES) return false;
    writeFileSync(descriptor, line);
    fsyncSync(descriptor);
    return true;
  } catch (error) {
    // Half a line would spoil the next one too.
    ftruncateSync(descriptor, size);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}
