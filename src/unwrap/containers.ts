import { parseJson } from '../common/json.ts';
import { LIMITS } from '../common/limits.ts';
import { limitPassed, lineTooLong, type OnProblem, type Position } from '../common/problem.ts';
import { type Content, NUMBERED_TRACE } from '../model/line.ts';
import { CsvTable } from './csv.ts';
import { JsonDocument } from './json-document.ts';
import { LokiMerger } from './loki.ts';
import type { Unwrapper } from './unwrapper.ts';
import { beginsYamlEntry, contentOfYamlEntry, continuesYamlEntry, LONGEST_YAML_ENTRY } from './yaml.ts';

/** A container can begin this many lines into a file, below a title or a shell prompt, or after the last one. */
const HEAD_LINES = 30;
const DOCUMENT_START = /^\s{0,64}(?:\{\s{0,64}(?:"|$)|\[\s{0,64}(?:[[{]|$))/;
const BETWEEN_RECORDS = /(?<=^|[}\]]), ?(?=[{[])/;
const REST_REFUSED =
  'the rest of this JSON document is refused: its line is past the limit of 16 MiB, and has a record that is too, or is damaged';

/**
 * Reads the forms in which a record is not a line: a JSON document, a CSV table and a YAML entry.
 * Lines are held until they prove to be a record, and go on as ordinary lines if they do not.
 */
export class Containers {
  readonly #unwrapper: Unwrapper;
  readonly #merger: LokiMerger;
  readonly #onProblem: OnProblem;
  #headLines = 0;
  #document: JsonDocument | undefined;
  #table: CsvTable | undefined;
  #isInYaml = false;
  #held: [text: string, position: Position][] = [];
  #heldLength = 0;
  #position: Position = { file: '', line: 0 };

  constructor(unwrapper: Unwrapper, onProblem: OnProblem) {
    this.#unwrapper = unwrapper;
    this.#merger = new LokiMerger((content, position) => unwrapper.addRecord(content, position));
    this.#onProblem = onProblem;
  }

  get needsEveryLine(): boolean {
    return this.#headLines > 0 || !this.isEmpty;
  }

  /** Whether the next line would mean the same to a reader that began there. */
  get isEmpty(): boolean {
    return !this.#document && !this.#table && !this.#isInYaml;
  }

  beginFile(): void {
    this.end();
    this.#headLines = HEAD_LINES;
  }

  addLine(text: string, position: Position): void {
    this.#position = position;
    if (this.#addToYaml(text)) return;
    if (this.#headLines > 0 && !this.#document && this.#held.length === 0) this.#sniff(text);
    if (!this.#document && !this.#table?.isProven && this.#held.length === 0) this.#findTable(text);
    if (this.#document) this.#addToDocument(this.#document, text);
    else if (this.#table) this.#addToTable(this.#table, text);
    else this.#unwrapper.addLine(text, position);
    if (this.#headLines > 0 && this.isEmpty) this.#table = CsvTable.fromHeader(text);
  }

  /** Begins a line past the limit, and returns what takes its bytes. Only a JSON document may be that long. */
  addLongLine(head: string, position: Position): (bytes: Buffer, isLast: boolean) => void {
    this.#position = position;
    this.#closeYaml();
    if (!this.#document && !DOCUMENT_START.test(head)) {
      this.#release();
      this.#refuse(head, position);
      return () => {};
    }
    const document = this.#document ?? this.#openDocument();
    const recordsBefore = document.recordCount;
    return (bytes, isLast) => {
      if (this.#document !== document) return;
      document.write(bytes);
      if (isLast) document.write(Buffer.from('\n'));
      const hasFailed = document.state === 'too-long' || document.state === 'broken';
      if (!hasFailed && (!isLast || document.state === 'open')) return;
      this.#closeDocument();
      if (hasFailed && document.recordCount === recordsBefore) this.#refuse(head, position);
      else if (hasFailed) this.#onProblem(limitPassed(position, REST_REFUSED));
    };
  }

  end(): void {
    this.#closeYaml();
    this.#release();
    this.#document = undefined;
    this.#table = undefined;
  }

  #refuse(head: string, position: Position): void {
    this.#onProblem(lineTooLong(position));
    this.#unwrapper.addLine(head, position);
  }

  #sniff(text: string): void {
    if (DOCUMENT_START.test(text) && !this.#table?.isProven && parseJson(text) === undefined) this.#openDocument();
    // Below a Trace line, a brace is more likely part of an error.
    else if (NUMBERED_TRACE.test(text) && !text.trimStart().startsWith('"')) this.#headLines = 0;
    else if (text !== '') this.#headLines--;
  }

  #findTable(text: string): void {
    const byRow = CsvTable.fromRow(text);
    if (byRow && !this.#table?.fits(text)) this.#table = byRow;
  }

  #openDocument(): JsonDocument {
    this.#table = undefined;
    this.#document = new JsonDocument((content) => {
      this.#held = [];
      this.#merger.add(content, this.#position);
    });
    return this.#document;
  }

  #addToDocument(document: JsonDocument, text: string): void {
    const before = document.recordCount;
    const line = Buffer.from(`${text}\n`);
    document.write(line);
    const rest =
      document.recordCount > before ? line.subarray(line.length - document.bytesSinceRecord, -1).toString() : text;
    // Past a fault, the records of a document on one line can still be read one by one.
    const pieces = document.state === 'open' || document.state === 'ended' ? [rest] : rest.split(BETWEEN_RECORDS);
    for (const piece of pieces) if (piece !== '' || rest === text) this.#held.push([piece, this.#position]);
    if (document.state !== 'open') this.#closeDocument();
  }

  #closeDocument(): void {
    this.#document = undefined;
    this.#headLines = HEAD_LINES;
    this.#release();
  }

  #addToTable(table: CsvTable, text: string): void {
    const row = table.add(text);
    if (row !== undefined && row !== 'open') {
      this.#takeHeldAs(row);
      return;
    }
    this.#hold(text);
    if (row === 'open' && this.#heldLength <= LIMITS.lineBytes) return;
    this.#release();
    const isDisproved = !table.isProven && (NUMBERED_TRACE.test(text) || !table.hasFitted);
    if (row === 'open' || (isDisproved && text !== '')) this.#table = undefined;
  }

  /** Says whether the line was YAML's. */
  #addToYaml(text: string): boolean {
    if (this.#isInYaml && (!continuesYamlEntry(text) || this.#heldLength > LONGEST_YAML_ENTRY)) {
      this.#closeYaml();
      if (text === '---') return true;
    }
    this.#isInYaml ||= this.#headLines > 0 && beginsYamlEntry(text) && this.isEmpty;
    if (this.#isInYaml) this.#hold(text);
    return this.#isInYaml;
  }

  #closeYaml(): void {
    if (!this.#isInYaml) return;
    this.#isInYaml = false;
    this.#headLines = HEAD_LINES;
    const content = contentOfYamlEntry(this.#held.map(([text]) => text));
    if (content) this.#takeHeldAs(content);
    else this.#release();
  }

  #hold(text: string): void {
    this.#heldLength = (this.#held.length === 0 ? 0 : this.#heldLength) + text.length + 1;
    this.#held.push([text, this.#position]);
  }

  #takeHeldAs(record: Content): void {
    this.#unwrapper.addRecord(record, this.#held[0]?.[1] ?? this.#position);
    this.#held = [];
  }

  #release(): void {
    this.#merger.flush();
    const held = this.#held;
    this.#held = [];
    for (const [text, position] of held) this.#unwrapper.addLine(text, position);
  }
}
