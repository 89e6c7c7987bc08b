import { lstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describeError } from '../../common/errors.ts';
import { SECOND_MS } from '../../common/time.ts';
import { BinaryFileError } from '../../sources/binary.ts';
import { GzipError } from '../../sources/gunzip.ts';
import { compareAge, liveNameOf } from '../../sources/rotation.ts';
import { beginsWith, type DiskFile, identify, isCopyOf } from './disk-file.ts';

export interface Snapshot {
  /** Oldest first. */
  files: DiskFile[];
  faults: Fault[];
  liveInode?: number;
  /** A restarted container has begun the next log, so nothing more will come in this one. */
  hasSuccessor: boolean;
}

/** A file that gives no text. Only an unreadable one may yet. */
export interface Fault {
  kind: 'binary' | 'damaged' | 'unreadable';
  path: string;
  stats: Stats;
  reason: string;
}

/** What was learnt of a path, which holds for as long as its stamp is the same. */
interface FileInfo {
  stamp: string;
  inode: number;
  file?: DiskFile;
  fault?: Fault;
}

const MOST_ATTEMPTS = 3;
/** A log may have a thousand rotations, and only the newest still change. The rest are checked now and then. */
const OLD_ROTATIONS = { afterNewest: 8, everyMs: 5 * SECOND_MS };
const CONTAINER_LOG = /^(?<run>\d+)\.log$/;

/** The files of one log: the live one and its rotations beside it. No file stays open, so a deleted one frees its space. */
export class LogFiles {
  /** Set it when the directory may have a file that it did not have. */
  isStale = true;
  readonly #livePath: string;
  /** Newest first. */
  #infos = new Map<string, FileInfo>();
  #identity: string | undefined;
  #checkedAllMs = -Infinity;

  constructor(livePath: string) {
    this.#livePath = livePath;
  }

  get areGone(): boolean {
    return this.#infos.size === 0;
  }

  /** Undefined when nothing has changed, or while a rotation is under way. Throws if the directory cannot be read. */
  async look(nowMs: number): Promise<Snapshot | undefined> {
    if (!this.isStale && this.#isUnchanged(nowMs)) return undefined;
    this.isStale = true;
    // A listing and the reads after it are not one moment, so a change in what is there counts once it is seen twice.
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const before = this.#identity;
      const snapshot = await this.#take();
      const heads = snapshot?.files.map(({ path, head }) => path + head.toString('latin1'));
      this.#identity = heads && [...this.#infos.keys(), ...heads].join();
      if (!snapshot || this.#identity !== before) continue;
      this.isStale = snapshot.faults.some(({ kind }) => kind === 'unreadable');
      return snapshot;
    }
    return undefined;
  }

  #isUnchanged(nowMs: number): boolean {
    const checksAll = nowMs - this.#checkedAllMs >= OLD_ROTATIONS.everyMs;
    if (checksAll) this.#checkedAllMs = nowMs;
    const checked = [...this.#infos].slice(0, checksAll ? undefined : OLD_ROTATIONS.afterNewest);
    if (checked.some(([path, { stamp }]) => stampAt(path) !== stamp)) return false;
    return this.#infos.has(this.#livePath) || stampAt(this.#livePath) === '';
  }

  async #take(): Promise<Snapshot | undefined> {
    const directory = dirname(this.#livePath);
    const liveName = basename(this.#livePath);
    const names = statSync(directory, { throwIfNoEntry: false }) ? readdirSync(directory) : [];
    const stem = liveName.replace(/\.log$/, '');
    const isThisLog = (name: string): boolean => name === liveName;
    const own = names.filter((name) => name.startsWith(stem) && liveNameOf(name, isThisLog) === liveName);

    // Newest first: a writer is done with the old file before it begins the new, so the old one's size is then final.
    const infos = new Map<string, FileInfo>();
    for (const name of own.sort((a, b) => compareAge(b, a) || a.length - b.length)) {
      const path = join(directory, name);
      const info = await inspect(path, this.#infos.get(path));
      if (!info) return undefined;
      if (!isBeingCompressed(info, infos.get(path.replace(/\.gz$/, '')))) infos.set(path, info);
    }
    this.#infos = infos;

    const all = [...infos.values()].reverse();
    const { file: live, inode: liveInode } = infos.get(this.#livePath) ?? {};
    const run = Number(CONTAINER_LOG.exec(liveName)?.groups?.run);
    return {
      files: all.flatMap(({ file }) => (file && !(live && file !== live && isCopyOf(live, file)) ? file : [])),
      faults: all.flatMap(({ fault }) => fault ?? []),
      liveInode,
      hasSuccessor: run >= 0 && names.some((name) => Number(CONTAINER_LOG.exec(name)?.groups?.run) > run),
    };
  }
}

/** A gzip beside its plain file is still being written, unless it has other text. */
function isBeingCompressed({ file }: FileInfo, plain: FileInfo | undefined): boolean {
  return plain !== undefined && (!file || (plain.file !== undefined && beginsWith(plain.file, file)));
}

/** Undefined when the file has just gone. */
async function inspect(path: string, earlier: FileInfo | undefined): Promise<FileInfo | undefined> {
  let stats: Stats | undefined;
  try {
    stats = statSync(path);
    const info = { stamp: stampOf(stats), inode: stats.ino };
    if (earlier?.stamp === info.stamp && earlier.fault?.kind !== 'unreadable') return earlier;
    const shouldHaveText = stats.isFile() && (stats.size > 0 || path.endsWith('.gz'));
    return shouldHaveText ? { ...info, file: await identify(path, stats) } : info;
  } catch (error) {
    const seen = stats ?? lstatSync(path, { throwIfNoEntry: false });
    // A fault in a file that is changing under us says nothing of that file.
    if (!seen || stampAt(path) !== stampOf(stats)) return undefined;
    const kind = error instanceof BinaryFileError ? 'binary' : error instanceof GzipError ? 'damaged' : 'unreadable';
    const reason = describeError(error instanceof GzipError ? (error.cause ?? error) : error);
    return { stamp: stampOf(stats), inode: seen.ino, fault: { kind, path, stats: seen, reason } };
  }
}

function stampAt(path: string): string {
  try {
    return stampOf(statSync(path, { throwIfNoEntry: false }));
  } catch {
    return '';
  }
}

function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
}
