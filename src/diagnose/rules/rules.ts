import { sum } from '../../common/collections.ts';
import type { Blame } from '../../evidence/blame.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import { authentication, authorization, beforeHandler, queueing } from './before-handler.ts';
import { floodOfLists, largeResponses } from './client.ts';
import { everyone, noBlock, oneCustomResource, oneUsersLists, onlyWrites, someUsers } from './comparison.ts';
import { frozen, maybeFrozen } from './frozen.ts';
import { backend, operation } from './other-programs.ts';
import { holdsMost, is, type Rule, type Ruling, type Scene, sceneOf, shareOf } from './scene.ts';
import { storage } from './storage.ts';
import { undecided } from './undecided.ts';
import { unreachable } from './unreachable.ts';
import { admissionWebhook, conversionWebhook } from './webhooks.ts';

/** With this many calls that were slow themselves, and this share of the time, those held the queue's seats. */
const SEAT_HOLDING = { calls: 3, share: 0.15 };

/** The first that has its evidence decides. */
const RULES: Rule[] = [
  // What makes something else look slow.
  frozen,
  maybeFrozen,
  unreachable,
  behindSlowCalls,
  floodOfLists,
  // A measurement that holds most of the time.
  queueing,
  authentication,
  authorization,
  beforeHandler,
  admissionWebhook,
  conversionWebhook,
  largeResponses,
  storage,
  backend,
  operation,
  // What the slow requests share.
  noBlock,
  everyone,
  oneUsersLists,
  oneCustomResource,
  onlyWrites,
  someUsers,
];

export function judge(scene: Scene): Ruling {
  for (const rule of RULES) {
    const ruling = rule(scene);
    if (ruling) return ruling;
  }
  return undecided(scene);
}

/** A queue fills when the requests ahead are slow, and then their cause is the cause. */
function behindSlowCalls(scene: Scene): Ruling | undefined {
  if (!holdsMost(scene, is('queueing'))) return undefined;
  const isSlowCall = ({ id, ms }: Blame): boolean => id !== 'queueing' && id !== 'unknown' && ms >= SLOW_REQUEST_MS;
  const holders = scene.operations.filter(({ blames }) => blames.some(isSlowCall));
  if (holders.length < SEAT_HOLDING.calls || shareOf(scene, isSlowCall) < SEAT_HOLDING.share) return undefined;
  const served = scene.spells.map((spell) => ({
    ...spell,
    operations: spell.operations.map((queued) => {
      const blames = queued.blames.filter(({ id }) => id !== 'queueing');
      return { ...queued, blames, start: queued.end - sum(blames, ({ ms }) => ms) };
    }),
  }));
  const ruling = judge(sceneOf(served, scene.setting));
  const because = 'Most of the time is in the queue, but that filled behind these slow calls.';
  return {
    ...ruling,
    cause: { ...ruling.cause, basis: 'inferred' },
    because: `${because} ${ruling.because ?? ''}`.trim(),
  };
}
