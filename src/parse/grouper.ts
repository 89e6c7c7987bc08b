import { LIMITS } from '../common/limits.ts';
import { limitPassed, type OnProblem, type Position, unusedLine } from '../common/problem.ts';
import { type Line, layerLike } from '../model/line.ts';
import type { BlockLines, Entry, PrintedBlock, Segment } from './block.ts';
import { withoutPrefixOf } from './continuation.ts';
import { readEtcdRecord } from './dialects/etcd.ts';
import { Draft } from './draft.ts';
import { readBlock } from './read-block.ts';
import { endsWhole, shouldGiveSpan, splitSegments } from './segments.ts';
import { TiedBlocks } from './tied-blocks.ts';
import { endTotal, parseTimedLine } from './timed-line.ts';

export interface GrouperEvents {
  onBlock(block: PrintedBlock): void;
  onProblem: OnProblem;
  /** Gets the lines that are read and are not Trace lines. */
  onOtherLine?(segment: Segment, line: Line): void;
}

/** An unprefixed line this far below a Trace line no longer continues it. */
const MOST_CONTINUATION_LINES = 10_000;

/** Gathers the lines of interleaved writers into blocks. */
export class Grouper {
  readonly #events: GrouperEvents;
  /** By number and stream, oldest first. */
  readonly #drafts = new Map<string, Draft>();
  /** By number alone: the one opened last. */
  readonly #byNumber = new Map<string, Draft>();
  /** By stream: the block that the stream's latest line belongs to. */
  readonly #current = new Map<string, Draft>();
  readonly #tied = new TiedBlocks((lines) => this.#read(lines));
  #latest: Draft | undefined;
  #linesSinceTrace = 0;
  #isOverfull = false;

  constructor(events: GrouperEvents) {
    this.#events = events;
  }

  /** Whether the next line matters even without a marker. */
  get needsEveryLine(): boolean {
    return this.#current.size > 0;
  }

  get isEmpty(): boolean {
    return this.#drafts.size === 0 && this.#tied.isEmpty;
  }

  /** Whether all that is held began on this line, so that reading could start over from there. */
  holdsOnlyBlockFrom(position: Position): boolean {
    return this.#drafts.size === 1 && this.#tied.isEmpty && this.#latest?.header?.line.position === position;
  }

  add(line: Line): void {
    this.#tied.moveTo(line);
    if (!line.isOpaque && this.#readEtcd(line)) return;
    this.#linesSinceTrace++;
    // An audit event on stdout can fall between a block's lines, and is no part of it.
    if (line.isOpaque) this.#events.onOtherLine?.({ text: line.text }, line);
    const segments = line.isOpaque ? [] : splitSegments(line.text);
    for (const segment of segments) {
      if (segment.number !== undefined) this.#addTraceLine(segment.number, segment, line);
      else this.#addOtherLine(segment, line, segments.length === 1);
    }
    if (this.#linesSinceTrace > MOST_CONTINUATION_LINES) {
      for (const stream of this.#current.keys()) this.#moveOn(stream);
    }
  }

  /** Closes the blocks of a live log that have waited long enough. */
  expire(nowMs: number, isLineUnfinished: boolean): void {
    for (const draft of this.#drafts.values()) {
      if (draft.hasWaitedEnough(nowMs, isLineUnfinished)) this.#close(draft);
    }
    this.#tied.expire(nowMs);
  }

  end(): void {
    for (const draft of this.#drafts.values()) this.#close(draft);
    this.#tied.end();
  }

  #readEtcd(line: Line): boolean {
    const block = readEtcdRecord(line, this.#events.onProblem);
    if (!block) return false;
    this.#moveOn(line.stream);
    if (block !== 'refused') this.#events.onBlock(block);
    return true;
  }

  #addTraceLine(number: string, { text, klog }: Segment, line: Line): void {
    this.#linesSinceTrace = 0;
    const body = text.trimStart();
    const indent = Math.max(0, text.length - body.length - 1);
    const entry: Entry = { pieces: [body], indent, line, klog, endTotal: undefined };
    const found = this.#find(number, line.stream);
    if (this.#current.get(line.stream) !== found) this.#moveOn(line.stream);
    const isHeader = body.startsWith('"');
    if (!found && !this.#tied.isEmpty && this.#tied.takeLate(keyOf(number, line.stream), entry, isHeader)) return;
    if (isHeader) this.#addHeader(number, entry, found);
    else this.#addEntry(number, entry, found);
  }

  #addHeader(number: string, header: Entry, found: Draft | undefined): void {
    if (found?.restartWith(header)) {
      this.#touch(found);
      return;
    }
    const isTaken = found?.completeWith(header);
    if (found) this.#close(found);
    if (!isTaken) this.#open(new Draft(number, header, true));
  }

  #addEntry(number: string, entry: Entry, draft: Draft | undefined): void {
    if (!draft || (draft.beginsWithEnd && endTotal(entry) !== undefined)) {
      if (draft) this.#close(draft);
      this.#open(new Draft(number, entry, false));
      return;
    }
    draft.add(entry);
    this.#touch(draft);
    if (draft.isEnded) this.#close(draft);
    else if (draft.entries.length > LIMITS.items + (draft.beginsWithEnd ? 1 : 0)) {
      draft.refuse();
      const message = `Trace[${number}] refused: it has more than the limit of 10,000 items`;
      this.#events.onProblem(limitPassed(entry.line.position, message));
    }
  }

  #addOtherLine(segment: Segment, line: Line, isAlone: boolean): void {
    this.#events.onOtherLine?.(segment, line);
    if (segment.klog) this.#moveOn(line.stream);
    const isContinuation = !segment.klog && this.#continue(segment, line, isAlone);
    if (!isContinuation && shouldGiveSpan(segment, line)) {
      this.#events.onProblem(unusedLine(line.position, 'this Trace line is cut or in no known form', segment.text));
    }
  }

  /** Offers the text to the block before it. True when that block's line is waiting for more. */
  #continue({ text }: Segment, line: Line, isAlone: boolean): boolean {
    const draft = this.#currentOf(line) ?? this.#latest;
    const layer = draft && layerLike(draft.last.line, line);
    if (!draft || !layer) return false;
    const isWaiting = isUnfinished(draft.last);
    const piece = isAlone ? layer.text : layer.text.slice(0, layer.text.length - line.text.length + text.length);
    if (isAlone || isWaiting) draft.continueLast(withoutPrefixOf(draft.last.line.text, piece), line);
    if (draft.isEnded) this.#close(draft);
    return isWaiting;
  }

  #currentOf(line: Line): Draft | undefined {
    return this.#current.get(line.stream) ?? (line.outer && this.#currentOf(line.outer));
  }

  #find(number: string, stream: string): Draft | undefined {
    const latest = this.#latest;
    if (latest?.number === number && latest.stream === stream) return latest;
    const namesake = this.#drafts.get(keyOf(number, stream)) ?? this.#byNumber.get(number);
    return namesake && mayBeOneWriter(namesake.stream, stream) ? namesake : undefined;
  }

  #open(draft: Draft): void {
    if (this.#drafts.size >= LIMITS.unfinishedBlocks) this.#makeRoom(draft);
    this.#drafts.set(keyOf(draft.number, draft.stream), draft);
    this.#byNumber.set(draft.number, draft);
    this.#touch(draft);
  }

  #makeRoom({ last }: Draft): void {
    const message = 'more than the limit of 10,000 unfinished blocks: from here on the oldest are taken as they are';
    if (!this.#isOverfull) this.#events.onProblem(limitPassed(last.line.position, message));
    this.#isOverfull = true;
    const [oldest] = this.#drafts.values();
    if (oldest) this.#close(oldest);
  }

  #touch(draft: Draft): void {
    this.#current.set(draft.stream, draft);
    this.#latest = draft;
  }

  /** The stream has written something that is no part of its current block. */
  #moveOn(stream: string): void {
    const draft = this.#current.get(stream);
    if (!draft) return;
    this.#leave(draft);
    draft.hasWriterMovedOn = true;
    if (draft.mayLackEnd) this.#close(draft);
  }

  #leave(draft: Draft): void {
    if (this.#current.get(draft.stream) === draft) this.#current.delete(draft.stream);
    if (this.#latest === draft) this.#latest = undefined;
  }

  #close(draft: Draft): void {
    this.#leave(draft);
    this.#drafts.delete(keyOf(draft.number, draft.stream));
    if (this.#byNumber.get(draft.number) === draft) this.#byNumber.delete(draft.number);
    if (!draft.isRefused) this.#tied.add(keyOf(draft.number, draft.stream), draft.lines(), draft.last.line);
  }

  #read(lines: BlockLines): void {
    const block = readBlock(lines, this.#events.onProblem);
    if (block) this.#events.onBlock(block);
  }
}

function isUnfinished({ pieces }: Entry): boolean {
  const [first = ''] = pieces;
  if (!/^\[-?\d/.test(first)) return !endsWhole(pieces.at(-1) ?? '');
  return pieces.length === 1 && !parseTimedLine(first)?.message;
}

/** A screen, journald or a shipper can leave the writer, or its pid, off some of a block's lines. */
function mayBeOneWriter(a: string, b: string): boolean {
  return a.startsWith(b) || b.startsWith(a);
}

function keyOf(number: string, stream: string): string {
  return stream === '' ? number : `${number} ${stream}`;
}
