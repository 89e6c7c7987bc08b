export const WHY_NO_BLOCKS =
  'Either nothing was slow (requests are logged from 500ms), or this is Kubernetes 1.31 or later, which logs them only at --v=2 and above.';

/** Stands where a dropped field's value did. */
export const DROPPED = '(dropped)';

// Control characters, and the marks that reorder or break a displayed line.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Makes text safe for one line of a terminal, by spelling out what the terminal would act on. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => {
    if (char === '\n') return '\\n';
    return char === '\t' ? ' ' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}

/** JSON escapes only the ASCII controls, and a terminal acts on others too. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value, undefined, 2).replace(/[\x7f-\u2069]/g, printable);
}

/** All of the text when it has no separator. `split` takes several times as long. */
export function textBefore(separator: string, text: string): string {
  const at = text.indexOf(separator);
  return at === -1 ? text : text.slice(0, at);
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** For text that may still have secrets: half of a URL would not be known for one. */
export function cutAtSpace(text: string, length = 500): string {
  return text.length > length ? `${text.slice(0, Math.max(0, text.lastIndexOf(' ', length)))} …` : text;
}

/** Keeps mostly the end, where a Go error has its reason. */
export function shortenMiddle(text: string, length: number): string {
  const head = Math.floor(length / 3);
  return text.length > length ? `${text.slice(0, head)}…${text.slice(head + 1 - length)}` : text;
}

/** As a regular expression that matches only the text itself. */
export function escapeRegExp(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/** `2,000`. toLocaleString would load ICU's number data, which costs more than converting a small log. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `0.25`, `5.1`, `190` */
export function formatRate(rate: number): string {
  if (rate > 0 && rate < 0.01) return '<0.01';
  return rate >= 10 ? formatCount(Math.round(rate)) : String(Number(rate.toFixed(rate < 1 ? 2 : 1)));
}

/** `1 span`, `2,000 spans`. */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Where the quote that closes the one at `open` stands, or -1. A loop, since a regex would overflow on long text. */
export function closingQuote(text: string, open: number): number {
  for (let at = text.indexOf('"', open + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return -1;
}

const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5})|(.))/gs;
const ESCAPED_LETTERS = new Map(Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }));

/** Undoes the escapes of Go's %q, which include JSON's. */
export function unescapeQuoted(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(ESCAPE, (_escape, byte?: string, short?: string, long?: string, char = '') => {
    const hex = byte ?? short ?? long;
    return hex ? String.fromCodePoint(Number.parseInt(hex, 16)) : (ESCAPED_LETTERS.get(char) ?? char);
  });
}

/** Compares without regard to locale, so that the same files give the same bytes on any machine. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** With its last slash. */
export function commonDirectory(paths: string[]): string {
  let directory = paths[0]?.replace(/[^/]*$/, '') ?? '';
  while (!paths.every((path) => path.startsWith(directory))) directory = directory.replace(/[^/]*\/$/, '');
  return directory;
}
