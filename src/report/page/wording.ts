// What the page calls things.

import { lengthOf } from '../../common/periods.ts';
import { counted, formatCount, shortenMiddle } from '../../common/text.ts';
import { formatMs, type Period } from '../../common/time.ts';
import type { Catalogue } from './catalogue.ts';
import type { Fact, Traffic } from './data.ts';

const KIND_NOUNS = new Map(Object.entries({ etcd: 'etcd record', stream: 'long-running request', call: 'lone call' }));
const POD_AND_CONTAINER = /(?:kube-system\/)?\b(([a-z-]{1,63})-[\w.-]{1,253})\/\2\b/;
const LONGEST_ERROR = 90;

export function countOfKind(count: number, kind: string | undefined): string {
  return counted(count, kind === undefined ? 'request' : (KIND_NOUNS.get(kind) ?? kind));
}

export function describeFact(catalogue: Catalogue, fact: Fact, value: string): string {
  if (fact === 'failed') return 'failed';
  if (fact === 'speed') return value === 'quick' ? 'quick failures' : value;
  if (fact === 'kind') return `${KIND_NOUNS.get(value) ?? value}s`;
  if (fact === 'error')
    return `error: ${shortenMiddle(catalogue.data.errors[Number(value) - 1] ?? value, LONGEST_ERROR)}`;
  const incident = fact === 'incident' ? catalogue.incident(value) : undefined;
  if (incident) return `Incident ${incident.key}: ${incident.title}`;
  const condition = fact === 'condition' ? catalogue.condition(value) : undefined;
  if (condition) return condition.title;
  const stall = fact === 'stall' ? catalogue.stall(value) : undefined;
  return stall ? `${stall.title}: ${stall.cause}` : `${fact}: ${value}`;
}

/** `15:34:49.597 to 15:34:50.855 (1.26s)` */
export function describePeriod({ clock }: Catalogue, period: Period): string {
  return `${clock(period.first)} to ${clock(period.last)} (${formatMs(lengthOf(period))})`;
}

/** For where a line is short: `batch:sync-operator`, or a pod without the container that it is named after. */
export function briefNameOf(name: string): string {
  return name.replace('system:serviceaccount:', '').replace(POD_AND_CONTAINER, '$1');
}

export function nameOfSender({ senders }: Traffic, sender: number): string {
  return senders[sender] ?? 'all others';
}

/** `1.86s`, or `1,860.412ms` */
export function formatDuration(ms: number, isExact: boolean): string {
  if (!isExact) return formatMs(ms);
  const [whole, fraction] = ms.toFixed(3).split('.');
  return `${formatCount(Number(whole))}${fraction === '000' ? '' : `.${fraction}`}ms`;
}
