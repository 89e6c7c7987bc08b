// For requests whose time nothing measured: what do the slow ones share, and what was still fast?

import type { Operation } from '../../evidence/operation.ts';
import { isQueueLike, wasQueueFull, whichWait } from './before-handler.ts';
import { oneClientsLists } from './client.ts';
import { holdsMost, operationsThat, type Rule, type Ruling, type Scene, shareOf, type Test } from './scene.ts';
import { inStorage } from './storage.ts';
import { inAdmission, inConversion } from './webhooks.ts';

/** Any two requests have something in common. */
const FEWEST_COMPARED = 3;
/** In a quiet cluster, no other write happens to run beside most requests. */
const OVERTAKEN_SHARE = 0.2;
/** With more of the time in blocks than this, those that have none are more likely another server's. */
const MOST_IN_BLOCKS = 0.1;

const isUnmeasured: Test = ({ id, spentOn }, { traits }) =>
  id === 'unknown' && spentOn === undefined && traits.isBlockless && traits.sort !== 'other';
const isUnmeasuredWait: Test = (blame, ...rest) =>
  isUnmeasured(blame, ...rest) || blame.id === 'before-handler' || blame.id === 'authentication';

/** A slow handler would have logged a block. */
export const noBlock: Rule = (scene) => {
  const test: Test = (blame, operation, meanwhile) =>
    meanwhile.logsBlocks && isUnmeasuredWait(blame, operation, meanwhile);
  const inHandlers = shareOf(scene, ({ id }, { traits }) => !traits.isBlockless && id !== 'before-handler');
  if (!holdsMost(scene, test) || inHandlers > MOST_IN_BLOCKS || hitsEveryone(scene)) return undefined;
  return compared(whichWait(scene, test, 'inferred'), 'They have no block, so their handlers were quick.');
};

/** No webhook and no queue of tenants holds up a lease. */
export const everyone: Rule = (scene) => {
  // Up to 1.33 the amount for etcd leaves out transactions, so only a read's amount can clear it.
  const test: Test = (blame, operation, meanwhile) =>
    blame.id === 'etcd' ||
    (isUnmeasured(blame, operation, meanwhile) && (operation.traits.sort === 'write' || !operation.traits.hasAmounts));
  if (!holdsMost(scene, test) || !hitsEveryone(scene)) return undefined;
  return compared(
    inStorage(scene, 'inferred'),
    'Many clients were slow, leases too, and no write got through meanwhile.',
  );
};

export const oneUsersLists: Rule = (scene) => {
  const test: Test = (blame, operation, meanwhile) =>
    !operation.traits.hasAmounts && isUnmeasured(blame, operation, meanwhile);
  const ruling = oneClientsLists(scene, test, 'inferred');
  return ruling && compared(ruling, 'Little else was slow.');
};

export const oneCustomResource: Rule = (scene) => {
  const slow = unmeasuredIn(scene);
  const [first] = slow;
  const isOnlyOne = first?.traits.isCustom && slow.every(({ resource }) => resource === first.resource);
  if (!isOnlyOne || !first.resource || usersOf(slow) < 2 || slow.length < FEWEST_COMPARED || slow.every(isWrite))
    return undefined;
  const because = 'Only that resource was slow, for several users. If it is no CRD, its aggregated API server was.';
  return compared(inConversion(first.resource, 'inferred', scene.setting.show), because);
};

export const onlyWrites: Rule = (scene) => {
  const test: Test = (blame, operation, meanwhile) =>
    blame.id === 'admission-webhook' || (isUnmeasured(blame, operation, meanwhile) && !operation.traits.hasAmounts);
  const slow = holdsMost(scene, test) ? operationsThat(scene, test) : [];
  // People's writes alone may be slow for their identity provider, and one user's may fill a queue.
  const isOfMany = usersOf(slow) > 2 && slow.some(({ traits }) => traits.isSystem) && !isQueueLike(scene, isUnmeasured);
  if (!isOfMany || !slow.every(isWrite) || slow.some(({ traits }) => traits.isLease) || !isOvertaken(slow))
    return undefined;
  return compared(
    inAdmission(scene, 'inferred'),
    'Only writes were slow, for several users, while others were stored at once.',
  );
};

/** Reads pass no webhook, and etcd was storing others' writes. */
export const someUsers: Rule = (scene) => {
  const slow = holdsMost(scene, isUnmeasuredWait) ? operationsThat(scene, isUnmeasuredWait) : [];
  const hasPlainRead = slow.some(({ traits }) => traits.sort === 'read' && !traits.isCustom);
  const isOfAllSorts =
    slow.some(isWrite) && !slow.every(isWrite) && new Set(slow.map(({ resource }) => resource)).size > 1;
  if (!(hasPlainRead || isOfAllSorts || wasQueueFull(scene)) || slow.length < FEWEST_COMPARED || !isOvertaken(slow))
    return undefined;
  const because = "Some users were slow whatever they asked for, while others' writes were stored at once.";
  return compared(whichWait(scene, isUnmeasuredWait, 'inferred'), because);
};

function compared(ruling: Ruling, because: string): Ruling {
  return { ...ruling, because: [because, ruling.because].filter(Boolean).join(' '), isByComparison: true };
}

function hitsEveryone({ operations }: Scene): boolean {
  return operations.some(({ traits }) => traits.isLease) && usersOf(operations) > 2 && !isOvertaken(operations);
}

function unmeasuredIn(scene: Scene): Operation[] {
  return holdsMost(scene, isUnmeasured) ? operationsThat(scene, isUnmeasured) : [];
}

function isOvertaken(operations: Operation[]): boolean {
  return operations.filter(({ traits }) => traits.isOvertaken).length >= OVERTAKEN_SHARE * operations.length;
}

function isWrite({ traits }: Operation): boolean {
  return traits.sort === 'write';
}

function usersOf(operations: Operation[]): number {
  return new Set(operations.map(({ who }) => who)).size;
}
