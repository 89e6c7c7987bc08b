// Where a bundle has each thing. Its paths alone say whose a log is, so it reads the same when it is unpacked.

import type { Gap } from './snapshot.ts';

export const SNAPSHOT_FILE = 'cluster-snapshot.jsonl';

/** In a redacted bundle, this stands in place of all the logs. */
export const RECORDS_FILE = 'redacted-records.jsonl';

export function podLogPath(namespace: string, pod: string, container: string, isPrevious: boolean): string {
  return `logs-by-pod/${namespace}/${pod}/${container}${isPrevious ? '-previous' : ''}.log`;
}

export function auditLogPath(node: string, name: string): string {
  return `audit-logs/${node}/${name}.log`;
}

export function isOfRotations({ unseen }: Pick<Gap, 'unseen'>): boolean {
  return unseen.endsWith('-rotations');
}

/** A log that is there and may be read, but did not all arrive. What came cannot clear the cluster. */
export function isLoss({ unseen, reason }: Gap): boolean {
  const isLog = unseen === 'pods' || unseen.endsWith('-log');
  if (reason === 'interrupted' || reason === 'full') return isLog || isOfRotations({ unseen });
  return isLog && !['absent', 'out-of-reach', 'forbidden'].includes(reason);
}
