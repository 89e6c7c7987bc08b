import { appendFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { describeError } from '../../common/errors.ts';
import { toJsonLines } from '../../spans/json-lines.ts';

const MOST_BYTES = 32 * 1024 * 1024;

/** Keeps a span that the backend will not take, and says what became of it. A full disk must not stop the others. */
export function keepRejected(stateDirectory: string, span: ReadableSpan): string {
  const path = join(stateDirectory, 'rejected.jsonl');
  const line = Buffer.from(toJsonLines([span]));
  try {
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    if (size + line.length > MOST_BYTES) return `${path} is full, so such spans are only counted`;
    try {
      appendFileSync(path, line, { flush: true });
    } catch (error) {
      // Half a line would spoil the next one too.
      if (statSync(path, { throwIfNoEntry: false })?.isFile()) truncateSync(path, size);
      throw error;
    }
    return `such spans are kept in ${path}`;
  } catch (error) {
    return `cannot write ${path} (${describeError(error)}), so such spans are only counted`;
  }
}
