import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { describeError, errorCode } from '../common/errors.ts';
import { isObject, parseJson } from '../common/json.ts';
import { replaceFile } from '../export/output-file.ts';
import type { Section } from '../unwrap/sections.ts';

/** Every later release must open what this one wrote. A change of shape needs a new version and a migration. */
const VERSION = 1;
const FILE_NAME = 'state.json';

const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

const SavedFingerprint = v.pipe(
  v.object({ start: Count, end: Count, sha256: v.string() }),
  v.check(({ start, end }) => start <= end),
);

const SavedFile = v.pipe(
  v.object({
    /** Its name when it was last seen. It orders the files and names them in messages, but rotation changes it. */
    name: v.string(),
    head: SavedFingerprint,
    /** The last bytes read, at or past `offset`. */
    probe: SavedFingerprint,
    /** Every block that began before this has been acknowledged. */
    offset: Count,
    line: Count,
    size: Count,
    finishedGzip: v.optional(Count),
  }),
  v.check(({ offset, probe }) => offset <= probe.end),
);

const SavedSection = v.object({
  naming: v.object({ origin: v.optional(v.record(v.string(), v.string())), writer: v.optional(v.string()) }),
  wrappers: v.string(),
  stream: v.string(),
});

/** `path` is the live file's real one. `foundAs` led to it, and may be a link that names the pod. Oldest file first. */
const SavedLog = v.object({
  path: v.string(),
  foundAs: v.string(),
  files: v.array(SavedFile),
  section: v.optional(SavedSection),
});

/** `paths` are the absolute PATHs that the logs were found under. */
const State = v.object({ version: v.literal(VERSION), paths: v.array(v.string()), logs: v.array(SavedLog) });

export type SavedFile = v.InferOutput<typeof SavedFile>;
export type SavedLog = Omit<v.InferOutput<typeof SavedLog>, 'section'> & { section?: Section };
export type State = { paths: string[]; logs: SavedLog[] };

/** Throws for a newer release's state. It changes nothing, so it can run before the lock is taken. */
export function checkVersion(directory: string): void {
  const version = readDocument(directory)?.version;
  if (typeof version !== 'number' || version <= VERSION) return;
  throw new Error(
    `the state in ${directory} has format ${version}, from a newer klogtrace; this one reads format ${VERSION}. Upgrade, or use another --state-dir.`,
  );
}

/** Damaged state is set aside. That costs nothing but repeats, which backends merge. */
export function loadState(directory: string, onWarning: (message: string) => void): State {
  checkVersion(directory);
  const document = readDocument(directory);
  if (v.is(State, document)) return document;
  if (document) {
    const aside = join(directory, `${FILE_NAME}.damaged`);
    renameSync(join(directory, FILE_NAME), aside);
    onWarning(`the saved state is damaged; it was set aside as ${aside}, and the logs are read again from their start`);
  }
  return { paths: [], logs: [] };
}

/** A crash leaves the old state or the new. The old one only causes repeats. */
export function saveState(directory: string, state: State): void {
  const path = join(directory, FILE_NAME);
  replaceFile(path, `${JSON.stringify({ version: VERSION, ...state })}\n`, `${path}.tmp`);
}

/** Undefined when there is none yet. What is not a JSON object reads as an empty one. */
function readDocument(directory: string): Record<string, unknown> | undefined {
  const path = join(directory, FILE_NAME);
  try {
    const document = parseJson(readFileSync(path, 'utf8'));
    return isObject(document) ? document : {};
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw new Error(`cannot read ${path}: ${describeError(error)}`);
  }
}
