// An API server that stands still answers nothing and takes nothing in, and then many clients arrive at once. When etcd
// stands still nothing is answered either, but requests keep arriving, and those that follow are from the same clients.

import { firstWhere, largestFirst, sum } from '../common/collections.ts';
import { lengthOf, overlapping } from '../common/periods.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../common/time.ts';
import { SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import type { Silence } from '../model/record.ts';
import type { Operation } from './operation.ts';

export interface Freeze extends Period, Pick<Silence, 'position'> {
  /** That of the audit log. */
  writer: string;
  /** The programs that arrived at once as it ended, and had not been waiting inside. */
  clients: number;
  /** The slow operations that were running all through it. */
  caught: Operation[];
}

export interface AuditedLog extends Period {
  writer: string;
  requests: number;
  /** In order. */
  silences: Silence[];
}

export const AT_ONCE_MS = 30;
/** A request that was caught, or came in with the rush, ends within this of the server's waking. */
const WAKING_MS = 250;
/** More than this arriving through a silence shows that the server was listening. */
const MOST_STRAGGLERS = 2;
const FEWEST_CLIENTS = { withRequestCaught: 3, without: 4 };
/** Without a request caught: how long traffic must be steady on each side, and how far a rush must be above it. */
const STEADY = { ms: 3 * SECOND_MS, rushFactor: 4 };
/** Clients have given up by then, and a missing piece of the log is likelier. */
const LONGEST_MS = MINUTE_MS;

/** `operations` are those of the server that wrote the log, in order of their starts. */
export function findFreezes(log: AuditedLog, operations: Operation[]): Freeze[] {
  let running: Operation[] = [];
  let next = 0;
  const candidates = log.silences.flatMap((silence) => {
    const until = firstWhere(operations.length, (at) => (operations[at]?.first ?? 0) > silence.last + AT_ONCE_MS);
    running = running.concat(operations.slice(next, until)).filter(({ last }) => last > silence.first);
    next = until;
    return candidateOf(silence, running, log.writer) ?? [];
  });
  const withCaught = candidates.filter(({ caught }) => caught.length > 0);
  const withNone = candidates.filter(({ caught }) => caught.length === 0);
  const rushes = withNone.filter((freeze) => isRush(freeze, log));
  const proven = new Set(
    [
      ...seriesOf(withCaught, () => WAKING_MS).filter(holdsItsRequests),
      ...seriesOf(rushes, (freeze) => 2 * lengthOf(freeze)).filter((series) => breaksSteadyTraffic(series, log)),
    ].flat(),
  );
  // The first of a series often finds the server idle, and the next leaves no steady traffic to vouch for it.
  const likely = candidates.filter(
    (freeze) => proven.has(freeze) || (freeze.caught.length === 0 && endsInRush(freeze)),
  );
  return seriesOf(likely, () => WAKING_MS)
    .filter((series) => series.some((freeze) => proven.has(freeze)))
    .flat();
}

function endsInRush(freeze: Freeze): boolean {
  return freeze.clients >= FEWEST_CLIENTS.withRequestCaught && lengthOf(freeze) <= LONGEST_MS;
}

/** Undefined when the server gave signs of life through the silence. */
function candidateOf(silence: Silence, running: Operation[], writer: string): Freeze | undefined {
  const arrivals = [...silence.arrivals, ...running.map(({ first, client = '' }) => ({ ms: first, client }))];
  const waking = silence.last - WAKING_MS;
  const waiting = new Set(
    running.filter(({ first, last }) => first < waking && last > waking).map(({ client }) => client),
  );
  const newcomers = arrivals.filter(({ ms, client }) => ms >= waking && !waiting.has(client));
  const rushes = newcomers.slice(0, 100).map(({ ms: from }) => {
    const atOnce = newcomers.filter(({ ms }) => ms >= from && ms <= from + AT_ONCE_MS);
    return { from, clients: new Set(atOnce.map(({ client }) => client)).size };
  });
  const [{ from, clients } = { from: silence.last, clients: 0 }] = largestFirst(rushes, (rush) => rush.clients);
  const last = Math.min(from, silence.last);
  // A block may be of a request that the audit policy leaves out, so its end is a sign too.
  const moments = [...arrivals.map(({ ms }) => ms), ...running.map((operation) => operation.last)];
  const signs = moments.filter((ms) => ms > silence.first && ms < last - AT_ONCE_MS);
  const first = signs.reduce((latest, ms) => Math.max(latest, ms), silence.first);
  const stragglers = signs.filter((ms) => ms > silence.first + WAKING_MS).length;
  if (last - first < SLOW_REQUEST_MS || stragglers > MOST_STRAGGLERS) return undefined;
  const caught = running.filter((operation) => operation.first <= first && operation.last >= last);
  return { first, last, clients, caught, writer, position: silence.position };
}

/** A process that is throttled or swapping stands still again and again. */
function seriesOf(freezes: Freeze[], longestPauseAfter: (freeze: Freeze) => number): Freeze[][] {
  const series: Freeze[][] = [];
  for (const freeze of freezes) {
    const previous = series.at(-1)?.at(-1);
    if (previous && freeze.first - previous.last <= longestPauseAfter(previous)) series.at(-1)?.push(freeze);
    else series.push([freeze]);
  }
  return series;
}

/** A request that is slow for its own reason does not end just as others rush in. */
function holdsItsRequests(series: Freeze[]): boolean {
  const rushes = series.filter(({ clients }) => clients > 1);
  return (
    sum(rushes, ({ clients }) => clients) >= FEWEST_CLIENTS.withRequestCaught &&
    rushes.length >= series.length / 3 &&
    rushes.some(({ last, caught }) => caught.some((operation) => operation.last <= last + WAKING_MS))
  );
}

/** After a gap in a busy log, as many arrive as at any other moment. */
function isRush(freeze: Freeze, log: AuditedLog): boolean {
  const usual = (log.requests / lengthOf(log)) * AT_ONCE_MS;
  const isLongEnough = lengthOf(freeze) >= SECOND_MS && lengthOf(freeze) <= LONGEST_MS;
  return isLongEnough && freeze.clients >= Math.max(FEWEST_CLIENTS.without, STEADY.rushFactor * usual);
}

/** In an idle cluster, timers that fire together make a silence and a rush all day long. */
function breaksSteadyTraffic(series: Freeze[], log: AuditedLog): boolean {
  const [{ first } = log] = series;
  const { last } = series.at(-1) ?? log;
  const longestUsualMs = Math.min(STEADY.ms, sum(series, lengthOf) / series.length) * 0.75;
  const sides = [
    { first: first - STEADY.ms, last: first - WAKING_MS },
    { first: last + WAKING_MS, last: last + STEADY.ms },
  ];
  const isSteady = (side: Period): boolean =>
    overlapping(log.silences, side).every((silence) => lengthOf(silence) < longestUsualMs);
  return log.first <= first - STEADY.ms && log.last >= last + SECOND_MS && sides.every(isSteady);
}
