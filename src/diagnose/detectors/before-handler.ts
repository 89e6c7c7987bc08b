// Authentication, the queue and authorization, which end before the handler and so before any block begins.

import { sum } from '../../common/collections.ts';
import { lengthOf, runsOf, spanning, unionOf, widened } from '../../common/periods.ts';
import { SECOND_MS } from '../../common/time.ts';
import { countOf, worstOf } from '../../evidence/events.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import type { Operation } from '../../evidence/operation.ts';
import { extentOfGroup, waitedMsOf } from '../../evidence/operation.ts';
import type { Wait } from '../../kubernetes/requests.ts';
import type { Basis } from '../../model/incident.ts';
import { type Condition, cluesIf, conditionOf, type Detector } from '../condition.ts';
import { CLIENT_SIGNALS, isBystander } from './connections.ts';
import { commonest, PAUSE_MS, runsBy } from './lines.ts';
import {
  basisOf,
  holdsMost,
  is,
  MAJORITY,
  operationsThat,
  ranking,
  shareOf,
  type Test,
  waitingFor,
} from './time-spent.ts';

/** A user with fewer requests waiting at once is in the queue, but does not fill it. */
const FILLING_REQUESTS = 2.5;
/** A burst at a client's start is refused now and then in any cluster, and so is a stale token. */
const REFUSING = { requests: 10, share: 0.01 };

/** A victim gets 429s too, but not this many, and not this share of all requests. */
const FLOODING = { requests: 100, share: 1 / 3 };
/** A server that has just started refuses these too, but not for this long. */
const LEADERS = /^system:kube-(?:scheduler|controller-manager)$/;
const FORBIDDEN_MS = 30 * SECOND_MS;

export const queueFull: Detector = (evidence) => {
  const { events, traffic, slowness } = evidence;
  const waiting = runsOf(waitingFor(evidence, 'queueing'), PAUSE_MS.short);
  const refusing = runsOf(events.naming('queue-full').all, PAUSE_MS.long).filter((run) => {
    const period = spanning(run);
    const isMany = countOf(run) >= Math.max(REFUSING.requests, REFUSING.share * traffic.during(period));
    return isMany || slowness.slow.during(widened(period, SECOND_MS)).length > 0;
  });
  return [
    ...waiting.map((run) => inQueue(run, is('queueing'), basisOf(run, is('queueing')))),
    ...refusing.map((run) => {
      const subject = commonest(run, (refusal) => refusal.subject);
      const own = countOf(run.filter((refusal) => refusal.subject === subject));
      const all = traffic.during(spanning(run));
      const isFlooding =
        all > 0 && own > FLOODING.share * all && own > MAJORITY * countOf(run) && own >= FLOODING.requests;
      return conditionOf('queue-full', { events: run, ...(isFlooding && { subject, basis: 'inferred' }) });
    }),
  ];
};

export const authenticationSlow: Detector = (evidence) =>
  runsOf(waitingFor(evidence, 'authentication'), PAUSE_MS.short).map((run) => {
    const isByOrder = holdsMost(run, ({ id, spentOn }) => id === 'authentication' && spentOn === undefined);
    const basis = basisOf(run, is('authentication'));
    return conditionOf('authentication-slow', {
      operations: run,
      basis,
      clues: cluesIf({ 'late-arrivals': isByOrder }),
    });
  });

export const authorizationSlow: Detector = (evidence) =>
  runsOf(waitingFor(evidence, 'authorization'), PAUSE_MS.short).map((run) =>
    conditionOf('authorization-slow', { operations: run, basis: basisOf(run, is('authorization')) }),
  );

/** A block that begins late measures the three together. A watch that starts late may have waited for its cache too. */
export const slowBeforeHandler: Detector = (evidence) => [
  ...runsOf(waitingFor(evidence, 'before-handler'), PAUSE_MS.long).map((run) =>
    whichWait(evidence, run, is('before-handler'), 'measured'),
  ),
  ...runsOf(evidence.events.of('slow-watch-list').all, PAUSE_MS.short).map((run) =>
    conditionOf('slow-before-handler', {
      events: run,
      worstMs: worstOf(run),
      basis: 'inferred',
      clues: ['watch-lists'],
    }),
  ),
];

export const authenticationFailing: Detector = (evidence) => [...refusedByServer(evidence), ...lockedOut(evidence)];

/** A program's own log says that it is one. */
function lockedOut(evidence: Evidence): Condition[] {
  const calls = evidence.events.of(...CLIENT_SIGNALS).all.filter(({ fault }) => fault === 'credentials');
  return runsBy(calls, ({ writer }) => writer, PAUSE_MS.long)
    .filter((run) => countOf(run) >= REFUSING.requests)
    .map((run) =>
      conditionOf('authentication-failing', {
        subject: evidence.coverage.programOf(run[0].writer),
        events: run,
        count: countOf(run),
        harm: 'failures',
        isBystander: isBystander(evidence, [run[0].writer], spanning(run)),
      }),
    );
}

function refusedByServer({ events, coverage }: Evidence): Condition[] {
  const lines = events
    .naming('credentials')
    .all.filter(
      ({ signal, status, writer }) =>
        status !== undefined || (!CLIENT_SIGNALS.includes(signal) && coverage.mayBeApiServer(writer)),
    );
  return runsOf(lines, PAUSE_MS.long).flatMap((run) => {
    const isDown = run.some(({ signal }) => signal === 'authenticator-failed');
    const requests = run.filter(({ status }) => status !== undefined);
    const count = Math.max(countOf(requests), countOf(run.filter(({ signal }) => signal === 'unauthenticated')));
    if (!isDown && count < REFUSING.requests) return [];
    // The server's own lines do not say whether it is one client's stale token, or everyone's.
    const harm = isDown ? 'failures' : undefined;
    const reason = commonest(run, (line) => line.reason);
    return conditionOf('authentication-failing', {
      events: run,
      count,
      harm,
      reason,
      clues: cluesIf({ 'authenticator-down': isDown }),
    });
  });
}

export const authorizationFailing: Detector = ({ events, coverage }) => {
  const calls = events.of('authorizer-failed').all.filter(({ writer }) => coverage.mayBeApiServer(writer));
  const forbidden = events
    .of('rejected')
    .all.filter(({ status, subject = '' }) => status === 403 && LEADERS.test(subject));
  return [
    ...runsOf(calls, PAUSE_MS.long).map((run) =>
      conditionOf('authorization-failing', {
        events: run,
        harm: 'failures',
        reason: commonest(run, ({ reason }) => reason),
      }),
    ),
    ...runsOf(forbidden, PAUSE_MS.short)
      .filter((run) => lengthOf(spanning(run)) >= FORBIDDEN_MS && run.some(({ action }) => action?.endsWith(' leases')))
      .map((run) =>
        conditionOf('authorization-failing', {
          events: run,
          count: countOf(run),
          harm: 'failures',
          clues: ['forbidden'],
        }),
      ),
  ];
};

/** For time that is known to lie before the handler. `basis` is that of knowing so. */
export function whichWait(evidence: Evidence, operations: Operation[], test: Test, basis: Basis): Condition {
  const waiting = shareOf(operations, test);
  const mayBe = (wait: Wait): number =>
    shareOf(operations, (spent, operation) => test(spent, operation) && operation.traits.possibleWaits.includes(wait)) /
    waiting;
  const mayBeQueue = mayBe('queue') > MAJORITY;
  if (mayBeQueue && isQueueLike(evidence, operations, test)) return inQueue(operations, test, 'inferred');
  const isShownLate = shareOf(operations, is('authentication')) > waiting / 3;
  if (isShownLate || (!mayBeQueue && mayBe('authorization') <= MAJORITY))
    return conditionOf('authentication-slow', { operations, basis: 'inferred' });
  // In a quiet log, only some requests have an event soon after their first to show that it was prompt.
  const wasPrompt = mayBe('authentication') < 2 / 3;
  const isOnlyPeople = !operationsThat(operations, test).some(({ traits }) => traits.isSystem);
  if (wasPrompt && isOnlyPeople && mayBe('authorization') > MAJORITY)
    return conditionOf('authorization-slow', { operations, basis: 'inferred', clues: ['prompt-arrivals'] });
  return conditionOf('slow-before-handler', { operations, basis });
}

export function wasQueueFull({ events }: Evidence, operations: Operation[]): boolean {
  return events.naming('queue-full').during(widened(spanning(operations), SECOND_MS)).length > 0;
}

export function isQueueLike(evidence: Evidence, operations: Operation[], test: Test): boolean {
  return wasQueueFull(evidence, operations) || fillerOf(operations, test) !== undefined;
}

/** Not whoever got the most 429s, which is as often a victim that retries. */
function fillerOf(operations: Operation[], test: Test): Pick<Condition, 'subject' | 'share' | 'count'> | undefined {
  const [first] = ranking(operations, test, (_spent, { who }) => who);
  if (!first || first.share <= MAJORITY) return undefined;
  const own = operations.filter(({ who }) => who === first.name);
  const atOnce = sum(own, waitedMsOf) / sum(unionOf(own.map(extentOfGroup)), lengthOf);
  return atOnce >= FILLING_REQUESTS
    ? { subject: first.name, share: first.share, count: Math.round(atOnce) }
    : undefined;
}

function inQueue(operations: Operation[], test: Test, basis: Basis): Condition {
  return conditionOf('queue-full', { operations, basis, ...fillerOf(operations, test) });
}
