import { intern } from '../common/collections.ts';
import { closingQuote, unescapeQuoted } from '../common/text.ts';
import type { Fields } from '../kubernetes/operations.ts';
import { type Named, NO_FIELDS } from './block.ts';

export const KEY = String.raw`[A-Za-z][\w.-]{0,63}`;

const NEXT_KEY = new RegExp(`,${KEY}:`, 'y');
// `systemctl status` keeps the last tenth of a line: verb:GET (10-Jul-2024 03:...ime: 812ms):
const SYSTEMD_CUT = /(?:\.{3}|…)(?:(?!\.{3})[^,…]){0,80}\):$/;
// What a cut leaves of ` (10-Jul-2024 03:29:25.421)` or ` (started: 2019-03-14 ...`, and of `,key:`.
const CUT_TIMES = / \((?:\d\d-|started\b|(?:\d\d?|st|sta|star|start|starte)[.…>]{0,3}$)/;
const CUT_KEY = new RegExp(`,${KEY}[…>]?$`);
/** In 1.22 to 1.25, before that, and since. */
const AFTER_USER_AGENT = ['audit-id', 'client', 'verb'];
const ERROR_START = /(?:^|,)(?<key>err|error):(?!<nil>(?:,|$))/;
/** Of a reflector's "Objects listed". Kubernetes prints no other field after an error. */
const COUNT_AFTER_ERROR = /,count:\d+$/;

/** Splits `key:value,key:value`. Nothing is escaped, so a comma ends a value only when a new key follows it. */
export function parseFields(text: string): Fields {
  if (text === '') return NO_FIELDS;
  const fields = new Map<string, string>();
  const colon = text.indexOf(':');
  let key = colon > 0 ? intern(text.slice(0, colon)) : 'fields';
  let valueStart = colon > 0 ? colon + 1 : 0;
  for (let comma = text.indexOf(',', valueStart); comma !== -1; comma = text.indexOf(',', comma + 1)) {
    NEXT_KEY.lastIndex = comma;
    if (!NEXT_KEY.test(text)) continue;
    const nextValueStart = NEXT_KEY.lastIndex;
    // A key is looked up many times, and a shared copy has its hash already.
    const nextKey = intern(text.slice(comma + 1, nextValueStart - 1));
    // Go prints no key twice, so this is a value that looks like a field.
    if (nextKey === key || fields.has(nextKey)) continue;
    // A client can choose its audit id, and write in it a key that is still to come. The real next one is `client`.
    if (key === 'audit-id' && nextKey !== 'client' && text.includes(`,${nextKey}:`, nextValueStart)) continue;
    fields.set(key, text.slice(valueStart, comma));
    key = nextKey;
    valueStart = nextValueStart;
  }
  return fields.set(key, text.slice(valueStart));
}

/** An error is free text, which may quote `a:b,c:d`, so it runs to the end of its step. */
export function parseStepFields(text: string): Fields {
  const start = ERROR_START.exec(text);
  if (!start?.groups?.key) return parseFields(text);
  const rest = text.slice(start.index + start[0].length);
  const end = COUNT_AFTER_ERROR.exec(rest)?.index ?? rest.length;
  return new Map([
    ...parseFields(text.slice(0, start.index)),
    [intern(start.groups.key), rest.slice(0, end)],
    ...parseFields(rest.slice(end + 1)),
  ]);
}

/** A user agent such as `a (b,c:d)` reads as two fields. This takes out all of it, up to the API server's next key. */
export function withoutUserAgent(fields: Fields): Fields {
  const entries = [...fields];
  const at = entries.findIndex(([key]) => key === 'user-agent');
  if (at === -1) return fields;
  const before = new Map(entries.slice(0, at));
  const rest = entries
    .slice(at)
    .map(([key, value]) => `${key}:${value}`)
    .join(',');
  const next = AFTER_USER_AGENT.find((key) => !before.has(key) && rest.includes(`,${key}:`));
  return new Map([...before, ...(next ? parseFields(rest.slice(rest.lastIndexOf(`,${next}:`) + 1)) : [])]);
}

/** Reads `"name" fields`. */
export function parseNamed(text: string, readFields: (text: string) => Fields): Named {
  const close = text.startsWith('"') ? closingQuote(text, 0) : -1;
  if (close === -1) return { fields: NO_FIELDS };
  const rest = text.slice(text[close + 1] === ' ' ? close + 2 : close + 1);
  return {
    name: intern(unescapeQuoted(text.slice(1, close))),
    fields: readFields(rest),
  };
}

/** The last value before a cut is whole only if the start of something else follows it. */
export function parseCutFields(text: string): Fields {
  const fields = [...parseFields(text.replace(SYSTEMD_CUT, ''))];
  const [key = '', value = ''] = fields.pop() ?? [];
  const timesAt = value.search(CUT_TIMES);
  // Only the list of media types has a comma before a word.
  const end = timesAt === -1 && key !== 'accept' ? value.search(CUT_KEY) : timesAt;
  return new Map(end === -1 ? fields : [...fields, [key, value.slice(0, end)]]);
}

/** journalctl and people shorten a long header in its middle. */
export function isShortened(header: string): boolean {
  return header.includes('...') || header.includes('…');
}
