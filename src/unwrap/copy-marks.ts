import { stripVTControlCharacters } from 'node:util';
import { withLeftBorder } from './frame.ts';
import type { Signs } from './wrapper.ts';

const NO_BREAK_SPACE = '\u00a0';

/** Undoes what copying does to a line: a terminal's colours, a web page's spaces, a CSV cell's quotes, half a frame. */
export function withoutCopyMarks(copied: string, signs: Signs): string {
  let text = copied;
  if (text.includes('\x1b[')) text = stripVTControlCharacters(text);
  if (text.includes(NO_BREAK_SPACE)) text = text.replaceAll(NO_BREAK_SPACE, ' ');
  if (text.includes('""') && signs.doubledQuote.test(text)) text = text.replaceAll('""', '"');
  return withLeftBorder(text);
}
