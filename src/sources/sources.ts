import { basename, resolve } from 'node:path';
import { groupBy } from '../common/collections.ts';
import { deadLink, type OnProblem } from '../common/problem.ts';
import { originOfPath } from '../kubernetes/pod-paths.ts';
import type { Log } from '../model/line.ts';
import type { Nesting } from './archives/archive.ts';
import { type ByteSource, readFileChunks, readPipe } from './bytes.ts';
import { bestNamedFirst, describeLog } from './describe-log.ts';
import { fileId, findFiles } from './find-files.ts';
import { compareAge, gatheredLiveFileOf } from './rotation.ts';

export interface SourceFile {
  name: string;
  /** Set for a file on disk. */
  path?: string;
  id?: string;
  /** Set for a file in an archive. */
  nesting?: Nesting;
  isNamed: boolean;
  canReopen: boolean;
  open(): ByteSource;
}

/** A log and its files, oldest first. */
export interface Source {
  log: Log;
  files: SourceFile[];
  /** It may never end, and cannot be read twice. */
  isLive: boolean;
}

export interface ListedFile {
  file: SourceFile;
  /** Absolute, and past all links. */
  realPath: string;
  /** The same for every name of one file. */
  content: unknown;
}

export function streamSource(name: string, open: () => ByteSource): Source {
  return { log: { name }, files: [{ name, isNamed: true, canReopen: false, open }], isLive: true };
}

/** Resolves files, directories and globs into logs. An archive is one file here: only reading shows what it is. */
export function findSources(paths: string[], onProblem: OnProblem): Source[] {
  const { files, failures } = findFiles(paths);
  for (const { path, message, isMissing, isNamed } of failures) {
    onProblem(isMissing && !isNamed ? deadLink(path) : { kind: 'unreadable', file: path, message });
  }
  const listed = files
    .filter(({ isPipe }) => !isPipe)
    .map(({ path, realPath, isNamed }) => {
      const file = { name: path, path, id: fileId(path), isNamed, canReopen: true, open: () => readFileChunks(path) };
      return { file, realPath, content: file.id ?? realPath };
    });
  const pipes = files.filter(({ isPipe }) => isPipe).map(({ path }) => streamSource(path, () => readPipe(path)));
  return [...logsOf(listed), ...pipes];
}

/** Puts each log's rotations together. A file with several names goes by the one in pods/, beside its rotations. */
export function logsOf(names: ListedFile[]): Source[] {
  const isInPods = ({ realPath }: ListedFile): boolean => originOfPath(realPath)?.podUid !== undefined;
  const namesakes = [...groupBy(names, ({ content }) => content).values()];
  const listed = namesakes.map((alike) => (alike.length > 1 && alike.find(isInPods)) || alike[0]);
  const realPaths = new Set(listed.map(({ realPath }) => realPath));
  const logs = groupBy(listed, ({ realPath }) => gatheredLiveFileOf(realPath, (path) => realPaths.has(path)));
  const sources = [...logs].map(([realPath, members]) => {
    members.sort((a, b) => compareAge(basename(a.realPath), basename(b.realPath)));
    const files = members.map(({ file }) => file);
    const newest = files.at(-1)?.name ?? realPath;
    const name = gatheredLiveFileOf(newest, () => false);
    const log = describeLog(name, [realPath, resolve(name)]);
    return { log: files.length === 1 ? { ...log, name: newest } : log, files, isLive: false, realPath };
  });
  return bestNamedFirst(sources);
}
