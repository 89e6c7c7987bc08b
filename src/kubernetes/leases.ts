import type { Fields } from './operations.ts';
import { type ApiRequest, parseApiPath } from './requests.ts';

export const LEASE_KINDS = ['leader election', 'node heartbeat', 'identity', 'masterlease', 'lease'] as const;

export interface Lease {
  name: string;
  kind: (typeof LEASE_KINDS)[number];
}

/** The lease that a block renews or reads, if any. */
export function leaseOf(fields: Fields, request: ApiRequest | undefined): Lease | undefined {
  if (isMasterLease(fields)) return { name: 'masterleases', kind: 'masterlease' };
  const { namespace, name } = parseApiPath(request?.path);
  // Before leases, an election's lock was an Endpoints or a ConfigMap.
  const isElection = fields.get('user-agent')?.endsWith('/leader-election') === true;
  const isOldLock = isElection && (request?.resource === 'endpoints' || request?.resource === 'configmaps');
  if (!name || (request?.resource !== 'leases' && !isOldLock)) return undefined;
  if (namespace === 'kube-node-lease') return { name, kind: 'node heartbeat' };
  if (/^(?:kube-)?apiserver-/.test(name)) return { name, kind: 'identity' };
  return { name, kind: isElection || isControlPlaneLease(name) ? 'leader election' : 'lease' };
}

/** Each goes by its program's name. */
export function isControlPlaneLease(name: string): boolean {
  return name === 'kube-scheduler' || name === 'kube-controller-manager';
}

/** Whether a lock, `NAMESPACE/NAME`, is named after the program that takes it. */
export function isLeaseOf(program: string, lock: string | undefined): boolean {
  const lease = lock?.split('/').at(-1);
  return lease !== undefined && (isControlPlaneLease(lease) || program.includes(lease));
}

/** The API server writes these to etcd by itself, with no request behind them. */
export function isMasterLease(fields: Fields): boolean {
  return fields.get('key')?.startsWith('/masterleases/') === true;
}
