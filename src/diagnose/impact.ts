// What an incident did, counted from the requests and never from its cause.

import { getOrAdd, groupBy, largestFirst } from '../common/collections.ts';
import { lengthOf, spanning } from '../common/periods.ts';
import { compareText } from '../common/text.ts';
import { type Period, roundMs } from '../common/time.ts';
import { countOf, type LogEvent, worstOf } from '../evidence/events.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Operation } from '../evidence/operation.ts';
import { countOperations, weightOf } from '../evidence/operation.ts';
import type { SignalId } from '../model/event.ts';
import type { Impact } from '../model/incident.ts';

/** The slow and the failed requests of one incident. */
export interface Affected {
  operations: Operation[];
  events: LogEvent[];
}

/** One failed request can be in each of these, so only one of them is counted. */
const FAILURE_SOURCES: SignalId[][] = [
  ['audited-failure'],
  ['logged-failure'],
  ['request-error', 'failed-closed', 'unauthenticated'],
  ['request-timed-out'],
  ['slow-failure'],
];
/** A probe that times out logs this too, so it counts only where nothing else does. */
const LAST_RESORT: SignalId = 'response-cut';
/** The same requests once more, as /metrics counted them. */
const SAMPLED: SignalId[] = ['sampled-failure', 'sampled-server-error'];
export const FAILURE_SIGNALS = [...FAILURE_SOURCES.flat(), LAST_RESORT];
export const IMPACT_SIGNALS: SignalId[] = [...FAILURE_SIGNALS, ...SAMPLED, 'failed-probe', 'slow-watch-list'];
const MOST_USERS = 100;

/** The audit log's, else those of the log that shows most. */
export function failuresAmong(events: LogEvent[]): LogEvent[] {
  const [audited = [], ...others] = [...FAILURE_SOURCES, SAMPLED].map((signals) =>
    events.filter(({ signal }) => signals.includes(signal)),
  );
  const failures = [audited, ...largestFirst(others, countOf)].find((some) => some.length > 0);
  const hasProbes = events.some(({ signal }) => signal === 'failed-probe');
  return failures ?? events.filter(({ signal }) => signal === LAST_RESORT && !hasProbes);
}

export function failingTimeOf(failures: LogEvent[]): Period {
  return spanning(failures.map(({ loggedMs, last }) => ({ first: loggedMs, last })));
}

export function impactOf({ operations, events }: Affected, period: Period, evidence: Evidence): Impact {
  const { traffic, senders, coverage } = evidence;
  const failures = failuresAmong(events);
  const failedWith = (test: (failure: LogEvent) => boolean): number => countOf(failures.filter(test));
  const watches = events.filter(({ signal }) => signal === 'slow-watch-list');
  const isAudited = failures.length > 0 ? failures[0]?.signal === 'audited-failure' : coverage.isAudited(period);
  const throttled = failedWith(({ status }) => status === 429);
  const unauthorized = failedWith(({ fault }) => fault === 'credentials');
  const failing = failingTimeOf(failures);
  const byAction = isAudited ? [...groupBy(failures, ({ action = 'others' }) => action)] : [];
  const failed = byAction.map(([action, own]) => {
    const count = countOf(own);
    return { action, count, of: Math.max(count, traffic.ofActionDuring(action, failing)) };
  });
  const counted = coverage.isAudited(period) ? spanning([period, ...operations, ...failures]) : undefined;
  const users = usersOf(operations, watches, failures);
  const names = users.map(({ name }) => name);
  const totals = counted && names.length > 0 ? senders.bySecond.during(counted, names) : undefined;
  return {
    requests: counted && traffic.during(counted),
    slow: countOperations(operations) + countOf(watches),
    worstMs: roundMs(operations.reduce((worst, operation) => Math.max(worst, lengthOf(operation)), worstOf(watches))),
    serverErrors: countOf(failures) - throttled - unauthorized,
    throttled,
    unauthorized,
    failedProbes: countOf(events.filter(({ signal }) => signal === 'failed-probe')),
    isAudited,
    failed: largestFirst(failed, ({ count }) => count),
    users: users.map((user, index) => withTotal(user, totals?.[index])),
  };
}

/** Such as the API server's renewal of its own lease in etcd, or a conversion for its watch cache. */
export function isInternalCall({ traits, resource, user }: Operation): boolean {
  return traits.program === 'api-server' && !traits.isBlockless && resource === undefined && user === undefined;
}

/** The audit log lacks what only another log shows: a program's name, or a server that is not audited. */
function withTotal(user: Impact['users'][number], requests = 0): Impact['users'][number] {
  return requests >= Math.max(user.failed, user.slow) ? { ...user, requests } : user;
}

/** Users where an audit log names them, and else programs. Those with failures come first. */
function usersOf(operations: Operation[], watches: LogEvent[], failures: LogEvent[]): Impact['users'] {
  const users = new Map<string, Impact['users'][number]>();
  const add = (name: string | undefined, key: 'slow' | 'failed', count: number): void => {
    if (name !== undefined) getOrAdd(users, name, () => ({ name, slow: 0, failed: 0 }))[key] += count;
  };
  for (const operation of operations) add(operation.who, 'slow', weightOf(operation));
  for (const { subject, count } of watches) add(subject, 'slow', count);
  for (const { subject, count } of failures) add(subject, 'failed', count);
  return [...users.values()]
    .sort((a, b) => b.failed - a.failed || b.slow - a.slow || compareText(a.name, b.name))
    .slice(0, MOST_USERS);
}
