import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { describeError, errorCode } from '../common/errors.ts';
import { isObject, parseJson } from '../common/json.ts';
import { replaceFile } from '../export/output-file.ts';
import type { Origin } from '../kubernetes/pod-paths.ts';

/** Every later release must open what this one wrote. A change of shape needs a new version and a migration. */
const VERSION = 2;
const FILE_NAME = 'state.json';
export const SPOOL_DIRECTORY = 'spool';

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
    /** Every block that began before this is in the spool, or has been delivered. */
    offset: Count,
    line: Count,
    size: Count,
    finishedGzip: v.optional(Count),
  }),
  v.check(({ offset, probe }) => offset <= probe.end),
);

const SavedSection = v.object({
  naming: v.object({
    origin: v.optional(v.custom<Origin>((origin) => v.is(v.record(v.string(), v.string()), origin))),
    writer: v.optional(v.string()),
  }),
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

/** A place in all the logs. `paths` are the absolute PATHs that they were found under. */
const Checkpoint = v.object({ paths: v.array(v.string()), logs: v.array(SavedLog) });

const SpoolPlace = v.object({ segment: Count, offset: Count });

const SavedSilence = v.object({
  /** The servers that log no block, and in which log each started. */
  starts: v.array(v.object({ path: v.string(), writer: v.string(), version: v.string(), atMs: v.number() })),
  /** With the time of the last event. */
  auditLogs: v.array(v.object({ path: v.string(), atMs: v.number() })),
});

/** An incident that has been counted and sent. `root` is its root's condition and subject. */
const ToldIncident = v.object({
  first: v.number(),
  last: v.number(),
  root: v.string(),
  identity: v.string(),
  hadFailures: v.boolean(),
});

const SavedJudgement = v.object({
  told: v.array(ToldIncident),
  /** The evidence is not saved, but read again from `checkpoint`. What ended by `countedToMs` has been counted. */
  window: v.optional(v.object({ checkpoint: Checkpoint, fromMs: v.number(), countedToMs: v.number() })),
});

const Format1 = v.object({ version: v.literal(1), ...Checkpoint.entries });

const Format2 = v.object({
  version: v.literal(VERSION),
  ...Checkpoint.entries,
  spool: v.object({
    front: SpoolPlace,
    /** Those that its spans lack. */
    droppedFields: v.array(v.string()),
    /** While it has spans: from where they could be made again. */
    madeSince: v.optional(Checkpoint),
  }),
  silence: SavedSilence,
  judgement: SavedJudgement,
});

export type SavedFile = v.InferOutput<typeof SavedFile>;
export type SavedLog = v.InferOutput<typeof SavedLog>;
export type Checkpoint = v.InferOutput<typeof Checkpoint>;
export type SpoolPlace = v.InferOutput<typeof SpoolPlace>;
export type SavedSilence = v.InferOutput<typeof SavedSilence>;
export type ToldIncident = v.InferOutput<typeof ToldIncident>;
export type SavedJudgement = v.InferOutput<typeof SavedJudgement>;
export type State = Omit<v.InferOutput<typeof Format2>, 'version'>;

/** `isNew` when there was none to read. */
export type LoadedState = State & { isNew: boolean };

const NO_STATE: State = {
  paths: [],
  logs: [],
  spool: { front: { segment: 0, offset: 0 }, droppedFields: [] },
  silence: { starts: [], auditLogs: [] },
  judgement: { told: [] },
};

/** Throws for a newer release's state. It changes nothing, so it can run before the lock is taken. */
export function checkVersion(directory: string): void {
  const version = readDocument(directory)?.version;
  if (typeof version !== 'number' || version <= VERSION) return;
  throw new Error(
    `the state in ${directory} has format ${version}, from a newer klogtrace; this one reads up to format ${VERSION}. Upgrade, or use another --state-dir.`,
  );
}

/** Damaged state is set aside. That costs nothing but repeats, which backends merge. */
export function loadState(directory: string, onWarning: (message: string) => void): LoadedState {
  checkVersion(directory);
  const document = readDocument(directory);
  if (v.is(Format2, document) || v.is(Format1, document)) return { ...NO_STATE, ...document, isNew: false };
  if (document) {
    const aside = join(directory, `${FILE_NAME}.damaged`);
    renameSync(join(directory, FILE_NAME), aside);
    onWarning(`the saved state is damaged; it was set aside as ${aside}, and the logs are read again from their start`);
  }
  return { ...NO_STATE, isNew: true };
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
