// Makes sense of what is typed, or pasted from a log, into the search box.

import { getOrAdd } from '../../common/collections.ts';
import { clockMs, DAY_MS, MINUTE_MS, modulo, parseOffset, SECOND_MS } from '../../common/time.ts';
import type { Catalogue } from './catalogue.ts';
import { FACTS, type PageRequest } from './data.ts';

type Test = (request: PageRequest) => boolean;

const MARKED_ID = /trace\[\d+\]|[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}/gi;
/** A shorter number is more likely a status or a count. */
const BARE_NUMBER = /^\s*\d{5,20}\s*$/;
// 03:30, 03:30:04.123456, 2026-07-10t03:30:04z, (03:30:04.123)
const CLOCK =
  /^\(?(?:\d{4}-\d\d-\d\dt)?(?<minute>\d\d?:\d\d)(?<second>:\d\d)?(?:\.\d+)?(?<zone>z|[+-]\d\d:?\d\d)?\)?\]*$/;
// 2026-07-10, 10-jul-2026, and klog's i0710
const DATE = /^\(?(?:\d{4}-\d\d-\d\d|\d\d-[a-z]{3}-\d{4}|[iwef]\d{4})$/;
const PAIR = /^(?<key>[\w./-]+)[:=](?<value>.+)$/;
const PLACE = /.:\d+$/;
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
  }),
);

export class Search {
  readonly #catalogue: Catalogue;
  readonly #texts = new Map<PageRequest, string>();

  constructor(catalogue: Catalogue) {
    this.#catalogue = catalogue;
  }

  /** The requests whose ids the text has, as a whole pasted line does. */
  byId(text: string): PageRequest[] {
    const ids = BARE_NUMBER.test(text) ? [text.trim()] : (text.match(MARKED_ID) ?? []);
    return [...new Set(ids.flatMap((id) => this.#catalogue.withId(id)))];
  }

  /** One test for each word. */
  testsOf(text: string): Test[] {
    const unquoted = text.toLowerCase().replace(/":\s+/g, ':').replaceAll('"', '');
    const words = unquoted.split(/[\s,{}]+/).filter(Boolean);
    const hasClock = words.some((word) => CLOCK.test(word));
    return words
      .filter((word) => !(hasClock && DATE.test(word)))
      .map((word) => this.#testOfClock(word) ?? this.#testOfPair(word) ?? this.#testOfWord(word));
  }

  /** It ran in that second or minute, by the page's clock or its own log's. */
  #testOfClock(word: string): Test | undefined {
    const { minute, second, zone } = CLOCK.exec(word)?.groups ?? {};
    const timeOfDay = minute && clockMs(`${minute.padStart(5, '0')}${second ?? ':00'}`);
    if (typeof timeOfDay !== 'number') return undefined;
    const { offsetMs, lanes } = this.#catalogue.data;
    const givenOffset = zone === undefined ? undefined : parseOffset(zone.toUpperCase());
    const lengthMs = second ? SECOND_MS : MINUTE_MS;
    return ({ start, durationMs, lane }) => {
      const offsets = givenOffset === undefined ? [offsetMs, lanes[lane]?.offsetMs ?? offsetMs] : [givenOffset];
      return offsets.some((offset) => modulo(start + offset + durationMs - timeOfDay, DAY_MS) < durationMs + lengthMs);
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

  /** A file's name would match all of its requests, so it counts only with a line's number. */
  #testOfWord(word: string): Test {
    const isPlace = PLACE.test(word);
    return (request) => this.#textOf(request).includes(word) || (isPlace && request.place.toLowerCase().endsWith(word));
  }

  /** A line for each name, and for each field as `key:value`. */
  #textOf(request: PageRequest): string {
    return getOrAdd(this.#texts, request, () => {
      const { name, bars, facts } = request;
      const searchable = FACTS.filter((fact) => fact !== 'server' && fact !== 'id');
      const known = searchable.flatMap((fact) => this.#catalogue.valuesOf(request, fact).map((value) => [fact, value]));
      const method = facts.verb ? [['verb', name.split(' ')[0]]] : [];
      const fields = [...known, ...method, ...bars.flatMap((bar) => bar.fields)].map((field) => field.join(':'));
      const lines = [name, ...bars.flatMap((bar) => [bar.name, bar.error ?? '']), ...fields];
      return `\n${lines.join('\n')}\n`.toLowerCase().replaceAll('"', '');
    });
  }
}
