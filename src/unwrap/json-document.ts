import { createRequire } from 'node:module';
import type { JSONParser, ParsedElementInfo } from '@streamparser/json';
import { isObject } from '../common/json.ts';
import { LIMITS } from '../common/limits.ts';
import type { Content } from '../model/line.ts';
import { contentsOfJson, isCell } from './json.ts';

const DEEPEST_LEVEL = 64;

/** Gives the records of a JSON document as they complete, so that its size does not matter. */
export class JsonDocument {
  /** `too-long` is a single record past the line limit. */
  state: 'open' | 'ended' | 'broken' | 'too-long' = 'open';
  recordCount = 0;
  readonly #parser: JSONParser;
  readonly #onRecord: (content: Content) => void;
  #written = 0;
  #tokenEnd = 0;
  #recordEnd = 0;
  #level = 0;

  constructor(onRecord: (content: Content) => void) {
    this.#onRecord = onRecord;
    // Few logs need it, and parsing is synchronous, so it cannot be an import().
    const library: typeof import('@streamparser/json') = createRequire(import.meta.url)('@streamparser/json');
    this.#parser = new library.JSONParser({ separator: '', stringBufferSize: 64 * 1024 });
    this.#parser.onValue = (element) => this.#take(element);
    this.#parser.onError = () => this.#stop('broken');
    this.#parser.onToken = ({ token, offset }) => {
      this.#tokenEnd = offset + 1;
      if (token === library.TokenType.LEFT_BRACE || token === library.TokenType.LEFT_BRACKET) this.#descend();
      if (token === library.TokenType.RIGHT_BRACE || token === library.TokenType.RIGHT_BRACKET) this.#level--;
    };
  }

  get bytesSinceRecord(): number {
    return this.#written - this.#recordEnd;
  }

  write(bytes: Buffer): void {
    if (this.state === 'broken' || this.state === 'too-long') return;
    this.#written += bytes.length;
    try {
      this.#parser.write(bytes);
    } catch (error) {
      if (!(error instanceof TooDeep)) throw error;
      this.#stop('broken');
    }
    if (this.bytesSinceRecord > LIMITS.lineBytes) this.#stop('too-long');
  }

  #descend(): void {
    if (this.state === 'ended') this.state = 'open';
    if (++this.#level > DEEPEST_LEVEL) throw new TooDeep();
  }

  #stop(state: 'broken' | 'too-long'): void {
    if (this.state === 'open' || this.state === 'ended') this.state = state;
  }

  #take({ value, parent, stack }: ParsedElementInfo): void {
    const isWhole = stack.length === 0;
    if (!isWhole && (typeof value !== 'object' || !Array.isArray(parent) || isCell(value))) return;
    const around = stack.at(-1)?.value;
    const contents = contentsOfJson(value, isObject(around) ? around : undefined);
    if (isWhole && this.state === 'open') this.state = 'ended';
    if (contents.length === 0) return;
    if (Array.isArray(parent)) parent.pop();
    this.#recordEnd = this.#tokenEnd;
    this.recordCount += contents.length;
    for (const content of contents) this.#onRecord(content);
  }
}

class TooDeep extends Error {}
