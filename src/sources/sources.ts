import { basename, resolve } from 'node:path';
import { groupBy } from '../common/collections.ts';
import type { OnProblem } from '../common/problem.ts';
import type { Log } from '../model/line.ts';
import { type ByteSource, readFileChunks, readPipe } from './bytes.ts';
import { fileId, findFiles } from './find-files.ts';
import { compareAge, describeLog, gatheredLiveFileOf } from './rotation.ts';

export interface SourceFile {
  name: string;
  /** Set for a file on disk. */
  id?: string;
  isNamed: boolean;
  open(): ByteSource;
}

/** A log and its files, oldest first. */
export interface Source {
  log: Log;
  files: SourceFile[];
  /** It may never end, and cannot be read twice. */
  isLive: boolean;
}

export function streamSource(name: string, open: () => ByteSource): Source {
  return { log: { name }, files: [{ name, isNamed: true, open }], isLive: true };
}

/** Resolves files, directories and globs into logs. */
export function findSources(paths: string[], onProblem: OnProblem): Source[] {
  const { files, failures } = findFiles(paths);
  for (const { path, message, isMissing, isNamed } of failures) {
    if (isMissing && !isNamed) onProblem({ kind: 'dead-link', file: path, message: 'this link leads to no file' });
    else onProblem({ kind: 'unreadable', file: path, message });
  }

  const named = files.map((file) => ({ ...file, id: fileId(file.path) }));
  const distinct = [...groupBy(named, (file) => file.id ?? file).values()].map(([first]) => first);
  const logs = groupBy(distinct, ({ realPath }) => gatheredLiveFileOf(realPath));
  return [...logs].map(([realPath, members]) => {
    const newest = members.sort((a, b) => compareAge(basename(a.realPath), basename(b.realPath))).at(-1);
    if (newest?.isPipe) return streamSource(newest.path, () => readPipe(newest.path));
    const name = gatheredLiveFileOf(newest?.path ?? realPath);
    const log = describeLog(name, [realPath, resolve(name)]);
    return {
      log: members.length === 1 && newest ? { ...log, name: newest.path } : log,
      files: members.map(({ path, id, isNamed }) => ({ name: path, id, isNamed, open: () => readFileChunks(path) })),
      isLive: false,
    };
  });
}
