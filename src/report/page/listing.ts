import { groupBy } from '../../common/collections.ts';
import { overlaps } from '../../diagnose/periods.ts';
import { type Catalogue, periodOf } from './catalogue.ts';
import { FACTS, type OtherKind, type PageRequest } from './data.ts';
import type { Search } from './search.ts';
import type { Filters } from './state.ts';

export interface Listing {
  /** Slowest first. */
  requests: PageRequest[];
  /** How many of each other kind pass the filters too. They are no operations, so they are listed only on demand. */
  unlisted: [OtherKind, number][];
  /** An id in the search found them, though a filter would hide one. */
  ignoresFilters: boolean;
}

export function listRequests(catalogue: Catalogue, search: Search, filters: Filters): Listing {
  const { facts, during } = filters;
  const wanted = FACTS.flatMap((fact) => (facts[fact] === undefined ? [] : { fact, value: facts[fact] }));
  const passes = (request: PageRequest): boolean =>
    wanted.every(({ fact, value }) => catalogue.valuesOf(request, fact).includes(value)) &&
    (!during || overlaps(during, periodOf(request)));

  const identified = search.byId(filters.search);
  if (identified.length > 0) return { requests: identified, unlisted: [], ignoresFilters: !identified.every(passes) };

  const tests = search.testsOf(filters.search);
  const passing = catalogue.data.requests.filter((request) => passes(request) && tests.every((test) => test(request)));
  if (facts.kind || facts.id) return { requests: passing, unlisted: [], ignoresFilters: false };
  const byKind = groupBy(passing, (request) => request.facts.kind);
  return {
    requests: byKind.get(undefined) ?? [],
    unlisted: [...byKind].flatMap(([kind, { length }]) => (kind ? [[kind, length]] : [])),
    ignoresFilters: false,
  };
}
