import { groupBy } from '../../common/collections.ts';
import { overlaps, periodFrom } from '../../common/periods.ts';
import type { Catalogue } from './catalogue.ts';
import { FACTS, type OtherKind, type PageRequest } from './data.ts';
import type { Search } from './search.ts';
import type { Filters } from './state.ts';

export interface Listing {
  /** Slowest first. */
  requests: PageRequest[];
  /** How many of each other kind pass the filters too. They are no operations, so they are listed only on demand. */
  unlisted: [OtherKind, number][];
  /** Which part of the search found them. A pasted line has words that no request keeps, beside its id or time. */
  foundBy: 'id' | 'time' | 'all';
  /** Their id found them, though a filter would hide one. */
  ignoresFilters?: boolean;
  /** The search has it, and no request. */
  absentId?: string;
}

export function listRequests(catalogue: Catalogue, search: Search, filters: Filters): Listing {
  const { facts, during } = filters;
  const wanted = FACTS.flatMap((fact) => (facts[fact] === undefined ? [] : { fact, value: facts[fact] }));
  const passes = (request: PageRequest): boolean =>
    wanted.every(({ fact, value }) => catalogue.valuesOf(request, fact).includes(value)) &&
    (!during || overlaps(during, periodFrom(request)));

  const identified = search.byId(filters.search);
  if (identified.length > 0)
    return { requests: identified, unlisted: [], foundBy: 'id', ignoresFilters: !identified.every(passes) };

  const { ranThen, hasWords, id } = search.queryOf(filters.search);
  const candidates = catalogue.data.requests.filter((request) => passes(request) && (!ranThen || ranThen(request)));
  const withWords = candidates.filter(hasWords);
  // A line that names its request is of no other.
  const foundBy = ranThen && !id && withWords.length === 0 && candidates.length > 0 ? 'time' : 'all';
  const found = foundBy === 'time' ? candidates : withWords;
  if (facts.kind || facts.id) return { requests: found, unlisted: [], foundBy, absentId: id };
  const byKind = groupBy(found, (request) => request.facts.kind);
  return {
    requests: byKind.get(undefined) ?? [],
    unlisted: [...byKind].flatMap(([kind, { length }]) => (kind ? [[kind, length]] : [])),
    foundBy,
    absentId: id,
  };
}
