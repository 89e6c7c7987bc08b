// Each sort of name in pseudonyms. A name of several parts keeps its shape, since that is what a diagnosis goes by.

import { mayBeExtension, programOf } from '../../kubernetes/requests.ts';
import { pluralOf } from '../../kubernetes/resources.ts';
import {
  STANDARD_CHECKS,
  STANDARD_GO_PACKAGES,
  STANDARD_GROUPS,
  STANDARD_NAMESPACES,
  STANDARD_OBJECTS,
  STANDARD_PROGRAMS,
  STANDARD_RESOURCES,
  STANDARD_SERVICE_ACCOUNTS,
  STANDARD_USERS,
} from '../../kubernetes/standard-names.ts';
import type { Hide } from './hide.ts';

export const API_VERSION = String.raw`v\d{1,2}(?:(?:alpha|beta)\d{1,2})?`;
export const VERB =
  'get|list|watch|create|update|patch|apply|delete|deletecollection|post|put|head|options|connect|proxy|read|write';

const IS_API_VERSION = new RegExp(`^${API_VERSION}$`);
const IS_VERB = new RegExp(`^(?:${VERB})$`, 'i');
const SERVICE_ACCOUNT = /^system:serviceaccount:(?<namespace>[^:]*):(?<account>.*)$/s;
// What follows the program in client-go's: /v1.34.3 (linux/amd64) kubernetes/df11db1/leader-election
const AGENT_VERSION = /^\/v?\d{1,3}(?:\.\d{1,3}){0,2}(?![\d.])/;
const AGENT_BUILD =
  /^(?: \((?:linux|darwin|windows)\/(?:amd64|arm64|arm|ppc64le|s390x)\))?(?: kubernetes\/(?:[\da-f]{7}|\$Format|unknown))?(?:\/(?:scheduler|kube-controller-manager|controller-discovery|(?:shared|metadata)-informers)$)?/;
const ELECTION = '/leader-election';
const WITH_PORT = /^(?<host>\[[^\]]*\]|[^:]*)(?<port>:\d{1,5})$/;
const ITSELF = /^(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1?)$/;
const IP_ADDRESS = /^\d{1,3}(?:\.\d{1,3}){3}$|:.*:/;
/** A static pod's name ends in its node's, and an API server's lease in a hash of that. */
const OF_HOST = /^(?<program>etcd|(?:kube-)?apiserver|kube-controller-manager|kube-scheduler)-(?<host>.+)$/s;
// apps/v1, Resource=deployments
const WITH_VERSION = /^(?<group>[^/]*)\/(?<version>[^,]*), (?<label>Resource|Kind)=(?<name>.*)$/s;
// *core.Pod
const GO_TYPE = /^(?<star>\*?)(?<goPackage>[a-z]\w*)\.(?<kind>[A-Z]\w*)$/;
const OTHER_KINDS = ['Unstructured', 'PartialObjectMetadata'];

export function user(name: string, hide: Hide): string {
  if (STANDARD_USERS.has(name)) return name;
  const { namespace: home, account = '' } = SERVICE_ACCOUNT.exec(name)?.groups ?? {};
  if (home !== undefined) {
    const isStandard = account === 'default' || (home === 'kube-system' && STANDARD_SERVICE_ACCOUNTS.has(account));
    return `system:serviceaccount:${namespace(home, hide)}:${isStandard ? account : hide('user', account)}`;
  }
  const [prefix = ''] = /^system:(?:node:)?/.exec(name) ?? [];
  return prefix + hide(prefix === 'system:node:' ? 'host' : 'user', name.slice(prefix.length));
}

export function program(name: string, hide: Hide): string {
  return STANDARD_PROGRAMS.has(name) ? name : hide('program', name);
}

export function client(name: string, hide: Hide): string {
  return IP_ADDRESS.test(name) ? address(name, hide) : program(name, hide);
}

export function userAgent(agent: string, hide: Hide): string {
  if (agent === '(not logged)') return agent;
  const name = programOf(agent) ?? '';
  const ending = agent.endsWith(ELECTION) ? ELECTION : '';
  const details = agent.slice(name.length, agent.length - ending.length);
  const [version = ''] = AGENT_VERSION.exec(details) ?? [];
  // Any other program's commit may be a private one.
  const [build = ''] = (STANDARD_PROGRAMS.has(name) && AGENT_BUILD.exec(details.slice(version.length))) || [];
  const rest = details.slice(version.length + build.length);
  const own = rest.startsWith('/system:') ? `/${user(rest.slice(1), hide)}` : rest && ` ${hide('agent', rest.trim())}`;
  return program(name, hide) + version + build + own + ending;
}

/** A vendor's or a company's build has its name after the numbers. */
export function version(text: string): string {
  return /^v?\d{1,3}(?:\.\d{1,3}){0,2}/.exec(text)?.[0] ?? '';
}

export function verb(text: string, hide: Hide): string {
  return IS_VERB.test(text) ? text : hide('verb', text);
}

/** A host or an IP address. Its port stays, since that tells etcd from the API server. */
export function address(text: string, hide: Hide): string {
  const { host = text, port = '' } = WITH_PORT.exec(text)?.groups ?? {};
  const bare = host.replace(/^\[(.*)\]$/s, '$1');
  return ITSELF.test(bare) ? text : hide(IP_ADDRESS.test(bare) ? 'address' : 'host', bare) + port;
}

export function namespace(name: string, hide: Hide): string {
  return STANDARD_NAMESPACES.has(name) ? name : hide('namespace', name);
}

export function object(name: string, hide: Hide): string {
  if (STANDARD_OBJECTS.has(name)) return name;
  const { program: prefix, host } = OF_HOST.exec(name)?.groups ?? {};
  return host ? `${prefix}-${hide('host', host)}` : hide('object', name);
}

/** `kube-system/kube-scheduler`, or a name alone. */
export function objectInNamespace(text: string, hide: Hide): string {
  const at = text.indexOf('/');
  return at === -1 ? object(text, hide) : `${namespace(text.slice(0, at), hide)}/${object(text.slice(at + 1), hide)}`;
}

/** Its dot and its ending say whether it may be an extension's. */
export function group(name: string, hide: Hide): string {
  if (STANDARD_GROUPS.has(name)) return name;
  return hide('group', name, mayBeExtension(name) ? '.redacted' : name.includes('.') ? '.k8s.io' : '');
}

export function apiVersion(text: string, hide: Hide): string {
  return IS_API_VERSION.test(text) ? text : hide('path', text);
}

/** `v1beta1.metrics.k8s.io`, or the group alone. */
export function apiService(name: string, hide: Hide): string {
  const [first = '', ...rest] = name.split('.');
  const hasVersion = /^v\d\w*$/.test(first) && rest.length > 0;
  return hasVersion ? `${apiVersion(first, hide)}.${group(rest.join('.'), hide)}` : group(name, hide);
}

/** `pods`, `widgets.example.com`, `Widget.example.com`, `*core.Pod` or `apps/v1, Resource=deployments`. */
export function resource(text: string, hide: Hide): string {
  const parts = WITH_VERSION.exec(text)?.groups;
  if (parts) {
    const { group: owner = '', version: of = '', label, name = '' } = parts;
    return `${group(owner, hide)}/${apiVersion(of, hide)}, ${label}=${plainResource(name, hide)}`;
  }
  const { star, goPackage = '', kind } = GO_TYPE.exec(text)?.groups ?? {};
  if (kind) {
    const isStandard = STANDARD_GO_PACKAGES.has(goPackage) || IS_API_VERSION.test(goPackage);
    return `${star}${isStandard ? goPackage : 'custom'}.${plainResource(kind, hide)}`;
  }
  const dot = text.indexOf('.');
  if (dot === -1) return plainResource(text, hide);
  return `${plainResource(text.slice(0, dot), hide)}.${group(text.slice(dot + 1), hide)}`;
}

/** A plural or a kind. */
export function plainResource(name: string, hide: Hide): string {
  const kind = /^[A-Z]/.test(name) ? name.replace(/List$/, '') : undefined;
  const isStandard = kind
    ? OTHER_KINDS.includes(kind) || STANDARD_RESOURCES.has(pluralOf(kind.toLowerCase()))
    : STANDARD_RESOURCES.has(name);
  return isStandard ? name : hide('resource', name);
}

/** One of /readyz's. Its first word says whether it is of etcd. */
export function check(name: string, hide: Hide): string {
  const [prefix = ''] = /^(?:poststarthook\/|etcd-(?!readiness$))/.exec(name) ?? [];
  const rest = name.slice(prefix.length);
  return prefix + (STANDARD_CHECKS.has(rest) ? rest : hide('step', rest));
}
