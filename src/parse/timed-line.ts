import { parseDuration } from '../common/time.ts';
import type { Entry } from './block.ts';

export const DURATION = String.raw`-?\d[^\s\]]{0,30}s`;

// [1.2s] [704.3ms] About to write a response
const TIMED_LINE = new RegExp(String.raw`^\[(${DURATION}|0)\] ?\[(${DURATION}|0)\] ?`);
const END = /^END(?![\w-])/;
const MOST_END_PIECES = 4;

/** Reads a line of the form that every END has, and every step before 1.19. */
export function parseTimedLine(text: string): { elapsed: number; duration: number; message: string } | undefined {
  const match = TIMED_LINE.exec(text);
  if (!match) return undefined;
  const [times, printedElapsed = '', printedDuration = ''] = match;
  const elapsed = parseDuration(printedElapsed);
  const duration = printedDuration === printedElapsed ? elapsed : parseDuration(printedDuration);
  if (elapsed === undefined || duration === undefined || elapsed < 0) return undefined;
  return { elapsed, duration, message: withoutColumns(text.slice(times.length)) };
}

/** A table, in Markdown or with tabs, has more after the text. */
function withoutColumns(text: string): string {
  const tab = text.indexOf('\t');
  const cell = (tab === -1 ? text : text.slice(0, tab)).trimEnd();
  return cell.endsWith(' |') ? cell.slice(0, -2).trimEnd() : cell;
}

/** The block's total in nanoseconds, if this is an END line. */
export function endTotal(entry: Entry): number | undefined {
  entry.endTotal ??= readEndTotal(entry.pieces);
  return entry.endTotal;
}

function readEndTotal(pieces: string[]): number | undefined {
  let text = '';
  for (let index = 0; index < Math.min(pieces.length, MOST_END_PIECES); index++) {
    text += pieces[index];
    if (!text.startsWith('[') || text.startsWith('["')) return undefined;
    const line = parseTimedLine(text);
    if (line && END.test(line.message)) return line.elapsed;
    if (line && !'END'.startsWith(line.message)) return undefined;
  }
  return undefined;
}
