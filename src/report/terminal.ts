// Paragraphs and tables, as wide as a terminal.

import { formatCount, printable, shorten, shortenMiddle } from '../common/text.ts';
import type { Table } from './page/data.ts';

const WIDEST_FIRST_COLUMN = 52;
const NARROWEST_LAST_COLUMN = 28;
const GAP = '  ';

export function joinParagraphs(paragraphs: string[][]): string {
  return paragraphs.flatMap((lines) => (lines.length > 0 ? `${lines.join('\n')}\n` : [])).join('\n');
}

export function renderTable({ id, columns, rows, omitted }: Table, width: number): string[] {
  const titles = columns.map(({ title }) => title.replace(/^[^(]*/, (words) => words.toUpperCase()));
  if (omitted > 0) titles[0] += ` [${rows.length} of ${formatCount(rows.length + omitted)}]`;
  const grid = [titles, ...rows.map(({ cells }) => cells.map(printable))];
  for (const cells of grid) cells[0] = shortenMiddle(cells[0] ?? '', WIDEST_FIRST_COLUMN);
  const widths = columns.map((_, index) => Math.max(...grid.map((cells) => cells[index]?.length ?? 0)));

  const pad = (cell: string, index: number): string =>
    (columns[index]?.isNumeric ? cell.padStart(widths[index] ?? 0) : cell.padEnd(widths[index] ?? 0)) + GAP;
  return grid.flatMap((cells, rowIndex) => {
    const lead = cells.slice(0, -1).map(pad).join('');
    // A file and line that is cut is of no use.
    const room = id === 'slowest' ? Infinity : Math.max(NARROWEST_LAST_COLUMN, width - lead.length);
    // An error's reason is at its end.
    const last = (id === 'failures' ? shortenMiddle : shorten)(cells.at(-1) ?? '', room);
    const note = rows[rowIndex - 1]?.note;
    const line = (lead + pad(last, cells.length - 1)).trimEnd();
    return note ? [line, ...wrap(`${GAP}${note}`, width, GAP + GAP)] : line;
  });
}

export function wrap(text: string, width: number, indent: string): string[] {
  const [first = '', ...words] = printable(text).split(' ');
  const lines = [first];
  for (const word of words) {
    const line = lines.pop() ?? '';
    if (line.length + 1 + word.length > width && line.trim() !== '') lines.push(line, indent + word);
    else lines.push(`${line} ${word}`);
  }
  return lines;
}
