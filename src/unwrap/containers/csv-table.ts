import { largestFirst } from '../../common/collections.ts';
import { LIMITS } from '../../common/limits.ts';
import type { Position } from '../../common/problem.ts';
import type { Content } from '../../model/line.ts';
import { contentOfRecord } from '../record.ts';
import type { Unwrapper } from '../unwrapper.ts';
import { type Container, HeldLines } from './container.ts';

const DELIMITERS = [',', ';', '\t'];
const COLUMN_NAME = /^(?: ?[@\p{L}_](?!.*\d:\d).{0,119})?$/u;
const LONGEST_HEADER = 16_384;

interface Row {
  cells: string[];
  /** The last cell is quoted, and goes on in the next line. */
  isOpen: boolean;
}

/**
 * The rows under a line that looked like a CSV header. It may not have been one, so each row can turn out to be an
 * ordinary line, which is an answer that CSV libraries give only by throwing.
 */
export class CsvTable implements Container {
  readonly #delimiter: string;
  readonly #columns: string[];
  readonly #unwrapper: Unwrapper;
  readonly #held = new HeldLines();
  /** Known once a row has held a record's text, which proves that this is a table. */
  #textColumn: number | undefined;
  #openRow: Row | undefined;

  static fromHeader(line: string, unwrapper: Unwrapper): CsvTable | undefined {
    if (line.length > LONGEST_HEADER || unwrapper.signs.mention.test(line)) return undefined;
    const tables = DELIMITERS.flatMap((delimiter) => {
      // Logs Explorer leaves the quotes in a name such as labels."k8s-pod/app" unescaped.
      const row =
        split(line, delimiter) ?? (line.includes('."') ? split(line.replaceAll('"', ''), delimiter) : undefined);
      const isHeader = row && !row.isOpen && row.cells.length > 1 && row.cells.every((name) => COLUMN_NAME.test(name));
      return isHeader ? new CsvTable(delimiter, row.cells, unwrapper) : [];
    });
    return largestFirst(tables, (table) => table.#columns.length)[0];
  }

  /** A table without a header, or under one that does not fit, known by a row: 1720582166,"Trace[1]: ""Get"" ... */
  static fromRow(line: string, unwrapper: Unwrapper): CsvTable | undefined {
    if (!line.includes('""') || !unwrapper.signs.doubledQuote.test(line)) return undefined;
    const possible = DELIMITERS.filter((delimiter) => split(line, delimiter));
    const delimiter = possible.find((candidate) => line.includes(`${candidate}"`)) ?? possible[0];
    return delimiter === undefined ? undefined : new CsvTable(delimiter, [], unwrapper);
  }

  private constructor(delimiter: string, columns: string[], unwrapper: Unwrapper) {
    this.#delimiter = delimiter;
    // Without the prefix, the columns of a structured record are its keys again.
    this.#columns = columns.map((name) => name.trim().replace(/^jsonPayload\./, ''));
    this.#unwrapper = unwrapper;
  }

  get isCertain(): boolean {
    return this.#textColumn !== undefined || this.#openRow !== undefined;
  }

  /** Whether the line could be a row, without taking it. */
  fits(line: string): boolean {
    const row = split(line, this.#delimiter);
    return row !== undefined && (row.isOpen || row.cells.length === this.#columns.length);
  }

  addLine(text: string, position: Position): 'open' | 'mistaken' {
    const row = split(text, this.#delimiter, this.#openRow);
    const isQuoted = this.#openRow !== undefined || text.startsWith('"');
    this.#openRow = row?.isOpen ? row : undefined;
    this.#held.add(text, position);
    if (row?.isOpen && this.#held.characters <= LIMITS.lineBytes) return 'open';

    const hasFitted = row !== undefined && !row.isOpen && this.#hasRoomFor(row.cells.length);
    const content = hasFitted && (row.cells.length > 1 || isQuoted) ? this.#contentOf(row.cells) : undefined;
    this.#held.passTo(this.#unwrapper, content);
    if (row?.isOpen) return 'mistaken';
    if (content || this.isCertain || text === '') return 'open';
    return hasFitted && !this.#unwrapper.signs.mention.test(text) ? 'open' : 'mistaken';
  }

  flush(): void {
    this.#openRow = undefined;
    this.#held.passTo(this.#unwrapper);
  }

  #hasRoomFor(cellCount: number): boolean {
    // A spreadsheet may drop the empty cells at a row's end.
    const fewest = this.#textColumn === undefined ? this.#columns.length : Math.min(2, this.#columns.length);
    return cellCount >= fewest && cellCount <= (this.#columns.length || Infinity);
  }

  #contentOf(cells: string[]): Content | undefined {
    const { signs } = this.#unwrapper;
    const record = Object.fromEntries(cells.map((cell, index) => [this.#columns[index] ?? index, cell]));
    const content = contentOfRecord(record, signs);
    if (content && signs.either.test(content.text)) this.#textColumn = cells.indexOf(content.text);
    const text = this.#textColumn === undefined ? undefined : cells[this.#textColumn];
    return text === undefined || text === content?.text ? content : contentOfRecord({ ...record, log: text }, signs);
  }
}

/** Undefined when the line is no row. It takes over the cells of the `open` row that the line goes on. */
function split(line: string, delimiter: string, open?: Row): Row | undefined {
  const cells = open?.cells ?? [];
  for (let at = 0; at <= line.length; at++) {
    const isContinued = open !== undefined && at === 0;
    if (!isContinued && line[at] !== '"') {
      const end = line.indexOf(delimiter, at);
      const cell = line.slice(at, end === -1 ? undefined : end);
      if (cell.includes('"')) return undefined;
      cells.push(cell);
      at += cell.length;
      continue;
    }
    const from = isContinued ? at : at + 1;
    const close = endOfQuotedCell(line, from);
    const text = line.slice(from, close === -1 ? undefined : close).replaceAll('""', '"');
    cells.push(isContinued ? `${cells.pop()}\n${text}` : text);
    if (close === -1) return { cells, isOpen: true };
    at = close + 1;
    if (at < line.length && line[at] !== delimiter) return undefined;
  }
  return { cells, isOpen: false };
}

function endOfQuotedCell(line: string, from: number): number {
  let at = line.indexOf('"', from);
  while (at !== -1 && line[at + 1] === '"') at = line.indexOf('"', at + 2);
  return at;
}
