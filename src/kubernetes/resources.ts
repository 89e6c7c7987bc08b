// One resource under its several names: in a path, as a Go type, and in etcd.

import type { Printed } from './operations.ts';
import { type ApiPath, parseApiPath } from './requests.ts';

/** Stands for any custom resource, since they all have one Go type. */
export const CUSTOM_RESOURCE = '*';

/** Where etcd keeps a resource under another name. */
const DIRECTORIES = new Map(
  Object.entries({
    nodes: 'minions',
    services: 'services/specs',
    endpoints: 'services/endpoints',
    replicationcontrollers: 'controllers',
    ingresses: 'ingress',
    podsecuritypolicies: 'podsecuritypolicy',
  }),
);
/** The field in which a conversion webhook's call has its CRD. */
export const CONVERTED = 'custom-resource-definition';
// resource:/v1, Resource=pods
const WEBHOOK_RESOURCE = /\bResource=(?<resource>[a-z\d-]{1,63})/;
// type:*core.ConfigMap
const GO_TYPE = /\*(?<goPackage>\w{1,40})\.(?<kind>\w{1,63})/;
// Before 1.16: List etcd3: key=/pods, resourceVersion=
const KEY_IN_NAME = /\bkey=(?<key>[^\s,]{1,1024})/;

/** The metrics groups are served by an adapter, which asks a backend of its own and has no etcd. */
export function isServedByAdapter(path = ''): boolean {
  return /^\/apis\/(?:custom\.|external\.)?metrics\.k8s\.io(?:\/|$)/.test(path);
}

/** The key that a storage call acts on, below etcd's prefix: `/pods/shop/web`. */
export function storageKeyOf({ name, fields }: Printed): string | undefined {
  return (fields.get('key') ?? KEY_IN_NAME.exec(name)?.groups?.key)?.replace(/\/$/, '') || undefined;
}

/** The same for a key as etcd has it, under a prefix such as /registry. */
export function withoutPrefix(etcdKey: string): string {
  return etcdKey.replace(/^\/[^/]*/, '').replace(/\/$/, '');
}

/**
 * What a key below etcd's prefix names. A list's key ends in a namespace, if in anything, and an object's in its name.
 * A namespace's own object has both.
 */
export function namesInKey(key: string, isList: boolean): Pick<ApiPath, 'namespace' | 'name'> {
  const [, first = '', ...rest] = key.split('/');
  const hasTwoLevels = first.includes('.') || resourceInDirectory(`${first}/${rest[0]}`) !== undefined;
  const [outer, inner] = rest.slice(Number(hasTwoLevels));
  if (inner || isList) return { namespace: outer, name: inner };
  return { namespace: first === 'namespaces' ? outer : undefined, name: outer };
}

/** The keys that a request's object or list may have. A create has its name outside its path. */
export function storageKeysOfPath(path: string | undefined, objectName?: string): string[] {
  const { group = '', namespace, resource, name = objectName } = parseApiPath(path);
  if (!resource) return [];
  const below = [namespace, name].flatMap((part) => (part ? `/${part}` : [])).join('');
  const builtIn = `/${DIRECTORIES.get(resource) ?? resource}${below}`;
  const inGroup = `/${group}/${resource}${below}`;
  if (!group.includes('.')) return [builtIn];
  return group.endsWith('.k8s.io') ? [builtIn, inGroup] : [inGroup];
}

/** Whether it calls a conversion webhook, which every version logs as a block of its own. */
export function isConversion(call: Printed): boolean {
  return call.fields.has(CONVERTED);
}

/** The resource that a storage or webhook call acts on, as a path names it. */
export function resourceOfCall(call: Printed): string | undefined {
  const named = call.fields.get('resource') ?? call.fields.get(CONVERTED);
  const ofWebhook = WEBHOOK_RESOURCE.exec(named ?? call.name)?.groups?.resource;
  if (ofWebhook ?? named) return ofWebhook ?? named?.split('.', 1)[0];
  const { goPackage, kind } = GO_TYPE.exec(call.fields.get('type') ?? call.name)?.groups ?? {};
  // The API server's own lease is a v1.Endpoints, and a request's is a core.Endpoints.
  if (kind) return goPackage === 'v1' ? undefined : pluralOf(kind.toLowerCase());
  const key = storageKeyOf(call);
  return key && resourceOfKey(key);
}

export function pluralOf(kind: string): string {
  if (kind === 'unstructured') return CUSTOM_RESOURCE;
  if (kind === 'endpoints') return kind;
  return kind.endsWith('s') ? `${kind}es` : `${kind.replace(/(?<![aeiou])y$/, 'ie')}s`;
}

/** Undefined for a directory that has its resource's own name. */
export function resourceInDirectory(directory: string): string | undefined {
  return [...DIRECTORIES].find(([, each]) => each === directory)?.[0];
}

function resourceOfKey(key: string): string | undefined {
  const renamed = [...DIRECTORIES].find(([, directory]) => `${key}/`.startsWith(`/${directory}/`));
  const [, first = '', second] = key.split('/', 3);
  return renamed?.[0] ?? (first.includes('.') ? second : first);
}
