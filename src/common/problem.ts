/** A place in a log. Lines count from 1. */
export interface Position {
  file: string;
  line: number;
}

/** Something in the input that gave no span. Reading goes on after each. */
export interface Problem {
  /**
   * - `unused-line`: a Trace line too damaged to use.
   * - `limit`: a line, block or archive past one of the documented limits.
   * - `unreadable`: a file that could not be read, or not to its end.
   * - `binary`: a file inside a directory, glob or archive that is not text.
   * - `dead-link`: a link inside one that leads to no file.
   */
  kind: 'unused-line' | 'limit' | 'unreadable' | 'binary' | 'dead-link';
  file: string;
  line?: number;
  /** How many lines are lost, where that is more than one. */
  lines?: number;
  /** For a `binary` file: it is compressed or packed in a way that is not read, and its message says what to do. */
  mayHoldLogs?: boolean;
  /** May quote the log, so escape it before it reaches a terminal or a page. */
  message: string;
}

export type OnProblem = (problem: Problem) => void;

const EXCERPT_LENGTH = 100;

export function unusedLine({ file, line }: Position, reason: string, text: string): Problem {
  const excerpt = text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH)}...` : text;
  return { kind: 'unused-line', file, line, message: `${reason}: ${excerpt}` };
}

export function limitPassed({ file, line }: Position, message: string): Problem {
  return { kind: 'limit', file, line, message };
}

export function deadLink(file: string): Problem {
  return { kind: 'dead-link', file, message: 'this link leads to no file' };
}

export function lineTooLong(position: Position): Problem {
  return limitPassed(position, 'line refused: it is longer than the limit of 16 MiB');
}

/** Damaged lines and binary files are part of life. The others mean that the job was not fully done. */
export function isFailure({ kind }: Problem): boolean {
  return kind === 'limit' || kind === 'unreadable';
}

export function placeOf({ file, line }: Pick<Problem, 'file' | 'line'>): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function describeProblem(problem: Problem): string {
  return `${placeOf(problem)}: ${problem.message}`;
}
