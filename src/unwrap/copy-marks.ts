import { stripVTControlCharacters } from 'node:util';
import type { Signs } from './wrapper.ts';

const NO_BREAK_SPACE = '\u00a0';

/** Undoes what copying does all through a line: a terminal's colours, a web page's spaces, and a CSV cell's quotes. */
export function withoutCopyMarks(copied: string, signs: Signs): string {
  let text = copied;
  if (text.includes('\x1b[')) text = stripVTControlCharacters(text);
  if (text.includes(NO_BREAK_SPACE)) text = text.replaceAll(NO_BREAK_SPACE, ' ');
  if (text.includes('""') && signs.doubledQuote.test(text)) text = text.replaceAll('""', '"');
  return text;
}
