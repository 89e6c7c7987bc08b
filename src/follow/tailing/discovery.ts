import { existsSync, realpathSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { findFiles } from '../../sources/find-files.ts';
import { liveFileOf } from '../../sources/rotation.ts';
import { type SavedLog, SPOOL_DIRECTORY } from '../state.ts';

const OWN_FILE = new RegExp(String.raw`^(?:state\.json|(?:rejected|joined)\.jsonl|${SPOOL_DIRECTORY}[\\/])`);

/** Watches PATHs for files that were not there before. */
export class Discovery {
  /** Why a path could not be searched. One that does not exist yet is no failure. */
  failure: { path: string; message: string } | undefined;
  readonly #paths: string[];
  readonly #stateDirectory: string;
  #known = new Set<string>();

  constructor(paths: string[], stateDirectory: string) {
    this.#paths = paths;
    this.#stateDirectory = realpathSync.native(stateDirectory) + sep;
  }

  /** The logs that have a new file since the last call. */
  findNew(): Omit<SavedLog, 'files'>[] {
    const { files, failures } = findFiles(this.#paths);
    this.failure = failures.find(({ isMissing }) => !isMissing);
    const known = this.#known;
    this.#known = new Set(files.map(({ realPath }) => realPath));
    const added = files.filter(({ realPath, isPipe }) => !known.has(realPath) && !isPipe && this.#isLog(realPath));
    // In the middle of a rotation there is no live file, but there was one.
    const liveOf = (path: string): string => liveFileOf(path, (live) => known.has(live) || existsSync(live));
    return added.map(({ path, realPath }) => ({ path: liveOf(realPath), foundAs: resolve(liveOf(path)) }));
  }

  /** After a log has gone, a file of the same name is new again. */
  forgetAll(): void {
    this.#known.clear();
  }

  #isLog(path: string): boolean {
    const inState = path.startsWith(this.#stateDirectory) ? path.slice(this.#stateDirectory.length) : '';
    // The kubelet gzips a rotation through a .tmp file, while the plain one is still there.
    return !path.endsWith('.tmp') && !OWN_FILE.test(inState);
  }
}
