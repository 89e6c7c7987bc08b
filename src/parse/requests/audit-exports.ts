// An audit event as the API server writes it, and as AKS and GKE rewrite it. Only what is named here is ever taken from
// one, so its bodies and the user's `extra` reach no output.

import { isObject, type JsonObject, parseJson, scalarText } from '../../common/json.ts';
import { parseApiPath } from '../../kubernetes/requests.ts';
import { statusOf } from './access-fields.ts';

export interface AuditEvent {
  id: unknown;
  stage: unknown;
  verb: string;
  uri: string;
  received?: unknown;
  staged: unknown;
  /** 0 when it has none. */
  status: number;
  message: unknown;
  annotations: JsonObject;
  /** Under a block's keys. */
  fields: JsonObject;
}

/** The HTTP status of each gRPC code, as Google's APIs map them. */
const HTTP_STATUSES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];
// labels."apiserver.latency.k8s.io/total", as a column of a CSV download
const LABEL_COLUMN = /^labels\."?(?<label>[^"]+)"?$/;

export function isAuditRecord(record: JsonObject): boolean {
  const isEvent = 'auditID' in record && ('stage' in record || 'apiVersion' in record);
  return isEvent || 'AuditId' in record || 'protoPayload' in record || 'protoPayload.methodName' in record;
}

/** Undefined for a record of something else than a request to the API server, as Google's audit logs also have. */
export function eventOf(record: JsonObject): AuditEvent | 'damaged' | undefined {
  if ('auditID' in record) return fromApiServer(record);
  return 'AuditId' in record ? fromApiServer(fromAks(record)) : fromGke(record);
}

function fromApiServer(event: JsonObject): AuditEvent | 'damaged' {
  const { auditID: id, stage, verb, requestURI: uri, requestReceivedTimestamp: received, stageTimestamp } = event;
  if (typeof verb !== 'string' || typeof uri !== 'string' || typeof stage !== 'string') return 'damaged';
  const addresses = decoded(event.sourceIPs);
  const annotations = decoded(event.annotations);
  return {
    id,
    stage,
    verb,
    uri,
    received,
    staged: stageTimestamp,
    status: statusOf(valueAt(event, 'responseStatus.code')),
    message: valueAt(event, 'responseStatus.message'),
    annotations: isObject(annotations) ? annotations : {},
    fields: {
      name: valueAt(event, 'objectRef.name'),
      user: valueAt(event, 'user.username'),
      'impersonated-user': valueAt(event, 'impersonatedUser.username'),
      'user-agent': event.userAgent,
      client: Array.isArray(addresses) ? addresses[0] : undefined,
    },
  };
}

/** The columns of AKSAudit. The portal's CSV adds the zone to a time's name: `StageReceivedTime [UTC]`. */
function fromAks(row: JsonObject): JsonObject {
  const column = (name: string): unknown => row[name] ?? row[`${name} [UTC]`];
  return {
    auditID: row.AuditId,
    stage: row.Stage,
    verb: row.Verb,
    requestURI: row.RequestUri,
    requestReceivedTimestamp: fromPortalTime(column('RequestReceivedTime')),
    stageTimestamp: fromPortalTime(column('StageReceivedTime')),
    user: row.User,
    userAgent: row.UserAgent,
    sourceIPs: row.SourceIps,
    objectRef: row.ObjectRef,
    responseStatus: row.ResponseStatus,
    annotations: row.Annotations,
  };
}

/** `7/10/2024, 3:29:25.421 PM`. Only that locale has AM and PM after such a date, so the month is first. */
function fromPortalTime(stamp: unknown): unknown {
  const isPortals = typeof stamp === 'string' && /^\d\d?\/\d\d?\/\d{4}, [\d:.]{7,16} [AP]M$/.test(stamp);
  return (isPortals && new Date(`${stamp} UTC`).toJSON()) || stamp;
}

/** It has one time, and no URI or stage. */
function fromGke(entry: JsonObject): AuditEvent | undefined {
  const text = (path: string): string => scalarText(valueAt(entry, path));
  const method = text('protoPayload.methodName');
  if (!/^io\.k8s\./.test(method) && text('operation.producer') !== 'k8s.io') return undefined;
  const verb = method.slice(method.lastIndexOf('.') + 1);
  // core/v1/namespaces/shop/pods/web
  const resourceName = text('protoPayload.resourceName');
  const root = resourceName.includes('/v') ? '/apis/' : '/';
  const path = resourceName.startsWith('core/') ? `/api${resourceName.slice('core'.length)}` : root + resourceName;
  const { name, subresource } = parseApiPath(path);
  const isNamedByBody = verb === 'create' && name !== undefined && subresource === undefined;
  const columns = Object.entries(entry).map(([key, value]) => [LABEL_COLUMN.exec(key)?.groups?.label, value]);
  return {
    id: text('operation.id') || entry.insertId,
    stage: text('operation.first') === 'true' && text('operation.last') !== 'true' ? undefined : 'ResponseComplete',
    verb,
    uri: isNamedByBody ? path.slice(0, path.lastIndexOf('/')) : path,
    staged: entry.timestamp,
    status: HTTP_STATUSES[Number(text('protoPayload.status.code'))] ?? 0,
    message: text('protoPayload.status.message'),
    annotations: isObject(entry.labels) ? entry.labels : Object.fromEntries(columns.filter(([label]) => label)),
    fields: {
      name,
      user: text('protoPayload.authenticationInfo.principalEmail'),
      'user-agent': text('protoPayload.requestMetadata.callerSuppliedUserAgent'),
      client: text('protoPayload.requestMetadata.callerIp'),
    },
  };
}

/** A table has a nested value as a column with a dotted name, or as JSON in a cell. */
function valueAt(record: JsonObject, path: string): unknown {
  const step = (holder: unknown, key: string): unknown => {
    const object = decoded(holder);
    return isObject(object) ? object[key] : undefined;
  };
  return record[path] ?? path.split('.').reduce(step, record);
}

function decoded(value: unknown): unknown {
  return typeof value === 'string' ? parseJson(value) : value;
}
