import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { findFiles } from '../sources/find-files.ts';
import { liveFileOf } from '../sources/rotation.ts';

export interface Discovered {
  /** The real path of the log's live file. */
  path: string;
  foundAs: string;
}

/** Watches PATHs for files that were not there before. */
export class Discovery {
  /** Why a path could not be searched. One that does not exist yet is no failure. */
  failure: string | undefined;
  readonly #paths: string[];
  readonly #stateDirectory: string;
  #known = new Set<string>();

  constructor(paths: string[], stateDirectory: string) {
    this.#paths = paths;
    this.#stateDirectory = realpathSync.native(stateDirectory) + sep;
  }

  /** The logs that have a new file since the last call. */
  findNew(): Discovered[] {
    const { files, failures } = findFiles(this.#paths);
    const failure = failures.find(({ isMissing }) => !isMissing);
    this.failure = failure && `${failure.path}: ${failure.message}`;
    const known = this.#known;
    this.#known = new Set(files.map(({ realPath }) => realPath));
    return files
      .filter(
        ({ realPath, isPipe }) =>
          !known.has(realPath) && !isPipe && !this.#isOurs(realPath) && !isBeingCompressed(realPath),
      )
      .map(({ path, realPath }) => ({ path: liveFileOf(realPath), foundAs: resolve(liveFileOf(path)) }));
  }

  /** After a log has gone, a file of the same name is new again. */
  forgetAll(): void {
    this.#known.clear();
  }

  #isOurs(path: string): boolean {
    return join(dirname(path), sep) === this.#stateDirectory && /^(?:state\.json|rejected\.jsonl)/.test(basename(path));
  }
}

/** The kubelet gzips a rotation through a file of this name, while the plain one is still there. */
function isBeingCompressed(path: string): boolean {
  return path.endsWith('.tmp');
}
