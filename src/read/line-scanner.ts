import { LIMITS } from '../common/limits.ts';
import type { Position } from '../common/problem.ts';
import { decodeLine, type Encoding, encodingOf, WIDE_LINE_MARKER } from '../sources/encoding.ts';
import { Marker, tuneMarkers } from './marker.ts';

/** Where a line begins. `offset` counts all bytes written, across files. */
export interface LineStart extends Position {
  offset: number;
}

export interface LineSink {
  /** While this is false, only lines with a marker are decoded. */
  needsEveryLine(): boolean;
  /** Sees a line with a marker, a character for each byte. True spares it from being decoded. */
  skim(line: string): boolean;
  onLine(text: string, start: LineStart): void;
  /** Begins a line past the limit. What it returns takes all of that line's bytes. */
  onLongLine(head: string, start: LineStart): (bytes: Buffer, isLast: boolean) => void;
}

/** Which lines to decode. */
export interface Search {
  markers: string[];
  /** They count only in the first EARLY_BYTES. */
  earlyMarkers: string[];
  /** The lines in this many bytes at each chunk's end are decoded too, for a reader that wants to know how far a log runs. */
  tailBytes: number;
}

const EARLY_BYTES = 8 * 1024 * 1024;
const CARRIAGE_RETURN = 0x0d;
/** A small log is not worth tuning the search for, and a large one can change its character. */
const TUNING_BYTES = { first: 256 * 1024, every: 64 * 1024 * 1024 };

/** Cuts files in any chunks into lines. Most lines of a log matter to nobody, so it finds the rest as bytes. */
export class LineScanner {
  #markers: Marker[];
  readonly #lastingMarkers: Marker[];
  readonly #sink: LineSink;
  readonly #tailBytes: number;
  #file = '';
  #line = 1;
  #encoding: Encoding | undefined;
  #written = 0;
  #tuneAt = TUNING_BYTES.first;
  /** The file's bytes up to `#measured` in the current chunk. Less than `#written` while a character is cut. */
  #offset = 0;
  #measured = 0;
  #unfinished: { start: LineStart; pieces: Buffer[]; length: number } | undefined;
  #takeLongLine: ((bytes: Buffer, isLast: boolean) => void) | undefined;

  constructor({ markers, earlyMarkers, tailBytes }: Search, sink: LineSink) {
    const markersOf = (texts: string[]): Marker[] => [...new Set(texts)].map((text) => new Marker(text));
    this.#lastingMarkers = markersOf([...markers, WIDE_LINE_MARKER]);
    this.#markers = [...this.#lastingMarkers, ...markersOf(earlyMarkers)];
    this.#sink = sink;
    this.#tailBytes = tailBytes;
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
    // A character for each byte. Searching a string costs a fraction of what a call into Buffer does.
    const bytes = chunk.toString('latin1');
    const wholeEnd = bytes.lastIndexOf('\n') + 1;
    let at = 0;
    if (this.#unfinished && wholeEnd > 0) {
      at = bytes.indexOf('\n') + 1;
      this.#hold(chunk, 0, at - 1);
      if (this.#canSkipUnfinished()) this.#unfinished = undefined;
      this.end();
      this.#line++;
    }
    if (this.#written - fileBytes.length > EARLY_BYTES) this.#markers = this.#lastingMarkers;
    if (this.#written >= this.#tuneAt) {
      tuneMarkers(this.#markers, bytes);
      this.#tuneAt = this.#written + TUNING_BYTES.every;
    }
    for (const marker of this.#markers) marker.reset();
    while (at < wholeEnd) {
      if (!this.#sink.needsEveryLine()) at = this.#skipToLineToRead(bytes, at, wholeEnd);
      if (at === wholeEnd) break;
      const end = bytes.indexOf('\n', at);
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
    else if (line) this.#sink.onLine(decode(Buffer.concat(line.pieces), 0, line.length), line.start);
  }

  /** A line is no more worth reading because a chunk ended in it, or the result would depend on the chunks. */
  #canSkipUnfinished(): boolean {
    if (this.#takeLongLine || this.#tailBytes > 0 || this.#sink.needsEveryLine()) return false;
    const line = `${Buffer.concat(this.#unfinished?.pieces ?? []).toString('latin1')}\n`;
    return !this.#markers.some((marker) => marker.isIn(line));
  }

  #skipToLineToRead(bytes: string, from: number, wholeEnd: number): number {
    for (let at = this.#skipToMarkedLine(bytes, from, wholeEnd); ; this.#line++) {
      const end = bytes.indexOf('\n', at);
      if (at === wholeEnd || end >= wholeEnd - this.#tailBytes || !this.#sink.skim(bytes.slice(at, end))) return at;
      at = this.#skipToMarkedLine(bytes, end + 1, wholeEnd);
    }
  }

  #skipToMarkedLine(bytes: string, from: number, wholeEnd: number): number {
    let target = Math.max(from, wholeEnd - this.#tailBytes);
    for (const marker of this.#markers) target = Math.min(target, marker.find(bytes, from));
    let at = from;
    for (let end = bytes.indexOf('\n', at); end !== -1 && end < target; end = bytes.indexOf('\n', at)) {
      at = end + 1;
      this.#line++;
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

function decode(bytes: Buffer, start: number, end: number): string {
  let last = end;
  while (last > start && bytes[last - 1] === CARRIAGE_RETURN) last--;
  return decodeLine(bytes.subarray(start, last));
}
