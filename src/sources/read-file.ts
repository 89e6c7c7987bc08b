import { describeError } from '../common/errors.ts';
import type { OnProblem, Problem } from '../common/problem.ts';
import { ArchiveLimitError } from './archives/archive.ts';
import { type OpenedArchive, openIfArchive } from './archives/open-archive.ts';
import { BinaryFileError } from './binary.ts';
import { openText } from './open-text.ts';
import { peek } from './peek.ts';
import type { SourceFile } from './sources.ts';

/** A file's text, as far as it can be read. An archive has none of its own, and is handed over, to be closed. */
export async function* readFile(
  file: SourceFile,
  onArchive: (archive: OpenedArchive) => void,
  onProblem: OnProblem,
): AsyncGenerator<Buffer> {
  try {
    const bytes = await peek(file.open());
    const archive = await openIfArchive(file, bytes);
    if (archive) onArchive(archive);
    else yield* (await openText(bytes)).chunks;
  } catch (error) {
    onProblem(problemOf(error, file));
  }
}

function problemOf(error: unknown, { name: file, isNamed }: SourceFile): Problem {
  const message = describeError(error);
  if (error instanceof BinaryFileError && !isNamed)
    return { kind: 'binary', file, message, mayHoldLogs: !!error.advice };
  return { kind: error instanceof ArchiveLimitError ? 'limit' : 'unreadable', file, message };
}
