import { type Resource, resourceFromAttributes } from '@opentelemetry/resources';
import { getOrAdd, MOST_NAMES } from '../common/collections.ts';
import type { Origin } from '../kubernetes/pod-paths.ts';

const ATTRIBUTE_NAMES: Record<keyof Origin, string> = {
  service: 'service.name',
  cluster: 'k8s.cluster.name',
  namespace: 'k8s.namespace.name',
  pod: 'k8s.pod.name',
  podUid: 'k8s.pod.uid',
  container: 'k8s.container.name',
  host: 'host.name',
};
export const UNKNOWN_SERVICE = 'unknown_service';

/** Exporters group spans by the identity of their Resource, so one writer must get one object. */
export function createResources(overrides: Record<string, string>): (origin: Origin) => Resource {
  const known = new Map<string, Resource>();
  return (origin) => {
    const { service, cluster, namespace, pod, podUid, container, host } = origin;
    const key = [service, cluster, namespace, pod, podUid, container, host].join('\n');
    if (known.size > MOST_NAMES) known.clear();
    return getOrAdd(known, key, () => {
      const shown = Object.entries(ATTRIBUTE_NAMES).map(([part, name]) => [name, origin[part as keyof Origin]]);
      const attributes = Object.fromEntries(shown.filter(([, value]) => value));
      return resourceFromAttributes({ 'service.name': UNKNOWN_SERVICE, ...attributes, ...overrides });
    });
  };
}
