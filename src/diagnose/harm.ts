// Whether it hurt, and whom.

import { groupBy, largestFirst, sum } from '../common/collections.ts';
import { counted } from '../common/text.ts';
import { formatMs, SECOND_MS } from '../common/time.ts';
import type { Spell } from '../evidence/spells.ts';
import type { Cause, Findings, LeaseFinding, UserFinding } from '../model/findings.ts';
import { isAnswer, listInWords, listSome } from './format.ts';
import { durationOf } from './rules/scene.ts';
import type { Show } from './shown-names.ts';

/** What went wrong while things were slow. */
export interface Damage {
  failed: number;
  queueFull: number;
}

type Facts = Pick<Findings, 'cause' | 'clients' | 'operations' | 'slowest' | 'freezes' | 'connectionFailures'>;
type Election = LeaseFinding & { client: string };

/** By default a try for a leader's lease times out at 5 s. The server's clock starts later, and shows a little less. */
const TIMED_OUT_TRY_MS = 4.9 * SECOND_MS;
const MOST_NAMED = 3;

export function harmOf(facts: Facts, { failed, queueFull }: Damage): Pick<Findings, 'harm'> & { sentence?: string } {
  const { cause, operations, freezes, slowest, connectionFailures } = facts;
  if (cause.id === 'none') return { harm: 'none' };
  const election = worstElection(facts);
  const stillMs = freezes.reduce((longest, { durationMs }) => Math.max(longest, durationMs), 0);
  const unconnected = cause.id === 'unreachable' && failed === 0 ? sum(connectionFailures, ({ count }) => count) : 0;
  const harms = [
    failed > 0 && `${counted(failed, 'operation')} failed`,
    unconnected > 0 && `${counted(unconnected, 'connection')} failed`,
    queueFull > 0 && `${counted(queueFull, 'request')} got a 429`,
    harmToLeader(election, stillMs),
  ].filter((harm) => harm !== false);
  const waited = election
    ? ` Leader election waited up to ${formatMs(election.worstMs)} (${election.client}). By default a try times out at 5s, and the lead is lost after two in a row.`
    : '';
  if (harms.length > 0) return { harm: 'failures', sentence: `Harmful: ${listInWords(harms)}.${waited}` };
  if (operations + freezes.length === 0)
    return { harm: 'unknown', sentence: isAnswer(cause) ? 'These logs do not show whom it harmed.' : undefined };
  const worstMs = Math.max(slowest[0]?.durationMs ?? 0, stillMs);
  return { harm: 'delays', sentence: `Delays only, of up to ${formatMs(worstMs)}: none is logged as failed.${waited}` };
}

/** Users where an audit log names them, and else programs. Those who waited longest come first. */
export function whoWasHit(spells: Spell[], users: UserFinding[], cause: Cause, show: Show): string | undefined {
  const operations = spells.flatMap((spell) => spell.operations);
  const byName = groupBy(operations, ({ who }) => who);
  const waited = largestFirst(byName, ([, own]) => sum(own, durationOf)).flatMap(([name]) => (name ? show(name) : []));
  const refused = users.filter(({ throttled }) => throttled > 0 && cause.id === 'queueing').map(({ name }) => name);
  const all = [...new Set([...waited, ...refused])];
  const victims = all.filter((name) => name !== cause.culprit);
  if (all.length === 0) return undefined;
  if (victims.length === 0) return 'Nobody else was hit.';
  return `${victims.length < all.length ? 'Also hit' : 'Hit'}: ${listSome(victims, MOST_NAMED)}.`;
}

/** The lead outlasts one try that times out, but not two. */
function harmToLeader(election: Election | undefined, stillMs: number): string | false {
  const longestMs = Math.max(election?.worstMs ?? 0, stillMs);
  if (longestMs < TIMED_OUT_TRY_MS) return false;
  const mayBeTwo = longestMs >= 2 * TIMED_OUT_TRY_MS || (election?.count ?? 0) > 1;
  return mayBeTwo ? 'a leader may have lost its lead' : "a try for a leader's lease may have timed out";
}

function worstElection({ clients }: Facts): Election | undefined {
  const elections = clients.flatMap(({ name, leases }) =>
    leases.filter(({ kind }) => kind === 'leader election').map((lease) => ({ ...lease, client: name })),
  );
  return largestFirst(elections, ({ worstMs }) => worstMs)[0];
}
