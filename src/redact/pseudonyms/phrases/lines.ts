/** A phrase a line, or several with ` | ` between them. Case does not count, and free-text.ts has the slots. */
export function phrasesIn(lines: string): string[] {
  return lines.trim().split(/\n+| \| /);
}
