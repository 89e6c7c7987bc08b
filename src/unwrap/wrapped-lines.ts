// One rule for a line that a screen wrapped before it could be read at all: it is joined with the lines below it, if
// together they no longer stop short. Otherwise each goes on as it came. A line of a block that says what it is, and
// lacks only its times, is the block's to complete.

import { parseJson } from '../common/json.ts';
import { type Line, layerLike, widthOf } from '../model/line.ts';
import { startOfJson } from './embedded-json.ts';
import { type Row, withDroppedSpaces } from './word-wrap.ts';
import { KLOG_START, type Signs } from './wrapper.ts';

// I0702 08:15:04.243432
const BROKEN_KLOG_HEADER = /^[IWEF]\d{4}(?: [\d:.]{0,15}(?: {1,12}\d{0,10}(?: [\w.-]{0,200}(?::\d{0,6})?)?)?)?$/;
/** Here the text itself shows that a space was dropped. */
const BEFORE_KLOG_SPACE = /^[IWEF]\d{4}(?: [\d:.]{15})?$/;
const LONGEST_LABEL = 40;
const MOST_PIECES = 200;
const LONGEST_JOINED = 64 * 1024;
/** Where one line was wrapped the next will be too, and its first piece may have no marker. */
const WATCHED_LINES = 1000;

interface Held {
  /** The first piece, with the wrappers off that stand around every piece. */
  start: Line;
  last: Line;
  rows: Row[];
  text: string;
  /** As they came. */
  lines: Line[];
}

export interface WrappedLineEvents {
  onLine(line: Line): void;
  /** Gets a line that has been put together, and may now show more wrappers. */
  onJoined(line: Line): void;
}

export class WrappedLines {
  readonly #signs: Signs;
  readonly #events: WrappedLineEvents;
  #held: Held | undefined;
  #linesToWatch = 0;

  constructor(signs: Signs, events: WrappedLineEvents) {
    this.#signs = signs;
    this.#events = events;
  }

  get isEmpty(): boolean {
    return this.#held === undefined;
  }

  get needsEveryLine(): boolean {
    return !this.isEmpty || this.#linesToWatch > 0;
  }

  add(line: Line): void {
    if (this.#linesToWatch > 0) this.#linesToWatch--;
    if (this.#held && this.#continue(this.#held, line)) return;
    this.flush();
    // The wrappers of last resort open what they can of a record that is not whole.
    const start = (line.content?.isCut && line.outer) || line;
    // Parsing each of them would take longer than all else.
    const isWholeEnough = line.isOpaque && start.text.endsWith('}');
    if (!isWholeEnough && this.#stopsShort(start.text))
      this.#held = {
        start,
        last: start,
        rows: [{ text: start.text, width: widthOf(start) }],
        text: start.text,
        lines: [line],
      };
    else this.#events.onLine(line);
  }

  flush(): void {
    const lines = this.#held?.lines;
    this.#held = undefined;
    if (lines) for (const line of lines) this.#events.onLine(line);
  }

  #continue(held: Held, line: Line): boolean {
    const piece = layerLike(held.start, line);
    const hasRoom = held.lines.length < MOST_PIECES && held.text.length + line.text.length < LONGEST_JOINED;
    if (!piece || !hasRoom || this.#beginsAnew(held, piece, line)) return false;
    held.lines.push(line);
    // Unwrapping can make several lines of one piece.
    if (piece === held.last) return true;
    held.last = piece;
    const text = (BEFORE_KLOG_SPACE.test(held.text) && !piece.text.startsWith(' ') ? ' ' : '') + piece.text;
    held.rows.push({ text, width: widthOf(piece) });
    held.text += text;
    if (this.#stopsShort(held.text)) return true;
    this.#held = undefined;
    this.#linesToWatch = WATCHED_LINES;
    this.#events.onJoined({
      ...held.start,
      text: withDroppedSpaces([held.rows]).flat().join(''),
      rowWidth: widthOf(piece),
    });
    return true;
  }

  #beginsAnew({ start }: Held, piece: Line, { text }: Line): boolean {
    if (piece.text.startsWith('{"') || KLOG_START.test(text)) return true;
    // In JSON a label is part of the message.
    return startOfJson(start.text) === -1 && text.search(this.#signs.label) === 0;
  }

  /** It ends inside klog's header, a record's label, or a JSON record. */
  #stopsShort(text: string): boolean {
    if (this.#signs.brokenLabel.test(text.slice(-LONGEST_LABEL))) return true;
    // The pattern is slow to fail on a whole header.
    if (!text.includes(']') && BROKEN_KLOG_HEADER.test(text)) return true;
    const json = startOfJson(text);
    if (json === -1 || text.length >= LONGEST_JOINED) return false;
    const lead = text.slice(0, json);
    const isRecord = json === 0 || (this.#signs.mention.test(text) && !this.#signs.label.test(lead));
    return isRecord && parseJson(text.slice(json)) === undefined;
  }
}
