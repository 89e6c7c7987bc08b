// Storage calls, webhook calls and the like that were logged as blocks of their own, as all were before 1.26.

import { meaningOf } from '../kubernetes/operations.ts';
import { mayBeExtension, parseApiPath, sharedIdOf } from '../kubernetes/requests.ts';
import {
  CUSTOM_RESOURCE,
  isConversion,
  resourceOfCall,
  storageKeyOf,
  storageKeysOfPath,
} from '../kubernetes/resources.ts';
import type { LogRecord } from '../model/record.ts';
import type { Trace, TraceNode } from '../model/trace.ts';
import { SLACK_MS } from '../timing/step-times.ts';
import { Candidates, momentAt, theOnly } from './candidates.ts';
import { isHandler, isPart, link, type Piece } from './piece.ts';

/** A handler decodes its request before its first call, and hardly does more between two. */
const BETWEEN_CALLS_MS = 5;
/** The methods that can lead to each operation of a webhook. An apply is a PATCH that may create. */
const METHODS = new Map(Object.entries({ CREATE: /POST|PATCH/, UPDATE: /PUT|PATCH/, DELETE: /DELETE/ }));

export function matchParts(pieces: Piece[], wholesById: Candidates<Piece>, ambiguous: WeakSet<LogRecord>): void {
  const parts = pieces.filter(({ trace }) => isPart(trace)).sort((a, b) => a.period.first - b.period.first);
  if (parts.length === 0) return;
  const handlers = indexHandlers(pieces.filter(isHandler));
  for (const part of parts) {
    const { trace, period } = part;
    const id = sharedIdOf(trace.root.fields);
    // A call can outlast a request that timed out.
    const candidates = id
      ? handlers.around(`${trace.writer} id ${id}`, momentAt(period.first))
      : handlers
          .around(`${trace.writer} of ${resourceOfCall(trace.root)}`, period)
          .filter(
            (handler) =>
              mayRunIn(handler.trace, trace.root) && (!isConversion(trace.root) || beginsConversion(handler, part)),
          );
    const hosts = id && candidates.length === 0 ? wholesById.around(id, momentAt(period.first)) : candidates;
    const host = theOnly(
      part.records.some((record) => ambiguous.has(record)) ? [] : hosts,
      (handler) => mayRunIn(handler.trace, trace.root),
      (handler) => beginsCallAt(handler, period.first),
    );
    link(part, host, id ? 'audit-id' : 'time');
    if (!host) leaveUnplaced(part, hosts);
  }
}

/** It is no operation of its own, whichever request it ran in, so its time counts with the likeliest. */
function leaveUnplaced(part: Piece, hosts: Piece[]): void {
  const isBusy = ({ children, unplaced }: Piece): boolean =>
    [...children, ...unplaced].some(
      ({ trace, period }) => trace.root.name === part.trace.root.name && period.last > part.period.first + SLACK_MS,
    );
  const [likeliest] = hosts.toSorted(
    (a, b) => Number(isBusy(a)) - Number(isBusy(b)) || a.trace.root.end - b.trace.root.end,
  );
  likeliest?.unplaced.push(part);
  part.isUnplaced = likeliest !== undefined;
}

/** The watch cache converts objects too, for no request. A request does so one at a time, as its first or next step. */
function beginsConversion(handler: Piece, { period }: Piece): boolean {
  return (
    beginsCallAt(handler, period.first) && handler.children.every((call) => call.period.last <= period.first + SLACK_MS)
  );
}

function indexHandlers(handlers: Piece[]): Candidates<Piece> {
  const index = new Candidates<Piece>();
  for (const handler of handlers) {
    const { writer, root, request } = handler.trace;
    const id = sharedIdOf(root.fields);
    if (id) index.add(`${writer} id ${id}`, handler.period, handler);
    if (request?.resource) index.add(`${writer} of ${request.resource}`, handler.period, handler);
    if (mayBeExtension(parseApiPath(request?.path).group))
      index.add(`${writer} of ${CUSTOM_RESOURCE}`, handler.period, handler);
  }
  return index;
}

/** For a request and a call of one resource. */
function mayRunIn({ request }: Trace, call: TraceNode): boolean {
  const { role, isRead, inUpdate } = meaningOf(call);
  const { method = '', path } = request ?? {};
  const { name, subresource = '' } = parseApiPath(path);
  if (isConversion(call)) return true;
  if (method === 'GET' && !isRead) return false;
  if (role === 'webhook') {
    const isOfMethod = METHODS.get(call.fields.get('operation') ?? '')?.test(method) ?? true;
    return isOfMethod && (call.fields.get('subresource') ?? subresource) === subresource;
  }
  if (inUpdate === 'outer' && method === 'POST' && subresource === '') return false;
  const key = storageKeyOf(call);
  // A create's path lacks its object's name.
  const mayAddName = name === undefined && !isRead;
  return !key || storageKeysOfPath(path).some((own) => key === own || (mayAddName && key.startsWith(`${own}/`)));
}

/** Whether a request was free to make a call just then: it had begun, or its other calls had begun or ended. */
function beginsCallAt({ period, children }: Piece, ms: number): boolean {
  const moments = [period.first, ...children.flatMap((call) => [call.period.first, call.period.last])];
  return moments.some((moment) => Math.abs(ms - moment) <= BETWEEN_CALLS_MS);
}
