// The page's own words, as searches.

import { getOrAdd } from '../../common/collections.ts';
import type { Catalogue } from './catalogue.ts';
import type { Fact, PageRequest } from './data.ts';
import { describeFact } from './wording.ts';

export type Test = (request: PageRequest) => boolean;

/** These count only as a whole search. Word by word, a culprit's name would find all its victims. */
export function phrasesOf(catalogue: Catalogue): Map<string, Test[]> {
  const phrases = new Map<string, Test[]>();
  const add = (fact: Fact, value: string, ...texts: string[]): void => {
    const test: Test = (request) => catalogue.valuesOf(request, fact).includes(value);
    for (const text of [describeFact(catalogue, fact, value), ...texts])
      getOrAdd(phrases, text.toLowerCase(), () => []).push(test);
  };
  for (const { key, title, cause } of catalogue.data.stalls) add('stall', key, title, cause);
  for (const { key, title, cause, conditions } of catalogue.data.incidents) {
    add('incident', key, title, cause);
    for (const condition of conditions) add('condition', condition.key, condition.title);
  }
  add('speed', 'quick');
  return phrases;
}

/** Some words in a row of a step's title count too, unless they begin with a name. */
export function testsOfPhrase(text: string, phrases: Map<string, Test[]>, catalogue: Catalogue): Test[] {
  const phrase = text.trim().toLowerCase();
  const conditions = /^[a-z']+ [a-z]/.test(phrase) ? catalogue.data.incidents.flatMap((each) => each.conditions) : [];
  const keys = new Set(conditions.filter(({ title }) => title.toLowerCase().includes(phrase)).map(({ key }) => key));
  const isOfStep: Test = ({ facts }) => facts.condition?.some((key) => keys.has(key)) === true;
  return [...(phrases.get(phrase) ?? []), ...(keys.size > 0 ? [isOfStep] : [])];
}

/** The causes and conditions that a request counts for, and what it waited for. They name nobody. */
export function causesOf({ facts, time = [] }: PageRequest, catalogue: Catalogue): string[] {
  const causes = [
    catalogue.stall(facts.stall),
    ...(facts.incident ?? []).map((key) => catalogue.incident(key)),
  ].flatMap((each) => each?.cause ?? []);
  return [
    ...causes.map((cause) => `cause:${cause.replace(/^probably | \(.*/gs, '')}`),
    ...(facts.condition ?? []).map((key) => `condition:${catalogue.condition(key)?.id}`),
    ...time.map(({ name }) => name),
  ];
}
