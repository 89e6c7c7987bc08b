// The YAML that `gcloud logging read` prints by default: entries with sorted keys, and `---` between them.
import { createRequire } from 'node:module';
import { isObject } from '../common/json.ts';
import type { Content } from '../model/line.ts';
import { contentOfRecord } from './record.ts';

/** The parser can take a kilobyte for each character. */
export const LONGEST_YAML_ENTRY = 64 * 1024;

let library: typeof import('yaml') | undefined;

export function beginsYamlEntry(line: string): boolean {
  return line.startsWith('insertId: ');
}

export function continuesYamlEntry(line: string): boolean {
  return !beginsYamlEntry(line) && /^(?:$|[ ']|\w{1,64}:(?: |$))/.test(line);
}

/** Undefined when the lines are damaged or too long, or have no message. */
export function contentOfYamlEntry(lines: string[]): Content | undefined {
  const text = lines.join('\n');
  if (text.length > LONGEST_YAML_ENTRY) return undefined;
  // Few logs need it, and parsing is synchronous, so it cannot be an import().
  library ??= createRequire(import.meta.url)('yaml') as typeof import('yaml');
  try {
    const entry: unknown = library.parse(text, { schema: 'failsafe', logLevel: 'error' });
    return isObject(entry) ? contentOfRecord(entry) : undefined;
  } catch {
    return undefined;
  }
}
