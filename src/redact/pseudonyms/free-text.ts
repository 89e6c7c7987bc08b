// Free text passes only as known phrases, with a pseudonym for each name in them. All between those is withheld.

import { getOrAdd, groupBy } from '../../common/collections.ts';
import { escapeRegExp } from '../../common/text.ts';
import { API_VERSION, VERB } from './names.ts';
import { ERRORS } from './phrases/errors.ts';
import { MESSAGES } from './phrases/messages.ts';
import { OPERATIONS } from './phrases/operations.ts';
import type { Show, Sort } from './sorts.ts';

const SEPARATORS = String.raw`\s"'\\:;,()[\]{}<>=&|…`;
const WORD = `[^${SEPARATORS}]`;
/** Up to any punctuation at its end. */
const TO_SPACE = String.raw`[^\s"\\]{0,2048}?(?=[:;,.)\]}]{0,4}(?:[\s"\\]|$))`;
const NAME = String.raw`(?:\(dropped\)|${WORD}{1,253})`;
const IN_QUOTES = String.raw`[^"\\]{0,253}`;
const IPV6 = String.raw`\[[\da-f:.]{2,45}(?:%[\w.-]{1,20})?\]`;
const HOST = `(?:${IPV6}|${NAME})`;
/** Not the second group of an IPv6 address without brackets. */
const PORT = String.raw`(?::\d{1,5}(?![\da-f]|:[\da-f:]))?`;

/** What each `{slot}` of a phrase takes. One without a sort is the same in every cluster, or is an amount. */
const SLOTS: Record<string, [pattern: string, sort?: Sort]> = {
  n: [String.raw`\d[\d,]{0,18}(?<!,)|#`],
  duration: [String.raw`<?(?:\d{1,4}(?:\.\d{1,9})? ?(?:ns|µs|us|ms|s|m|h)){1,3}`],
  time: [String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d)?(?: UTC)?`],
  code: [String.raw`0x[\da-f]{1,2}`],
  // In a sentence that is withheld, such a word would only mislead.
  loneWord: [
    String.raw`(?<!\w )(?:error|err|failed|true|false|unknown|reason|removed|dropped|internal|completed|passed)(?! \w)`,
  ],
  verb: [VERB],
  apiVersion: [API_VERSION],
  version: [String.raw`v?\d\.\d[\w.+-]{0,40}`, 'version'],
  url: [String.raw`[a-z][a-z\d+.-]{1,20}://${TO_SPACE}`, 'url'],
  path: [`/${TO_SPACE}`, 'path'],
  key: [`/${TO_SPACE}`, 'listKey'],
  file: [IN_QUOTES, 'file'],
  address: [`${HOST}${PORT}`, 'address'],
  ipAddress: [String.raw`(?:\d{1,3}(?:\.\d{1,3}){3}|${IPV6})${PORT}`, 'address'],
  member: [String.raw`[\da-f]{1,16}`, 'member'],
  webhook: [NAME, 'webhook'],
  namespace: [NAME, 'namespace'],
  name: [NAME, 'object'],
  source: [String.raw`\S{1,253}`, 'object'],
  nameInNamespace: [NAME, 'objectInNamespace'],
  group: [`${NAME}?`, 'group'],
  groupVersion: [String.raw`[\w.-]{1,253}(?=/${API_VERSION})`, 'group'],
  apiService: [String.raw`v\d\w{0,20}\.${NAME}`, 'apiService'],
  resource: [String.raw`[\w.-]{0,253}/\w{1,30}, (?:Resource|Kind)=[\w-]{1,63}|${NAME}`, 'resource'],
  type: [String.raw`\*\w{1,40}\.\w{1,63}`, 'resource'],
  check: [NAME, 'check'],
  sender: ['.{1,253}?', 'sender'],
  quotedWebhook: [IN_QUOTES, 'webhook'],
  quotedUser: [IN_QUOTES, 'user'],
  quotedName: [IN_QUOTES, 'object'],
  cluster: [IN_QUOTES, 'cluster'],
  quotedLog: [IN_QUOTES, 'log'],
  operation: ['.{1,100}?', 'operation'],
  hosts: [String.raw`[^\s,]{1,253}(?:, [^\s,]{1,253}){0,100}`, 'text'],
};

interface Phrase {
  /** In lower case. Empty if it begins with a slot. */
  firstWord: string;
  /** Each piece of the phrase is one group. */
  pattern: RegExp;
  sorts: (Sort | undefined)[];
}

const WORDS = new RegExp(`${WORD}+`, 'g');
const ENDS_WHOLE = `(?:(?<=[${SEPARATORS}])|(?=\\.{0,3}(?:[${SEPARATORS}]|$)))`;
const FIRST_WORD = /^[a-z]*/i;
const ONLY_PUNCTUATION = /^[-.#!?]+$/;

const PHRASES = { text: [...ERRORS, ...MESSAGES], operation: OPERATIONS };
/** Made at first use, since the library loads this whether or not it redacts. */
const indexes = new Map<keyof typeof PHRASES, Map<string, Phrase[]>>();

/** `withhold` gives what stands in place of a stretch that is not understood. */
export function knownPartsOf(
  sort: 'text' | 'operation',
  text: string,
  show: Show,
  withhold: (unknown: string) => string,
): string {
  const byFirstWord = getOrAdd(indexes, sort, () => groupBy(PHRASES[sort].map(compile), ({ firstWord }) => firstWord));
  const words = new RegExp(WORDS);
  let shown = '';
  let doneTo = 0;
  let unknown: { from: number; to: number } | undefined;
  const passUpTo = (end: number): void => {
    if (unknown) shown += text.slice(doneTo, unknown.from) + withhold(text.slice(unknown.from, unknown.to));
    shown += text.slice(unknown?.to ?? doneTo, end);
    unknown = undefined;
  };
  for (let word = words.exec(text); word; word = words.exec(text)) {
    const found = longestPhraseAt(byFirstWord, text, word.index, word[0]);
    if (found) {
      const [whole, ...pieces] = found.match;
      passUpTo(word.index);
      shown += pieces.map((piece, index) => (found.sorts[index] ? show(found.sorts[index], piece) : piece)).join('');
      doneTo = words.lastIndex = word.index + whole.length;
    } else if (!ONLY_PUNCTUATION.test(word[0])) unknown = { from: unknown?.from ?? word.index, to: words.lastIndex };
  }
  passUpTo(text.length);
  return shown;
}

function longestPhraseAt(
  byFirstWord: Map<string, Phrase[]>,
  text: string,
  at: number,
  word: string,
): { match: RegExpExecArray; sorts: Phrase['sorts'] } | undefined {
  let longest: ReturnType<typeof longestPhraseAt>;
  for (const firstWord of new Set([firstWordOf(word), ''])) {
    for (const { pattern, sorts } of byFirstWord.get(firstWord) ?? []) {
      pattern.lastIndex = at;
      const match = pattern.exec(text);
      if (match && match[0].length > (longest?.match[0].length ?? 0)) longest = { match, sorts };
    }
  }
  return longest;
}

function compile(phrase: string): Phrase {
  const pieces = phrase.split(/\{(\w+)\}/).map((piece, index): [string, Sort?] => {
    // A quote may have been escaped any number of times.
    if (index % 2 === 0) return [escapeRegExp(piece).replaceAll('"', String.raw`\\{0,7}"`)];
    const slot = SLOTS[piece];
    if (!slot) throw new Error(`"${phrase}" has a slot that does not exist`);
    return slot;
  });
  return {
    firstWord: firstWordOf(phrase),
    pattern: new RegExp(pieces.map(([pattern]) => `(${pattern})`).join('') + ENDS_WHOLE, 'iy'),
    sorts: pieces.map(([, sort]) => sort),
  };
}

function firstWordOf(text: string): string {
  return (FIRST_WORD.exec(text)?.[0] ?? '').toLowerCase();
}
