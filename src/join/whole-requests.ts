// A whole request as a trace of its own, from its audit event, its httplog line, or both.

import { NANOS_PER_MILLI, SECOND_MS } from '../common/time.ts';
import { API_SERVER } from '../kubernetes/operations.ts';
import { isApiServerName } from '../kubernetes/programs.ts';
import { auditIdOf, mayBeExtension, parseApiPath, requestOf, sharedIdOf, WAITS } from '../kubernetes/requests.ts';
import type { Access } from '../model/access.ts';
import type { LogTime, RecordOf } from '../model/record.ts';
import type { Trace, TraceNode } from '../model/trace.ts';
import { Candidates, closestPairs, momentAt, type Pairing } from './candidates.ts';
import { type Piece, pieceOf } from './piece.ts';

/** klog can be this late with a line, and so with the start that follows from it. */
const LATEST_LINE_MS = SECOND_MS;
/** Without an id, only the starts show that two records are of one request. */
const SAME_START_MS = 5;

type Whole = Piece & { access: Access };

export function wholeRequestsOf(records: RecordOf<'access'>[]): Piece[] {
  const wholes = records.flatMap((record) =>
    record.time ? { ...pieceOf(traceOf(record, record.time), [record]), access: record.access } : [],
  );
  const lines = wholes.filter(({ access }) => access.source === 'httplog');
  const events = wholes.filter(({ access }) => access.source === 'audit');
  const pairs = lines.length > 0 ? closestPairs(pairingsOf(lines, events)) : [];
  const paired = new Set(pairs.flatMap(({ a, b }) => [a, b]));
  return [...wholes.filter((whole) => !paired.has(whole)), ...pairs.map(({ a, b }) => merge(a, b))];
}

/** False for the work of an aggregated API server, which logs the id that it was passed. An event names no server. */
export function isOfOneServer(whole: Piece, { writer, origin: { service = '' } }: Trace): boolean {
  const { trace, records } = whole;
  if (records.some((record) => record.kind === 'access' && record.access.source === 'httplog'))
    return trace.writer === writer;
  if (service === trace.origin.service || !mayBeAggregated(trace)) return true;
  return trace.origin.service === API_SERVER && isApiServerName(service);
}

export function mayBeAggregated({ request }: Trace): boolean {
  return mayBeExtension(parseApiPath(request?.path).group);
}

export function traceOf(
  record: Omit<RecordOf<'access'>, 'kind' | 'time'>,
  { ms: endMs, zone, offsetMs, guessed }: LogTime,
): Trace {
  const { access, origin, writer, position, identity = '' } = record;
  const { source, fields, durationMs, isEstimated, waits, order } = access;
  const startMicros = Math.round((endMs - durationMs) * 1000);
  const root: TraceNode = {
    kind: 'request',
    name: fields.get('verb') ?? '',
    fields,
    start: 0,
    end: Math.round(durationMs * NANOS_PER_MILLI),
    estimated: Boolean(isEstimated || guessed),
    error: errorOf(fields),
    children: [],
  };
  // EKS and AKS name the stream, and not the server.
  const service = origin.service?.includes('audit') ? undefined : origin.service;
  return {
    number: '',
    dialect: source,
    identity,
    auditId: auditIdOf(fields),
    start: { ms: Math.floor(startMicros / 1000), nanos: (startMicros % 1000) * 1000 },
    root,
    incomplete: false,
    zone,
    offsetMs,
    request: requestOf(root),
    longRunning: false,
    origin: { ...origin, service: service ?? API_SERVER },
    writer,
    position: { file: position.file, line: position.line },
    clues: { waits, order },
  };
}

function errorOf(fields: Access['fields']): string | undefined {
  const status = Number(fields.get('status'));
  return status >= 500 ? (fields.get('err') ?? `HTTP ${status}`) : undefined;
}

function pairingsOf(lines: Whole[], events: Whole[]): Pairing<Whole, Whole>[] {
  const byStart = new Candidates<Whole>();
  const keyOf = ({ trace: { request } }: Whole, id = ''): string => `${id} ${request?.method} ${request?.path}`;
  for (const event of events) {
    byStart.add(keyOf(event), momentAt(event.period.first), event);
    byStart.add(keyOf(event, sharedIdOf(event.access.fields) ?? ' '), momentAt(event.period.first), event);
  }
  return lines.flatMap((line) => {
    const id = sharedIdOf(line.access.fields);
    const near = byStart.around(keyOf(line, id), momentAt(line.period.first), id ? LATEST_LINE_MS : SAME_START_MS);
    const fitting = near.filter((event) => isOfOneServer(event, line.trace));
    if (!id && fitting.length > 1) return [];
    return fitting.map((event) => ({ a: line, b: event, gapMs: Math.abs(event.period.first - line.period.first) }));
  });
}

/** The event has the better times. The line knows its server, and after a timeout, the status that the client got. */
function merge(line: Whole, event: Whole): Whole {
  const status = line.access.fields.get('status');
  const fields = new Map([
    ...line.access.fields,
    ...event.access.fields,
    ...(status ? [['status', status] as const] : []),
  ]);
  const waits = { ...line.access.waits };
  for (const wait of WAITS) waits[wait] = event.access.waits[wait] ?? waits[wait];
  const { origin, writer, offsetMs } = line.trace;
  const trace = {
    ...event.trace,
    origin,
    writer,
    offsetMs,
    root: { ...event.trace.root, fields, error: errorOf(fields) },
    clues: { waits, order: event.access.order },
  };
  return { ...event, trace, access: { ...event.access, fields, waits }, records: [...event.records, ...line.records] };
}
