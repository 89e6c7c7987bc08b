import { formatCount } from '../../common/text.ts';
import type { Catalogue } from './catalogue.ts';
import type { Listing } from './listing.ts';
import type { Filters } from './state.ts';

/** Why the list is longer or shorter than one would think. */
export function remarksOn(listing: Listing, filters: Filters, catalogue: Catalogue): string[] {
  const { requests, foundBy, ignoresFilters } = listing;
  const all = catalogue.data.requests;
  const pastCut = (countInFindings(filters, catalogue) ?? 0) - requests.length;
  const searchesWords = filters.search.trim() !== '' && foundBy === 'all';
  const withoutFields = searchesWords ? all.filter(({ bars }) => bars.length === 0).length : 0;
  const routine = filters.facts.failed ? requests.filter(({ isRoutineError }) => isRoutineError).length : 0;
  return [
    ignoresFilters && 'Found by its id, outside the other filters.',
    foundBy === 'time' && 'Found by the time alone: none has all the words.',
    pastCut > 0 && `${formatCount(pastCut)} more are past the cut.`,
    withoutFields > 0 && `Of ${formatCount(withoutFields)} past the cut, only names and tags were searched.`,
    routine > 0 && `${formatCount(routine)} with an error that clients expect, which is no harm.`,
  ].filter((remark) => typeof remark === 'string');
}

/** Known only when the one filter is a stall or a table's row. */
function countInFindings({ facts, search, during }: Filters, catalogue: Catalogue): number | undefined {
  const [only, another] = Object.entries(facts).filter(([, value]) => value !== undefined);
  if (!only || another || during || search) return undefined;
  const links = catalogue.data.tables.flatMap(({ rows }) => rows.flatMap(({ link }) => link ?? []));
  const link = links.find(({ fact, value }) => fact === only[0] && value === only[1]);
  return link?.count ?? catalogue.stall(facts.stall)?.operations;
}
