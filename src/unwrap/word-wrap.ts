// Mail and tickets wrap a line at a space, and drop that space. Only the widths of the rows show that they did.

/** One row of a line that a screen may have wrapped. */
export interface Row {
  text: string;
  /** On the screen, so with its wrappers. */
  width: number;
}

/** The text of each line's rows, with the spaces that wrapping dropped put back. */
export function withDroppedSpaces(lines: Row[][]): string[][] {
  const breaks = lines.flatMap((rows) => rows.slice(1).map((next, index) => ({ row: rows[index] ?? next, next })));
  const screenWidth = breaks.reduce((widest, { row }) => Math.max(widest, row.width), 0);
  // Some programs count bytes, of which µ has two.
  const roomIn = ({ text, width }: Row): number => screenWidth - width - (Buffer.byteLength(text) - text.length);
  const firstWordOf = ({ text }: Row): string => text.split(' ', 1)[0] ?? '';

  const short = breaks.filter(({ row, next }) => roomIn(row) > 0 && roomIn(row) <= firstWordOf(next).length + 1);
  const full = breaks.filter(({ row }) => roomIn(row) <= 0 && row.text.includes(' '));
  // A wrap at spaces breaks a word only if that fills a row by itself. One at a column leaves few rows short.
  const isAtSpaces = short.filter(({ row }) => roomIn(row) > 1).length >= full.length;
  const cut = new Set([...short, ...(isAtSpaces ? full : [])].map(({ row }) => row));
  return lines.map((rows) => rows.map((row) => (cut.has(row) && !row.text.endsWith(' ') ? `${row.text} ` : row.text)));
}
