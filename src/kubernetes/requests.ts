// What a request to the API server asked for, by its fields and its path.
import { memoise } from '../common/collections.ts';
import { textBefore } from '../common/text.ts';
import { type Fields, meaningOf, type Printed } from './operations.ts';

/** What a request to the API server asked for. A part is missing where its field is, or was dropped. */
export interface ApiRequest {
  method?: string;
  path?: string;
  resource?: string;
}

/** What a request can wait for before its handler, in the order of the API server's filters. */
export const WAITS = ['authentication', 'queue', 'authorization'] as const;
export type Wait = (typeof WAITS)[number];

const METHODS = new Map(
  Object.entries({
    LIST: 'GET',
    WATCH: 'GET',
    APPLY: 'PATCH',
    DELETECOLLECTION: 'DELETE',
    CREATE: 'POST',
    UPDATE: 'PUT',
  }),
);
const AUDIT_VERBS = new Map(Object.entries({ POST: 'create', CONNECT: 'create', PUT: 'update', APPLY: 'patch' }));
const OF_COLLECTIONS = new Map(Object.entries({ get: 'list', delete: 'deletecollection' }));
// /apis/apps/v1/namespaces/shop/deployments/web/status
// Every request of an audit log passes here, and named groups would cost twice as much.
const API_PATH =
  /^\/(?:api|apis\/([^/]+))\/[^/]+(\/watch)?(?:\/namespaces\/([^/]+)(?!\/(?:status|finalize)$))?\/([^/]+)(?:\/([^/]+)(?:\/([^/]+))?)?(?=\/|$)/;
const STREAMING_SUBRESOURCES = new Set(['log', 'exec', 'attach', 'portforward', 'proxy']);
export const WATCH_QUERY = /[?&]watch=(?:true|1)/;
// Spares most requests the cost of API_PATH.
export const MAY_STREAM = new RegExp(['watch', ...STREAMING_SUBRESOURCES].join('|'));
const READS = new Set(['get', 'list', 'watch', 'head']);
export const SWITCHING_PROTOCOLS = 101;
const NOT_BUILT_IN = /metrics|gateway|snapshot|autoscaling/;
const LONGEST_PATH = 2048;
const LONGEST_TARGET = 200;
const LONGEST_SHARED_ID = 64;
const UUID = /^(?![0-]+$)[\da-f]{8}-?[\da-f]{4}-?[\da-f]{4}-?[\da-f]{4}-?[\da-f]{12}$/i;

/** Undefined when the block is no request. */
export function requestOf(block: Printed): ApiRequest | undefined {
  const url = urlOf(block);
  if (url === undefined) return undefined;
  const path = textBefore('?', url);
  const verb = block.fields.get('verb') || actionOfHandler(block.name).toUpperCase();
  const resource = block.fields.get('resource') || parseApiPath(path).resource;
  return { method: methodOf(verb), path, resource };
}

export function methodOf(verb: string): string {
  return METHODS.get(verb) ?? verb;
}

function urlOf(block: Printed): string | undefined {
  if (block.kind === 'request') return block.fields.get('url');
  if (meaningOf(block).role !== 'handler') return undefined;
  return block.name.slice(actionOfHandler(block.name).length + 1) || block.fields.get('url') || undefined;
}

/** A handler's name, without the URL that it has before 1.16. */
export function actionOfHandler(name: string): string {
  return textBefore(' ', name);
}

export type ApiPath = Partial<Record<'group' | 'watch' | 'namespace' | 'resource' | 'name' | 'subresource', string>>;

export function parseApiPath(path = ''): ApiPath {
  const parts = API_PATH.exec(path.length > LONGEST_PATH ? path.slice(0, LONGEST_PATH) : path) ?? [];
  return {
    group: parts[1],
    watch: parts[2],
    namespace: parts[3],
    resource: parts[4],
    name: parts[5],
    subresource: parts[6],
  };
}

/** Watches, followed pod logs and the like last as long as their clients wish. */
export function isLongByDesign(block: Printed): boolean {
  const { fields } = block;
  const verb = fields.get('verb');
  const { isWatch } = meaningOf(block);
  if (isWatch !== undefined) return isWatch;
  if (verb === 'WATCH' || verb === 'CONNECT') return true;
  const url = urlOf(block);
  if (!url) return false;
  if (STREAMING_SUBRESOURCES.has(fields.get('subresource') ?? '')) return true;
  if (url.startsWith('/debug/pprof/')) return true;
  if (!MAY_STREAM.test(url)) return false;
  const { watch, subresource = '' } = parseApiPath(textBefore('?', url));
  return watch !== undefined || STREAMING_SUBRESOURCES.has(subresource) || WATCH_QUERY.test(url);
}

/** The same, by an audit event's verb. */
export function isStream(verb: string, { subresource = '' }: ApiPath, status: number): boolean {
  return verb === 'watch' || status === SWITCHING_PROTOCOLS || STREAMING_SUBRESOURCES.has(subresource);
}

/** The API server only passes it on, to a kubelet or a pod. */
export function goesToNode({ subresource = '' }: ApiPath): boolean {
  return STREAMING_SUBRESOURCES.has(subresource);
}

/** An httplog line's verb, as an audit event would have it. */
export function auditVerbOf(verb: string, uri: string): string {
  const { resource, name, watch } = parseApiPath(textBefore('?', uri));
  if (!resource) return verb.toLowerCase();
  if (watch || WATCH_QUERY.test(uri)) return 'watch';
  const own = AUDIT_VERBS.get(verb) ?? verb.toLowerCase();
  return name ? own : (OF_COLLECTIONS.get(own) ?? own);
}

/** The audit id in lower case without dashes, if the block has one that can serve as a trace id. */
export function auditIdOf(fields: Fields): string | undefined {
  const id = fields.get('audit-id') ?? '';
  return UUID.test(id) ? id.replaceAll('-', '').toLowerCase() : undefined;
}

/**
 * What all the logs have of an audit id, which a client can choose. Blocks and httplog lines cut it, and a block does
 * not escape its commas.
 */
export function sharedIdOf(fields: Fields): string | undefined {
  return textBefore(',', fields.get('audit-id') ?? '').slice(0, LONGEST_SHARED_ID) || undefined;
}

/** The API server's version, where it is its own client. */
export function serverVersionOf(fields: Fields): string | undefined {
  return /^kube-apiserver\/(v\d[\w.+-]{0,40})/.exec(fields.get('user-agent') ?? '')?.[1];
}

/** The program that a user agent names: `kubelet`. */
export function programOf(userAgent = ''): string | undefined {
  return /^[^/\s]{1,100}/.exec(userAgent)?.[0];
}

/** What the kubelet and load balancers ask. One that fails is evidence, and no user's failure. */
export function isProbe(path: string): boolean {
  return /^\/(?:ready|live|health)z/.test(path);
}

// One string for each, which is then quick to look up.
const readOf = memoise((target) => `read ${target}`);
const writeOf = memoise((target) => `write ${target}`);

/** `read pods`, `write widgets.example.com`, or `read /apis/example.com/v1`. */
export function actionOfRequest(verb: string, path: string): string {
  return (READS.has(verb) ? readOf : writeOf)(targetOf(path, parseApiPath(path)));
}

/** Its resource, or else the start of its path. */
export function targetOf(path: string, parsed: ApiPath): string {
  return (qualifiedNameOf(parsed) ?? path.split('/', 4).join('/')).slice(0, LONGEST_TARGET);
}

/** `pods`, or `widgets.example.com` for what may be a custom resource. */
export function qualifiedResourceOf(path: string | undefined): string | undefined {
  return qualifiedNameOf(parseApiPath(path));
}

function qualifiedNameOf({ group, resource }: ApiPath): string | undefined {
  return resource && mayBeExtension(group) ? `${resource}.${group}` : resource;
}

/** Whether a group may be a custom resource's, or an aggregated API's. */
export function mayBeExtension(group = ''): boolean {
  return group.includes('.') && (!group.endsWith('.k8s.io') || NOT_BUILT_IN.test(group));
}
