// What Kubernetes means by the names and fields that it prints.

export type Fields = ReadonlyMap<string, string>;

/** A block, nested trace or step, as far as Kubernetes gives it a meaning. */
export interface Printed {
  kind: 'block' | 'nested' | 'step';
  name: string;
  fields: Fields;
}

/** What a request to the API server asked for. A part is missing where its field is, or was dropped. */
export interface ApiRequest {
  method?: string;
  path?: string;
  resource?: string;
}

/** The same before any field is dropped. */
interface PrintedRequest {
  verb: string;
  url: string;
  path: string;
}

// Before 1.16 the URL is part of the name.
const REQUEST_NAME = /^(?<action>Get|List|Create|Update|Patch|Delete)(?: (?<url>\/.*))?$/s;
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
// /apis/apps/v1/namespaces/shop/deployments/web/status
const API_PATH =
  /^\/(?:api|apis\/[^/]+)\/[^/]+(?<watch>\/watch)?(?:\/namespaces\/(?<namespace>[^/]+)(?!\/(?:status|finalize)$))?\/(?<resource>[^/]+)(?:\/(?<name>[^/]+)(?:\/(?<subresource>[^/]+))?)?(?=\/|$)/;
const STREAMING_SUBRESOURCES = new Set(['log', 'exec', 'attach', 'portforward', 'proxy']);
// Spares most requests the cost of API_PATH.
const MAY_STREAM = new RegExp(['watch', ...STREAMING_SUBRESOURCES].join('|'));
const STORAGE_CALL = / etcd3(?::|$)/;
const WEBHOOK_CALL = /^Call [\w ]{1,40} webhook(?::|$)/;
const API_SERVER_WORK = /^(?:cacher[. ]|SerializeObject$|allocate (?:dynamic|static) ClusterIP)/;
const UUID = /^(?!0{8}-?(?:0{4}-?){3}0{12}$)[\da-f]{8}-?(?:[\da-f]{4}-?){3}[\da-f]{12}$/i;

/** Undefined when the block is no request. */
export function printedRequestOf({ name, fields }: Printed): PrintedRequest | undefined {
  const { action, url = fields.get('url') } = REQUEST_NAME.exec(name)?.groups ?? {};
  if (!action || !url) return undefined;
  const query = url.indexOf('?');
  return { verb: fields.get('verb') || action.toUpperCase(), url, path: query === -1 ? url : url.slice(0, query) };
}

/** Nothing is taken from a field in `dropped`. */
export function requestOf({ fields }: Printed, printed: PrintedRequest, dropped: ReadonlySet<string>): ApiRequest {
  const { verb } = printed;
  const path = dropped.has('url') ? undefined : printed.path;
  return {
    method: dropped.has('verb') ? undefined : (METHODS.get(verb) ?? verb),
    path,
    resource: dropped.has('resource') ? undefined : fields.get('resource') || parseApiPath(path).resource,
  };
}

export interface ApiPath {
  watch?: string;
  namespace?: string;
  resource?: string;
  name?: string;
  subresource?: string;
}

export function parseApiPath(path = ''): ApiPath {
  return API_PATH.exec(path.slice(0, 2048))?.groups ?? {};
}

/** Watches, followed pod logs and the like last as long as their clients wish. */
export function isLongByDesign({ name, fields }: Printed, request: PrintedRequest | undefined): boolean {
  const verb = fields.get('verb');
  if (verb === 'WATCH' || verb === 'CONNECT' || /^(?:cacher\.)?Watch(?: |$)/.test(name)) return true;
  if (!request) return false;
  if (STREAMING_SUBRESOURCES.has(fields.get('subresource') ?? '')) return true;
  const { url, path } = request;
  if (!MAY_STREAM.test(url)) return false;
  const { watch, subresource = '' } = parseApiPath(path);
  return watch !== undefined || STREAMING_SUBRESOURCES.has(subresource) || /[?&]watch=(?:true|1)/.test(url);
}

export function isStorageCall(name: string): boolean {
  return STORAGE_CALL.test(name);
}

export function isWebhookCall(name: string): boolean {
  return WEBHOOK_CALL.test(name);
}

/** The audit id in lower case without dashes, if the block has one that can serve as a trace id. */
export function auditIdOf(fields: Fields): string | undefined {
  const id = fields.get('audit-id');
  return id && UUID.test(id) ? id.replaceAll('-', '').toLowerCase() : undefined;
}

/** The program that a block shows itself to be from. */
export function programOf({ name }: Printed, isRequest: boolean): string | undefined {
  if (isRequest || isStorageCall(name) || isWebhookCall(name) || API_SERVER_WORK.test(name)) return 'kube-apiserver';
  return name === 'Scheduling' || name.startsWith('Scheduling ') ? 'kube-scheduler' : undefined;
}
