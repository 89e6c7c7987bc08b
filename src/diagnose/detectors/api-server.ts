// Whether the API server itself was there, and running.

import { basename } from 'node:path';
import { groupBy, sum } from '../../common/collections.ts';
import { lengthOf, overlapping, runsOf, spanning, unionOf } from '../../common/periods.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../../common/time.ts';
import { countOf, type LogEvent } from '../../evidence/events.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { AT_ONCE_MS, type Freeze } from '../../evidence/freezes.ts';
import type { Operation } from '../../evidence/operation.ts';
import { countOperations, endsOf, startsOf } from '../../evidence/operation.ts';
import { isBundle } from '../../kubernetes/programs.ts';
import type { SignalId } from '../../model/event.ts';
import type { TimedLine } from '../../model/incident.ts';
import { type Clue, type Condition, conditionOf, type Detector } from '../condition.ts';
import { after, before, commonest, of, PAUSE_MS, runsBy } from './lines.ts';
import { holdsMost, ranking, type Test, wasFrozen } from './time-spent.ts';

/** From its first line until it serves. */
const LONGEST_START_MS = 2 * MINUTE_MS;
/** Before its version, a server that has a log of its own prints only its flags. */
const LONGEST_PRELUDE_MS = 5 * SECOND_MS;
/** The kubelet waits up to this long before it restarts a container. */
export const LONGEST_BACKOFF_MS = 6 * MINUTE_MS;
/** After it begins to serve, caches fill and clients list again. */
const WARMING_MS = 15 * SECOND_MS;
const SHORTEST_RESTART_MS = 1.5 * SECOND_MS;
const ENDINGS: SignalId[] = ['api-stopping', 'api-crashed', 'command-failed'];
const ITSELF = 'system:apiserver';
/** With this share of the explained time, one webhook or store is a likelier cause than the server. */
const SOLE_SUSPECT_SHARE = 2 / 3;
/** The share of starts and ends that fall at another client's, and of the time that lies in long gaps between them. */
const IN_STEP = { operations: 4, sharedMoments: 0.6, gapMs: 300, inGaps: 0.8 };
/** A CRD that is deleted makes its cache fail once or twice. */
const FEWEST_CACHE_FAILURES = 3;

export const startUp: Detector = ({ events, coverage }) => {
  const served = events.of('api-serving').all.filter(({ writer }) => coverage.isApiServer(writer));
  return [...served, ...events.of('etcd-ready').all].map((ready) => {
    const isEtcd = ready.signal === 'etcd-ready';
    const starts = events.of(isEtcd ? 'etcd-starting' : 'api-starting').during(before(ready.last, LONGEST_START_MS));
    // It serves before it has read the roles.
    const refused = events.of('rejected').during(after(ready.last, 2 * SECOND_MS));
    return conditionOf('start-up', {
      events: [...starts.filter(of(ready.writer)).slice(-1), ready],
      count: isEtcd ? undefined : countOf(refused.filter(({ status }) => status === 403)) || undefined,
      atMs: ready.last,
      last: ready.last + WARMING_MS,
      harm: 'none',
      clues: [isEtcd ? 'etcd-started' : 'api-server-started'],
    });
  });
};

/** It stopped, crashed, or started again without a word. */
export const apiServerDown: Detector = (evidence) => {
  const { events, coverage, audit } = evidence;
  // One that fails as it starts logs little but its version and its error.
  const logged = (signal: SignalId, writer: string): boolean => events.of(signal).all.some(of(writer));
  const isOwn = ({ writer }: LogEvent): boolean =>
    coverage.isApiServer(writer) ||
    (coverage.mayBeApiServer(writer) && logged('api-starting', writer) && logged('command-failed', writer));
  const restarts = events
    .of('api-starting')
    .all.filter(isOwn)
    .flatMap((start) => restartAt(evidence, start));
  const told = new Set(restarts.flatMap((restart) => restart.events));
  const ends = events.of(...ENDINGS).all.filter((end) => isOwn(end) && !told.has(end));
  // A server that has just started is its own busiest client.
  const unlogged = audit.all.flatMap(({ writer, silences }) =>
    silences.flatMap((silence) => {
      const rush = events
        .of('busy-client')
        .during(after(silence.last, 2 * SECOND_MS))
        .filter((line) => line.subject === ITSELF && line.writer === writer);
      if (
        rush.length === 0 ||
        lengthOf(silence) < SHORTEST_RESTART_MS ||
        events.of('api-starting').during(silence).length > 0
      )
        return [];
      const { first, last } = silence;
      const subject = evidence.coverage.processOf(writer);
      return conditionOf('apiserver-down', {
        subject,
        events: rush,
        first,
        last,
        backMs: last,
        basis: 'inferred',
        harm: 'failures',
        clues: ['restart-in-audit-log'],
      });
    }),
  );
  return [...restarts, ...ends.map((end) => down(evidence, end.writer, [end], {})), ...unlogged];
};

/** Empty for a first start. */
function restartAt(evidence: Evidence, start: LogEvent): Condition[] {
  const { events, coverage, audit } = evidence;
  const isSameServer = ({ writer }: LogEvent): boolean => coverage.nameOf(writer) === coverage.nameOf(start.writer);
  const previous = events
    .of('api-starting')
    .during(before(start.last - 1, LONGEST_BACKOFF_MS))
    .findLast(isSameServer);
  const since = { first: previous?.last ?? start.last - LONGEST_BACKOFF_MS, last: start.last };
  const end = events
    .of(...ENDINGS)
    .during(since)
    .findLast(isSameServer);
  const serving = events.of('api-serving').during(after(start.last, LONGEST_START_MS)).find(isSameServer);
  const silence = audit.all
    .flatMap(({ silences }) => overlapping(silences, start))
    .find((gap) => lengthOf(gap) >= SHORTEST_RESTART_MS && gap.last >= (serving ?? start).last - SECOND_MS);
  // Only a program that had the lead renews it, so the server had been up.
  const renewals = events
    .of('renewal-failed')
    .during(since)
    .filter(({ reason }) => reason === 'refused');
  if (!end && !silence && renewals.length === 0 && !hasRunBefore(evidence, start)) return [];
  const first = end?.first ?? silence?.first ?? renewals[0]?.first ?? start.first;
  const lines = [end, start, serving].filter((line) => line !== undefined);
  return [down(evidence, start.writer, lines, { first, backMs: serving?.last })];
}

/** Several pods' logs may stand end to end in one file, and then the lines before a start go on past it. */
function hasRunBefore(evidence: Evidence, start: LogEvent): boolean {
  const { events, coverage, logs, slowness } = evidence;
  const name = coverage.nameOf(start.writer);
  const isAbove = ({ position }: LogEvent | Operation): boolean =>
    position.file === start.position.file && position.line < start.position.line;
  const later = { first: start.last + SECOND_MS, last: Infinity };
  if (
    [
      ...events.of('api-starting', 'api-serving', 'request-error').during(later),
      ...slowness.slow.during(after(later.first, LONGEST_BACKOFF_MS)),
    ].some(isAbove)
  )
    return false;
  const servedBefore = events
    .of('api-serving')
    .all.some(({ writer, last }) => last < start.last && coverage.nameOf(writer) === name);
  const began = logs.all
    .filter(({ writer }) => coverage.nameOf(writer) === name)
    .map(({ writer }) => evidence.extentOf(writer));
  const isOwnLog = logs.get(start.writer)?.isApiServers && !isBundle(basename(coverage.programOf(start.writer)));
  return servedBefore || spanning(began).first < start.last - (isOwnLog ? LONGEST_PRELUDE_MS : LONGEST_START_MS);
}

function down({ coverage }: Evidence, writer: string, lines: LogEvent[], times: Partial<Condition>): Condition {
  const signal = lines[0]?.signal;
  const clue: Clue = signal === 'api-starting' ? 'killed' : signal === 'api-stopping' ? 'stopped' : 'crashed';
  const harm = clue === 'stopped' ? 'none' : 'failures';
  return conditionOf('apiserver-down', {
    subject: coverage.nameOf(writer),
    events: lines,
    harm,
    count: 1,
    clues: [clue],
    ...times,
  });
}

export const apiServerFrozen: Detector = (evidence) => {
  const { events, slowness } = evidence;
  const isOnlyUnlogged = (freeze: Period): boolean =>
    events.of('api-starting', 'audit-events-lost').during(freeze).length > 0 ||
    events
      .of('busy-client')
      .during(after(freeze.last, 2 * SECOND_MS))
      .some(({ subject }) => subject === ITSELF);
  const byLog = groupBy(
    slowness.freezes.filter((freeze) => !isOnlyUnlogged(freeze)),
    ({ writer }) => writer,
  );
  return [...byLog].flatMap(([writer, freezes]) =>
    runsOf(freezes, PAUSE_MS.short).map((run) =>
      conditionOf('apiserver-frozen', {
        ...spanning(run),
        subject: evidence.coverage.processOf(writer),
        operations: [...new Set(run.flatMap(({ caught }) => caught))].filter(wasFrozen),
        lines: run.map(lineAfter),
        basis: 'inferred',
        harm: 'delays',
        count: run.length,
        worstMs: run.reduce((longest, freeze) => Math.max(longest, lengthOf(freeze)), 0),
      }),
    ),
  );
};

function lineAfter({ position: { file, line }, last }: Freeze): TimedLine {
  return { file, line, text: 'the first response after the silence', atMs: last };
}

/** Where no audit log shows a freeze, its mark is that unrelated calls are slow, and move only at the same instants. */
export const slowInStep: Detector = ({ slowness }) => {
  const isExplained: Test = ({ id }) => id !== 'unknown';
  const requests = slowness.slow.all.filter(
    (operation) => operation.traits.program === 'api-server' && !wasFrozen(operation),
  );
  return runsOf(requests, PAUSE_MS.short).flatMap((run) => {
    // An audit event's amount for webhooks may be of any number of them.
    const [suspect] = ranking(run, isExplained, ({ id, culprit }) => (id === 'admission-webhook' ? culprit : id));
    if (!holdsMost(run, isExplained) || (suspect?.share ?? 0) > SOLE_SUSPECT_SHARE || !moveInStep(run)) return [];
    return conditionOf('slow-in-step', { operations: run, basis: 'inferred' });
  });
};

function moveInStep(operations: Operation[]): boolean {
  const moments = operations.flatMap(({ first, last, client }) => [first, last].map((ms) => ({ ms, client })));
  moments.sort((a, b) => a.ms - b.ms);
  const shared = moments.filter(({ ms, client }, index) =>
    [moments[index - 1], moments[index + 1]].some(
      (other) => other && other.client !== client && Math.abs(other.ms - ms) <= AT_ONCE_MS,
    ),
  );
  const moving = unionOf(operations.flatMap((operation) => [startsOf(operation), endsOf(operation)]));
  const gaps = moving.map(({ first }, index) => first - (moving[index - 1]?.last ?? first));
  const inGapsMs = sum(gaps, (ms) => (ms > IN_STEP.gapMs ? ms : 0));
  return (
    countOperations(operations) >= IN_STEP.operations &&
    shared.length >= IN_STEP.sharedMoments * moments.length &&
    inGapsMs >= IN_STEP.inGaps * lengthOf(spanning(moving))
  );
}

/** A request is slow only once it has ended, so a log that ends in an outage may have none that is. */
export const requestsHanging: Detector = ({ events, audit }) =>
  events
    .of('unanswered')
    // The answers may be in the log's next part.
    .all.filter(({ writer, last }) => !audit.all.some((log) => log.writer === writer && log.last > last + SECOND_MS))
    .map((event) => conditionOf('requests-hanging', { events: [event], count: event.count, harm: 'delays' }));

export const watchCacheFailing: Detector = ({ events }) => {
  const lines = [...events.of('cache-failed').all, ...events.naming('cache-not-ready').all];
  const resourceOf = ({ action, subject }: LogEvent): string | undefined => action?.split(' ')[1] ?? subject;
  return runsBy(lines, resourceOf, PAUSE_MS.long)
    .filter((run) => countOf(run) >= FEWEST_CACHE_FAILURES)
    .map((run) =>
      conditionOf('watch-cache-failing', {
        subject: resourceOf(run[0]),
        events: run,
        count: countOf(run),
        reason: commonest(run, ({ reason }) => reason),
      }),
    );
};
