import { formatCount } from '../../common/text.ts';
import type { Catalogue } from './catalogue.ts';
import { type Chosen, FACTS } from './data.ts';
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
  const quick = requests.filter(({ facts }) => facts.speed === 'quick').length;
  return [
    quick > 0 && quick < requests.length && `${formatCount(quick)} of these failed quickly.`,
    ignoresFilters && 'Found by its id, outside the other filters.',
    foundBy === 'time' && 'Found by the time alone: none has all the words.',
    pastCut > 0 &&
      `${formatCount(pastCut)} more are ${catalogue.data.cuts.length > 0 ? 'past the cut' : 'counted, but not listed'}.`,
    withoutFields > 0 && `Of ${formatCount(withoutFields)} past the cut, only names and tags were searched.`,
    routine > 0 && `${formatCount(routine)} with an error that clients expect, which is no harm.`,
  ].filter((remark) => typeof remark === 'string');
}

/** Why the list is empty. */
export function describeAbsence(
  { unlisted, absentId }: Listing,
  { facts, search, during }: Filters,
  catalogue: Catalogue,
): string {
  const cut = catalogue.data.cuts.length > 0 ? ' It may be past the cut.' : '';
  if (absentId) return describeAbsentId(absentId, catalogue);
  if (unlisted.length > 0) return 'No request matches, but what is under "Not counted" does.';
  const blamed = facts.condition ?? facts.incident;
  const fact = facts.condition ? 'condition' : 'incident';
  const hasNone = blamed && !catalogue.data.requests.some((each) => catalogue.valuesOf(each, fact).includes(blamed));
  if (hasNone) return `No request can be listed for this ${fact}. Its lines are its evidence.`;
  const isFiltered = during || Object.values(facts).some(Boolean);
  if (!search.trim()) return `No request passes the filters.${cut}`;
  return `No slow or failed request has all of these words${isFiltered ? ', and passes the other filters' : ''}.${cut}`;
}

export function describeAbsentId(id: string, { data }: Catalogue): string {
  const cut = data.cuts.length > 0 ? ' be past the cut,' : '';
  return `No request has the id ${id}. It may have been quick and gone well,${cut} or be in another log.`;
}

/** Known only when the filters are a stall, or a link of a table. */
function countInFindings({ facts, search, during }: Filters, catalogue: Catalogue): number | undefined {
  if (during || search) return undefined;
  const keyOf = (chosen: Chosen): string =>
    JSON.stringify(FACTS.map((fact) => (fact === 'speed' && !catalogue.hasQuickFailures ? undefined : chosen[fact])));
  const links = catalogue.data.tables.flatMap(({ rows }) => rows.flatMap((row) => row.links ?? []));
  const link = links.find((each) => each && keyOf(each.facts) === keyOf(facts));
  return link?.count ?? (keyOf({ stall: facts.stall }) === keyOf(facts) ? catalogue.stall(facts.stall)?.operations : 0);
}
