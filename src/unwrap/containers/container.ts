import type { Position } from '../../common/problem.ts';
import type { Content } from '../../model/line.ts';
import type { Unwrapper } from '../unwrapper.ts';

/** A form in which a record is not a line. It holds lines until they prove to be a record, and passes them on if not. */
export interface Container {
  /** Until it is, a line that begins another container ends this one. */
  readonly isCertain: boolean;
  /** After `ended` another container may follow. `ended-before` also leaves this line to the caller. */
  addLine(text: string, position: Position): 'open' | 'ended' | 'ended-before' | 'mistaken';
  /** Passes on all that it holds. */
  flush(): void;
}

export type LineTaker = Pick<Unwrapper, 'addLine' | 'addRecord'>;

/** Lines that may yet prove to be part of a record. There can be a million, so no object is kept for each. */
export class HeldLines {
  characters = 0;
  #texts: string[] = [];
  #lineNumbers: number[] = [];
  #first: Position | undefined;

  get text(): string {
    return this.#texts.join('\n');
  }

  add(text: string, position: Position): void {
    this.#first ??= position;
    this.#texts.push(text);
    this.#lineNumbers.push(position.line);
    this.characters += text.length + 1;
  }

  /** Passes them on as the record that they are, or else as ordinary lines. */
  passTo(unwrapper: LineTaker, record?: Content): void {
    const first = this.#first;
    if (!first) return;
    const lineAt = (index: number): Position => ({ ...first, line: this.#lineNumbers[index] ?? first.line });
    if (!record) for (const [index, text] of this.#texts.entries()) unwrapper.addLine(text, lineAt(index));
    this.clear();
    if (record) unwrapper.addRecord(record, first);
  }

  clear(): void {
    this.#first = undefined;
    this.#texts = [];
    this.#lineNumbers = [];
    this.characters = 0;
  }
}
