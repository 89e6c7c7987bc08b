import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, errorCode } from '../common/errors.ts';
import { isObject, parseJson } from '../common/json.ts';
import { replaceFile } from '../export/output-file.ts';
import type { Fingerprint } from './fingerprint.ts';

/** Every later release must open what this one wrote. A change of shape needs a new version and a migration. */
const VERSION = 1;
const FILE_NAME = 'state.json';

export interface State {
  /** The absolute PATHs that the logs were found under. */
  paths: string[];
  logs: SavedLog[];
}

export interface SavedLog {
  /** The real path of the live file. */
  path: string;
  /** The path that led to it, which may be a link that names the pod. */
  foundAs: string;
  /** Those on disk, oldest first. */
  files: SavedFile[];
}

export interface SavedFile {
  /** For messages only. */
  name: string;
  head: Fingerprint;
  /** The last bytes read, at or past `offset`. */
  probe: Fingerprint;
  /** Every block that began before this has been acknowledged. */
  offset: number;
  line: number;
  size: number;
  finishedGzip?: number;
}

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
  if (document && isState(document)) return document;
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

function isState(value: Record<string, unknown>): value is Record<string, unknown> & State {
  return value.version === VERSION && isListOf(value.paths, isText) && isListOf(value.logs, isSavedLog);
}

function isSavedLog(value: unknown): boolean {
  return isObject(value) && isText(value.path) && isText(value.foundAs) && isListOf(value.files, isSavedFile);
}

function isSavedFile(value: unknown): boolean {
  if (!isObject(value) || !isFingerprint(value.head) || !isFingerprint(value.probe)) return false;
  const { name, offset, line, size, finishedGzip = 0 } = value;
  return isText(name) && isCount(offset) && offset <= value.probe.end && [line, size, finishedGzip].every(isCount);
}

function isFingerprint(value: unknown): value is Fingerprint {
  return (
    isObject(value) && isCount(value.start) && isCount(value.end) && value.start <= value.end && isText(value.sha256)
  );
}

function isListOf(value: unknown, isElement: (element: unknown) => boolean): boolean {
  return Array.isArray(value) && value.every(isElement);
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
