import { LIMITS } from '../../common/limits.ts';
import type { Position } from '../../common/problem.ts';

const QUOTES = '"""';
//     "message": """Trace[1]: "Get" ...""",
const OPENING = /^\s{0,200}"[^"]{1,200}" ?: """/;
const CLOSING = /"""(?<comma>,?)\s{0,8}$/;

/** Kibana's console prints a string that has quotes or newlines between triple quotes, unescaped. This makes JSON of it. */
export class TripleQuotes {
  readonly #onLine: (text: string, position: Position) => void;
  #open: { lines: string[]; length: number; position: Position } | undefined;

  constructor(onLine: (text: string, position: Position) => void) {
    this.#onLine = onLine;
  }

  get isEmpty(): boolean {
    return this.#open === undefined;
  }

  addLine(text: string, position: Position): void {
    const opening = OPENING.exec(text)?.[0];
    if (opening) this.flush();
    if (!opening && !this.#open) {
      this.#onLine(text, position);
      return;
    }
    this.#open ??= { lines: [], length: 0, position };
    const open = this.#open;
    open.lines.push(text);
    open.length += text.length + 1;
    const comma = CLOSING.exec(text.slice(opening?.length).slice(-20))?.groups?.comma;
    if (comma !== undefined) this.#pass(open.lines.join('\n'), comma, open.position);
    else if (open.length > LIMITS.lineBytes) this.flush();
  }

  /** Passes on a string that never closed, as the lines that it came in. */
  flush(): void {
    const open = this.#open;
    this.#open = undefined;
    if (!open) return;
    for (const [index, text] of open.lines.entries())
      this.#onLine(text, { ...open.position, line: open.position.line + index });
  }

  #pass(member: string, comma: string, position: Position): void {
    const start = member.indexOf(QUOTES);
    const value = member.slice(start + QUOTES.length, member.lastIndexOf(QUOTES));
    this.#open = undefined;
    this.#onLine(member.slice(0, start) + JSON.stringify(value) + comma, position);
  }
}
