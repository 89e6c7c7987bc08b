// What the page calls things.

import { counted, formatCount, shortenMiddle } from '../../common/text.ts';
import { formatMs } from '../../common/time.ts';
import type { Catalogue } from './catalogue.ts';
import type { Fact } from './data.ts';

const KIND_NOUNS = new Map(Object.entries({ etcd: 'etcd record', stream: 'long-running request', call: 'lone call' }));
const LONGEST_ERROR = 90;

export function countOfKind(count: number, kind: string | undefined): string {
  return counted(count, kind === undefined ? 'request' : (KIND_NOUNS.get(kind) ?? kind));
}

export function describeFact(catalogue: Catalogue, fact: Fact, value: string): string {
  if (fact === 'failed') return 'failed';
  if (fact === 'kind') return `${KIND_NOUNS.get(value) ?? value}s`;
  if (fact === 'error')
    return `error: ${shortenMiddle(catalogue.data.errors[Number(value) - 1] ?? value, LONGEST_ERROR)}`;
  const stall = fact === 'stall' ? catalogue.stall(value) : undefined;
  return stall ? `${stall.title}: ${stall.cause}` : `${fact}: ${value}`;
}

/** `1.86s`, or `1,860.412ms` */
export function formatDuration(ms: number, isExact: boolean): string {
  if (!isExact) return formatMs(ms);
  const [whole, fraction] = ms.toFixed(3).split('.');
  return `${formatCount(Number(whole))}${fraction === '000' ? '' : `.${fraction}`}ms`;
}
