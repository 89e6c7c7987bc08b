import { formatCount, printable, shorten, shortenMiddle } from '../common/text.ts';
import type { Findings } from '../model/findings.ts';
import type { Table } from './page/data.ts';
import { caveatsOf, headingsOf } from './scope.ts';
import { tabulate } from './tables.ts';

const SCREEN_LINES = 50;
/** Rows in a table, as many as let the report fit the screen. */
const ROW_COUNTS = [8, 6, 4, 3];
const MOST_EXAMPLES = 3;
const MOST_SERVERS = 4;
const WIDEST_FIRST_COLUMN = 52;
const NARROWEST_LAST_COLUMN = 28;
const GAP = '  ';

/** The findings on one screen, `width` columns wide where they can be. */
export function renderText(findings: Findings, width: number): string {
  const versions = ROW_COUNTS.map((rowCount) => render(findings, width, rowCount));
  return versions.find((text) => text.split('\n').length <= SCREEN_LINES) ?? versions.at(-1) ?? '';
}

function render(findings: Findings, width: number, rowCount: number): string {
  const { servers, next } = findings;
  const heading = headingsOf(servers.slice(0, MOST_SERVERS)).map(printable);
  if (servers.length > MOST_SERVERS) heading.push(`and ${servers.length - MOST_SERVERS} more logs`);
  const mostRows = (id: string): number => (id === 'slowest' || id === 'failures' ? MOST_EXAMPLES : rowCount);
  const tables = tabulate(findings, 'terminal', mostRows);
  const advice = next.flatMap((step, index) => wrap(`${index === 0 ? 'NEXT' : '    '}  ${step}`, width, '      '));
  const cut = tables.some(({ omitted }) => omitted > 0) ? ['--json has every row.'] : [];
  const paragraphs = [
    heading,
    [...renderVerdict(findings, width), ...advice],
    ...tables.map((table) => renderTable(table, width)),
    wrap([...cut, ...caveatsOf(findings)].join(' '), width, ''),
  ];
  return joinParagraphs(paragraphs);
}

export function joinParagraphs(paragraphs: string[][]): string {
  return paragraphs.flatMap((lines) => (lines.length > 0 ? `${lines.join('\n')}\n` : [])).join('\n');
}

export function renderVerdict({ verdict, evidence }: Pick<Findings, 'verdict' | 'evidence'>, width: number): string[] {
  return [...wrap(verdict, width, ''), ...evidence.flatMap((line) => wrap(`- ${line}`, width, '  '))];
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
