// Whose request rate differs between runs, by their audit logs.

import { largestFirst, median } from '../common/collections.ts';
import { isDroppedName } from '../evidence/describe.ts';
import type { RateDifference } from '../model/comparison.ts';
import type { Findings } from '../model/findings.ts';

/** Two healthy runs differ by less. */
const NOTABLE = { factor: 2, perSecond: 1 };
const MOST_USERS = 5;

/** Empty unless the run and some other have an audit log. */
export function rateDifferencesOf(run: string, findings: Findings, others: Findings[]): RateDifference[] {
  const ratesIn = ({ audited }: Findings): Map<string, number> =>
    new Map(audited?.users.map(({ name, perSecond }) => [name, perSecond]));
  const own = ratesIn(findings);
  const usual = others.filter(({ audited }) => audited).map(ratesIn);
  if (!findings.audited || usual.length === 0) return [];
  // Each run numbers its dropped names for itself.
  const users = [...new Set([own, ...usual].flatMap((rates) => [...rates.keys()]))].filter(
    (user) => !isDroppedName(user),
  );
  const differing = users.flatMap((user): RateDifference | [] => {
    const perSecond = own.get(user) ?? 0;
    const rates = usual.map((each) => each.get(user) ?? 0);
    const usualPerSecond = Number(median(rates).toPrecision(4));
    const differs = rates.filter((rate) => areApart(rate, perSecond)).length > rates.length / 2;
    return differs ? { run, user, perSecond, usualPerSecond } : [];
  });
  return largestFirst(differing, (each) => Math.abs(each.perSecond - each.usualPerSecond)).slice(0, MOST_USERS);
}

function areApart(a: number, b: number): boolean {
  return Math.abs(a - b) >= NOTABLE.perSecond && Math.max(a, b) >= NOTABLE.factor * Math.min(a, b);
}
