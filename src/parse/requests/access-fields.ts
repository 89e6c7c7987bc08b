// What audit events and httplog lines have in common, put as a handler's block would put it.

import { scalarText } from '../../common/json.ts';
import { shorten, textBefore } from '../../common/text.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import {
  auditIdOf,
  isLongByDesign,
  parseApiPath,
  SWITCHING_PROTOCOLS,
  WATCH_QUERY,
} from '../../kubernetes/requests.ts';
import type { Access, FailedAccess } from '../../model/access.ts';

/** etcd logs an operation from here on, so a request this long may be the one that caused its record. */
const SHORTEST_KEPT_MS = 100;
/** The handler of a request that timed out goes on, and may log a block however soon that was. */
const GATEWAY_TIMEOUT = 504;
const LONGEST_VALUE = 2000;

/** 0 for what is no HTTP status. */
export function statusOf(value: unknown): number {
  const text = scalarText(value);
  return /^\d{3}$/.test(text) ? Number(text) : 0;
}

/** Whether another log may have a piece of this request. Of any other only a count is kept. */
export function isWorthKeeping(durationMs: number, status: number): boolean {
  return durationMs >= SHORTEST_KEPT_MS || status === GATEWAY_TIMEOUT;
}

/** Undefined for a watch or a stream. The query is left out: it can hold a secret, and blocks have none. */
export function accessFields(
  verb: string,
  uri: string,
  more: Record<string, unknown>,
): Map<string, string> | undefined {
  const url = textBefore('?', uri);
  const { group, namespace, resource, name, subresource } = parseApiPath(url);
  const isList = verb === 'GET' && resource !== undefined && name === undefined;
  const ofPath = { verb: isList ? 'LIST' : verb, url, 'api-group': group, resource, subresource, namespace, name };
  const fields = new Map<string, string>();
  for (const [key, value] of [...Object.entries(ofPath), ...Object.entries(more)]) {
    const text = typeof value === 'number' ? scalarText(value) : value;
    if (typeof text === 'string' && text !== '') fields.set(key, shorten(text, LONGEST_VALUE));
  }
  const isUpgraded = fields.get('status') === String(SWITCHING_PROTOCOLS);
  return isUpgraded || WATCH_QUERY.test(uri) || isLongByDesign({ kind: 'request', name: verb, fields })
    ? undefined
    : fields;
}

export function failedAccessOf(
  { source, fields, durationMs, waits, isEstimated }: Access,
  identity: string,
): FailedAccess {
  const ofSpan = durationMs < SLOW_REQUEST_MS ? Object.fromEntries(fields) : undefined;
  return { identity, auditId: auditIdOf(fields), source, durationMs, waits, isEstimated, fields: ofSpan };
}
