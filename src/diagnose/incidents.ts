// evidence -> conditions -> chains -> incidents

import { getOrAdd, sum } from '../common/collections.ts';
import { lengthOf, spanning } from '../common/periods.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../common/time.ts';
import type { LogEvent } from '../evidence/events.ts';
import type { Evidence } from '../evidence/evidence.ts';
import { countOperations, type Operation, SLOW_SPAN_MS, waitedMsOf } from '../evidence/operation.ts';
import { isOfSnapshot } from '../model/event.ts';
import { type Cause, CONDITIONS, failedIn, type Harm, type Incident, type RootCauseId } from '../model/incident.ts';
import { type Chain, chainsOf } from './chains.ts';
import { citationsOf } from './citations.ts';
import { type Condition, isOfNow } from './condition.ts';
import { DETECTORS } from './detectors/detectors.ts';
import { inferCauses } from './detectors/inferred.ts';
import { PAUSE_MS } from './detectors/lines.ts';
import { unexplainedInSample } from './detectors/snapshot.ts';
import { unexplainedFailures } from './detectors/unexplained.ts';
import { editsBefore } from './edits.ts';
import type { ConditionFacts, IncidentFacts } from './facts.ts';
import { identifyCondition, identifyIncident } from './identities.ts';
import { type Affected, failingTimeOf, failuresAmong, IMPACT_SIGNALS, impactOf, isInternalCall } from './impact.ts';
import { cluesWithOomKill } from './oom-kills.ts';
import { Owners } from './owners.ts';
import { Rises } from './rises.ts';
import { WorstRequests } from './worst-requests.ts';

export interface Incidents {
  /** In order of time. */
  incidents: IncidentFacts[];
  causeOf: Map<Operation, Incident['cause']>;
  /** The lines about failed requests, by the cause of their incident. Some are of none. */
  failures: { cause: RootCauseId | undefined; events: LogEvent[] }[];
  /** Those that a slow or failed request shows or counts for, its owner first. All are of one incident. */
  conditionsOf(request: Operation | LogEvent): ConditionFacts[];
}

/** One request that is slow, but within the upstream SLO, is felt by nobody in an audit log this long. */
const STRAY = { ms: SECOND_MS, inLogOfMs: 10 * MINUTE_MS };
/** A line of an outage is logged at least this often. */
const EDGE_MS = 5 * SECOND_MS;
const RECOVERED_REQUESTS = 3;
const HARMS: Harm[] = ['failures', 'delays', 'unknown', 'none'];

export function findIncidents(evidence: Evidence): Incidents {
  const owners = findConditions(evidence);
  const chains = chainsOf(owners.conditions);
  const chainOf = new Map(chains.flatMap((chain) => Array.from(chain.found.keys(), (found) => [found, chain])));
  const affectedByChain = new Map<Chain | undefined, Affected>();
  const affectedBy = (chain: Chain | undefined): Affected =>
    getOrAdd(affectedByChain, chain, () => ({ operations: [], events: [] }));
  const affectedWith = (owner: Condition | undefined): Affected => affectedBy(owner && chainOf.get(owner));
  for (const operation of evidence.slowness.slow.all)
    affectedWith(owners.ofOperation(operation)).operations.push(operation);
  for (const event of evidence.events.of(...IMPACT_SIGNALS).all) affectedWith(owners.ofEvent(event)).events.push(event);

  const causeOf = new Map<Operation, Incident['cause']>();
  const worst = new WorstRequests(evidence);
  const toldAs = new Map<Condition, ConditionFacts>();
  const incidents = chains.map((chain) => {
    const incident = incidentOf(chain, affectedBy(chain), evidence);
    for (const operation of affectedBy(chain).operations) causeOf.set(operation, incident.cause);
    for (const [found, merged] of chain.found) {
      const told = incident.conditions.find(({ id, subject }) => id === merged.id && subject === merged.subject);
      toldAs.set(found, told ?? incident.conditions[0]);
    }
    return { ...incident, worstRequests: worst.of(affectedBy(chain)) };
  });
  const rises = new Rises(incidents, evidence);
  const withChanges = incidents.map((incident) => {
    const isStart = incident.cause.condition === 'start-up';
    const changes = isStart
      ? { rises: [], edits: [] }
      : { rises: rises.around(incident), edits: editsBefore(incident, evidence) };
    return { ...incident, changes };
  });
  return {
    incidents: withChanges.sort((a, b) => a.first - b.first),
    causeOf,
    failures: [...affectedByChain].map(([chain, { events }]) => ({
      cause: chain && CONDITIONS[chain.conditions[0].id].cause,
      events,
    })),
    conditionsOf(request) {
      const all = owners.conditionsOf(request);
      const own = all.filter((condition) => all[0] && chainOf.get(condition) === chainOf.get(all[0]));
      return own.flatMap((condition) => toldAs.get(condition) ?? []);
    },
  };
}

/** That of its incident, or else what it waited for longest. */
export function causeIdOf(operation: Operation, causeOf: Map<Operation, Cause>): RootCauseId {
  return causeOf.get(operation)?.id ?? operation.breakdown[0]?.id ?? 'unknown';
}

/** Most impact first. Failures outrank delays, and the API server's delays those of a program that waits for it. */
export function byImpact(a: IncidentFacts, b: IncidentFacts): number {
  const failed = ({ impact, conditions }: IncidentFacts): number =>
    failedIn(impact) + conditions.filter(({ id }) => id === 'lease-lost').length;
  const isOfOthers = ({ program }: IncidentFacts): number => Number(program === 'other');
  return (
    HARMS.indexOf(a.harm) - HARMS.indexOf(b.harm) ||
    isOfOthers(a) - isOfOthers(b) ||
    failed(b) - failed(a) ||
    b.waitedMs - a.waitedMs ||
    b.conditions.length - a.conditions.length ||
    lengthOf(b) - lengthOf(a)
  );
}

/** What is left over once the detectors have run is compared with the rest, and what is left then is said as it is. */
function findConditions(evidence: Evidence): Owners {
  const { slow } = evidence.slowness;
  const owners = new Owners(slow);
  const found = DETECTORS.flatMap((detect) => detect(evidence));
  // Such groups can hide that the server stood still, and then what they waited for only looks slow.
  if (evidence.summary.isCoarse)
    for (const condition of found) if (condition.operations.some(({ group }) => group)) condition.basis = 'inferred';
  owners.add(found);
  owners.add(
    inferCauses(
      evidence,
      slow.all.filter((operation) => !owners.ofOperation(operation)),
    ),
  );
  owners.add(unexplainedFailures(evidence, (failure) => owners.ofEvent(failure) !== undefined));
  owners.add(unexplainedInSample(evidence, owners.conditions));
  return owners;
}

function incidentOf(
  { conditions, roots, ledToBy }: Chain,
  affected: Affected,
  evidence: Evidence,
): Omit<IncidentFacts, 'changes' | 'worstRequests'> {
  const [root] = conditions;
  const { cause: id, culprit } = CONDITIONS[root.id];
  // That a server warms up after an outage is no part of it.
  const lasting = conditions.filter((condition) => condition === root || condition.id !== 'start-up');
  const period = spanning(lasting.map(({ first, last, backMs = last }) => ({ first, last: Math.max(last, backMs) })));
  // That a member starts is said where it was down.
  const effects = conditions
    .slice(1)
    .filter(({ id, clues }) => id !== 'start-up' || clues.includes('api-server-started'));
  const isOpen = ({ last, backMs }: Condition): boolean =>
    backMs === undefined && last >= evidence.coverage.endMs - EDGE_MS;
  const counted = new Set(affected.operations);
  const { identity, origin } = identifyIncident(root, evidence);
  const factsOf = (condition: Condition): ConditionFacts => {
    const { events, operations, lines, ...facts } = condition;
    const cause = ledToBy.get(condition);
    return {
      ...facts,
      clues: cluesWithOomKill(condition, evidence.snapshot),
      identity: identifyCondition(condition, identity),
      ledToBy: cause && identifyCondition(cause, identity),
      citations: citationsOf(condition, counted),
      writers: writersOf(condition),
      holdsNow: holdsNow(condition),
      isOfNow: isOfNow(condition),
    };
  };
  const impact = impactOf(affected, period, evidence);
  const programs = new Set(affected.operations.map(({ traits }) => traits.program));
  const frozenMs = sum(conditions, (condition) => (condition.id === 'apiserver-frozen' ? lengthOf(condition) : 0));
  const facts = {
    ...period,
    identity,
    origin,
    cause: { id, condition: root.id, culprit: culprit === 'subject' ? root.subject : culprit, basis: root.basis },
    impact,
    roots,
    program: programs.size === 0 || programs.has('api-server') ? 'api-server' : programs.has('etcd') ? 'etcd' : 'other',
    waitedMs: sum(affected.operations, waitedMsOf) + frozenMs,
    // Where requests are not logged whole, a call may be the only sign of one.
    slowCalls: impact.requests === undefined ? 0 : countOperations(affected.operations.filter(isInternalCall)),
    hasSlowFailure:
      affected.operations.some(({ traits }) => traits.hasFailed) ||
      failuresAmong(affected.events).some(({ worstMs }) => worstMs >= SLOW_SPAN_MS),
    failing: failingTimeOf(failuresAmong(affected.events)),
    mayGoOn:
      conditions.some(holdsNow) ||
      (root.backMs === undefined && lasting.some(isOpen) && !haveRecovered(impact, period, evidence)),
    mayHaveBegunEarlier: root.id !== 'start-up' && period.first - evidence.period.first <= PAUSE_MS.long,
    keptLeases: keptLeasesIn(period, conditions, evidence),
  } as const;
  return { ...facts, harm: harmOf(conditions, facts, evidence), conditions: [factsOf(root), ...effects.map(factsOf)] };
}

/** Whoever took a lease over did not lose it. */
function writersOf({ events, operations }: Condition): string[] {
  const logged = events.filter((event) => !isOfSnapshot(event) && event.signal !== 'lease-acquired');
  return [...new Set([...logged.map(({ writer }) => writer), ...operations.map(({ server }) => server)])];
}

function holdsNow({ events }: Condition): boolean {
  return events.some(isOfSnapshot);
}

/** The requests that had been failing went through afterwards. */
function haveRecovered({ failed }: Incident['impact'], { last }: Period, { traffic }: Evidence): boolean {
  const later = { first: last + SECOND_MS, last: Infinity };
  return sum(failed, ({ action }) => traffic.ofActionDuring(action, later)) >= RECOVERED_REQUESTS;
}

function harmOf(
  conditions: Chain['conditions'],
  { impact, ...period }: Period & Pick<Incident, 'impact'>,
  { coverage, audit }: Evidence,
): Harm {
  const [root] = conditions;
  if (root.id === 'start-up') return 'none';
  if (root.isBystander) return 'unknown';
  const known = conditions.map(({ harm }) => harm);
  // The server's own lines do not say whether its 401s are one stale client's, or everyone's.
  const unauthorized = impact.isAudited ? impact.unauthorized : 0;
  if (impact.serverErrors + impact.throttled + unauthorized > 0 || known.includes('failures')) return 'failures';
  const isStray = impact.slow === 1 && impact.worstMs < STRAY.ms && lengthOf(spanning(audit.all)) >= STRAY.inLogOfMs;
  if ((impact.slow > 0 && !isStray) || known.includes('delays')) return 'delays';
  if (root.harm === 'unknown') return 'unknown';
  const wouldShow = impact.unauthorized === 0 && (coverage.isAudited(period) || coverage.logsBlocks(period));
  return wouldShow || root.harm === 'none' ? 'none' : 'unknown';
}

function keptLeasesIn(period: Period, conditions: Condition[], { events, coverage }: Evidence): string[] {
  if (conditions.some(({ id }) => id === 'lease-lost') || events.of('lease-lost').during(period).length > 0) return [];
  const isHit = conditions.some(({ id }) => CONDITIONS[id].stalls || id === 'etcd-full');
  return isHit
    ? [
        ...new Set(
          events
            .of('renewal-failed')
            .during(period)
            .map(({ subject, writer }) => subject ?? coverage.programOf(writer)),
        ),
      ]
    : [];
}
