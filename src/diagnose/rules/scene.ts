// What a rule looks at, and what it gives.

import { getOrAdd, largestFirst, sum } from '../../common/collections.ts';
import { spanning, type Timeline } from '../../common/periods.ts';
import { SECOND_MS } from '../../common/time.ts';
import { TO_LOG_BLOCKS } from '../../evidence/advice.ts';
import type { Blame } from '../../evidence/blame.ts';
import type { Freeze } from '../../evidence/freezes.ts';
import type { Operation } from '../../evidence/operation.ts';
import type { Cause, RootCauseId } from '../../model/findings.ts';
import { formatRange } from '../format.ts';
import type { Show } from '../shown-names.ts';
import type { Meanwhile, SeenSpell } from '../witnesses.ts';

/** Slow operations that are judged together: one stall's, or all. */
export interface Scene {
  spells: SeenSpell[];
  operations: Operation[];
  totalMs: number;
  /** Those that caught no request, and so are in no spell. */
  freezes: Freeze[];
  setting: Setting;
}

/** What is so of all the logs. */
export interface Setting {
  hasAuditLog: boolean;
  hasApiServerLog: boolean;
  hasEtcdLog: boolean;
  /** Its operations are etcd's own records. */
  isEtcdAlone: boolean;
  sqlStore: 'shown' | 'likely' | undefined;
  /** When an API server logged that it was starting. */
  starts: Timeline | undefined;
  /** Why a server logged no block, and what to do about it. */
  silence: string | undefined;
  /** The clock that advice gives times on, minus UTC. */
  offsetMs: number;
  /** For a name in a ruling's words. Its `cause` has the real one. */
  show: Show;
}

export interface Ruling {
  cause: Cause;
  /** It begins in lower case, so that "Probably" can stand before it. */
  headline: string;
  /** The evidence, where the shares of time are not all of it. */
  because?: string;
  next: string;
  /** It rests on what the slow requests have in common, since nothing measured their time. */
  isByComparison?: boolean;
}

export interface Share {
  name: string;
  share: number;
}

/** Undefined when the evidence that it needs is not there. */
export type Rule = (scene: Scene) => Ruling | undefined;

export type Test = (blame: Blame, operation: Operation, meanwhile: Meanwhile) => boolean;

export const MAJORITY = 0.5;
export const UNKNOWN: Cause = { id: 'unknown', basis: 'inferred' };

export function sceneOf(spells: SeenSpell[], setting: Setting, freezes: Freeze[] = []): Scene {
  const operations = spells.flatMap((spell) => spell.operations);
  return { spells, operations, totalMs: sum(operations, durationOf), freezes, setting };
}

export function durationOf({ start, end }: Operation): number {
  return end - start;
}

export function is(id: RootCauseId): Test {
  return (blame) => blame.id === id;
}

/** Of the scene's time. */
export function shareOf({ spells, totalMs }: Scene, test: Test): number {
  let ms = 0;
  for (const { operations, meanwhile } of spells)
    for (const operation of operations)
      for (const blame of operation.blames) if (test(blame, operation, meanwhile)) ms += blame.ms;
  return ms / totalMs;
}

export function holdsMost(scene: Scene, test: Test): boolean {
  return shareOf(scene, test) > MAJORITY;
}

/** The operations that spent most of their time so. */
export function operationsThat({ spells }: Scene, test: Test): Operation[] {
  return spells.flatMap(({ operations, meanwhile }) =>
    operations.filter((operation) => operation.blames[0] && test(operation.blames[0], operation, meanwhile)),
  );
}

/** Each name's share of the time that passes the test, largest first. Time without a name counts against them all. */
export function ranking(
  { spells }: Scene,
  test: Test,
  nameOf: (...given: Parameters<Test>) => string | undefined = ({ culprit }) => culprit,
): Share[] {
  const totals = new Map<string | undefined, { ms: number }>();
  for (const { operations, meanwhile } of spells)
    for (const operation of operations)
      for (const blame of operation.blames)
        if (test(blame, operation, meanwhile))
          getOrAdd(totals, nameOf(blame, operation, meanwhile), () => ({ ms: 0 })).ms += blame.ms;
  const totalMs = sum(totals.values(), ({ ms }) => ms);
  const shares = [...totals].flatMap(([name, { ms }]) => (name === undefined ? [] : { name, share: ms / totalMs }));
  return largestFirst(shares, ({ share }) => share);
}

/** The same for each cause, of all the time. */
export function causeRanking(scene: Scene): Share[] {
  return ranking(
    scene,
    () => true,
    ({ id }) => id,
  );
}

/** The name that has most of the time that passes the test, if one has. */
export function leaderOf(...given: Parameters<typeof ranking>): string | undefined {
  const [first] = ranking(...given);
  return first && first.share > MAJORITY ? first.name : undefined;
}

export function basisOf(scene: Scene, test: Test): Cause['basis'] {
  const inferred = shareOf(scene, (blame, ...rest) => blame.isInferred && test(blame, ...rest));
  return inferred > shareOf(scene, test) / 2 ? 'inferred' : 'measured';
}

/** `2026-07-10 03:29:19 to 03:30:26`: that of its stalls, if it has any. */
export function rangeOf({ spells, freezes, setting }: Scene): string {
  const stalls = spells.filter(({ operations }) => operations.length > 1);
  const { first, last } = spanning([...(stalls.length > 0 ? stalls : spells), ...freezes]);
  return formatRange(first, last + SECOND_MS, setting.offsetMs);
}

/** How to get blocks, which never asks for a log that was given. */
export function askForBlocks({ hasApiServerLog, silence }: Setting): string {
  if (silence) return silence;
  const fromNewer = `From 1.31, ${TO_LOG_BLOCKS} to have it log blocks.`;
  return hasApiServerLog ? fromNewer : `Add the API server's log. ${fromNewer}`;
}
