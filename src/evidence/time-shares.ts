import { getOrAdd, keyWithinBound, largestFirst, sum } from '../common/collections.ts';
import { roundMs } from '../common/time.ts';
import { CAUSE_IDS, type CauseId } from '../kubernetes/operations.ts';
import type { TimeShare } from '../model/findings.ts';
import type { CauseTime } from './causes.ts';
import { type Operation, waitedMsOf } from './operation.ts';

/** What the findings call each cause. These names are promised. A step goes by its key. */
const CAUSE_NAMES: Record<CauseId, string> = {
  authentication: 'authentication',
  queue: 'queueing',
  authorization: 'authorization',
  'before-handler': 'waiting before the handler',
  webhook: 'webhooks',
  transaction: 'etcd transactions',
  response: 'serialising and writing responses',
  cache: 'the watch cache',
  read: 'storage reads',
  decode: 'decoding lists',
  'request-body': 'reading requests',
  write: 'storage writes and admission',
};
export const UNEXPLAINED = 'unexplained';

export const MOST_CAUSES = 200;

export function nameOfCause(cause: string): string {
  return CAUSE_NAMES[cause as CauseId] ?? cause;
}

export function addTimes(totals: Map<string, CauseTime>, times: ReadonlyMap<string, CauseTime>): void {
  for (const [cause, { measuredMs, inferredMs }] of times) {
    const key = cause in CAUSE_NAMES ? cause : keyWithinBound(totals, cause, 'other steps', MOST_CAUSES);
    const total = getOrAdd(totals, key, () => ({ measuredMs: 0, inferredMs: 0 }));
    total.measuredMs += measuredMs;
    total.inferredMs += inferredMs;
  }
}

/** How the time of these servers' operations divides, largest share first. */
export function sharesOf(
  servers: { operations: Operation[]; causeTimes: ReadonlyMap<string, CauseTime> }[],
): TimeShare[] {
  const totals = new Map<string, CauseTime>(CAUSE_IDS.map((id) => [id, { measuredMs: 0, inferredMs: 0 }]));
  for (const { causeTimes } of servers) addTimes(totals, causeTimes);
  const totalMs = sum(servers, ({ operations }) => sum(operations, waitedMsOf));
  return divide(totalMs, totals);
}

/** The same for any time, given what each cause took of it. */
export function divide(totalMs: number, totals: ReadonlyMap<string, CauseTime>): TimeShare[] {
  const shareOf = (name: string, ms: number, { measuredMs, inferredMs }: CauseTime): TimeShare => {
    const share = Math.round((ms / totalMs) * 10_000) / 10_000;
    return { name, ms: roundMs(ms), share, measuredMs: roundMs(measuredMs), inferredMs: roundMs(inferredMs) };
  };
  const explained = [...totals].map(([cause, time]) =>
    shareOf(nameOfCause(cause), time.measuredMs + time.inferredMs, time),
  );
  const rest = shareOf(UNEXPLAINED, totalMs - sum(explained, ({ ms }) => ms), { measuredMs: 0, inferredMs: 0 });
  return largestFirst([...explained, rest], ({ ms }) => ms).filter(({ ms }) => ms >= 0.01);
}
