// The failures that no condition explains. They are still an incident, whose cause the logs do not name.

import { groupBy } from '../../common/collections.ts';
import { lengthOf, runsOf, spanning, widened } from '../../common/periods.ts';
import { MINUTE_MS, SECOND_MS } from '../../common/time.ts';
import { countOf, type LogEvent } from '../../evidence/events.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { type Condition, conditionOf } from '../condition.ts';
import { FAILURE_SIGNALS, failuresAmong } from '../impact.ts';
import { CLIENT_SIGNALS, isBystander } from './connections.ts';
import { of, PAUSE_MS, type Run, runsBy } from './lines.ts';

/** A few requests fail in any cluster. */
const FEWEST_FAILURES = 5;
/** What is seldom written can be broken for an hour, and fail only now and then. */
const SELDOM_MS = 10 * MINUTE_MS;
/** One user's calls to a node that is gone all fail, and so do those of `collect`. */
const FEWEST_USERS_OF_NODES = 3;
/** Probes and clients fail for as long at any start, whose lines may not be in the logs. */
const LONGEST_START_MS = 30 * SECOND_MS;

export function unexplainedFailures(evidence: Evidence, isExplained: (event: LogEvent) => boolean): Condition[] {
  const left = (events: LogEvent[]): LogEvent[] =>
    events.filter((event) => event.fault !== 'credentials' && event.status !== 429 && !isExplained(event));
  const { events } = evidence;
  return [
    ...failingRequests(left(events.of(...FAILURE_SIGNALS).all)),
    ...failingCalls(evidence, left(events.of(...CLIENT_SIGNALS).all)),
    // What a load balancer or the kubelet did about them is in no log here.
    ...runsOf(left(events.of('failed-probe').all), PAUSE_MS.long)
      .filter(lasts)
      .map((run) => conditionOf('probes-failing', { events: run, harm: 'unknown' })),
  ];
}

function failingRequests(failures: LogEvent[]): Condition[] {
  const isMany = (run: Run): boolean => countOf(failuresAmong(run)) >= FEWEST_FAILURES;
  const isOfMany = (run: Run): boolean =>
    new Set(failuresAmong(run).flatMap(({ subject }) => subject ?? [])).size >= FEWEST_USERS_OF_NODES;
  const byWay = groupBy(failures, ({ fault }) => fault === 'node');
  const toNodes = runsOf(byWay.get(true) ?? [], PAUSE_MS.long).filter(isOfMany);
  const runs = runsOf(byWay.get(false) ?? [], PAUSE_MS.long);
  const strays = runs.filter((run) => !isMany(run)).flat();
  const writes = strays.filter(({ action }) => action?.startsWith('write'));
  return [...runs, ...toNodes, ...runsBy(writes, ({ action, status }) => `${status} ${action}`, SELDOM_MS)]
    .filter(isMany)
    .map((run) => conditionOf('requests-failing', { events: run }));
}

/** Where a program lost its lease, that says more. */
function failingCalls(evidence: Evidence, calls: LogEvent[]): Condition[] {
  const { events, coverage } = evidence;
  const lostLease = (run: Run): boolean =>
    events
      .of('lease-lost', 'leader-exits')
      .during(widened(spanning(run), PAUSE_MS.short))
      .some(of(run[0].writer));
  return runsBy(calls, ({ writer }) => writer, PAUSE_MS.long)
    .filter((run) => lasts(run) && !lostLease(run))
    .map((run) =>
      conditionOf('requests-failing', {
        subject: coverage.programOf(run[0].writer),
        events: run,
        count: countOf(run),
        harm: 'failures',
        isBystander: isBystander(evidence, [run[0].writer], spanning(run)),
      }),
    );
}

function lasts(run: Run): boolean {
  return countOf(run) >= FEWEST_FAILURES && lengthOf(spanning(run)) >= LONGEST_START_MS;
}
