import { LIMITS } from '../common/limits.ts';
import type { Position } from '../common/problem.ts';
import type { RawLine } from '../parse/record-kind.ts';
import { decodeLine, type Encoding, encodingOf } from '../sources/encoding.ts';
import { type MarkerSearch, startOfLine } from './marker-search.ts';

/** Where a line begins. `offset` counts all bytes written, across files. */
export interface LineStart extends Position {
  offset: number;
}

export interface LineSink {
  /** While this is false, only lines with a marker are decoded. */
  needsEveryLine(): boolean;
  /** Sees a marked line, and the line after one that it took. True spares it from being decoded. */
  skim(line: RawLine): boolean;
  /** Sees a very long line before it is decoded, and may take out what nobody reads. */
  thin(line: Buffer): Buffer;
  onLine(text: string, start: LineStart): void;
  /** Begins a line past the limit. What it returns takes all of that line's bytes. */
  onLongLine(head: string, start: LineStart): (bytes: Buffer, isLast: boolean) => void;
}

/** Which lines to decode. */
export interface Search {
  /** For a log's first EARLY_BYTES, and for the rest. */
  early: MarkerSearch;
  later: MarkerSearch;
}

const EARLY_BYTES = 8 * 1024 * 1024;
/** The very last line may show no time. */
const LAST_LINES_BYTES = 512;
const VERY_LONG_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;
const OPENING_BRACE = 0x7b;
const CARRIAGE_RETURN = 0x0d;

/** Cuts files in any chunks into lines. Most lines of a log matter to nobody, so it finds the rest as bytes. */
export class LineScanner {
  readonly #search: Search;
  readonly #sink: LineSink;
  #markers: MarkerSearch;
  #file = '';
  #line = 1;
  #encoding: Encoding | undefined;
  #written = 0;
  /** The file's bytes up to `#measured` in the current chunk. Less than `#written` while a character is cut. */
  #offset = 0;
  #measured = 0;
  #unfinished: { start: LineStart; pieces: Buffer[]; length: number } | undefined;
  #takeLongLine: ((bytes: Buffer, isLast: boolean) => void) | undefined;

  constructor(search: Search, sink: LineSink) {
    this.#search = search;
    this.#markers = search.early;
    this.#sink = sink;
  }

  get hasUnfinishedLine(): boolean {
    return this.#unfinished !== undefined;
  }

  /** Empty when there is none, or it is past the limit. */
  get unfinishedLine(): string {
    return decodeLine(Buffer.concat(this.#unfinished?.pieces ?? []));
  }

  /** Where the next byte stands. */
  get cursor(): LineStart {
    return { file: this.#file, line: this.#line, offset: this.#offset };
  }

  /** The start of the first line that has not been passed on. */
  get nextLine(): LineStart {
    return this.#unfinished?.start ?? this.cursor;
  }

  /** An unfinished line goes on in the new file: some rotators cut in the middle of one. */
  moveTo(file: string, line: number, head?: Buffer): void {
    this.#encoding = head && encodingOf(head);
    this.#offset = this.#written;
    this.#file = file;
    this.#line = line;
  }

  /** With `readsLastLines`, those are decoded too, marked or not. */
  write(fileBytes: Buffer, readsLastLines = false): void {
    this.#encoding ??= encodingOf(fileBytes);
    this.#written += fileBytes.length;
    this.#measured = 0;
    const chunk = this.#encoding.toUtf8(fileBytes);
    const wholeEnd = chunk.lastIndexOf(NEWLINE) + 1;
    let at = 0;
    if (this.#unfinished && wholeEnd > 0) {
      at = chunk.indexOf(NEWLINE) + 1;
      this.#hold(chunk, 0, at - 1);
      if (!readsLastLines && this.#canSkipUnfinished()) this.#unfinished = undefined;
      this.end();
      this.#line++;
    }
    if (this.#written - fileBytes.length > EARLY_BYTES) this.#markers = this.#search.later;
    this.#markers.tune(chunk);
    const lines = new RawLines(chunk, wholeEnd);
    const skipsTo = readsLastLines ? startOfLine(chunk, wholeEnd - LAST_LINES_BYTES) : wholeEnd;
    while (at < wholeEnd) {
      if (!this.#sink.needsEveryLine()) at = this.#skipToLineToRead(lines, at, skipsTo);
      if (at === wholeEnd) break;
      const end = chunk.indexOf(NEWLINE, at);
      if (end - at <= LIMITS.lineBytes) this.#sink.onLine(decode(chunk, at, end), this.#advanceTo(chunk, at));
      else {
        this.#hold(chunk, at, end);
        this.end();
      }
      this.#line++;
      at = end + 1;
    }
    if (wholeEnd < chunk.length) this.#hold(chunk, wholeEnd, chunk.length);
    this.#advanceTo(chunk, chunk.length);
  }

  /** Takes the unfinished line as whole. */
  end(): void {
    const line = this.#unfinished;
    const takeLongLine = this.#takeLongLine;
    this.#unfinished = undefined;
    this.#takeLongLine = undefined;
    if (takeLongLine) takeLongLine(Buffer.alloc(0), true);
    else if (line) {
      const whole = Buffer.concat(line.pieces);
      const bytes = whole.length > VERY_LONG_BYTES ? this.#sink.thin(whole) : whole;
      this.#sink.onLine(decode(bytes, 0, bytes.length), line.start);
    }
  }

  /** A line is no more worth reading because a chunk ended in it, or the result would depend on the chunks. */
  #canSkipUnfinished(): boolean {
    if (this.#takeLongLine || this.#sink.needsEveryLine()) return false;
    const line = Buffer.concat([...(this.#unfinished?.pieces ?? []), Buffer.of(NEWLINE)]);
    const lines = new RawLines(line, line.length);
    if (this.#markers.find(line, lines.view, 0, line.length).start === line.length) return true;
    return line.length <= VERY_LONG_BYTES && this.#sink.skim(lines.moveTo(0));
  }

  /** From `to` on every line is read, but for audit events, which are dated as they are skimmed. */
  #skipToLineToRead(lines: RawLines, from: number, to: number): number {
    let at = from;
    let unskimmable = -1;
    while (at < to) {
      const { start, linesPassed } = this.#markers.find(lines.bytes, lines.view, at, to);
      this.#line += linesPassed;
      if (start === to || start === unskimmable) return start;
      at = this.#skim(lines, start, to);
      if (at === start) return start;
      unskimmable = at;
    }
    return at;
  }

  /** Returns the start of the first line that cannot be skimmed. Most often the next can too, so none is searched. */
  #skim(lines: RawLines, from: number, to: number): number {
    let at = from;
    while (at < to || (at < lines.end && lines.bytes[at] === OPENING_BRACE)) {
      if (!this.#sink.skim(lines.moveTo(at))) break;
      this.#line++;
      at += lines.text.length + 1;
    }
    return at;
  }

  #hold(chunk: Buffer, from: number, to: number): void {
    const bytes = chunk.subarray(from, to);
    if (this.#takeLongLine) {
      this.#takeLongLine(bytes, false);
      return;
    }
    this.#unfinished ??= { start: this.#advanceTo(chunk, from), pieces: [], length: 0 };
    const line = this.#unfinished;
    // A copy, because the writer may use its buffer again.
    line.pieces.push(Buffer.from(bytes));
    line.length += bytes.length;
    if (line.length <= LIMITS.lineBytes) return;
    const head = decode(Buffer.concat(line.pieces, LIMITS.refusedLineHead), 0, LIMITS.refusedLineHead);
    this.#takeLongLine = this.#sink.onLongLine(head, line.start);
    for (const piece of line.pieces.splice(0)) this.#takeLongLine(piece, false);
  }

  #advanceTo(chunk: Buffer, at: number): LineStart {
    this.#offset += this.#encoding?.lengthInFile(chunk, this.#measured, at) ?? 0;
    this.#measured = at;
    return this.cursor;
  }
}

/** The whole lines of a chunk, one at a time. */
class RawLines implements RawLine {
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly end: number;
  text = '';
  #start = 0;
  /** Cutting one string is several times as fast as making one for each line. */
  #all: string | undefined;

  constructor(bytes: Buffer, end: number) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.end = end;
  }

  moveTo(start: number): RawLine {
    this.#all ??= this.bytes.toString('latin1', 0, this.end);
    this.#start = start;
    this.text = this.#all.slice(start, this.#all.indexOf('\n', start));
    return this;
  }

  copy(): string {
    return this.bytes.toString('latin1', this.#start, this.#start + this.text.length);
  }
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

function decode(bytes: Buffer, start: number, end: number): string {
  let last = end;
  while (last > start && bytes[last - 1] === CARRIAGE_RETURN) last--;
  return decodeLine(bytes, start, last);
}
