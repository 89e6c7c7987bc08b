// A root and all that follows from it are one incident.

import { groupBy, largestFirst, sum } from '../common/collections.ts';
import { lengthOf, overlapOf, runsOf, spanning, Timeline, widened } from '../common/periods.ts';
import { MINUTE_MS, SECOND_MS } from '../common/time.ts';
import { countOperations } from '../evidence/operation.ts';
import type { Condition } from './condition.ts';
import { MAJORITY } from './detectors/time-spent.ts';
import { LINKS, type Link, USUAL_LAG_MS } from './links.ts';
import { byRank } from './owners.ts';

export interface Chain {
  /** Each as its detector gave it, with the one of `conditions` that it went into. */
  found: Map<Condition, Condition>;
  /** With the repeats of each taken together. The roots come first, and the rest in order of time. */
  conditions: [Condition, ...Condition[]];
  /** How many of those are roots. Two members that are down lose a quorum together. */
  roots: number;
  /** For each of `conditions` that another led to, that other. */
  ledToBy: Map<Condition, Condition>;
}

/** A cause is logged only once it has lasted, and requests that were running began before it. */
const EARLY_MS = 5 * SECOND_MS;
export const REPEAT_MS = MINUTE_MS;
const LONGEST_LAG_MS = Math.max(...LINKS.map(({ lagMs = USUAL_LAG_MS }) => lagMs));

export function chainsOf(conditions: Condition[]): Chain[] {
  const timeline = new Timeline(conditions);
  const causes = new Map<Condition, Condition[]>();
  const pathFrom = (condition: Condition): Condition[] => {
    const [cause] = causes.get(condition) ?? [];
    return cause ? [condition, ...pathFrom(cause)] : [condition];
  };
  const candidates = new Map(
    conditions.map((effect) => [effect, timeline.during(widened(effect, LONGEST_LAG_MS)).sort(byRank)]),
  );
  for (const link of LINKS) {
    for (const effect of timeline.all) {
      if (causes.has(effect) || !link.to.includes(effect.id)) continue;
      const fitting = (candidates.get(effect) ?? []).filter(
        (cause) => leadsTo(link, cause, effect) && !pathFrom(cause).includes(effect),
      );
      if (fitting[0])
        causes.set(
          effect,
          fitting.filter(({ id }) => id === fitting[0]?.id),
        );
    }
  }

  const groups = new Groups<Condition>();
  for (const [effect, own] of causes) for (const cause of own) groups.join(cause, effect);
  const roots = conditions.filter((condition) => !causes.has(condition));
  // Programs that lose their leases together have one cause, though no log shows it.
  const losses = runsOf(
    roots.filter(({ id }) => id === 'lease-lost'),
    0,
  );
  for (const repeats of [...repeatsAmong(roots), ...losses])
    for (const repeat of repeats) groups.join(repeats[0], repeat);
  return [...groupBy(timeline.all, (condition) => groups.leaderOf(condition)).values()].map((found) =>
    chainOf(found, pathFrom),
  );
}

/** Most of the effect must lie in the cause's time: one slow fsync does not explain an hour. */
function leadsTo(
  { from, lagMs = USUAL_LAG_MS, isOnset, mayOutlast, when }: Link,
  cause: Condition,
  effect: Condition,
): boolean {
  if (!from.includes(cause.id) || cause.clues.includes('idle-follower')) return false;
  const reach = { first: cause.first - EARLY_MS, last: (isOnset ? cause.first : cause.last) + lagMs };
  const isWithin = effect.first >= reach.first && (mayOutlast ? effect.first : effect.last) <= reach.last;
  return (isWithin || overlapOf(reach, effect) > MAJORITY * lengthOf(effect)) && (when?.(cause, effect) ?? true);
}

/** One whose subject is not known is most likely a repeat of the one beside it. */
function repeatsAmong(roots: Condition[]): [Condition, ...Condition[]][] {
  return [...groupBy(roots, ({ id }) => id).values()]
    .flatMap((alike) => runsOf(alike, REPEAT_MS))
    .flatMap(bySubject)
    .flatMap((own) => runsOf(own, REPEAT_MS));
}

/** One that names several is of none of them alone. */
function bySubject(alike: Condition[]): Condition[][] {
  const main = heaviestOf(alike.filter(({ subject }) => subject !== undefined))?.subject;
  return [...groupBy(alike, ({ subject, names = [] }) => subject ?? (names.length > 1 ? undefined : main)).values()];
}

function chainOf(found: [Condition, ...Condition[]], pathFrom: (condition: Condition) => Condition[]): Chain {
  const steps = [...groupBy(found, ({ id }) => id).values()].flatMap(bySubject).map((alike) => {
    // Repeats can have different causes. The one nearest a root counts, so no step comes to follow from itself.
    const path = alike.map(pathFrom).reduce((shortest, other) => (other.length < shortest.length ? other : shortest));
    return { alike, condition: merge(alike), depth: path.length, cause: path[1] };
  });
  const mergedInto = new Map(steps.flatMap(({ alike, condition }) => alike.map((each) => [each, condition])));
  const ledToBy = new Map(
    steps.flatMap(({ condition, cause }) => (cause ? [[condition, mergedInto.get(cause) ?? cause]] : [])),
  );
  const secondOf = ({ first, atMs = first }: Condition): number => Math.floor(atMs / SECOND_MS);
  steps.sort(
    (a, b) => secondOf(a.condition) - secondOf(b.condition) || a.depth - b.depth || byRank(a.condition, b.condition),
  );
  const root = steps.find(({ depth }) => depth === 1)?.condition ?? found[0];
  const roots = steps.filter(({ depth, condition }) => depth === 1 && condition.id === root.id);
  const [, ...rest] = [...roots, ...steps.filter((step) => !roots.includes(step))].map(({ condition }) => condition);
  return { found: mergedInto, conditions: [root, ...rest], roots: roots.length, ledToBy };
}

/** It has the figures of the one with most to show, and the counts of all that were counted alike. */
function merge(alike: Condition[]): Condition {
  const named = alike.filter(({ subject }) => subject !== undefined);
  const main = heaviestOf(named.length > 0 ? named : alike) as Condition;
  const counted = alike.filter(({ clues, count }) => count !== undefined && String(clues) === String(main.clues));
  const period = spanning(alike);
  const harms = alike.map(({ harm }) => harm);
  return {
    ...main,
    ...period,
    atMs: alike.find(({ atMs }) => atMs !== undefined)?.atMs,
    basis: alike.some(({ basis, subject }) => basis === 'measured' && subject === main.subject)
      ? 'measured'
      : 'inferred',
    events: [...new Set(alike.flatMap(({ events }) => events))].sort((a, b) => a.loggedMs - b.loggedMs),
    operations: [...new Set(alike.flatMap(({ operations }) => operations))],
    lines: alike.flatMap(({ lines = [] }) => lines),
    harm: (['failures', 'delays', 'unknown', undefined, 'none'] as const).find((harm) => harms.includes(harm)),
    clues: main.id === 'start-up' ? [...new Set(alike.flatMap(({ clues }) => clues))] : main.clues,
    count: main.share === undefined && counted.length > 0 ? sum(counted, ({ count = 0 }) => count) : main.count,
    worstMs: largestFirst(alike, ({ worstMs = 0 }) => worstMs)[0]?.worstMs,
    reason: main.reason ?? alike.find(({ reason }) => reason)?.reason,
    backMs: alike.findLast(({ backMs = -Infinity }) => backMs >= period.last - USUAL_LAG_MS)?.backMs,
  };
}

/** A measurement outweighs a guess, and slow operations outweigh lines. */
function heaviestOf(conditions: Condition[]): Condition | undefined {
  const isMeasured = ({ basis }: Condition): number => Number(basis === 'measured');
  return conditions.toSorted(
    (a, b) =>
      countOperations(b.operations) - countOperations(a.operations) ||
      isMeasured(b) - isMeasured(a) ||
      b.events.length - a.events.length,
  )[0];
}

/** Disjoint sets. */
class Groups<T> {
  readonly #parents = new Map<T, T>();

  leaderOf(member: T): T {
    let leader = member;
    for (let parent = this.#parents.get(leader); parent; parent = this.#parents.get(leader)) leader = parent;
    if (leader !== member) this.#parents.set(member, leader);
    return leader;
  }

  join(a: T, b: T): void {
    const [first, second] = [this.leaderOf(a), this.leaderOf(b)];
    if (first !== second) this.#parents.set(second, first);
  }
}
