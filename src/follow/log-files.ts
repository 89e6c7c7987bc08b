import { readdirSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describeError, errorCode } from '../common/errors.ts';
import { BinaryFileError } from '../sources/open-text.ts';
import { compareAge, liveNameOf } from '../sources/rotation.ts';
import { type DiskFile, identify, isCopyOf } from './disk-file.ts';

export interface Snapshot {
  /** Oldest first. */
  files: DiskFile[];
  /** Why a file or the directory could not be read. */
  failure?: string;
  /** Says which file is not text, if one is not. */
  binary?: string;
  /** A restarted container has begun the next log, so nothing more will come in this one. */
  hasSuccessor: boolean;
}

interface FileInfo {
  stamp: string;
  file?: DiskFile;
  binary?: string;
  failure?: string;
}

const MOST_ATTEMPTS = 3;
const CONTAINER_LOG = /^(?<run>\d+)\.log$/;

/** The files of one log: the live one and its rotations beside it. No file stays open, so a deleted one frees its space. */
export class LogFiles {
  readonly #livePath: string;
  #infos = new Map<string, FileInfo>();
  #isStale = true;

  constructor(livePath: string) {
    this.#livePath = livePath;
  }

  get areGone(): boolean {
    return this.#infos.size === 0;
  }

  /** The directory has a file that it did not have. */
  markStale(): void {
    this.#isStale = true;
  }

  /** Undefined when nothing has changed, or when a rotation is under way and there is no true picture to give. */
  async look(): Promise<Snapshot | undefined> {
    if (!this.#isStale && this.#isUnchanged()) return undefined;
    this.#isStale = true;
    // A listing and the reads after it are not one moment, so a change in what is there counts once it is seen twice.
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const before = attempt === 0 && this.#infos.size === 0 ? undefined : this.#identity();
      const snapshot = await this.#take();
      if (snapshot && this.#identity() === before) {
        this.#isStale = snapshot.failure !== undefined;
        return snapshot;
      }
    }
    return undefined;
  }

  #isUnchanged(): boolean {
    for (const [path, { stamp }] of this.#infos) {
      if (stampOf(statOrNothing(path)) !== stamp) return false;
    }
    return this.#infos.has(this.#livePath) || statOrNothing(this.#livePath) === undefined;
  }

  #identity(): string {
    return [...this.#infos].map(([path, { file }]) => path + (file?.head.toString('latin1') ?? '')).join();
  }

  async #take(): Promise<Snapshot | undefined> {
    const directory = dirname(this.#livePath);
    const liveName = basename(this.#livePath);
    let names: string[] = [];
    try {
      names = readdirSync(directory);
    } catch (error) {
      if (errorCode(error) !== 'ENOENT')
        return { files: [], failure: `${directory}: ${describeError(error)}`, hasSuccessor: false };
    }
    const stem = liveName.replace(/\.log$/, '');
    const own = new Set(names.filter((name) => name.startsWith(stem) && liveNameOf(name) === liveName));
    // While both are there, the gzip is still being written.
    const settled = [...own].filter((name) => !(name.endsWith('.gz') && own.has(name.slice(0, -3))));

    // Newest first: a writer is done with the old file before it begins the new, so the old one's size is then final.
    const infos = new Map<string, FileInfo>();
    for (const name of settled.sort(compareAge).reverse()) {
      const path = join(directory, name);
      const info = await inspect(path, this.#infos.get(path));
      if (!info) return undefined;
      infos.set(path, info);
    }
    this.#infos = infos;

    const all = [...infos.values()].reverse();
    const live = infos.get(this.#livePath)?.file;
    const run = Number(CONTAINER_LOG.exec(liveName)?.groups?.run);
    return {
      files: all.flatMap(({ file }) => (file && !(live && file !== live && isCopyOf(live, file)) ? file : [])),
      failure: all.find(({ failure }) => failure)?.failure,
      binary: all.findLast(({ binary }) => binary)?.binary,
      hasSuccessor: run >= 0 && names.some((name) => Number(CONTAINER_LOG.exec(name)?.groups?.run) > run),
    };
  }
}

/** Undefined when the file has just gone. */
async function inspect(path: string, earlier: FileInfo | undefined): Promise<FileInfo | undefined> {
  let stamp = '';
  try {
    const stats = statSync(path);
    stamp = stampOf(stats);
    if (earlier?.stamp === stamp && !earlier.failure) return earlier;
    if (!stats.isFile() || stats.size === 0) return { stamp };
    return { stamp, file: await identify(path, stats.size) };
  } catch (error) {
    if (error instanceof BinaryFileError) return { stamp, binary: `${path}: ${error.message}` };
    return errorCode(error) === 'ENOENT' ? undefined : { stamp, failure: `${path}: ${describeError(error)}` };
  }
}

function statOrNothing(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
}
