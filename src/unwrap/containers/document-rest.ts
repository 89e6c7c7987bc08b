import { LIMITS } from '../../common/limits.ts';
import type { Position } from '../../common/problem.ts';
import type { Signs } from '../wrapper.ts';
import { HeldLines, type LineTaker } from './container.ts';

/** The indentation before a member, an element or a closing bracket. */
const INDENT = /^[ \t]{1,4096}(?=["\]}]|[[{][\]}]?,?\s*$|(?:-?\d[\d.eE+-]{0,40}|true|false|null),?\s*$)/;

/**
 * Indented JSON that lost its head. Its lines are held until a member shows that they lie in an opaque record, and
 * are passed on as they came if none does.
 */
export class DocumentRest {
  readonly #signs: Signs;
  readonly #next: LineTaker;
  readonly #held = new HeldLines();
  /** The least so far. A member at this depth is of an object that all the lines before it lie in. */
  #indent = Number.POSITIVE_INFINITY;
  #isOpaque = false;

  constructor(signs: Signs, next: LineTaker) {
    this.#signs = signs;
    this.#next = next;
  }

  get isEmpty(): boolean {
    return this.#held.characters === 0;
  }

  /** False for a line that is no part of it, and then all that was held has been passed on. */
  takes(text: string, position: Position): boolean {
    if (text === '') return !this.isEmpty;
    const indent = INDENT.exec(text)?.[0].length;
    if (indent === undefined || (this.#isOpaque && indent < this.#indent)) {
      this.flush();
      return false;
    }
    if (this.#isOpaque) return true;
    this.#indent = Math.min(this.#indent, indent);
    this.#isOpaque = indent === this.#indent && this.#signs.opaqueMember.test(text);
    this.#held.add(text, position);
    if (this.#held.characters > LIMITS.lineBytes) this.flush();
    return true;
  }

  flush(): void {
    this.#held.passTo(this.#next, this.#isOpaque ? { text: '', isOpaque: true } : undefined);
    this.#indent = Number.POSITIVE_INFINITY;
    this.#isOpaque = false;
  }
}
