import { Counts, getOrAdd, largestFirst, sum } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import { isoTime, ratePerSecond, roundMs } from '../common/time.ts';
import { referTo } from '../evidence/describe.ts';
import { countWarnings, ETCD_WARNINGS, etcdLogDuring, SQL_WARNINGS } from '../evidence/etcd-log.ts';
import { countOf } from '../evidence/events.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Omissions } from '../evidence/omissions.ts';
import type { Operation } from '../evidence/operation.ts';
import { countOperations, waitedMsOf } from '../evidence/operation.ts';
import { operationsOf } from '../evidence/slowness.ts';
import { sharesOf } from '../evidence/time-shares.ts';
import { describeUsers } from '../evidence/users.ts';
import type { Facts, SlowTime, Stall } from '../model/findings.ts';
import type { Cause } from '../model/incident.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { failedConnections } from './detectors/connections.ts';
import { causeIdOf, findIncidents, type Incidents } from './incidents.ts';
import { type Outlook, outlookOf } from './outlook.ts';
import { causeOfSlowdown, describeStall, serverNamesIn } from './stalls.ts';

const MOST_SLOWEST = 10;
const MOST_USERS = 100;

/** Data, and no prose. Its names are the real ones until it is redacted. */
export interface Diagnosis extends Pick<Incidents, 'incidents' | 'conditionsOf'> {
  facts: Facts;
  outlook: Outlook;
  snapshot: Snapshot | undefined;
  /** The operations in each of the stalls, and in the sustained load. */
  members: Map<Stall, Operation[]>;
}

export function diagnose(evidence: Evidence, omissions: Omissions): Diagnosis {
  const { starts, leftApart, events, coverage } = evidence;
  const { servers, timed, backingEtcd, slowdowns, freezes, covered } = evidence.slowness;
  const { incidents, causeOf, conditionsOf } = findIncidents(evidence);
  const stalls = slowdowns.filter((slowdown) => countOperations(slowdown.operations) > 1);
  const serverNames = serverNamesIn(evidence);
  const described = stalls.map((slowdown, index) => {
    const meanwhile = etcdLogDuring(evidence, slowdown, stalls[index - 1]?.last ?? -Infinity);
    const stall = describeStall(slowdown, causeOfSlowdown(slowdown, causeOf), serverNames);
    return { slowdown, stall: { ...stall, ...meanwhile } };
  });
  const operations = operationsOf(servers);
  const causes = slowTimeByCause(evidence, causeOf);
  const slowest = evidence.slowest.list().filter(({ lead }) => backingEtcd.length === 0 || lead.dialect !== 'etcd');
  const connectionFailures = new Counts();
  for (const { culprit = '', count } of Object.values(failedConnections(evidence)).flat())
    connectionFailures.add(culprit, count);
  const facts: Facts = {
    blocks: sum([...servers, ...backingEtcd], ({ blockCount }) => blockCount),
    operations: countOperations(operations),
    timedOperations: countOperations(operationsOf(timed)),
    slowMs: roundMs(sum(causes, ({ ms }) => ms)),
    durationMs: roundMs(sum(covered, lengthOf)),
    couldShowSlowRequest: coverage.couldShowSlowRequest,
    longRunning: evidence.longRunning,
    incomplete: evidence.incomplete,
    filtered: omissions.filtered,
    unusedLines: omissions.unusedLines,
    leftApart:
      leftApart.count > 0
        ? { pieces: leftApart.count, start: isoTime(leftApart.first), end: isoTime(leftApart.last) }
        : undefined,
    summarisedWithinMs: evidence.summary.withinMs,
    audited: auditedIn(evidence),
    servers: [...servers, ...backingEtcd].map((server) =>
      server.describe(server.blockCount > 0 ? starts.versionOf(server.name) : starts.sharedVersion),
    ),
    time: sharesOf(timed),
    causes,
    stalls: described.flatMap(({ slowdown, stall }) => (slowdown.isLoad ? [] : stall)),
    sustainedLoad: described.flatMap(({ slowdown, stall }) => (slowdown.isLoad ? stall : [])),
    freezes: freezes.map((freeze) => ({
      start: isoTime(freeze.first),
      durationMs: roundMs(lengthOf(freeze)),
      clients: freeze.clients,
    })),
    clients: evidence.clients.describe(operations),
    users: describeUsers(operations, events.of('audited-failure').all),
    resources: totalsOf(
      operations.flatMap((operation) =>
        operation.resource ? { name: operation.resource, ms: waitedMsOf(operation) } : [],
      ),
    ),
    webhooks: evidence.webhooks.describeCalls(),
    webhookFailures: evidence.webhooks.describeFailures(
      stalls.filter(({ isLoad }) => !isLoad),
      events.of('failed-open', 'failed-closed'),
    ),
    etcdWarnings: countWarnings(evidence, ETCD_WARNINGS),
    sqlWarnings: countWarnings(evidence, SQL_WARNINGS),
    connectionFailures: connectionFailures.list(),
    failures: evidence.failures.describe(),
    slowest: slowest.slice(0, MOST_SLOWEST).map(referTo),
  };
  const members = new Map(described.map(({ slowdown, stall }) => [stall, slowdown.operations]));
  const outlook = outlookOf(evidence, omissions);
  return { incidents, conditionsOf, facts, outlook, snapshot: evidence.snapshot, members };
}

/** The slow time of each cause, with any freeze that caught no request. */
function slowTimeByCause({ slowness, audit }: Evidence, causeOf: Map<Operation, Cause>): SlowTime[] {
  // etcd logs from 100 ms, which is no slow time where an audit log shows that no request was slow.
  const isFelt = slowness.slow.all.length > 0 || !audit.hasRequests;
  const waits = (isFelt ? operationsOf(slowness.timed) : []).map((operation) => ({
    name: causeIdOf(operation, causeOf),
    ms: waitedMsOf(operation),
  }));
  const idle = slowness.freezes.filter(({ caught }) => caught.length === 0);
  return totalsOf([...waits, ...idle.map((freeze) => ({ name: 'apiserver', ms: lengthOf(freeze) }))]);
}

function auditedIn({ audit, traffic, senders, events, coverage }: Evidence): Facts['audited'] {
  if (!audit.hasRequests) return undefined;
  const failures = events.of('audited-failure').all;
  return {
    requests: traffic.total,
    throttled: countOf(failures.filter(({ status }) => status === 429)),
    serverErrors: countOf(failures.filter(({ status = 0 }) => status >= 500)),
    users: senders.busiest(MOST_USERS).map(([name, requests]) => ({
      name,
      requests,
      perSecond: ratePerSecond(requests, sum(coverage.ofRequests, lengthOf)),
    })),
  };
}

/** Largest first. */
function totalsOf(times: SlowTime[]): SlowTime[] {
  const totals = new Map<string, SlowTime>();
  for (const { name, ms } of times) getOrAdd(totals, name, () => ({ name, ms: 0 })).ms += ms;
  return largestFirst(totals.values(), ({ ms }) => ms).map(({ name, ms }) => ({ name, ms: roundMs(ms) }));
}
