// URLs, the API's paths and etcd's keys in pseudonyms. One object gets the same one in each.

import { textBefore } from '../../common/text.ts';
import { parseApiPath } from '../../kubernetes/requests.ts';
import { resourceInDirectory } from '../../kubernetes/resources.ts';
import { STANDARD_SUBRESOURCES } from '../../kubernetes/standard-names.ts';
import type { Hide } from './hide.ts';
import { address, apiVersion, check, group, namespace, plainResource, resource, verb } from './names.ts';
import { type Show, sortOfObjectsIn } from './sorts.ts';

const URL = /^(?<scheme>[^:]*):\/\/(?<host>[^/?#]*)(?<rest>.*)$/s;
const SCHEME = /^(?:https?|unix|tcp|dns|passthrough|etcd-endpoints|postgres(?:ql)?|mysql|sqlite)$/;
/** A selector has names in it. */
const PLAIN_OPTION = /^(?:limit=\d{1,6}|resourceVersion=\d{1,20}|timeout=[\dhms]{2,10}|watch=(?:true|false|1))$/;
const PROBE = /^(?<probe>\/(?:ready|live|health)z)\/(?<name>.+)$/s;
/** What the API server serves beside its resources. Anything after these is hidden. */
const ENDPOINT =
  /^\/(?:(?:ready|live|health)z|metrics(?:\/slis)?|version|logs|openapi(?:\/v[23])?|debug\/(?:pprof|flags|api_priority_and_fairness)|\.well-known\/openid-configuration|openid\/v1\/jwks)(?=\/|$)/;
const ETCD_PREFIXES = ['registry', 'kubernetes.io', 'openshift.io', 'compact_rev_key'];
/** etcd has these beside the resources. */
const OWN_KEYS = /^\/(?:health|ranges(?:\/service(?:ips|nodeports))?)$/;

export function url(text: string, hide: Hide, show: Show): string {
  const { scheme = '', host = '', rest = '' } = URL.exec(text)?.groups ?? {};
  return `${SCHEME.test(scheme) ? scheme : hide('path', scheme)}://${address(host, hide)}${path(rest, hide, show)}`;
}

/** With or without a query. */
export function path(text: string, hide: Hide, show: Show): string {
  const bare = textBefore('?', text);
  const options = text.slice(bare.length + 1).split('&');
  const query = options.filter((option) => PLAIN_OPTION.test(option)).join('&');
  return (/^\/apis?(?:\/|$)/.test(bare) ? apiPath(bare, hide, show) : otherPath(bare, hide)) + (query && `?${query}`);
}

export function subresource(name: string, hide: Hide): string {
  return STANDARD_SUBRESOURCES.has(name) ? name : hide('resource', name);
}

/** What requests are counted by: a resource, or else the start of a path. */
export function target(text: string, hide: Hide, show: Show): string {
  return text.startsWith('/') && !text.includes(', ') ? path(text, hide, show) : resource(text, hide);
}

/** `write pods` */
export function action(text: string, hide: Hide, show: Show): string {
  const what = textBefore(' ', text);
  return what === text ? verb(what, hide) : `${verb(what, hide)} ${target(text.slice(what.length + 1), hide, show)}`;
}

/**
 * `/pods/shop/web`, or `/example.com/widgets/shop/`. A last part that stands alone is a namespace if the key is a list's,
 * and else an object that is in none.
 */
export function storageKey(key: string, isList: boolean, hide: Hide, show: Show): string {
  if (OWN_KEYS.test(key)) return key;
  if (!key.startsWith('/')) return hide('object', key);
  const slash = key.endsWith('/') ? '/' : '';
  const parts = key.slice(1, key.length - slash.length).split('/');
  const owner = parts[0]?.includes('.') ? [group(parts.shift() ?? '', hide)] : [];
  const length = resourceInDirectory(parts.slice(0, 2).join('/')) ? 2 : 1;
  const directory = parts.splice(0, length).join('/');
  const renamed = directory === 'masterleases' ? directory : resourceInDirectory(directory);
  const [first, ...rest] = parts;
  const nameOf = (name: string): string => show(sortOfObjectsIn(renamed ?? directory), name);
  const below =
    first === undefined ? [] : [rest.length > 0 || isList || slash ? namespace(first, hide) : nameOf(first)];
  if (rest.length > 0) below.push(nameOf(rest.join('/')));
  return `/${[...owner, renamed ? directory : plainResource(directory, hide), ...below].filter(Boolean).join('/')}${slash}`;
}

/** The same under a prefix, as etcd has it. */
export function etcdKey(key: string, isList: boolean, hide: Hide, show: Show): string {
  const [, slash = '', prefix = '', rest = ''] = /^(\/?)([^/]*)(.*)$/s.exec(key) ?? [];
  return (
    slash + (ETCD_PREFIXES.includes(prefix) ? prefix : hide('path', prefix)) + storageKey(rest, isList, hide, show)
  );
}

function apiPath(text: string, hide: Hide, show: Show): string {
  const [, root = '', ...parts] = text.split('/');
  const parsed = parseApiPath(text);
  const inOrder: ((part: string) => string)[] = [
    ...(root === 'apis' ? [(part: string) => group(part, hide)] : []),
    (part) => apiVersion(part, hide),
    ...(parsed.watch ? [() => 'watch'] : []),
    ...(parsed.namespace ? [() => 'namespaces', (part: string) => namespace(part, hide)] : []),
    (part) => plainResource(part, hide),
    (part) => show(sortOfObjectsIn(parsed.resource), part),
    (part) => subresource(part, hide),
  ];
  const shown = parts.slice(0, inOrder.length).map((part, index) => inOrder[index]?.(part));
  if (parts.length > inOrder.length) shown.push(hide('path', parts.slice(inOrder.length).join('/')));
  return ['', root, ...shown].join('/');
}

function otherPath(text: string, hide: Hide): string {
  const { probe, name } = PROBE.exec(text)?.groups ?? {};
  if (name) return `${probe}/${check(name, hide)}`;
  const [known = ''] = ENDPOINT.exec(text) ?? [];
  return known + text.slice(known.length).replace(/[^/].*/s, (rest) => hide('path', rest));
}
