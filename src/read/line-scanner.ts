import { LIMITS } from '../common/limits.ts';
import type { Position } from '../common/problem.ts';
import { decodeLine, type Encoding, encodingOf } from '../sources/encoding.ts';
import { type MarkerSearch, startOfLine } from './marker-search.ts';

/** Where a line begins. `offset` counts all bytes written, across files. */
export interface LineStart extends Position {
  offset: number;
}

export interface LineSink {
  /** While this is false, only lines with a marker are decoded. */
  needsEveryLine(): boolean;
  /** Sees a line that may have a marker, a character for each byte. True spares it from being decoded. */
  skim(line: string): boolean;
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
  /** The lines in this many bytes at each chunk's end are decoded too, for a reader that wants to know how far a log runs. */
  tailBytes: number;
}

const EARLY_BYTES = 8 * 1024 * 1024;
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

  write(fileBytes: Buffer): void {
    this.#encoding ??= encodingOf(fileBytes);
    this.#written += fileBytes.length;
    this.#measured = 0;
    const chunk = this.#encoding.toUtf8(fileBytes);
    const wholeEnd = chunk.lastIndexOf(NEWLINE) + 1;
    let at = 0;
    if (this.#unfinished && wholeEnd > 0) {
      at = chunk.indexOf(NEWLINE) + 1;
      this.#hold(chunk, 0, at - 1);
      if (this.#canSkipUnfinished()) this.#unfinished = undefined;
      this.end();
      this.#line++;
    }
    if (this.#written - fileBytes.length > EARLY_BYTES) this.#markers = this.#search.later;
    this.#markers.tune(chunk);
    const view = viewOf(chunk);
    const tailStart = startOfLine(chunk, wholeEnd - this.#search.tailBytes);
    while (at < wholeEnd) {
      if (!this.#sink.needsEveryLine()) at = this.#skipToLineToRead(chunk, view, at, tailStart, wholeEnd);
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
    if (this.#takeLongLine || this.#search.tailBytes > 0 || this.#sink.needsEveryLine()) return false;
    const line = Buffer.concat([...(this.#unfinished?.pieces ?? []), Buffer.of(NEWLINE)]);
    return this.#markers.find(line, viewOf(line), 0, line.length).start === line.length;
  }

  /** From `to` on every line is read, but for audit events, which are dated as they are skimmed. */
  #skipToLineToRead(chunk: Buffer, view: DataView, from: number, to: number, wholeEnd: number): number {
    let at = from;
    while (at < to) {
      const { start, linesPassed } = this.#markers.find(chunk, view, at, to);
      this.#line += linesPassed;
      if (start === to) return to;
      at = this.#skim(chunk, start, wholeEnd);
      if (at === start) return start;
    }
    return at;
  }

  /** Returns the start of the first line that cannot be skimmed. In an audit log, the next one nearly always can. */
  #skim(chunk: Buffer, from: number, to: number): number {
    let at = from;
    do {
      const end = chunk.indexOf(NEWLINE, at);
      if (!this.#sink.skim(chunk.toString('latin1', at, end))) break;
      this.#line++;
      at = end + 1;
    } while (at < to && chunk[at] === OPENING_BRACE);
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

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

function decode(bytes: Buffer, start: number, end: number): string {
  let last = end;
  while (last > start && bytes[last - 1] === CARRIAGE_RETURN) last--;
  return decodeLine(bytes, start, last);
}
