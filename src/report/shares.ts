import type { CauseTime, Inference } from '../evidence/causes.ts';
import { divide, nameOfCause, UNEXPLAINED } from '../evidence/time-shares.ts';
import type { TimeShare } from '../model/findings.ts';
import { formatShare } from './format.ts';
import type { Share } from './page/data.ts';

const MAIN = { share: 0.1, count: 3 };

/** Each can follow "inferred from". */
const INFERENCES: Record<Inference, string> = {
  'estimated-time': 'a span whose start or end the log does not give',
  'step-name': 'the name of a step, which says what had finished and not what was waited for',
  'no-step': 'a call that logged no step, and what such a call mostly waits for',
  'no-read': 'a list that logged no storage read, as a slow one would have, so the time is put down to the response',
  'etcd-amount': "the audit event's time in etcd, which can include reads",
};

/** What had most of one request's time. Undefined when nothing explains much. */
export function mainSharesOf(totalMs: number, times: ReadonlyMap<string, CauseTime>): Share[] | undefined {
  const main = divide(totalMs, times)
    .filter(({ share }) => share >= MAIN.share)
    .slice(0, MAIN.count);
  if (main.every(({ name }) => name === UNEXPLAINED)) return undefined;
  return main.map((entry) => {
    const from = [...times].find(([cause]) => nameOfCause(cause) === entry.name)?.[1].inferredFrom;
    return { name: entry.name, share: formatShare(entry.share), basis: basisOf(entry, from ? [from] : []) };
  });
}

export function basisOf({ name, ms, inferredMs }: TimeShare, from: Inference[] = []): string {
  if (name === UNEXPLAINED) return 'no step covers it';
  if (inferredMs < 0.05 * ms) return 'measured';
  const grounds = from.map((inference) => ` from ${INFERENCES[inference]}`).join(', and');
  return `${inferredMs > 0.95 * ms ? 'inferred' : 'partly inferred'}${grounds}`;
}
