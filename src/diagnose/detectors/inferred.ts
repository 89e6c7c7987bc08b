// For the slow requests that nothing else explains: what do they share, and what was still fast?

import { groupBy } from '../../common/collections.ts';
import { runsOf, spanning } from '../../common/periods.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import type { Operation } from '../../evidence/operation.ts';
import { countOperations } from '../../evidence/operation.ts';
import { type Clue, type Condition, cluesIf, conditionOf } from '../condition.ts';
import { isQueueLike, wasQueueFull, whichWait } from './before-handler.ts';
import { oneClientsLists } from './clients.ts';
import { slowAdmission } from './extensions.ts';
import { PAUSE_MS } from './lines.ts';
import { slowStore } from './store.ts';
import { holdsMost, is, leaderOf, operationsThat, ranking, shareOf, type Test } from './time-spent.ts';

type Pattern = (operations: Operation[], evidence: Evidence) => Condition | undefined;

/** Any two requests have something in common. */
const FEWEST_COMPARED = 3;
/** In a quiet cluster, no other write happens to run beside most requests. */
const OVERTAKEN_SHARE = 0.2;
/** With more of the time in blocks than this, those that have none are more likely another server's. */
const MOST_IN_BLOCKS = 0.1;
/** A cause with less of the time is not one of several. */
const NOTABLE_SHARE = 0.15;

const isUnmeasured: Test = ({ id, spentOn }, { traits }) =>
  id === 'unknown' && spentOn === undefined && traits.isBlockless && traits.sort !== 'other';
const isUnmeasuredWait: Test = (spent, operation) =>
  isUnmeasured(spent, operation) || spent.id === 'before-handler' || spent.id === 'authentication';

/** A slow handler would have logged a block. */
const noBlock: Pattern = (operations, evidence) => {
  const test: Test = (spent, operation) =>
    isUnmeasuredWait(spent, operation) && evidence.coverage.logsBlocks(operation);
  const inHandlers = shareOf(operations, ({ id }, { traits }) => !traits.isBlockless && id !== 'before-handler');
  if (!holdsMost(operations, test) || inHandlers > MOST_IN_BLOCKS || hitsEveryone(operations)) return undefined;
  return shownBy('no-block', whichWait(evidence, operations, test, 'inferred'));
};

/** No webhook and no queue of tenants holds up a lease. */
const everyone: Pattern = (operations, evidence) => {
  // Up to 1.33 the amount for etcd leaves out transactions, so only a read's amount can clear it.
  const test: Test = (spent, operation) =>
    spent.id === 'etcd' || (isUnmeasured(spent, operation) && (isWrite(operation) || !operation.traits.hasAmounts));
  if (!holdsMost(operations, test) || !hitsEveryone(operations)) return undefined;
  return shownBy('everyone', slowStore(evidence, { operations }, 'inferred'));
};

const oneUsersLists: Pattern = (operations) => {
  const lists = oneClientsLists(
    operations,
    (spent, operation) => !operation.traits.hasAmounts && isUnmeasured(spent, operation),
  );
  return lists && shownBy('little-else', lists);
};

const oneCustomResource: Pattern = (operations) => {
  const slow = holdsMost(operations, isUnmeasured) ? operationsThat(operations, isUnmeasured) : [];
  const [first] = slow;
  const isOnlyOne = first?.traits.isCustom && slow.every(({ resource }) => resource === first.resource);
  if (!isOnlyOne || usersOf(slow) < 2 || countOperations(slow) < FEWEST_COMPARED || slow.every(isWrite))
    return undefined;
  return conditionOf('conversion-slow', {
    subject: first.resource,
    operations,
    basis: 'inferred',
    clues: ['one-resource'],
  });
};

const onlyWrites: Pattern = (operations, evidence) => {
  const test: Test = (spent, operation) =>
    spent.id === 'admission-webhook' || (isUnmeasured(spent, operation) && !operation.traits.hasAmounts);
  const slow = holdsMost(operations, test) ? operationsThat(operations, test) : [];
  // People's writes alone may be slow for their identity provider, and one user's may fill a queue.
  const isOfMany =
    usersOf(slow) > 2 && slow.some(({ traits }) => traits.isSystem) && !isQueueLike(evidence, operations, isUnmeasured);
  if (!isOfMany || !slow.every(isWrite) || slow.some(({ traits }) => traits.isLease) || !isOvertaken(slow))
    return undefined;
  return shownBy('only-writes', slowAdmission(operations, 'inferred'));
};

/** Reads pass no webhook, and etcd was storing others' writes. */
const someUsers: Pattern = (operations, evidence) => {
  const slow = holdsMost(operations, isUnmeasuredWait) ? operationsThat(operations, isUnmeasuredWait) : [];
  const hasPlainRead = slow.some(({ traits }) => traits.sort === 'read' && !traits.isCustom);
  const isOfAllSorts =
    slow.some(isWrite) && !slow.every(isWrite) && new Set(slow.map(({ resource }) => resource)).size > 1;
  const isTelling = hasPlainRead || isOfAllSorts || wasQueueFull(evidence, operations);
  if (!isTelling || countOperations(slow) < FEWEST_COMPARED || !isOvertaken(slow)) return undefined;
  return shownBy('some-users', whichWait(evidence, operations, isUnmeasuredWait, 'inferred'));
};

/** From the most telling. */
const PATTERNS = [noBlock, everyone, oneUsersLists, oneCustomResource, onlyWrites, someUsers];

export function inferCauses(evidence: Evidence, unexplained: Operation[]): Condition[] {
  const ofEachProgram = groupBy(unexplained, ({ traits, server }) =>
    traits.program === 'other' ? server : traits.program,
  );
  const runs = [...ofEachProgram.values()].flatMap((own) => runsOf(own, PAUSE_MS.long)).flatMap(splitAtLeases);
  const fitting = (operations: Operation[]): Condition | undefined =>
    PATTERNS.reduce<Condition | undefined>((found, pattern) => found ?? pattern(operations, evidence), undefined);
  // Taken together, the requests of two incidents look like neither.
  return runs.flatMap(
    (run) => fitting(run) ?? runsOf(run, PAUSE_MS.short).map((part) => fitting(part) ?? undecided(part, evidence)),
  );
}

/** What was slow while leases were quick, and other writes got through, has another cause than what held up everyone. */
function splitAtLeases(run: Operation[]): Operation[][] {
  const leases = spanning(run.filter(({ traits }) => traits.isLease));
  if (leases.first > leases.last) return [run];
  const edges = [run.filter(({ last }) => last < leases.first), run.filter(({ first }) => first > leases.last)].filter(
    (edge) => countOperations(edge) >= FEWEST_COMPARED && edge.every(({ traits }) => traits.isOvertaken),
  );
  const apart = new Set(edges.flat());
  return [...edges, run.filter((operation) => !apart.has(operation))];
}

/** What the logs do show. */
function undecided(operations: Operation[], { coverage }: Evidence): Condition {
  const causes = ranking(
    operations,
    () => true,
    ({ id }) => id,
  ).filter(({ name, share }) => name !== 'unknown' && share >= NOTABLE_SHARE);
  if (causes.length > 1 && !holdsMost(operations, is('unknown')))
    return conditionOf('slow-for-several-reasons', {
      operations,
      basis: 'inferred',
      names: causes.map(({ name }) => name),
    });
  const isBlockless = holdsMost(operations, (_spent, { traits }) => traits.isBlockless);
  const step = leaderOf(
    operations,
    () => true,
    ({ id, spentOn }) => (id === 'unknown' ? spentOn : undefined),
  );
  return conditionOf('slow-unexplained', {
    operations,
    basis: 'inferred',
    names: step ? [step] : undefined,
    clues: cluesIf({
      'etcd-or-admission': holdsMost(operations, ({ spentOn }) => spentOn === 'write'),
      'client-lists': holdsMost(operations, (_spent, { traits }) => traits.sort === 'client-list'),
      'blocks-expected': isBlockless && coverage.logsBlocks(spanning(operations)),
      blockless: isBlockless,
    }),
  });
}

function shownBy(clue: Clue, condition: Condition): Condition {
  return { ...condition, clues: [clue, ...condition.clues] };
}

function hitsEveryone(operations: Operation[]): boolean {
  return operations.some(({ traits }) => traits.isLease) && usersOf(operations) > 2 && !isOvertaken(operations);
}

function isOvertaken(operations: Operation[]): boolean {
  return (
    countOperations(operations.filter(({ traits }) => traits.isOvertaken)) >=
    OVERTAKEN_SHARE * countOperations(operations)
  );
}

function isWrite({ traits }: Operation): boolean {
  return traits.sort === 'write';
}

function usersOf(operations: Operation[]): number {
  return new Set(operations.map(({ who }) => who)).size;
}
