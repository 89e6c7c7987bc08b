// What a client did to the API server, or to itself.

import { lengthOf, runsOf, spanning } from '../../common/periods.ts';
import { SECOND_MS } from '../../common/time.ts';
import { countOf, type LogEvent, worstOf } from '../../evidence/events.ts';
import type { Operation } from '../../evidence/operation.ts';
import { countOperations } from '../../evidence/operation.ts';
import { type Condition, conditionOf, type Detector } from '../condition.ts';
import { commonest, PAUSE_MS, runsBy } from './lines.ts';
import { etcdWorkDuring } from './store.ts';
import {
  basisOf,
  holdsMost,
  is,
  leaderOf,
  MAJORITY,
  ranking,
  shareOf,
  type Test,
  waitingFor,
  wasFrozen,
} from './time-spent.ts';

/** One client's lists are the cause, rather than what was hit first, from this many and this share of the time. */
const FLOOD = { lists: 3, share: 2 / 3 };
/** A controller that takes the lead is as busy, but for two seconds. */
const STORM = { ms: 5 * SECOND_MS, pauseMs: 2 * SECOND_MS };
/** A server that has just started refuses everyone, but for a second. */
const LOOP = { requests: 20, ms: 3 * SECOND_MS, perSecond: 5, pauseMs: 2 * SECOND_MS };
/** Discovery makes any kubectl wait a second or two. */
const FELT_THROTTLING_MS = 5 * SECOND_MS;

export const heavyLists: Detector = (evidence) => {
  const requests = evidence.slowness.slow.all.filter(
    (operation) => operation.traits.program === 'api-server' && !wasFrozen(operation),
  );
  // Large lists make the store slow, for others too, though nothing is wrong with it.
  const floods = runsOf(requests, PAUSE_MS.long).flatMap((run) => {
    const { scans, waits } = etcdWorkDuring(evidence, spanning(run));
    return (waits <= scans && oneClientsLists(run, ({ id }) => id === 'etcd' || id === 'client')) || [];
  });
  return [
    ...floods,
    ...runsOf(waitingFor(evidence, 'client'), PAUSE_MS.short).flatMap((run) => largeResponses(run) ?? []),
  ];
};

export function oneClientsLists(operations: Operation[], test: Test): Condition | undefined {
  const inList: Test = (spent, operation) => operation.traits.sort === 'list' && test(spent, operation);
  const [first] = ranking(operations, inList, (_spent, { who }) => who);
  const share = (first?.share ?? 0) * shareOf(operations, inList);
  const lists = operations.filter(({ who, traits }) => who === first?.name && traits.sort === 'list');
  // An outage also fails the lists of a client that asks for nothing else.
  const haveFailed = countOperations(lists.filter(({ traits }) => traits.hasFailed)) > countOperations(lists) / 2;
  if (!first || share < FLOOD.share || countOperations(lists) < FLOOD.lists || haveFailed) return undefined;
  const clue = holdsMost(operations, is('etcd')) ? 'many-lists' : 'large-lists';
  return conditionOf('heavy-lists', {
    subject: first.name,
    operations,
    basis: 'inferred',
    count: countOperations(lists),
    share,
    clues: [clue],
  });
}

/** The time is in filtering, encoding and sending what was asked for. */
function largeResponses(operations: Operation[]): Condition | undefined {
  const test = is('client');
  const subject = leaderOf(operations, test, (_spent, { who }) => who);
  // Nothing about one small object is slow to send to many clients, unless the server is.
  if (!subject && !holdsMost(operations, (spent, { traits }) => spent.id === 'client' && traits.sort === 'list'))
    return undefined;
  const clue = holdsMost(operations, ({ spentOn }) => spentOn === 'cache') ? 'cached-lists' : 'large-responses';
  return conditionOf('heavy-lists', { subject, operations, basis: basisOf(operations, test), clues: [clue] });
}

export const requestStorm: Detector = ({ events, traffic }) =>
  runsBy(events.of('busy-client').all, ({ subject }) => subject, STORM.pauseMs).flatMap((run) => {
    const period = spanning(run);
    const share = countOf(run) / traffic.during(period);
    if (lengthOf(period) < STORM.ms || share <= MAJORITY) return [];
    return conditionOf('request-storm', { ...rateOf(run), share: Math.min(1, share) });
  });

export const retryLoop: Detector = ({ events }) => {
  const refused = [...events.of('rejected').all, ...events.naming('credentials').all.filter(({ status }) => status)];
  return runsBy(refused, ({ subject, status }) => `${status} ${subject}`, LOOP.pauseMs).flatMap((run) => {
    const loop = conditionOf('retry-loop', { ...rateOf(run), status: run[0].status });
    return countOf(run) >= LOOP.requests && lengthOf(loop) >= LOOP.ms && (loop.perSecond ?? 0) >= LOOP.perSecond
      ? loop
      : [];
  });
};

function rateOf(run: LogEvent[]): Partial<Condition> {
  const count = countOf(run);
  const perSecond = count / Math.max(1, lengthOf(spanning(run)) / SECOND_MS);
  return {
    subject: run[0]?.subject,
    events: run,
    count,
    perSecond,
    action: commonest(run, ({ action }) => action),
    harm: 'none',
  };
}

export const clientThrottling: Detector = ({ events, coverage }) =>
  runsBy(events.of('client-throttled').all, ({ writer }) => writer, PAUSE_MS.long)
    .filter((run) => worstOf(run) >= FELT_THROTTLING_MS)
    .map((run) =>
      conditionOf('client-throttling', {
        subject: coverage.programOf(run[0].writer),
        events: run,
        worstMs: worstOf(run),
        harm: 'delays',
      }),
    );
