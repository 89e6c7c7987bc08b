import { sum } from '../../common/collections.ts';
import { lengthOf, sumDuring } from '../../common/periods.ts';
import { AT_ONCE_MS } from '../../evidence/freezes.ts';
import type { Operation } from '../../evidence/operation.ts';
import { holdsMost, MAJORITY, type Rule, rangeOf, ranking, type Test, UNKNOWN } from './scene.ts';

/** With this share of the explained time, one webhook or store is a likelier cause than the server. */
const SOLE_SUSPECT_SHARE = 2 / 3;
/** The share of starts and ends that fall at another client's, and of the time that lies in long gaps between them. */
const IN_STEP = { operations: 4, sharedMoments: 0.6, gapMs: 300, inGaps: 0.8 };

/** It comes first, since it makes whatever a request was doing look slow. */
export const frozen: Rule = (scene) => {
  // The clients that waited outside came at any moment of it.
  const outsideMs = sum(scene.freezes, (freeze) => (freeze.clients * lengthOf(freeze)) / 2);
  const frozenMs = sum(scene.operations, (operation) => operation.frozenMs) + outsideMs;
  if (frozenMs <= MAJORITY * (scene.totalMs + outsideMs)) return undefined;
  const { starts } = scene.setting;
  if (starts && scene.freezes.some((freeze) => sumDuring(starts, freeze).count > 0))
    return {
      cause: { id: 'apiserver', basis: 'measured' },
      headline: 'the API server was down, and started again',
      next: `Check why it stopped, in its earlier log and its node's, ${rangeOf(scene)}.`,
    };
  return {
    cause: { id: 'apiserver', basis: 'inferred' },
    headline: 'the API server itself stood still',
    because:
      'It answered nothing and took in nothing, and then several clients arrived at once. Whatever a request was doing meanwhile only looks slow.',
    next: `Check the API server's process and node for CPU throttling, swapping, a paused VM or a restart, ${rangeOf(scene)}.`,
  };
};

/** Where no audit log shows a freeze, its mark is that unrelated calls are slow, and move only at the same instants. */
export const maybeFrozen: Rule = (scene) => {
  const isExplained: Test = ({ id }) => id !== 'unknown';
  // An audit event's amount for webhooks may be of any number of them.
  const [suspect] = ranking(scene, isExplained, ({ id, culprit }) => (id === 'admission-webhook' ? culprit : id));
  if (!holdsMost(scene, isExplained) || (suspect?.share ?? 0) > SOLE_SUSPECT_SHARE || !moveInStep(scene.operations))
    return undefined;
  const proof = scene.setting.hasAuditLog ? 'An audit policy that logs every request' : 'The audit log';
  return {
    cause: UNKNOWN,
    headline: 'unrelated calls were slow in step',
    because: 'They began and ended at the same instants, so the API server itself may have stood still.',
    next: `${proof} would show whether it did. Check its CPU throttling and swapping, ${rangeOf(scene)}.`,
  };
};

function moveInStep(operations: Operation[]): boolean {
  const moments = operations.flatMap(({ start, end, client }) => [start, end].map((ms) => ({ ms, client })));
  moments.sort((a, b) => a.ms - b.ms);
  const shared = moments.filter(({ ms, client }, index) =>
    [moments[index - 1], moments[index + 1]].some(
      (other) => other && other.client !== client && Math.abs(other.ms - ms) <= AT_ONCE_MS,
    ),
  );
  const gaps = moments.map(({ ms }, index) => ms - (moments[index - 1]?.ms ?? ms));
  const inGapsMs = sum(gaps, (ms) => (ms > IN_STEP.gapMs ? ms : 0));
  return (
    operations.length >= IN_STEP.operations &&
    shared.length >= IN_STEP.sharedMoments * moments.length &&
    inGapsMs >= IN_STEP.inGaps * sum(gaps, (ms) => ms)
  );
}
