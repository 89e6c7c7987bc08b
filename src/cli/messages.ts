import { fstatSync, writeFileSync } from 'node:fs';
import { tryTo } from '../common/errors.ts';
import { printable } from '../common/text.ts';

const CLEAR_LINE = '\r\x1b[K';
const DEFAULT_WIDTH = 120;
const PROGRESS_INTERVAL_MS = 250;

let isStdoutFile: boolean | undefined;
let filter: ((message: string) => string) | undefined;
let isProgressShown = false;
let lastProgressMs = performance.now();

/** Writes one line to stderr. Messages quote logs, paths and backends, so each is made safe here. */
export function say(message: string): void {
  clearProgress();
  process.stderr.write(`klogtrace: ${printable(filtered(message))}\n`);
}

export function filterMessages(change: typeof filter): void {
  filter = change;
}

export function filtered(message: string): string {
  return filter ? filter(message) : message;
}

/** Shows a line that the next replaces, on a terminal only. */
export function showProgress(describe: () => string): void {
  if (!process.stderr.isTTY || performance.now() - lastProgressMs < PROGRESS_INTERVAL_MS) return;
  lastProgressMs = performance.now();
  isProgressShown = true;
  process.stderr.write(`${CLEAR_LINE}klogtrace: ${describe()}`);
}

function clearProgress(): void {
  if (isProgressShown) process.stderr.write(CLEAR_LINE);
  isProgressShown = false;
}

export function terminalWidth(): number {
  return process.stdout.columns || DEFAULT_WIDTH;
}

/** Resolves when stdout can take more, so that a slow reader slows us down. */
export async function print(text: string): Promise<void> {
  clearProgress();
  const { fd } = process.stdout;
  isStdoutFile ??= fstatSync(fd).isFile();
  // For a file, process.stdout takes a short write for a whole one.
  if (isStdoutFile) await tryTo('write the output', () => writeFileSync(fd, text));
  else if (!process.stdout.write(text)) await new Promise((resolve) => process.stdout.once('drain', resolve));
}
