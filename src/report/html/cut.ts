// Which requests a page keeps of a log that has too many.

import { largestFirst } from '../../common/collections.ts';
import { formatCount } from '../../common/text.ts';
import { formatMs } from '../../common/time.ts';
import type { Chosen, Facts } from '../page/data.ts';
import type { StoredRequest } from './request-store.ts';

/** A row in the list takes a few hundred bytes, and the spans behind it some thousands. */
const MOST_LISTED = 50_000;
const MOST_WITH_SPANS = 10_000;
const MOST_SPAN_TEXT = 50_000_000;

export interface Cut {
  listed: Set<StoredRequest>;
  withSpans: Set<StoredRequest>;
  sentences: string[];
}

/**
 * Up to half of the room goes to what the links lead to, and the rest to the slowest operations. Each group of links has
 * an equal share of that half, so that thousands of stalls do not crowd out one outage.
 */
export function cutRequests(all: StoredRequest[], groups: Chosen[][], factsOf: (request: StoredRequest) => Facts): Cut {
  const slowestFirst = largestFirst(all, ({ durationMs }) => durationMs);
  const operations = slowestFirst.filter((request) => factsOf(request).kind === undefined);
  const ofGroups = groups.map((links) => inTurns(slowestFirst, links, factsOf));
  const cited = Array.from({ length: MOST_LISTED }, (_, turn) => ofGroups.flatMap((own) => own[turn] ?? [])).flat();
  const choose = (most: number): StoredRequest[] =>
    [...new Set([...cited.slice(0, most / 2), ...operations.slice(0, most), ...cited])].slice(0, most);

  const listed = new Set(choose(MOST_LISTED));
  let length = 0;
  const withSpans = new Set(
    choose(MOST_WITH_SPANS).filter((request) => {
      length += request.length;
      return length <= MOST_SPAN_TEXT;
    }),
  );
  const sentences = [
    describeCut('lists', operations, listed, all.length),
    describeCut('has the spans and fields of', operations, withSpans, all.length),
  ].filter((sentence) => sentence !== undefined);
  return { listed, withSpans, sentences };
}

/** Each link's slowest request, then each link's second, and so on. So a small stall stays whole. */
function inTurns(
  slowestFirst: StoredRequest[],
  links: Chosen[],
  factsOf: (request: StoredRequest) => Facts,
): StoredRequest[] {
  const taken = new Map(links.map((facts) => [Object.entries(facts)[0]?.join(' '), 0]));
  const takeTurn = (link: string): number => {
    const turn = taken.get(link);
    if (turn !== undefined) taken.set(link, turn + 1);
    return turn ?? Infinity;
  };
  // A request that several links lead to goes at the earliest of its turns.
  const turns = slowestFirst.map((request) => {
    const own = Object.entries(factsOf(request)).flatMap(([fact, values = []]) =>
      [values].flat().map((value) => takeTurn(`${fact} ${value}`)),
    );
    return { request, turn: request.isExample ? 0 : Math.min(...own) };
  });
  return turns
    .filter(({ turn }) => turn < Infinity)
    .sort((a, b) => a.turn - b.turn)
    .map(({ request }) => request);
}

function describeCut(
  verb: string,
  operations: StoredRequest[],
  kept: Set<StoredRequest>,
  total: number,
): string | undefined {
  const left = operations.filter((request) => !kept.has(request));
  const othersLeft = total - kept.size - left.length;
  const others = `${formatCount(othersLeft)} of etcd's records, watches and lone calls`;
  if (!left[0]) return othersLeft > 0 ? `This page ${verb} every request, and all but ${others}.` : undefined;
  const share = `${formatCount(operations.length - left.length)} of ${formatCount(operations.length)} requests`;
  const which = `all that took over ${formatMs(left[0].durationMs)}, and the slowest of each condition, stall and row in the tables`;
  return `This page ${verb} ${share}: ${which}.${othersLeft > 0 ? ` It leaves out ${others} too.` : ''}`;
}
