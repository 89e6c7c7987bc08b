// Beside state of format 1 lies joined.jsonl, with the spans that were being sent. They are moved into the spool.

import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { describeError } from '../../common/errors.ts';
import { parseJson } from '../../common/json.ts';
import { withoutSecrets } from '../../redact/secrets.ts';
import type { SavedSpan } from './saved-span.ts';
import { Entry, type Spool } from './spool.ts';

type Span = v.InferOutput<typeof SavedSpan>;

const FILE_NAME = 'joined.jsonl';

const Line = v.union([
  /** What came before this is void. It has the resource and the dropped fields, as JSON. */
  v.object({ begunWith: v.string() }),
  Entry,
  v.object({ delivered: v.literal(true) }),
]);
const Flags = v.tuple([v.unknown(), v.array(v.string())]);

/** Spans that have a field which is now dropped are left. That loses nothing: progress was never past their records. */
export function importJournal(directory: string, spool: Spool, droppedFields: string[]): void {
  let journal = { dropped: [] as string[], keys: [] as string[], pending: [] as Span[] };
  for (const line of readLines(join(directory, FILE_NAME))) {
    if (!v.is(Line, line)) continue;
    if ('begunWith' in line) {
      const flags = parseJson(line.begunWith);
      journal = { dropped: v.is(Flags, flags) ? flags[1] : [], keys: [], pending: [] };
    } else if ('delivered' in line) journal.pending = [];
    else {
      for (const key of line.records) journal.keys.push(key);
      for (const span of line.spans) journal.pending.push(span);
    }
  }
  const { dropped, keys, pending } = journal;
  if (keys.length > 0 && droppedFields.every((key) => dropped.includes(key)))
    spool.addSaved(keys, pending.map(cleaned));
}

/** Call it once state of the new format has been saved. */
export function removeJournal(directory: string): void {
  rmSync(join(directory, FILE_NAME), { force: true });
}

function readLines(path: string): unknown[] {
  try {
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').map(parseJson) : [];
  } catch (error) {
    throw new Error(`cannot read ${path}: ${describeError(error)}. Mend or delete it; that costs only repeats.`);
  }
}

/** Spans were written there with their secrets. */
function cleaned(span: Span): Span {
  const { name, status, attributes } = span;
  const shown = Object.entries(attributes).map(([key, value]) => [
    key,
    typeof value === 'string' ? withoutSecrets(value) : value,
  ]);
  return {
    ...span,
    name: withoutSecrets(name),
    status: { ...status, message: status.message && withoutSecrets(status.message) },
    attributes: Object.fromEntries(shown),
  };
}
