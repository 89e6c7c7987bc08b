import type { JSONParser, ParsedElementInfo } from '@streamparser/json';
import { isObject } from '../../common/json.ts';
import { LIMITS } from '../../common/limits.ts';
import { loadLibrary } from '../../common/package.ts';
import type { Position } from '../../common/problem.ts';
import { contentsOfJson, isCell } from '../json.ts';
import { LokiMerger } from '../loki.ts';
import { contentOfRecord } from '../record.ts';
import type { Unwrapper } from '../unwrapper.ts';
import { type Container, HeldLines } from './container.ts';

const NEWLINE = Buffer.from('\n');
const DEEPEST_LEVEL = 64;
const DOCUMENT_START = /^\s{0,64}(?:\{\s{0,64}(?:"|$)|\[\s{0,64}(?:[[{]|$))/;
const BETWEEN_RECORDS = /(?<=^|[}\]]), ?(?=[{[])/;

export function mayBeginDocument(line: string): boolean {
  return DOCUMENT_START.test(line);
}

/** Gives the records of a JSON document as they complete, so that its size does not matter. */
export class JsonDocument implements Container {
  readonly isCertain = true;
  recordCount = 0;
  /** It is damaged, or one record is past the line limit. */
  hasFailed = false;
  readonly #parser: JSONParser;
  readonly #unwrapper: Unwrapper;
  readonly #merger: LokiMerger;
  /** The lines since the last entry. */
  readonly #held = new HeldLines();
  #position: Position = { file: '', line: 0 };
  #latest: ParsedElementInfo | undefined;
  #isWhole = false;
  #level = 0;
  // In bytes from the document's start.
  #written = 0;
  #tokenEnd = 0;
  #recordEnd = 0;

  constructor(unwrapper: Unwrapper) {
    const { JSONParser, TokenType }: typeof import('@streamparser/json') = loadLibrary('@streamparser/json');
    this.#unwrapper = unwrapper;
    this.#merger = new LokiMerger((content, position) => unwrapper.addRecord(content, position));
    this.#parser = new JSONParser({ separator: '', stringBufferSize: 64 * 1024 });
    this.#parser.onValue = (element) => this.#take(element);
    this.#parser.onError = () => {
      this.hasFailed = true;
    };
    this.#parser.onToken = ({ token, offset }) => {
      this.#tokenEnd = offset + 1;
      if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) this.#level--;
      if (token !== TokenType.LEFT_BRACE && token !== TokenType.LEFT_BRACKET) return;
      this.#isWhole = false;
      if (++this.#level > DEEPEST_LEVEL) throw new TooDeep();
    };
  }

  addLine(text: string, position: Position): 'open' | 'ended' | 'ended-before' {
    // A record that was cut just before a value does not have the next record for that value.
    if (this.#unwrapper.signs.opaqueStart.test(text) && this.#isInOpaqueRecord) return 'ended-before';
    const lineStart = this.#written;
    const bytes = Buffer.from(text);
    const state = this.addPiece(bytes, position, true);
    const rest = this.#recordEnd > lineStart ? bytes.toString('utf8', this.#recordEnd - lineStart) : text;
    // Past a fault, the records of a document on one line can still be read one by one.
    for (const piece of this.hasFailed ? rest.split(BETWEEN_RECORDS) : [rest]) {
      if (piece !== '' || rest === text) this.#held.add(piece, position);
    }
    return state;
  }

  /** Takes part of a line, and keeps none of it. */
  addPiece(bytes: Buffer, position: Position, endsLine: boolean): 'open' | 'ended' {
    this.#position = position;
    this.#written += bytes.length + Number(endsLine);
    try {
      this.#parser.write(bytes);
      if (endsLine && !this.hasFailed) this.#parser.write(NEWLINE);
    } catch (error) {
      if (!(error instanceof TooDeep)) throw error;
      this.hasFailed = true;
    }
    if (this.#written - this.#recordEnd > LIMITS.lineBytes) this.hasFailed = true;
    return this.hasFailed || (endsLine && this.#isWhole) ? 'ended' : 'open';
  }

  flush(): void {
    this.#merger.flush();
    this.#held.passTo(this.#unwrapper, this.#isInOpaqueRecord ? { text: '', isOpaque: true } : undefined);
  }

  get #isInOpaqueRecord(): boolean {
    return this.#openValues().some((value) => this.#unwrapper.signs.isOpaqueRecord(value));
  }

  /** The objects and arrays that the latest value lies in. */
  #openValues(): unknown[] {
    const { parent, stack = [] } = this.#latest ?? {};
    return [parent, ...stack.map(({ value }) => value)];
  }

  #take(element: ParsedElementInfo): void {
    const { value, parent, stack } = element;
    this.#latest = element;
    this.#isWhole = stack.length === 0;
    if (!this.#isWhole && (typeof value !== 'object' || !Array.isArray(parent) || isCell(value))) return;
    const { signs } = this.#unwrapper;
    if (stack.some(({ value: outer }) => signs.isOpaqueRecord(outer))) return;
    const { key, value: around } = stack.at(-1) ?? {};
    const contents = contentsOfJson(value, signs, isObject(around) ? around : undefined);
    if (Array.isArray(parent)) {
      // What has no message is let go too, unless it names a column or stands among a row's cells.
      if (contents.length === 0 && (key === 'columns' || typeof parent[0] !== 'object' || !parent[0])) return;
      parent.pop();
    }
    // If the document breaks off, the lines of an entry that was still open may hold a record.
    const mayBeInRecord = ({ value: outer }: { value: unknown }): unknown =>
      isObject(outer) ? contentOfRecord(outer, signs) : Array.isArray(outer);
    if (contents.length === 0 && (this.#isWhole || stack.some(mayBeInRecord))) return;
    this.#recordEnd = this.#tokenEnd;
    this.#held.clear();
    this.recordCount += contents.length;
    for (const content of contents) this.#merger.add(content, this.#position);
  }
}

class TooDeep extends Error {}
