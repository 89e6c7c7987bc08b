import { UNEXPLAINED } from '../evidence/time-shares.ts';
import type { TimeShare } from '../model/findings.ts';
import { formatShare, listInWords } from './format.ts';

/** `58% storage reads (measured) and 39% webhooks (inferred)`. Undefined when nothing explains much. */
export function listMainShares(time: TimeShare[]): string | undefined {
  const main = time.filter(({ share }) => share >= 0.1).slice(0, 3);
  if (main.every(({ name }) => name === UNEXPLAINED)) return undefined;
  const nameOf = (entry: TimeShare): string => entry.name + (entry.name === UNEXPLAINED ? '' : ` (${basisOf(entry)})`);
  return listInWords(main.map((entry) => `${formatShare(entry.share)} ${nameOf(entry)}`));
}

export function basisOf({ name, ms, inferredMs }: TimeShare): string {
  if (name === UNEXPLAINED) return 'no step covers it';
  if (inferredMs < 0.05 * ms) return 'measured';
  return inferredMs > 0.95 * ms ? 'inferred' : 'partly inferred';
}
