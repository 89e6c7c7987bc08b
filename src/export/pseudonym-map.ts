// The way back from pseudonyms, as JSON Lines. It is only ever added to, since an earlier run's key may be gone.

import { appendFileSync, fchmodSync, fstatSync, openSync, readFileSync } from 'node:fs';
import { dropOldest } from '../common/collections.ts';
import { describeError, UsageError } from '../common/errors.ts';
import { isObject, parseJson } from '../common/json.ts';
import type { OnPseudonym } from '../redact/pseudonyms/hide.ts';
import { tryReadAt } from '../sources/bytes.ts';
import { OWNER_ONLY } from './output-file.ts';

const LINE_START = '{"pseudonym":';
/** One that has been forgotten is only written again. */
const MOST_REMEMBERED = 100_000;

/** Each is written before it is shown, so the map is whole however the run ends. Its errors do not name it. */
export function openPseudonymMap(path: string): OnPseudonym {
  const descriptor = attempt(() => openSync(path, 'a', OWNER_ONLY));
  const written = new Set<string>();
  if (fstatSync(descriptor).isFile()) {
    if (!LINE_START.startsWith(tryReadAt(path, 0, LINE_START.length)?.toString() ?? ''))
      throw new UsageError('--redact-map names a file that is no such map. Write to another file.');
    attempt(() => fchmodSync(descriptor, OWNER_ONLY));
    for (const entry of readFileSync(path, 'utf8').split('\n').slice(-MOST_REMEMBERED).map(parseJson))
      if (isObject(entry)) written.add(String(entry.pseudonym));
  }
  return (pseudonym, name) => {
    if (written.has(pseudonym)) return;
    written.add(pseudonym);
    if (written.size >= 2 * MOST_REMEMBERED) dropOldest(written, MOST_REMEMBERED);
    attempt(() => appendFileSync(descriptor, `${JSON.stringify({ pseudonym, name })}\n`));
  };
}

function attempt<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new Error(`cannot write the file of --redact-map: ${describeError(error)}`);
  }
}
