// What changed around an incident, by the audit log. These are leads, and decide nothing about its cause.

import { groupBy, largestFirst, sum } from '../common/collections.ts';
import { lengthOf, overlapOf, overlapping, runsOf, spanning, unionOf } from '../common/periods.ts';
import { isoTime, MINUTE_MS, type Period, ratePerSecond, SECOND_MS } from '../common/time.ts';
import { countOf, type LogEvent } from '../evidence/events.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Changes, Edit, Rise } from '../model/incident.ts';
import { commonest } from './detectors/lines.ts';
import type { IncidentFacts } from './incidents.ts';

type Told = Omit<IncidentFacts, 'changes'>;

/** How long before an incident each is looked for. */
const BEFORE_MS = { rise: MINUTE_MS, edit: 10 * MINUTE_MS };
/** An incident's first line can come before the answer to the edit that broke it. */
const EDIT_LAG_MS = 2 * SECOND_MS;
/** A controller's everyday bursts are shorter, or smaller. */
const RISE = { factor: 3, requests: 15, ms: 3 * SECOND_MS, pauseMs: 2 * SECOND_MS };
/** With less than this, nothing says what is usual. */
const SHORTEST_CALM_MS = 3 * SECOND_MS;
const MOST = { rises: 5, edits: 10 };

/** A user's requests a second in the calm part of the logs, without a burst of its own. */
type UsualRate = (user: string, burst: LogEvent[]) => number | undefined;

export function changesAround(all: Told[], evidence: Evidence): (incident: Told) => Changes {
  const usualRate = usualRatesOutside(unionOf(all), evidence);
  return (incident) =>
    incident.cause.condition === 'start-up'
      ? { rises: [], edits: [] }
      : { rises: risesAround(incident, evidence, usualRate), edits: editsBefore(incident, evidence) };
}

function usualRatesOutside(troubled: Period[], { senders, coverage: { ofRequests } }: Evidence): UsualRate {
  const isCalm = (seconds: LogEvent): boolean => overlapping(troubled, seconds).length === 0;
  const auditedMs = sum(ofRequests, lengthOf);
  const troubledMs = sum(troubled, (period) => sum(overlapping(ofRequests, period), (part) => overlapOf(part, period)));
  const busy = groupBy(senders.busySecondsDuring({ first: -Infinity, last: Infinity }), ({ subject }) => subject);
  const counts = new Map(
    [...busy].map(([user, own]) => [user, { all: countOf(own), calm: countOf(own.filter(isCalm)) }]),
  );
  return (user, burst) => {
    const { all = 0, calm = 0 } = counts.get(user) ?? {};
    const own = burst.filter(isCalm);
    const calmMs = auditedMs - troubledMs - sum(own, lengthOf);
    // The requests of its quiet seconds have no times, and are spread over all.
    const quiet = (Math.max(0, senders.totalOf(user) - all) * calmMs) / auditedMs;
    return calmMs < SHORTEST_CALM_MS ? undefined : ratePerSecond(calm - countOf(own) + quiet, calmMs);
  };
}

function risesAround(incident: Told, { senders }: Evidence, usualRate: UsualRate): Rise[] {
  const around = senders.busySecondsDuring({ first: incident.first - BEFORE_MS.rise, last: incident.last });
  const rises = [...groupBy(around, ({ subject = '' }) => subject)].flatMap(([user, seconds]): Rise[] => {
    // Its quiet seconds would thin a burst out.
    const rateIn = (some: LogEvent[]): number => ratePerSecond(countOf(some), lengthOf(spanning(some)) + 1);
    const peak = seconds.reduce((most, second) => Math.max(most, rateIn([second])), 0);
    const floor = Math.min(peak / RISE.factor, RISE.factor * (usualRate(user, []) ?? 0));
    const bursts = runsOf(
      seconds.filter((second) => rateIn([second]) >= floor),
      RISE.pauseMs,
    );
    const found = largestFirst(bursts, countOf).flatMap((burst): Rise | [] => {
      const { first, last } = spanning(burst);
      const [perSecond, usualPerSecond] = [rateIn(burst), usualRate(user, burst)];
      const isLarge = countOf(burst) >= RISE.requests && last + 1 - first >= RISE.ms;
      if (!isLarge || usualPerSecond === undefined || perSecond < RISE.factor * usualPerSecond) return [];
      const action = commonest(burst, ({ quote }) => quote) ?? '';
      const isEffect = isProvoked(incident, user, first);
      return { user, start: isoTime(first), end: isoTime(last), perSecond, usualPerSecond, action, isEffect };
    });
    return found.slice(0, 1);
  });
  const excessOf = ({ perSecond, usualPerSecond }: Rise): number => perSecond - usualPerSecond;
  return rises
    .sort((a, b) => Number(a.isEffect) - Number(b.isEffect) || excessOf(b) - excessOf(a))
    .slice(0, MOST.rises);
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

/** The latest of each user's like edits of one object. The culprit's come first, and then the latest. */
function editsBefore({ first, conditions }: Told, { events }: Evidence): Edit[] {
  const edits = events.of('edit').during({ first: first - BEFORE_MS.edit, last: first + EDIT_LAG_MS });
  const alike = groupBy(edits, ({ subject, action, culprit }) => `${action} ${culprit} ${subject}`);
  return [...alike.values()]
    .map((own): Edit => {
      const { subject: user = '', action = '', culprit: name, last, position } = own.at(-1) ?? own[0];
      const [verb = '', resource = ''] = action.split(' ');
      const isCulprit = name !== undefined && name === conditions[0].subject;
      return { verb, resource, name, user, time: isoTime(last), count: countOf(own), isCulprit, ...position };
    })
    .sort((a, b) => Number(b.isCulprit) - Number(a.isCulprit) || Date.parse(b.time) - Date.parse(a.time))
    .slice(0, MOST.edits);
}
