// What a request to the API server asked for, by its fields and its path.
import { type Fields, meaningOf, type Printed } from './operations.ts';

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
const UUID = /^(?!0{8}-?(?:0{4}-?){3}0{12}$)[\da-f]{8}-?(?:[\da-f]{4}-?){3}[\da-f]{12}$/i;

/** Undefined when the block is no request. */
export function printedRequestOf(block: Printed): PrintedRequest | undefined {
  if (meaningOf(block).role !== 'handler') return undefined;
  const { name, fields } = block;
  const action = actionOfHandler(name);
  const url = name.slice(action.length + 1) || fields.get('url');
  if (!url) return undefined;
  const query = url.indexOf('?');
  return { verb: fields.get('verb') || action.toUpperCase(), url, path: query === -1 ? url : url.slice(0, query) };
}

/** A handler's name, without the URL that it has before 1.16. */
export function actionOfHandler(name: string): string {
  return name.split(' ', 1)[0] ?? name;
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
export function isLongByDesign(block: Printed, request: PrintedRequest | undefined): boolean {
  const { fields } = block;
  const verb = fields.get('verb');
  if (verb === 'WATCH' || verb === 'CONNECT' || meaningOf(block).isWatch) return true;
  if (!request) return false;
  if (STREAMING_SUBRESOURCES.has(fields.get('subresource') ?? '')) return true;
  const { url, path } = request;
  if (!MAY_STREAM.test(url)) return false;
  const { watch, subresource = '' } = parseApiPath(path);
  return watch !== undefined || STREAMING_SUBRESOURCES.has(subresource) || /[?&]watch=(?:true|1)/.test(url);
}

/** The audit id in lower case without dashes, if the block has one that can serve as a trace id. */
export function auditIdOf(fields: Fields): string | undefined {
  const id = fields.get('audit-id');
  return id && UUID.test(id) ? id.replaceAll('-', '').toLowerCase() : undefined;
}

/** The API server's version, where it is its own client. */
export function serverVersionOf(fields: Fields): string | undefined {
  return /^kube-apiserver\/(v\d[\w.+-]{0,40})/.exec(fields.get('user-agent') ?? '')?.[1];
}
