// What a block is, in an operator's words.

import { intern } from '../common/collections.ts';
import { shorten } from '../common/text.ts';
import { isoTime, roundMs } from '../common/time.ts';
import { isMasterLease } from '../kubernetes/leases.ts';
import { API_SERVER, meaningOf } from '../kubernetes/operations.ts';
import { actionOfHandler, parseApiPath, programOf, qualifiedResourceOf } from '../kubernetes/requests.ts';
import type { Reference } from '../model/findings.ts';
import { traceIdOf } from '../model/ids.ts';
import { spanNameOf } from '../model/names.ts';
import { handlerOf, type Request } from '../model/request.ts';
import { durationMsOf, type Trace } from '../model/trace.ts';

export const LONGEST_NAME = 200;
/** What its block would be called, for a request that has none. */
const HANDLERS = new Map(
  Object.entries({
    GET: 'Get',
    LIST: 'List',
    POST: 'Create',
    PUT: 'Update',
    PATCH: 'Patch',
    APPLY: 'Patch',
    DELETE: 'Delete',
    DELETECOLLECTION: 'Delete',
  }),
);

/** `(dropped)`, or an alias such as `(dropped 2)`. */
export function isDroppedName(name: string): boolean {
  return name.startsWith('(dropped');
}

/** A request, or a call that only an API server makes. */
export function isOfApiServer({ request, root }: Trace): boolean {
  return request !== undefined || meaningOf(root).role !== undefined;
}

/** The program in the user agent. The API server's own upkeep has none. */
export function clientOf({ root: { fields }, request }: Trace): string | undefined {
  if (isMasterLease(fields)) return API_SERVER;
  if (!request) return undefined;
  const program = programOf(fields.get('user-agent'));
  return intern(program ?? fields.get('client')?.slice(0, 100) ?? '(not logged)');
}

export function userOf({ lead: { root } }: Request): string | undefined {
  return root.kind === 'request' ? root.fields.get('user') : undefined;
}

/** The queue and authorization go by the impersonated user, where there is one. */
export function actingUserOf(request: Request): string | undefined {
  return userOf(request) && (request.lead.root.fields.get('impersonated-user') ?? userOf(request));
}

/** How its first line begins: `Trace[410285619]: "Update"`. Undefined for an audit event, which is not quoted. */
export function headingOf({ dialect, number, root }: Trace): string | undefined {
  if (dialect === 'audit') return undefined;
  if (dialect === 'httplog') return 'HTTP';
  if (dialect === 'etcd') return `trace[${number}]`;
  return `Trace${number && `[${number}]:`} "${shorten(root.name, 60)}"`;
}

/** `pods`, or `widgets.example.com` for what may be a custom resource. */
export function resourceOf({ request }: Trace): string | undefined {
  return request?.resource && (qualifiedResourceOf(request.path) ?? request.resource);
}

/** The kind of operation: `Update leases`. */
export function actionOf(trace: Trace): string {
  const { root, request } = trace;
  const action = root.kind === 'request' ? HANDLERS.get(root.name) : actionOfHandler(root.name);
  if (request && action && (request.resource || root.kind === 'block'))
    return shorten([action, request.resource].filter(Boolean).join(' '), LONGEST_NAME);
  return shorten(spanNameOf(root, trace), LONGEST_NAME);
}

/** The operation itself: `Update leases/kube-scheduler`. */
export function labelOf(trace: Trace): string {
  const { root, request } = trace;
  const { name, subresource } = parseApiPath(request?.path);
  if (request) return shorten([actionOf(trace), name, subresource].filter(Boolean).join('/'), LONGEST_NAME);
  const subject = ['key', 'name', 'range_begin', 'type', 'ID'].map((key) => root.fields.get(key)).find(Boolean);
  return shorten([actionOf(trace), subject].filter(Boolean).join(' '), LONGEST_NAME);
}

export function referTo(request: Request): Reference {
  const { lead } = request;
  const handler = handlerOf(request);
  return {
    name: labelOf(handler),
    client: clientOf(handler),
    user: userOf(request),
    start: isoTime(lead.start.ms),
    durationMs: roundMs(durationMsOf(lead.root)),
    number: handler.number,
    traceId: traceIdOf(request),
    ...handler.position,
  };
}
