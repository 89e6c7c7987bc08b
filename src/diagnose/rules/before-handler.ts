// Authentication, the queue and authorization, which end before the handler and so before any block begins.

import { sum } from '../../common/collections.ts';
import { lengthOf, unionOf } from '../../common/periods.ts';
import { counted } from '../../common/text.ts';
import { SHOW_QUEUE, TO_LOG_WAITS } from '../../evidence/advice.ts';
import type { Wait } from '../../kubernetes/requests.ts';
import type { Cause } from '../../model/findings.ts';
import { formatShare } from '../format.ts';
import {
  basisOf,
  durationOf,
  holdsMost,
  is,
  MAJORITY,
  operationsThat,
  type Rule,
  type Ruling,
  ranking,
  type Scene,
  shareOf,
  type Test,
} from './scene.ts';

/** A user with fewer requests waiting at once is in the queue, but does not fill it. */
const FILLING_REQUESTS = 2.5;

export const queueing: Rule = (scene) =>
  holdsMost(scene, is('queueing')) ? inQueue(scene, is('queueing'), basisOf(scene, is('queueing'))) : undefined;

export const authentication: Rule = (scene) => {
  if (!holdsMost(scene, is('authentication'))) return undefined;
  const isByOrder = holdsMost(scene, ({ id, spentOn }) => id === 'authentication' && spentOn === undefined);
  const because = 'Their RequestReceived events, which are written once a user is authenticated, came late.';
  const ruling = inAuthentication(basisOf(scene, is('authentication')));
  return isByOrder ? { ...ruling, because, isByComparison: true } : ruling;
};

export const authorization: Rule = (scene) =>
  holdsMost(scene, is('authorization')) ? inAuthorization(basisOf(scene, is('authorization'))) : undefined;

/** A block that begins late measures the three together. */
export const beforeHandler: Rule = (scene) =>
  holdsMost(scene, is('before-handler')) ? whichWait(scene, is('before-handler'), 'measured') : undefined;

/** For time that is known to lie before the handler. `basis` is that of knowing so. */
export function whichWait(scene: Scene, test: Test, basis: Cause['basis']): Ruling {
  const waiting = shareOf(scene, test);
  const mayBe = (wait: Wait): number =>
    shareOf(
      scene,
      (blame, operation, meanwhile) =>
        test(blame, operation, meanwhile) && operation.traits.possibleWaits.includes(wait),
    ) / waiting;
  const mayBeQueue = mayBe('queue') > MAJORITY;
  if (mayBeQueue && isQueueLike(scene, test)) return inQueue(scene, test, 'inferred');
  const isShownLate = shareOf(scene, is('authentication')) > waiting / 3;
  if (isShownLate || (!mayBeQueue && mayBe('authorization') <= MAJORITY)) return inAuthentication('inferred');
  // In a quiet log, only some requests have an event soon after their first to show that it was prompt.
  const wasPrompt = mayBe('authentication') < 2 / 3;
  const isOnlyPeople = !operationsThat(scene, test).some(({ traits }) => traits.isSystem);
  if (wasPrompt && isOnlyPeople && mayBe('authorization') > MAJORITY)
    return { ...inAuthorization('inferred'), because: 'They were authenticated at once, and nobody filled a queue.' };
  return {
    cause: { id: 'before-handler', basis },
    headline: 'waiting before the handler',
    next: `That is authentication, the queue or authorization. To tell which, ${TO_LOG_WAITS}.`,
  };
}

export function wasQueueFull({ spells }: Scene): boolean {
  return spells.some(({ meanwhile }) => meanwhile.queueFull > 0);
}

export function isQueueLike(scene: Scene, test: Test): boolean {
  return wasQueueFull(scene) || fillerOf(scene, test) !== undefined;
}

/** Not whoever got the most 429s, which is as often a victim that retries. */
function fillerOf(scene: Scene, test: Test): { name: string; share: number; atOnce: number } | undefined {
  const [first] = ranking(scene, test, (_blame, { who }) => who);
  if (!first || first.share <= MAJORITY) return undefined;
  const own = scene.operations.filter(({ who }) => who === first.name);
  const busyMs = sum(unionOf(own.map(({ start, end }) => ({ first: start, last: end }))), lengthOf);
  const atOnce = sum(own, durationOf) / busyMs;
  return atOnce >= FILLING_REQUESTS ? { ...first, atOnce } : undefined;
}

function inQueue(scene: Scene, test: Test, basis: Cause['basis']): Ruling {
  const filler = fillerOf(scene, test);
  if (!filler) return inSomeQueue(basis);
  const { name: culprit, share, atOnce } = filler;
  const name = scene.setting.show(culprit);
  return {
    cause: { id: 'queueing', culprit, basis },
    headline: `waiting in the queue, which ${name} fills`,
    because: `That user has ${formatShare(share)} of the wait, with ${counted(Math.round(atOnce), 'request')} in flight at once.`,
    next: `Slow ${name} down, or give it a FlowSchema and a priority level of its own. To watch the queue: ${SHOW_QUEUE}.`,
  };
}

export function inSomeQueue(basis: Cause['basis']): Ruling {
  return {
    cause: { id: 'queueing', basis },
    headline: 'waiting in the queue',
    because: 'No one user in these logs fills it.',
    next: `Check who fills their priority level: ${SHOW_QUEUE}.`,
  };
}

function inAuthentication(basis: Cause['basis']): Ruling {
  return {
    cause: { id: 'authentication', basis },
    headline: 'waiting on authentication',
    next: "Check the API server's token webhook or identity provider.",
  };
}

function inAuthorization(basis: Cause['basis']): Ruling {
  return {
    cause: { id: 'authorization', basis },
    headline: 'waiting on authorization',
    next: "Check the API server's authorization webhook.",
  };
}
