// The findings in words, in the order of an operator's questions: what, how bad, why, who, and what now.

import { sum } from '../common/collections.ts';
import { lengthOf, periodFrom, unionOf } from '../common/periods.ts';
import { counted, formatCount, shortenMiddle } from '../common/text.ts';
import { formatMs } from '../common/time.ts';
import type { Spell } from '../evidence/spells.ts';
import { UNEXPLAINED } from '../evidence/time-shares.ts';
import type { Cause, Findings, TimeShare } from '../model/findings.ts';
import { formatCause, formatShare, isAnswer, listCounts, listInWords, listSome } from './format.ts';
import { type Damage, harmOf, whoWasHit } from './harm.ts';
import type { Ruling } from './rules/scene.ts';
import { type Show, shownCause } from './shown-names.ts';
import type { Verdict } from './verdict.ts';

/** How the one step begins that only a terminal can take. */
export const TRACE_HINT = 'Add --trace';

type Wording = Pick<Findings, 'verdict' | 'cause' | 'harm' | 'evidence' | 'next'>;

export type Facts = Omit<Findings, keyof Wording>;

export interface Judged extends Pick<Verdict, 'ruling' | 'spells' | 'otherCauses'> {
  /** That of the other components, whose time is left out beside an API server's. */
  elsewhere: Ruling | undefined;
  damage: Damage;
  /** Why a server logged no block, and what to do about it. */
  silence: string | undefined;
}

const LONGEST_ERROR = 200;

/** The facts have their names as they may be shown. */
export function putInWords(facts: Facts, judged: Judged, show: Show): Wording {
  const { ruling, spells, elsewhere, damage, silence } = judged;
  const cause = shownCause(ruling.cause, show);
  const otherCauses = judged.otherCauses.map((other) => shownCause(other, show));
  const { harm, sentence } = harmOf({ ...facts, cause }, damage);
  const isSlow = spells.length > 0;
  const evidence = [
    sentence,
    ruling.because,
    cause.id === 'unknown' || cause.id === 'unreachable' ? errorEvidence(facts) : undefined,
    whoWasHit(spells, facts.users, cause, show),
    otherCauses.length > 0 && `At other times the cause was ${listInWords(otherCauses.map(formatCause))}.`,
    ...(isSlow
      ? [timeEvidence(facts, otherCauses.length > 0), stallEvidence(facts), etcdLogEvidence(facts)]
      : [warningEvidence(facts)]),
    elsewhere && `In the other logs, ${hedged(elsewhere)}. Give one alone to see more.`,
    cause.id === 'unreachable' ? undefined : connectionEvidence(facts),
    webhookEvidence(facts, isSlow && facts.freezes.length === 0 && cause.id !== 'admission-webhook'),
    auditEvidence(facts),
  ];
  const [slowest] = isSlow ? facts.slowest : [];
  const next = [
    ruling.next,
    isSlow && silence && !ruling.next.includes(silence) && silence,
    slowest && `${TRACE_HINT} ${slowest.number || slowest.traceId} to see the slowest.`,
  ];
  const headline = hedged(ruling).replace(/^(?!etcd)./, (letter) => letter.toUpperCase());
  const extent = describeExtent(spells, facts, cause);
  return { verdict: `${headline}${extent && `: ${extent}`}.`, cause, harm, evidence: said(evidence), next: said(next) };
}

function said(sentences: (string | false | undefined)[]): string[] {
  return sentences.filter((sentence): sentence is string => Boolean(sentence));
}

function hedged({ cause, headline }: Ruling): string {
  return cause.basis === 'inferred' && isAnswer(cause) ? `probably ${headline}` : headline;
}

function describeExtent(spells: Spell[], { operations, freezes, durationMs }: Facts, cause: Cause): string {
  const countIn = (some: Spell[]): number => sum(some, (spell) => spell.operations.length);
  const stalls = spells.filter((spell) => spell.operations.length > 1);
  const still = (cause.id === 'apiserver' ? freezes : []).map(periodFrom);
  const length = `${formatMs(sum(unionOf([...stalls, ...still]), lengthOf))} of ${formatMs(durationMs)}`;
  const own = countIn(spells);
  const slow = `${own < operations ? `${formatCount(own)} of ` : ''}${counted(operations, 'slow operation')}`;
  if (own === 0) return still.length > 0 ? `${counted(still.length, 'time')}, ${length}` : '';
  if (stalls.some(({ isLoad }) => isLoad)) return `${slow} under sustained load, ${length}`;
  if (stalls.length === 0) return own === 1 ? `${slow}, no stall` : `${slow}, none at the same time, so no stall`;
  const inStalls = countIn(stalls) < own ? `, ${formatCount(countIn(stalls))} of them` : '';
  return `${slow}${inStalls} in ${counted(stalls.length, 'stall')}, ${length}`;
}

function timeEvidence({ time, operations, timedOperations }: Facts, hasOtherCauses: boolean): string | undefined {
  const parts = listMainShares(time);
  if (!parts) return undefined;
  return timedOperations === operations
    ? `${hasOtherCauses ? 'The time of them all' : 'Their time'} is ${parts}.`
    : `The time of the API server's ${formatCount(timedOperations)} is ${parts}.`;
}

/** `58% storage reads (measured) and 39% webhooks (inferred)`. Undefined when nothing explains much. */
export function listMainShares(time: TimeShare[]): string | undefined {
  const main = time.filter(({ share }) => share >= 0.1).slice(0, 3);
  if (main.every(({ name }) => name === UNEXPLAINED)) return undefined;
  const nameOf = (entry: TimeShare): string => entry.name + (entry.name === UNEXPLAINED ? '' : ` (${basisOf(entry)})`);
  return listInWords(main.map((entry) => `${formatShare(entry.share)} ${nameOf(entry)}`));
}

export function basisOf({ name, ms, inferredMs }: TimeShare): string {
  if (name === UNEXPLAINED) return 'no step covers it';
  if (inferredMs < 0.05 * ms) return 'measured';
  return inferredMs > 0.95 * ms ? 'inferred' : 'partly inferred';
}

function stallEvidence({ stalls, sustainedLoad }: Facts): string | undefined {
  if (sustainedLoad.length > 0)
    return 'Slow operations overlap through most of the log, so their overlap shows no shared cause.';
  const shared = stalls.filter(({ hasSharedCause }) => hasSharedCause).length;
  if (shared === 0) return undefined;
  const which =
    shared === stalls.length ? `${shared === 1 ? 'the' : 'every'} stall` : `${shared} of ${stalls.length} stalls`;
  return `In ${which} different clients finished together, which points to a shared cause.`;
}

function etcdLogEvidence({ stalls, sustainedLoad, servers }: Facts): string | undefined {
  const uncovered = [...stalls, ...sustainedLoad].filter(({ etcdLogCovers }) => etcdLogCovers === false).length;
  if (uncovered === 0) return undefined;
  const advice = servers.some(({ zoneAssumed }) => zoneAssumed) ? ' If it should, set --timezone.' : '';
  return `etcd's log does not cover the time of ${sustainedLoad.length > 0 ? 'all this' : counted(uncovered, 'stall')}.${advice}`;
}

function warningEvidence({ etcdWarnings, sqlWarnings }: Facts): string {
  const warnings = Object.entries({ etcd: etcdWarnings, 'The datastore': sqlWarnings });
  return warnings
    .flatMap(([who, counts]) => (counts.length > 0 ? `${who} logged: ${listCounts(counts)}.` : []))
    .join(' ');
}

function errorEvidence({ failures: [commonest] }: Facts): string | undefined {
  return commonest && `The commonest error: ${shortenMiddle(commonest.error, LONGEST_ERROR)}`;
}

function connectionEvidence({ connectionFailures }: Facts): string | undefined {
  return connectionFailures.length > 0
    ? `Connections failed to ${listCounts(connectionFailures.slice(0, 3))}.`
    : undefined;
}

function webhookEvidence({ webhooks, webhookFailures }: Facts, namesSlowOnes: boolean): string {
  const slow = namesSlowOnes ? webhooks.filter(({ slowCalls }) => slowCalls > 0).map(({ webhook }) => webhook) : [];
  const failed = sum(webhookFailures, ({ count }) => count);
  const open = sum(webhookFailures, ({ failedOpen }) => failedOpen);
  const skipped =
    open > 0 ? `, ${open === failed ? '' : `${formatCount(open)} `}open, which lets a request pass unchecked` : '';
  return said([
    slow.length > 0 && `Slow webhooks: ${listSome(slow, 4)}.`,
    failed > 0 && `${counted(failed, 'webhook call')} failed${skipped}.`,
  ]).join(' ');
}

function auditEvidence({ audited }: Facts): string | undefined {
  if (!audited) return undefined;
  const { requests, throttled, serverErrors } = audited;
  return `The audit log has ${counted(requests, 'request')}: ${formatCount(throttled)} refused with 429, and ${formatCount(serverErrors)} failed with 5xx.`;
}
