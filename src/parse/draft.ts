import { LIMITS } from '../common/limits.ts';
import { clockMs, DAY_MS, modulo, NANOS_PER_MILLI, parseDuration, SECOND_MS } from '../common/time.ts';
import { inAnyLayer, type Line, widthOf } from '../model/line.ts';
import type { BlockLines, Entry } from './block.ts';
import { restoreSpaces } from './continuation.ts';
import { hasStartedHeader } from './dialects/started.ts';
import { parseKlogHeader } from './klog.ts';
import { endTotal } from './timed-line.ts';

const HEADER_TIMES = /\(total time: (?<total>[^)]{1,40})\)|\(started [\d-]{10} (?<clock>\d\d:\d\d:\d\d[.\d]{0,10})/;

// How long a live log may add nothing to a block before the block is taken as it is.
// klog writes a block in one piece, so later lines of the same writer mean that the rest is not coming.
export const PATIENCE_MS = { endIsOptional: SECOND_MS, writerMovedOn: 5 * SECOND_MS, writerSilent: 300 * SECOND_MS };

/** The lines of a block that may get more. */
export class Draft {
  readonly number: string;
  readonly stream: string;
  header: Entry | undefined;
  entries: Entry[] = [];
  /** The latest line, which an unprefixed one may continue. */
  last: Entry;
  isRefused = false;
  hasWriterMovedOn = false;
  /** The lines of an earlier copy of this block that was cut short. */
  #earlierCopy: Entry[] = [];
  /** Two shippers have delivered each line, as the header showed. */
  #isDoubled = false;
  #lastLength = 0;
  #quietSinceMs: number | undefined;

  constructor(number: string, first: Entry, isHeader: boolean) {
    this.number = number;
    this.stream = first.line.stream;
    this.last = first;
    if (isHeader) this.header = first;
    else this.entries.push(first);
  }

  add(entry: Entry): void {
    const isEcho = this.#isDoubled && this.entries.at(-1) === this.last && entry.pieces[0] === this.last.pieces[0];
    if (!this.isRefused && !isEcho) this.entries.push(entry);
    this.last = entry;
    this.#lastLength = 0;
    this.#quietSinceMs = undefined;
    this.hasWriterMovedOn = false;
  }

  continueLast(piece: string, line: Line): void {
    this.#lastLength += piece.length;
    if (this.#lastLength > LIMITS.lineBytes) return;
    const { pieces } = this.last;
    if (!this.header && pieces.length > 1 && lacksLastPiece(line)) {
      pieces.push(piece + pieces.pop());
      return;
    }
    pieces.push(piece);
    this.last.widths ??= [];
    this.last.widths.push(widthOf(line));
  }

  refuse(): void {
    this.isRefused = true;
    this.entries = [];
  }

  /** An END that comes first may be the top of a block that is listed newest first. */
  get isEnded(): boolean {
    return (this.header !== undefined || this.last !== this.entries[0]) && endTotal(this.last) !== undefined;
  }

  get beginsWithEnd(): boolean {
    return !this.header && this.entries[0] !== undefined && endTotal(this.entries[0]) !== undefined;
  }

  get mayLackEnd(): boolean {
    return this.number !== '' && this.header !== undefined && hasStartedHeader(this.header);
  }

  /** Starts over if `header` begins another copy of this block, and says whether it did. */
  restartWith(header: Entry): boolean {
    if (!this.header || squeezed(this.header) !== squeezed(header)) return false;
    this.#isDoubled = this.entries.length === 0;
    if (this.entries.length > this.#earlierCopy.length) this.#earlierCopy = this.entries;
    this.header = header;
    this.last = header;
    this.entries = [];
    return true;
  }

  /** Takes `header` if the lines so far are its block, newest first, and says whether it did. */
  completeWith(header: Entry): boolean {
    const [first] = this.entries;
    if (this.header || (!first && !this.isRefused)) return false;
    const ended = first && endTotal(first);
    if (ended !== undefined) {
      // Numbers repeat across runs, so this could be the end of a block whose top was cut off.
      if (!(lasted(header, ended) ?? this.entries.length > 1)) return false;
    }
    [this.header, ...this.entries] = reversed([...this.entries, header]);
    return true;
  }

  /** Call it whenever a live log has been read to its end. */
  hasWaitedEnough(nowMs: number, isLineUnfinished: boolean): boolean {
    this.#quietSinceMs ??= nowMs;
    const quietMs = nowMs - this.#quietSinceMs;
    if (this.hasWriterMovedOn) return quietMs >= PATIENCE_MS.writerMovedOn;
    if (this.mayLackEnd && this.entries.length > 0 && !isLineUnfinished) return quietMs >= PATIENCE_MS.endIsOptional;
    return quietMs >= PATIENCE_MS.writerSilent;
  }

  lines(): BlockLines {
    const own = this.beginsWithEnd ? reversed(this.entries) : this.entries;
    const entries = this.#earlierCopy.length > own.length && !this.isEnded ? this.#earlierCopy : own;
    if (this.header?.widths) restoreSpaces([this.header, ...entries]);
    return { number: this.number, header: this.header, entries };
  }
}

/** Newest first, a line's continuations stand before it, where they were taken for those of its neighbour. */
function reversed(entries: Entry[]): Entry[] {
  return entries
    .map((entry, index) => {
      const continuations = entries[index - 1]?.pieces.slice(1).reverse() ?? [];
      const isSplit = lacksLastPiece(entry.line);
      const start = (entry.pieces[0] ?? '') + ((isSplit && continuations.shift()) || '');
      // Only their times show that pieces are newest first. Without that they were joined to the wrong line.
      const mayBeGarbled = !isSplit && inAnyLayer(entry.line, ({ content }) => content?.isPartial);
      return { ...entry, pieces: [start, ...continuations], widths: undefined, mayBeGarbled };
    })
    .reverse();
}

function lacksLastPiece(line: Line): boolean {
  return inAnyLayer(line, (layer) => layer.lacksLastPiece);
}

/** Whether a header says that its block took `nanos`. The oldest dialect's says so only by when it was logged. */
export function lasted({ pieces: [text = ''], klog }: Entry, nanos: number): boolean | undefined {
  const { total = '', clock } = HEADER_TIMES.exec(text.slice(-100))?.groups ?? {};
  const printed = parseDuration(total);
  if (printed !== undefined) return Math.abs(nanos - printed) < 2 * NANOS_PER_MILLI;
  const startMs = clock && clockMs(clock);
  const loggedMs = klog && parseKlogHeader(klog)?.clockMs;
  if (typeof startMs !== 'number' || typeof loggedMs !== 'number') return undefined;
  const restMs = modulo(loggedMs - startMs - Number(clock?.slice(8)) * SECOND_MS - nanos / NANOS_PER_MILLI + 1, DAY_MS);
  return restMs < 10 || undefined;
}

function squeezed({ pieces }: Entry): string {
  return (pieces[0] ?? '').replace(/\s+/g, '');
}
