import { parseJson } from '../../common/json.ts';
import { limitPassed, lineTooLong, type OnProblem, type Position } from '../../common/problem.ts';
import type { Unwrapper } from '../unwrapper.ts';
import type { Container } from './container.ts';
import { CsvTable } from './csv-table.ts';
import { DocumentRest } from './document-rest.ts';
import { JsonDocument, mayBeginDocument } from './json-document.ts';
import { TripleQuotes } from './triple-quotes.ts';
import { beginsYamlEntry, YamlEntry } from './yaml-entry.ts';

/** A container can begin this many lines into a file, below a title or a shell prompt, or after the last one. */
const HEAD_LINES = 30;
const REST_REFUSED =
  'the rest of this JSON document is refused: its line is past the limit of 16 MiB, and has a record that is too, or is damaged';

/** Finds where a container begins, and gives it the lines until it ends. All other lines go straight on. */
export class Containers {
  readonly #unwrapper: Unwrapper;
  readonly #onProblem: OnProblem;
  readonly #tripleQuotes = new TripleQuotes((text, position) => this.#offer(text, position));
  readonly #rest: DocumentRest;
  #headLinesLeft = 0;
  #open: Container | undefined;

  constructor(unwrapper: Unwrapper, onProblem: OnProblem) {
    this.#unwrapper = unwrapper;
    this.#onProblem = onProblem;
    this.#rest = new DocumentRest(unwrapper.signs, {
      addLine: (text, position) => this.#route(text, position),
      addRecord: (content, position) => {
        unwrapper.addRecord(content, position);
        this.#endContainer();
      },
    });
  }

  get needsEveryLine(): boolean {
    return this.#headLinesLeft > 0 || !this.isEmpty;
  }

  /** Whether the next line would mean the same to a reader that began there. */
  get isEmpty(): boolean {
    return this.#open === undefined && this.#tripleQuotes.isEmpty && this.#rest.isEmpty;
  }

  addLine(text: string, position: Position): void {
    this.#tripleQuotes.addLine(text, position);
  }

  /** Begins a line past the limit, and returns what takes its bytes. Only a JSON document may be that long. */
  addLongLine(head: string, position: Position): (bytes: Buffer, isLast: boolean) => void {
    const refuse = (): void => {
      this.#onProblem(lineTooLong(position));
      this.#unwrapper.addLine(head, position);
    };
    this.endYamlEntry();
    if (!(this.#open instanceof JsonDocument)) {
      this.#open?.flush();
      if (mayBeginDocument(head)) this.#open = new JsonDocument(this.#unwrapper);
    }
    const document = this.#open;
    if (!(document instanceof JsonDocument)) {
      refuse();
      return () => {};
    }
    const recordsBefore = document.recordCount;
    return (bytes, isLast) => {
      if (this.#open !== document || document.addPiece(bytes, position, isLast) === 'open') return;
      this.startOver();
      if (!document.hasFailed) return;
      if (document.recordCount === recordsBefore) refuse();
      else this.#onProblem(limitPassed(position, REST_REFUSED));
    };
  }

  /** Nothing marks the end of a file's last entry, or of a document that is cut at both ends. */
  endYamlEntry(): void {
    this.#rest.flush();
    if (this.#open instanceof YamlEntry) this.startOver();
  }

  /** Passes on all that is held. The next line is taken for the first of a file. */
  startOver(): void {
    this.#tripleQuotes.flush();
    this.#rest.flush();
    this.#endContainer();
  }

  #offer(text: string, position: Position): void {
    const mayBeRest = this.#headLinesLeft > 0 && !this.#open?.isCertain;
    if (!mayBeRest || !this.#rest.takes(text, position)) this.#route(text, position);
  }

  #route(text: string, position: Position): void {
    if (!this.#open?.isCertain) this.#open = this.#begunBy(text) ?? this.#open;
    const state = this.#open?.addLine(text, position);
    if (state === undefined) this.#unwrapper.addLine(text, position);
    else if (state === 'mistaken') this.#open = undefined;
    else if (state !== 'open') this.#endContainer();

    if (state === 'ended-before') this.#route(text, position);
    else if (this.#headLinesLeft > 0) this.#takeIfHeader(text);
  }

  /** A title, or a row of group names, looks like a header too. The real one has more names that mean something. */
  #takeIfHeader(text: string): void {
    const open = this.#open;
    if (open && (open.isCertain || !(open instanceof CsvTable))) return;
    const table = CsvTable.fromHeader(text, this.#unwrapper);
    if (table && table.knownColumnCount > (open?.knownColumnCount ?? -1)) this.#open = table;
  }

  #endContainer(): void {
    this.#open?.flush();
    this.#open = undefined;
    this.#headLinesLeft = HEAD_LINES;
  }

  #begunBy(text: string): Container | undefined {
    const unwrapper = this.#unwrapper;
    if (this.#headLinesLeft > 0) {
      if (!this.#open && beginsYamlEntry(text)) return new YamlEntry(unwrapper);
      // A record that was cut is no document, and the next line is no part of it.
      const isOpaque = unwrapper.signs.opaqueStart.test(text);
      if (!isOpaque && mayBeginDocument(text) && parseJson(text) === undefined) return new JsonDocument(unwrapper);
      // Below a record's own line, a brace is more likely part of an error.
      if (unwrapper.signs.mention.test(text) && !text.trimStart().startsWith('"')) this.#headLinesLeft = 0;
      else if (text !== '') this.#headLinesLeft--;
    }
    const table = CsvTable.fromRow(text, unwrapper);
    return table && this.#open instanceof CsvTable && this.#open.fits(text) ? undefined : table;
  }
}
