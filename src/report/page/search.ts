// Makes sense of what is typed, or pasted from a log, into the search box.

import { getOrAdd } from '../../common/collections.ts';
import { formatMs } from '../../common/time.ts';
import type { Catalogue } from './catalogue.ts';
import { FACTS, type PageRequest } from './data.ts';
import { causesOf, phrasesOf, type Test, testsOfPhrase } from './search-phrases.ts';
import { findTime } from './search-time.ts';

const MARKED_ID = /(?<=trace\[)\d+|[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}/gi;
/** With whatever brackets were selected along with it. A shorter number is more likely a status or a count. */
const BARE_NUMBER = /^\W*(\d{5,20})\W*$/;
/** Of a pasted text. Each takes a pass over all requests. */
const MOST_IDS = 200;
const BEGINNING_OF_ID = /^[\da-f]{8}[\da-f-]*$/;
/** What a block prints around its names and figures. */
const DECORATION = /total time:|---|[{}[\]]/g;
const PUNCTUATION_AT_ENDS = /^[(:]+|[):]+$/g;
const PAIR = /^(?<key>[\w./-]+)[:=](?<value>.+)$/;
const PLACE = /.:\d+$/;
/** `Stall 4` is one word, as `stall:4` is. */
const NUMBERED = /\b(stall|incident|condition) (?=\d)/g;
const DURATION = /^[\d.]+m?s$/;
/** What audit events and httplog lines call the fields that a block has. */
const FIELD_NAMES = new Map(
  Object.entries({
    username: 'user',
    useragent: 'user-agent',
    code: 'status',
    resp: 'status',
    requesturi: 'url',
    uri: 'url',
    srcip: 'client',
    sourceips: 'client',
  }),
);

export interface Query {
  /** Set when the text has a time. */
  ranThen?: Test;
  hasWords: Test;
  /** One that the text has, and that may be a request's. */
  id?: string;
}

export class Search {
  readonly #catalogue: Catalogue;
  #phrases: Map<string, Test[]> | undefined;
  readonly #texts = new Map<PageRequest, string>();

  constructor(catalogue: Catalogue) {
    this.#catalogue = catalogue;
  }

  /** The requests whose ids the text has, as a whole pasted line does. */
  byId(text: string): PageRequest[] {
    const ids = BARE_NUMBER.exec(text)?.slice(1) ?? text.match(MARKED_ID) ?? [];
    return [...new Set([...new Set(ids)].slice(0, MOST_IDS).flatMap((id) => this.#catalogue.withId(id)))];
  }

  queryOf(text: string): Query {
    const { offsetMs, lanes } = this.#catalogue.data;
    const time = findTime(text);
    const plain = withoutDecoration((time?.rest ?? text).replace(/":\s*\[?/g, ':')).replace(NUMBERED, '$1:');
    // A key with no value says nothing, and a request does not keep it.
    const words = plain.split(/[\s,]+/).filter((word) => !/^[\w-]+:$/.test(word));
    const tests = words
      .map((word) => word.replace(PUNCTUATION_AT_ENDS, ''))
      .filter(Boolean)
      .map((word) => this.#testOfPair(word) ?? this.#testOfWord(word));
    this.#phrases ??= phrasesOf(this.#catalogue);
    const phrases = testsOfPhrase(text, this.#phrases, this.#catalogue);
    return {
      id: text.match(MARKED_ID)?.[0],
      ranThen: time && ((request) => time.isDuring(request, [offsetMs, lanes[request.lane]?.offsetMs ?? offsetMs])),
      hasWords: (request) => phrases.some((test) => test(request)) || tests.every((test) => test(request)),
    };
  }

  /** `name:node-1` is not `name:node-10`, unless it is only the beginning of what is being typed. */
  #testOfPair(word: string): Test | undefined {
    const { key, value } = PAIR.exec(word)?.groups ?? {};
    if (!key) return undefined;
    const field = `\n${FIELD_NAMES.get(key) ?? key}:${value}`;
    const tests = [`${field}\n`, field].map((text) => (request: PageRequest) => this.#textOf(request).includes(text));
    return tests.find((test) => this.#catalogue.data.requests.some(test));
  }

  #testOfWord(word: string): Test {
    const byShape = testByShape(word);
    return (request) => this.#textOf(request).includes(word) || byShape?.(request) === true;
  }

  /** A line for each name, and for each field as `key:value`. */
  #textOf(request: PageRequest): string {
    return getOrAdd(this.#texts, request, () => {
      const { name, bars, facts, error = '' } = request;
      const searchable = FACTS.filter((fact) => fact !== 'server' && fact !== 'id');
      const known = searchable.flatMap((fact) => this.#catalogue.valuesOf(request, fact).map((value) => [fact, value]));
      const method = facts.verb ? [['verb', name.split(' ')[0]]] : [];
      const fields = [...known, ...method, ...bars.flatMap((bar) => bar.fields)].map((field) => field.join(':'));
      const lines = [
        name,
        error,
        ...causesOf(request, this.#catalogue),
        ...bars.flatMap((bar) => [bar.name, bar.error ?? '']),
        ...fields,
      ];
      return withoutDecoration(`\n${lines.join('\n')}\n`);
    });
  }
}

function withoutDecoration(text: string): string {
  return text.toLowerCase().replaceAll('"', '').replace(DECORATION, ' ');
}

/** A file's name would match all of its requests, so it counts only with a line's number. */
function testByShape(word: string): Test | undefined {
  if (PLACE.test(word))
    return ({ place, bars }) =>
      [place, ...bars.map(({ source }) => source)].some((at) => at?.toLowerCase().endsWith(word));
  if (BEGINNING_OF_ID.test(word)) return ({ ids }) => ids.some((id) => id.startsWith(word.replaceAll('-', '')));
  if (!DURATION.test(word)) return undefined;
  // The page rounds, and the log cuts off.
  const isIt = (ms?: number): boolean => ms !== undefined && (formatMs(ms) === word || `${Math.floor(ms)}ms` === word);
  return ({ durationMs, bars }) => isIt(durationMs) || bars.some((bar) => isIt(bar.durationMs) || isIt(bar.printedMs));
}
