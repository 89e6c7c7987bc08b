import { type BigIntStats, type Dirent, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { isAbsolute, join, sep } from 'node:path';
import { describeError, errorCode } from '../common/errors.ts';
import { loadLibrary } from '../common/package.ts';
import { compareText } from '../common/text.ts';

interface FoundFile {
  /** As the user would write it. */
  path: string;
  realPath: string;
  /** Named by the user, not met in a directory or by a glob. */
  isNamed: boolean;
  /** It is read as it comes. */
  isPipe: boolean;
}

export interface Found {
  files: FoundFile[];
  failures: { path: string; message: string; isMissing: boolean; isNamed: boolean }[];
}

/** Lists each file under `paths` once, whatever links lead to it. It is cheap enough for `follow` to repeat. */
export function findFiles(paths: string[]): Found {
  const found: Found = { files: [], failures: [] };
  const seen = new Set<string>();

  for (const path of paths) {
    if (!/[*?[{]/.test(path) || fileId(path)) visit(path, true);
    else {
      const matches = expandGlob(path);
      if (matches.length === 0)
        found.failures.push({ path, message: 'no file matches', isMissing: true, isNamed: true });
      for (const match of matches) visit(match, false);
    }
  }
  return found;

  function visit(path: string, isNamed: boolean, known?: { type: Dirent; realPath: string }): void {
    try {
      const type: Dirent | Stats = known?.type ?? statSync(path);
      const isPipe = type.isFIFO() || type.isSocket();
      const realPath = known?.realPath ?? (isPipe ? path : realpathSync.native(path));
      if (seen.has(realPath)) return;
      seen.add(realPath);
      if (type.isDirectory()) visitDirectory(path, realPath);
      else if (type.isFile() || isNamed) found.files.push({ path, realPath, isNamed, isPipe });
    } catch (error) {
      // A link to itself leads to no file, so nothing is lost with it.
      if (!isNamed && errorCode(error) === 'ELOOP') return;
      found.failures.push({ path, message: describeError(error), isMissing: errorCode(error) === 'ENOENT', isNamed });
    }
  }

  function visitDirectory(path: string, realPath: string): void {
    const prefix = join(path, sep);
    const realPrefix = join(realPath, sep);
    for (const type of readdirSync(path, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name))) {
      visit(prefix + type.name, false, type.isSymbolicLink() ? undefined : { type, realPath: realPrefix + type.name });
    }
  }
}

/** The same for every name of one file. Undefined when there is no such file. */
export function fileId(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true });
    // Some network file systems give every file inode 0.
    return stats.ino ? idOf(stats) : realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function idOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

function expandGlob(pattern: string): string[] {
  // The shell has usually done this, so most runs need not load it.
  const { globSync }: typeof import('tinyglobby') = loadLibrary('tinyglobby');
  const matches = globSync(pattern, { absolute: isAbsolute(pattern), onlyFiles: false, expandDirectories: false });
  return matches.sort(compareText);
}
