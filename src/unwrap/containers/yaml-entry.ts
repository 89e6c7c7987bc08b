// The YAML that `gcloud logging read` prints by default: entries with sorted keys, and `---` between them.

import { isObject } from '../../common/json.ts';
import { loadLibrary } from '../../common/package.ts';
import type { Position } from '../../common/problem.ts';
import { contentOfRecord } from '../record.ts';
import type { Unwrapper } from '../unwrapper.ts';
import { type Container, HeldLines } from './container.ts';

/** The parser can take a kilobyte for each character. */
const LONGEST_ENTRY = 64 * 1024;
const LATER_LINE = /^(?:$|[ ']|\w{1,64}:(?: |$))/;

export function beginsYamlEntry(line: string): boolean {
  return line.startsWith('insertId: ');
}

export class YamlEntry implements Container {
  readonly isCertain = true;
  readonly #held = new HeldLines();
  readonly #unwrapper: Unwrapper;

  constructor(unwrapper: Unwrapper) {
    this.#unwrapper = unwrapper;
  }

  addLine(text: string, position: Position): 'open' | 'ended' | 'ended-before' {
    if (text === '---') return 'ended';
    const goesOn = !beginsYamlEntry(text) && LATER_LINE.test(text) && this.#held.characters <= LONGEST_ENTRY;
    if (this.#held.characters > 0 && !goesOn) return 'ended-before';
    this.#held.add(text, position);
    return 'open';
  }

  flush(): void {
    const entry = parseYaml(this.#held.text);
    this.#held.passTo(this.#unwrapper, isObject(entry) ? contentOfRecord(entry, this.#unwrapper.signs) : undefined);
  }
}

/** Undefined when the text is damaged or too long. */
function parseYaml(text: string): unknown {
  const yaml: typeof import('yaml') = loadLibrary('yaml');
  try {
    return text.length > LONGEST_ENTRY ? undefined : yaml.parse(text, { schema: 'failsafe', logLevel: 'error' });
  } catch {
    return undefined;
  }
}
