// How many were hurt, out of how many, and who.

import { sum } from '../../common/collections.ts';
import { counted, formatCount } from '../../common/text.ts';
import { formatMs } from '../../common/time.ts';
import type { IncidentFacts } from '../../diagnose/facts.ts';
import { failedIn, type Impact } from '../../model/incident.ts';
import { listInWords, listSome } from '../format.ts';
import { said } from './phrases.ts';

const MOST_NAMED = 3;
const NOUNS = { 'api-server': 'request', etcd: 'traced etcd call', other: 'operation' };

/** `failedWhen` is for failures that are counted over a shorter time than the incident's. */
export function describeImpact(incident: IncidentFacts, failedWhen: string): string[] {
  const { impact, harm, program, keptLeases, conditions } = incident;
  const noun = NOUNS[program];
  const counts = said([
    describeFailures(impact, program === 'other' ? noun : 'request', failedWhen),
    describeDelays(incident, noun),
  ]);
  const isAway = conditions.some(({ id }) => id === 'apiserver-frozen' || id === 'apiserver-down') && harm !== 'none';
  const losers = conditions.flatMap(({ id, subject }) => (id === 'lease-lost' && subject) || []);
  const isSpared = counts.length === 0 && impact.requests !== undefined && harm === 'none';
  const isUnseen =
    counts.length === 0 && impact.requests === undefined && harm === 'unknown' && !conditions[0].isBystander;
  return said([
    said([
      ...counts,
      counts.length === 1 && !isAway && !incident.hasSlowFailure && describeTheRest(impact),
      isAway && 'Requests that the server never took in are not counted.',
      isSpared && `None of the ${counted(impact.requests ?? 0, 'request')} of that time was slow or failed.`,
      isUnseen && 'These logs do not show whom it harmed. The audit log would.',
      impact.failedProbes > 0 && `${counted(impact.failedProbes, 'health probe')} failed.`,
    ]).join(' '),
    describeUsers(impact),
    conditions[0].id !== 'lease-lost' &&
      losers.length > 0 &&
      `${listSome(losers, MOST_NAMED)} lost ${losers.length > 1 ? 'their leases' : 'its lease'}, which makes a controller exit.`,
    keptLeases.length > 0 &&
      `${listSome(keptLeases, MOST_NAMED)} failed to renew a lease, but no loss of it is logged.`,
    incident.mayHaveBegunEarlier && 'It starts soon after --since, so it may have begun earlier and done more harm.',
    describeEnd(incident),
  ]);
}

function describeEnd({ conditions, mayGoOn, harm }: IncidentFacts): string | false {
  if (conditions[0].isOfNow)
    return 'This is of now, not of the past: the cluster said so when it was asked, and no log here shows it.';
  if (conditions.some(({ holdsNow }) => holdsNow)) return 'It was not over when the cluster was asked.';
  return mayGoOn && harm !== 'none' && 'The logs end within it, so it may still be going on.';
}

/** For a span's name: `137 requests failed, and 4 were slow, up to 7.16s`. Empty when nothing was counted. */
export function impactInBrief({ impact, program, harm, slowCalls }: IncidentFacts): string {
  if (harm === 'none') return 'no harm seen';
  const { slow, worstMs, isAudited } = impact;
  const failed = failedIn(impact);
  const [slowNoun, failedNoun] = [NOUNS[program], program === 'other' ? NOUNS.other : 'request'];
  const isNounSaid = failed > 0 && slowNoun === failedNoun && slowCalls === 0;
  const slowOnes = isNounSaid ? formatCount(slow) : countSlow(slow, slowCalls, slowNoun);
  return said([
    failed > 0 && `${isAudited ? '' : 'at least '}${counted(failed, failedNoun)} failed`,
    slow > 0 && `${slowOnes} ${wereSlow(slow, worstMs)}`,
  ]).join(', and ');
}

/** `8 of 8 writes of pods and secrets failed with 5xx.` */
function describeFailures(impact: Impact, noun: string, when: string): string | undefined {
  const { isAudited, failed, requests, serverErrors, throttled, unauthorized } = impact;
  const count = failedIn(impact);
  if (count === 0) return undefined;
  const statuses = Object.entries({ '5xx': serverErrors, 429: throttled, 401: unauthorized }).filter(
    ([, some]) => some > 0,
  );
  const how = listInWords(
    statuses.map(([status, some]) => (statuses.length > 1 ? `${formatCount(some)} with ${status}` : `with ${status}`)),
  );
  const failedHow = `failed${statuses.length > 1 ? ':' : ''} ${how}`;
  if (!isAudited) return `At least ${counted(count, noun)} ${serverErrors === count ? 'failed' : failedHow}.`;

  const [kind, otherKind] = new Set(failed.map(({ action }) => action.split(' ')[0]));
  const resources = failed.map(({ action }) => action.slice(action.indexOf(' ') + 1));
  const alike = `${counted(
    sum(failed, ({ of }) => of),
    kind ?? '',
  )} of ${listSome(resources, MOST_NAMED)}`;
  const isOfOneKind = !otherKind && (kind === 'read' || kind === 'write');
  const outOf = isOfOneKind ? `${alike}${when}` : counted(Math.max(count, requests ?? 0), noun);
  return `${formatCount(count)} of ${outOf} ${failedHow}.`;
}

function describeDelays({ impact, slowCalls }: IncidentFacts, noun: string): string | undefined {
  const { slow, requests, worstMs } = impact;
  if (slow === 0) return undefined;
  return `${countSlow(slow, slowCalls, noun, noun === 'request' ? requests : undefined)} ${wereSlow(slow, worstMs)}.`;
}

/** `19 of 55 requests and 1 internal call` */
function countSlow(slow: number, calls: number, noun: string, total = 0): string {
  const own = slow - calls;
  return said([
    own > 0 && (total >= own ? `${formatCount(own)} of ${counted(total, noun)}` : counted(own, noun)),
    calls > 0 && counted(calls, 'internal call'),
  ]).join(' and ');
}

function wereSlow(count: number, worstMs: number): string {
  return `${count === 1 ? 'was slow, at' : 'were slow, up to'} ${formatMs(worstMs)}`;
}

/** Only an audit log can say that there was none. */
function describeTheRest({ slow, requests }: Impact): string | false {
  return requests !== undefined && (slow > 0 ? 'None of those failed.' : 'None was slow.');
}

function describeUsers({ users }: Impact): string | false {
  const hit = users.map(
    ({ name, failed, slow }) =>
      `${name} (${failed > 0 ? `${formatCount(failed)} failed` : `${formatCount(slow)} slow`})`,
  );
  return hit.length > 0 && `Hit: ${listSome(hit, MOST_NAMED)}.`;
}
