// Kubernetes' own objective for the latency of API calls, from SIG Scalability.

import { SECOND_MS } from '../common/time.ts';
import { type ApiPath, mayBeExtension } from './requests.ts';

export type Scope = 'resource' | 'namespace' | 'cluster';

export const SLO_QUANTILE = 0.99;
export const SLO_LIMITS_MS: Record<Scope, number> = {
  resource: SECOND_MS,
  namespace: 30 * SECOND_MS,
  cluster: 30 * SECOND_MS,
};

const OF_ONE_OBJECT = new Set(['get', 'create', 'update', 'patch', 'delete']);

/** Undefined for what it leaves out: custom and aggregated resources, and those that are never stored. */
export function sloScopeOf(verb: string, { group, resource, namespace }: ApiPath): Scope | undefined {
  if (!resource || mayBeExtension(group) || resource.endsWith('reviews') || resource === 'componentstatuses')
    return undefined;
  if (verb === 'list') return namespace ? 'namespace' : 'cluster';
  return OF_ONE_OBJECT.has(verb) ? 'resource' : undefined;
}
