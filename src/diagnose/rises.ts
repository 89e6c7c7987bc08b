// Whose requests rose around an incident, against the calm part of the audit log.

import { getOrAdd, groupBy, largestFirst, sum } from '../common/collections.ts';
import { lengthOf, overlapOf, overlapping, overlaps, runsOf, spanning, unionOf } from '../common/periods.ts';
import { isoTime, MINUTE_MS, type Period, ratePerSecond, SECOND_MS } from '../common/time.ts';
import { countOf, type LogEvent, OTHERS } from '../evidence/events.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Rise } from '../model/incident.ts';
import { commonest } from './detectors/lines.ts';
import type { IncidentFacts } from './facts.ts';

type Told = Omit<IncidentFacts, 'changes'>;

/** Seconds of one user's, close together. */
interface Burst extends Period {
  seconds: LogEvent[];
  requests: number;
  isCalm: boolean;
}

/** A burst must last until the first of these before an incident, and have begun within the second. */
const BEFORE_MS = { end: MINUTE_MS, start: 30 * MINUTE_MS };
/** A controller's everyday bursts are shorter, or smaller. */
const RISE = { factor: 3, requests: 15, perSecond: 2, ms: 3 * SECOND_MS, pauseMs: 2 * SECOND_MS };
/** With this many like it at calm times, a burst is that user's habit. */
const HABIT_BURSTS = 3;
/** With less than this, nothing says what is usual. */
const SHORTEST_CALM_MS = 3 * SECOND_MS;
const MOST_RISES = 5;

export class Rises {
  readonly #evidence: Evidence;
  readonly #troubled: Period[];
  readonly #calmMs: number;
  readonly #byUser: Map<string, LogEvent[]>;
  readonly #calmRequests = new Map<string, number>();
  readonly #bursts = new Map<string, Burst[]>();

  /** The calm part is what lies in none of the incidents. */
  constructor(incidents: Period[], evidence: Evidence) {
    const { senders, coverage } = evidence;
    const audited = coverage.ofRequests;
    const auditedMs = sum(audited, lengthOf);
    this.#evidence = evidence;
    this.#troubled = unionOf(incidents);
    this.#calmMs = auditedMs - sum(this.#troubled, (period) => timeWithin(audited, period));
    this.#byUser = byUser(senders.busySecondsDuring({ first: -Infinity, last: Infinity }));
    for (const [user, seconds] of this.#byUser) {
      // Its requests in crowded seconds have no times, and are spread over all.
      const untimed = Math.max(0, senders.totalOf(user) - countOf(seconds));
      this.#calmRequests.set(user, countOf(seconds.filter(this.#isCalm)) + (untimed * this.#calmMs) / auditedMs);
    }
  }

  /** Leads first, and the largest first. */
  around(incident: Told): Rise[] {
    const window = { first: incident.first - BEFORE_MS.end, last: incident.last };
    const rises = [...byUser(this.#evidence.senders.busySecondsDuring(window))].flatMap(([user, seconds]) => {
      const bursts = user === OTHERS ? [] : this.#burstsOf(user, seconds);
      const near = bursts.filter((burst) => overlaps(burst, window) && burst.first >= incident.first - BEFORE_MS.start);
      // One that ended in an earlier incident was that one's.
      const own = near.filter(({ last, isCalm }) => isCalm || last >= incident.first);
      const [burst] = largestFirst(own, ({ requests }) => requests);
      return (burst && !isHabit(burst, bursts) && this.#riseOf(user, burst, incident)) || [];
    });
    const excessOf = ({ perSecond, usualPerSecond }: Rise): number => perSecond - usualPerSecond;
    return rises
      .sort((a, b) => Number(a.isEffect) - Number(b.isEffect) || excessOf(b) - excessOf(a))
      .slice(0, MOST_RISES);
  }

  readonly #isCalm = (period: Period): boolean => overlapping(this.#troubled, period).length === 0;

  /** All through the log, of the seconds that come near the busiest of these. Its quiet ones would thin a burst out. */
  #burstsOf(user: string, near: LogEvent[]): Burst[] {
    const peak = near.reduce((most, second) => Math.max(most, rateOf(second.count, second)), 0);
    // A power of two, so that many incidents share the work.
    const least = Math.max(RISE.perSecond, 2 ** Math.floor(Math.log2(peak / RISE.factor)));
    return getOrAdd(this.#bursts, `${least} ${user}`, () => {
      const busy = (this.#byUser.get(user) ?? []).filter((second) => rateOf(second.count, second) >= least);
      return runsOf(busy, RISE.pauseMs)
        .map((seconds) => ({
          ...spanning(seconds),
          seconds,
          requests: countOf(seconds),
          isCalm: this.#isCalm(spanning(seconds)),
        }))
        .filter((burst) => burst.requests >= RISE.requests && lengthOf(burst) + 1 >= RISE.ms);
    });
  }

  #riseOf(user: string, burst: Burst, incident: Told): Rise | undefined {
    // Its quiet seconds too, or what is left of a steady user would look quiet.
    const early = this.#evidence.senders
      .busySecondsDuring(burst)
      .filter((second) => second.subject === user && this.#isCalm(second));
    const calmMs = this.#calmMs - lengthOf(burst) + timeWithin(this.#troubled, burst);
    const perSecond = rateOf(burst.requests, burst);
    const usualPerSecond = ratePerSecond(Math.max(0, (this.#calmRequests.get(user) ?? 0) - countOf(early)), calmMs);
    if (calmMs < SHORTEST_CALM_MS || perSecond < Math.max(RISE.perSecond, RISE.factor * usualPerSecond))
      return undefined;
    const action = commonest(burst.seconds, ({ quote }) => quote) ?? '';
    const isEffect = isProvoked(incident, user, burst.first);
    return { user, start: isoTime(burst.first), end: isoTime(burst.last), perSecond, usualPerSecond, action, isEffect };
  }
}

/** How much of the period lies in a union. */
function timeWithin(union: Period[], period: Period): number {
  return sum(overlapping(union, period), (part) => overlapOf(part, period));
}

function byUser(seconds: LogEvent[]): Map<string, LogEvent[]> {
  return groupBy(seconds, ({ subject = '' }) => subject);
}

/** A second ends on its last millisecond. */
function rateOf(requests: number, period: Period): number {
  return ratePerSecond(requests, lengthOf(period) + 1);
}

function isHabit(burst: Burst, all: Burst[]): boolean {
  return (
    all.filter((other) => other !== burst && other.isCalm && other.requests >= burst.requests / 2).length >=
    HABIT_BURSTS
  );
}

/** Those who were refused retry, and after an outage the control plane catches up. */
function isProvoked(
  { first, harm, impact, conditions: [root, ...effects] }: Told,
  user: string,
  sinceMs: number,
): boolean {
  if (user === root.subject || sinceMs + RISE.ms <= first) return false;
  return (
    effects.some(({ id, subject }) => subject === user || id === 'start-up') ||
    impact.users.some(({ name, failed }) => name === user && failed > 0) ||
    (harm === 'failures' && /^system:(?:kube-|apiserver|serviceaccount:kube-system:)/.test(user))
  );
}
