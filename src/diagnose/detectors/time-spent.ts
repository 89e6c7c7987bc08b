// What the detectors that read slow operations share.

import { getOrAdd, largestFirst, sum } from '../../common/collections.ts';
import { lengthOf } from '../../common/periods.ts';
import type { TimeSpent } from '../../evidence/breakdown.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { isSlow, type Operation, SLOW_SPAN_MS, waitedMsOf } from '../../evidence/operation.ts';
import type { Basis, RootCauseId } from '../../model/incident.ts';

/** Picks a part of an operation's time. */
export type Test = (spent: TimeSpent, operation: Operation) => boolean;

export interface Share {
  name: string;
  share: number;
}

export const MAJORITY = 0.5;

export function is(id: RootCauseId): Test {
  return (spent) => spent.id === id;
}

export function timeIn(operation: Operation, test: Test): number {
  return sum(operation.breakdown, (spent) => (test(spent, operation) ? spent.ms : 0));
}

/** The rest of its group are taken to have spent their time as it did. */
export function scaleOf(operation: Operation): number {
  return operation.group ? operation.group.totalMs / (lengthOf(operation) || 1) : 1;
}

export function shareOf(operations: Operation[], test: Test): number {
  return sum(operations, (operation) => timeIn(operation, test) * scaleOf(operation)) / sum(operations, waitedMsOf);
}

export function holdsMost(operations: Operation[], test: Test): boolean {
  return shareOf(operations, test) > MAJORITY;
}

/** Whatever a request was doing while its server stood still only looks slow. */
export function wasFrozen(operation: Operation): boolean {
  return operation.frozenMs > MAJORITY * lengthOf(operation);
}

/**
 * The slow operations that waited for something. A measured wait speaks for itself. A guess counts only where that
 * cause has most of its stall, and then so do the stall's operations that show no cause of their own.
 */
export function waitingFor({ slowness }: Evidence, id: RootCauseId): Operation[] {
  const isMeasured = (operation: Operation, test: Test): boolean =>
    timeIn(operation, (spent) => !spent.isInferred && test(spent, operation)) >= SLOW_SPAN_MS;
  const isOther: Test = (spent) => spent.id !== id && spent.id !== 'unknown';
  const isOwn = is(id);
  return slowness.slowdowns.flatMap(({ operations }) => {
    if (!operations.some(({ breakdown }) => breakdown.some((spent) => spent.id === id))) return [];
    const slow = operations.filter((operation) => isSlow(operation) && !wasFrozen(operation));
    const hasStall = holdsMost(slow, isOwn);
    return slow.filter((operation) => isMeasured(operation, isOwn) || (hasStall && !isMeasured(operation, isOther)));
  });
}

/** Those that spent most of their time so. */
export function operationsThat(operations: Operation[], test: Test): Operation[] {
  return operations.filter((operation) => operation.breakdown[0] && test(operation.breakdown[0], operation));
}

/** Each name's share of the time that passes the test, largest first. Time without a name counts against them all. */
export function ranking(
  operations: Operation[],
  test: Test,
  nameOf: (...given: Parameters<Test>) => string | undefined = ({ culprit }) => culprit,
): Share[] {
  const totals = new Map<string | undefined, { ms: number }>();
  for (const operation of operations)
    for (const spent of operation.breakdown)
      if (test(spent, operation))
        getOrAdd(totals, nameOf(spent, operation), () => ({ ms: 0 })).ms += spent.ms * scaleOf(operation);
  const totalMs = sum(totals.values(), ({ ms }) => ms);
  const shares = [...totals].flatMap(([name, { ms }]) => (name === undefined ? [] : { name, share: ms / totalMs }));
  return largestFirst(shares, ({ share }) => share);
}

/** The name that has most of the time that passes the test, if one has. */
export function leaderOf(...given: Parameters<typeof ranking>): string | undefined {
  const [first] = ranking(...given);
  return first && first.share > MAJORITY ? first.name : undefined;
}

export function basisOf(operations: Operation[], test: Test): Basis {
  const inferred = shareOf(operations, (spent, operation) => spent.isInferred && test(spent, operation));
  return inferred > shareOf(operations, test) / 2 ? 'inferred' : 'measured';
}
