import type { Content } from '../model/line.ts';
import { contentOfRecord } from './record.ts';

const DELIMITERS = [',', ';', '\t'];
const COLUMN_NAME = /^(?: ?[@\p{L}_](?!.*(?:\d:\d|race\[)).{0,119})?$/u;
// Only CSV doubles quotes: 1720582166,"Trace[1]: ""Get"" ...
const DOUBLED_QUOTES = /Trace(?:\[\d{1,20}\]: +(?:---|\[)?| )""[^\s",]|:""trace\[/;
const LONGEST_HEADER = 16_384;

/**
 * The rows under a line that looked like a CSV header. It may not have been one, so each row can turn out to be an
 * ordinary line, which is an answer that CSV libraries give only by throwing.
 */
export class CsvTable {
  /** Whether the latest row had as many cells as the header. */
  hasFitted = false;
  readonly #delimiter: string;
  readonly #columns: string[];
  #textColumn: number | undefined;
  #cells: string[] = [];
  /** The text so far of a quoted cell that goes on in the next line. */
  #openCell: string | undefined;

  static fromHeader(line: string): CsvTable | undefined {
    if (line.length > LONGEST_HEADER) return undefined;
    const tables = DELIMITERS.flatMap((delimiter) => {
      const splitter = new CsvTable(delimiter, []);
      // Logs Explorer leaves the quotes in a name such as labels."k8s-pod/app" unescaped.
      const columns =
        splitter.#split(line) ?? (line.includes('."') ? splitter.#split(line.replaceAll('"', '')) : undefined);
      const isHeader = Array.isArray(columns) && columns.length > 1 && columns.every((name) => COLUMN_NAME.test(name));
      return isHeader ? new CsvTable(delimiter, columns) : [];
    });
    return tables.sort((a, b) => b.#columns.length - a.#columns.length)[0];
  }

  /** A table without a header, or under one that does not fit, known by a row. */
  static fromRow(line: string): CsvTable | undefined {
    if (!line.includes('""') || !DOUBLED_QUOTES.test(line)) return undefined;
    const tables = DELIMITERS.filter((delimiter) => new CsvTable(delimiter, []).#split(line) !== undefined);
    const delimiter = tables.find((candidate) => line.includes(`${candidate}"`)) ?? tables[0];
    return delimiter === undefined ? undefined : new CsvTable(delimiter, []);
  }

  private constructor(delimiter: string, columns: string[]) {
    this.#delimiter = delimiter;
    // Without the prefix, the columns of a structured record are its keys again.
    this.#columns = columns.map((name) => name.trim().replace(/^jsonPayload\./, ''));
  }

  /** Whether a row has held Trace text, which proves that this is a table. */
  get isProven(): boolean {
    return this.#textColumn !== undefined;
  }

  /** Whether the line could be a row, without taking it. */
  fits(line: string): boolean {
    const cells = new CsvTable(this.#delimiter, []).#split(line);
    return cells === 'open' || cells?.length === this.#columns.length;
  }

  /** `open` when the row goes on in the next line. Undefined when this is no row, or one without a message. */
  add(line: string): Content | 'open' | undefined {
    const isContinued = this.#openCell !== undefined;
    const cells = this.#split(line);
    if (cells === 'open') return cells;
    // A spreadsheet may drop the empty cells at a row's end.
    const fewest = this.isProven ? Math.min(2, this.#columns.length) : this.#columns.length;
    this.hasFitted =
      cells !== undefined && cells.length >= fewest && cells.length <= (this.#columns.length || Infinity);
    if (!cells || !this.hasFitted || (cells.length === 1 && !isContinued && !line.startsWith('"'))) return undefined;
    const record = Object.fromEntries(cells.map((cell, index) => [this.#columns[index] ?? index, cell]));
    const content = contentOfRecord(record);
    if (content && /[Tt]race(?:\[\d| ")/.test(content.text)) this.#textColumn = cells.indexOf(content.text);
    const text = this.#textColumn === undefined ? undefined : cells[this.#textColumn];
    return text === undefined || text === content?.text ? content : contentOfRecord({ ...record, log: text });
  }

  #split(line: string): string[] | 'open' | undefined {
    let quoted = this.#openCell === undefined ? undefined : `${this.#openCell}\n`;
    const cells = quoted === undefined ? [] : this.#cells;
    this.#openCell = undefined;
    for (let at = 0; at <= line.length; at++) {
      if (quoted === undefined && line[at] !== '"') {
        const delimiter = line.indexOf(this.#delimiter, at);
        const cell = line.slice(at, delimiter === -1 ? undefined : delimiter);
        if (cell.includes('"')) return undefined;
        cells.push(cell);
        at += cell.length;
        continue;
      }
      const from = quoted === undefined ? at + 1 : at;
      const close = closingQuote(line, from);
      const cell = (quoted ?? '') + line.slice(from, close === -1 ? undefined : close).replaceAll('""', '"');
      if (close === -1) {
        [this.#cells, this.#openCell] = [cells, cell];
        return 'open';
      }
      cells.push(cell);
      quoted = undefined;
      at = close + 1;
      if (at < line.length && line[at] !== this.#delimiter) return undefined;
    }
    return cells;
  }
}

function closingQuote(line: string, from: number): number {
  let at = line.indexOf('"', from);
  while (at !== -1 && line[at + 1] === '"') at = line.indexOf('"', at + 2);
  return at;
}
