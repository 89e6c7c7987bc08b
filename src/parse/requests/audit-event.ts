// {"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"0a1b...","stage":"ResponseComplete","requestURI":"/api/v1/pods",
//  "verb":"list","user":{...},"responseStatus":{"code":200},"requestReceivedTimestamp":"...","stageTimestamp":"..."}

import { isObject, parseJson } from '../../common/json.ts';
import { searchFrom, textBefore } from '../../common/text.ts';
import { clockMs, digitsAt, epochMsOf, isoDateMs, millisOf, roundMs, SECOND_MS } from '../../common/time.ts';
import { failedWebhookOf } from '../../kubernetes/errors.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import { programOf, WAITS } from '../../kubernetes/requests.ts';
import type { Access } from '../../model/access.ts';
import { startOfJson } from '../../unwrap/embedded-json.ts';
import type { LineReading, RecordKind } from '../kinds.ts';
import { accessFields, isWorthKeeping } from './access-fields.ts';
import { type AuditEvent, eventOf, isAuditRecord } from './audit-exports.ts';
import { type Answered, eventOfRequest, isFailure, UNAUTHORIZED } from './request-events.ts';
import { SkimmedEvent, type TextOf } from './skimmed-event.ts';
import type { TrafficCounter } from './traffic.ts';

const EVENT_START = '{"kind":"Event","apiVersion":"audit.k8s.io';
const LEGACY_START = 'AUDIT: id="';
const LONGEST_PREFIX = 200;
const LATENCY = 'apiserver.latency.k8s.io/';
/** The annotations that measure a wait before the handler. */
const WAIT_KEYS = { authentication: 'authentication', queue: 'apf-queue-wait', authorization: 'authorization' };
const VERBS = new Map(Object.entries({ create: 'POST', update: 'PUT' }));

// As the API server writes them. Named groups would cost an object for each event.
const ID_END = 'ID":"';
const STAGE = /"stage":"(\w+)"/;
const findStatus = searchFrom('Status', /(?<="response)Status"(?::\{.{0,2000}?"code":(\d{3})\})?/);
const STAMP = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z`;
const findTimes = searchFrom(
  'Times',
  new RegExp(`(?<="requestReceived)Timestamp":"(${STAMP})","stageTimestamp":"(${STAMP})"`),
);
const TEXTS = { verb: /"verb":"(\w+)"/, requestURI: /"requestURI":"([^"]*)"/, userAgent: /"userAgent":"([^"]*)"/ };
const USER = /"user":\{"username":"([^"]*)"/;
const findImpersonated = searchFrom('User":{', /(?<="impersonated)User":\{"username":"([^"]*)"/);
const LONGEST_NAME = 200;

export const auditEvents: RecordKind = {
  markers: ['URI', 'stageTimestamp', 'RequestUri', 'protoPayload', LEGACY_START],
  mention: String.raw`auditID[\\"]{1,8}: ?[\\"]{1,8}[^"]{0,200}[\\"]{1,8}, ?[\\"]{1,8}stage`,
  opaqueStart: String.raw`\{"kind":"Event","apiVersion":"audit\.k8s\.io|${LEGACY_START}`,
  opaquePart: '"(?:stageTimestamp|requestURI)":"',
  isOpaqueRecord: isAuditRecord,
  skim: countIfFast,
  read({ text }, { content }, _time, traffic) {
    if (text.startsWith(LEGACY_START)) return { kind: 'unused-audit', why: 'legacy' };
    if (countIfFast(text, traffic)) return undefined;
    if (text === '') return readRecord(content?.record, traffic);
    const whole = parseJson(text.slice(Math.max(startOfJson(text), 0)));
    if (whole) return readRecord(whole, traffic);
    // After a crash the next event begins on the line that was cut.
    const [before = '', ...events] = text.split(EVENT_START);
    const pieces = [...(before.includes('":"') ? [before] : []), ...events.map((rest) => EVENT_START + rest)];
    return pieces.flatMap((piece) => readRecord(parseJson(piece), traffic) ?? []);
  },
};

/** Nearly every event is of a fast request, and needs no parsing. False when the line may be anything else. */
function countIfFast(line: string, traffic: TrafficCounter): boolean {
  const start = line.slice(0, LONGEST_PREFIX + EVENT_START.length).indexOf(EVENT_START);
  if (start === -1 || !line.endsWith('}')) return false;
  // Another event on this line, or in a body, would have its times taken for this one's.
  const idAt = line.indexOf(ID_END) + ID_END.length;
  if (line.includes(ID_END, idAt)) return false;
  const [, received = '', staged = ''] = findTimes(line) ?? [];
  const receivedMs = exactMsOf(received);
  const stagedMs = exactMsOf(staged);
  if (!(stagedMs >= receivedMs)) return false;
  const response = findStatus(line);
  const status = Number(response?.[1] ?? 0);
  if (response && status === 0) return false;
  const stage = STAGE.exec(line)?.[1];
  const isLast = endsRequest(stage, status, traffic);
  if (isLast && isWorthKeeping(stagedMs - receivedMs, status)) return false;
  const isSlowStart = stage === 'ResponseStarted' && stagedMs - receivedMs >= SLOW_REQUEST_MS;
  if (traffic.settings.isDetailed && (isSlowStart || isFailure(status))) return false;
  const textOf: TextOf = (key) => TEXTS[key].exec(line)?.[1] ?? '';
  if (!isCutToSeconds(receivedMs, stagedMs))
    traffic.order.add(new SkimmedEvent(stage, status, receivedMs, stagedMs, textOf, traffic.settings.where()));
  if (!isLast) return true;
  traffic.add(line.slice(idAt, line.indexOf('"', idAt)), stagedMs, () => {
    const user = (findImpersonated(line) ?? USER.exec(line))?.[1];
    const who = user || whoOf(undefined, textOf('userAgent'));
    return { verb: textOf('verb'), path: textBefore('?', textOf('requestURI')), who, status };
  });
  return true;
}

/** `2024-07-10T03:29:25.421337Z`. Several times as fast as reading any form. */
function exactMsOf(stamp: string): number {
  const wholeSecondMs = (isoDateMs(stamp) ?? Number.NaN) + (clockMs(stamp, 11) ?? Number.NaN);
  return wholeSecondMs + digitsAt(stamp, 20, 3) + digitsAt(stamp, 23, 3) / 1000;
}

function isCutToSeconds(receivedMs: number, stagedMs: number): boolean {
  return receivedMs % SECOND_MS === 0 && stagedMs % SECOND_MS === 0;
}

/** A request whose authentication fails has no other event than that of its response's start. */
function endsRequest(stage: unknown, status: number, traffic: TrafficCounter): boolean {
  if (stage === 'RequestReceived') traffic.noteArrival();
  return stage === 'ResponseComplete' || stage === 'Panic' || (stage === 'ResponseStarted' && status === UNAUTHORIZED);
}

function readRecord(record: unknown, traffic: TrafficCounter): LineReading | undefined {
  const event = isObject(record) ? eventOf(record) : 'damaged';
  if (event === 'damaged') return { kind: 'unused-audit', why: event };
  return event && readEvent(event, traffic);
}

function readEvent(event: AuditEvent, traffic: TrafficCounter): LineReading | undefined {
  const { stage, status, annotations, received, staged } = event;
  const [receivedMs, stagedMs] = [received, staged].map((stamp) => epochMsOf(String(stamp)));
  const isLast = endsRequest(stage, status, traffic);
  if (stagedMs === undefined || (receivedMs === undefined && received !== undefined)) {
    const why = staged === undefined && received === undefined ? 'unstamped' : 'undated';
    return isLast ? { kind: 'unused-audit', why } : undefined;
  }
  // GKE has one time, and an export may have cut both to seconds.
  const isEstimated = receivedMs === undefined || isCutToSeconds(receivedMs, stagedMs);
  const textOf: TextOf = (key) =>
    ({ verb: event.verb, requestURI: event.uri, userAgent: String(event.fields['user-agent'] ?? '') })[key];
  const timed = isEstimated
    ? undefined
    : new SkimmedEvent(stage, status, receivedMs, stagedMs, textOf, traffic.settings.where());
  if (timed) traffic.order.add(timed);
  const durationMs = isEstimated ? millisOf(annotations[`${LATENCY}total`]) : roundMs(stagedMs - receivedMs);
  if (!isLast) return traffic.settings.isDetailed ? slowWatchListOf(event, stagedMs, durationMs) : undefined;
  traffic.add(String(event.id), stagedMs, () => answerOf(event, durationMs));
  if (durationMs === undefined) return { kind: 'unused-audit', why: 'untimed' };
  const access = isWorthKeeping(durationMs, status) ? accessOf(event, durationMs, isEstimated) : undefined;
  const identity = `audit|${access?.fields.get('audit-id')}|${stagedMs}|${durationMs}`;
  return access && { kind: 'access', access: { ...access, order: timed?.clues }, endMs: stagedMs, identity };
}

function answerOf(
  { verb, uri, status, message, annotations, fields }: AuditEvent,
  durationMs: number | undefined,
): Answered {
  return {
    verb,
    path: textBefore('?', uri),
    // The queue goes by the impersonated user too.
    who: whoOf(fields['impersonated-user'] || fields.user, fields['user-agent']),
    status,
    message: typeof message === 'string' ? message : undefined,
    durationMs,
    wasAuthorized: 'authorization.k8s.io/decision' in annotations,
  };
}

/** A request that could not be authenticated has no user. */
function whoOf(user: unknown, userAgent: unknown): string {
  return String(user || programOf(String(userAgent ?? '')) || '(not logged)').slice(0, LONGEST_NAME);
}

/** From 1.35 an informer's first list is a watch, and its wait shows only in when its response started. */
function slowWatchListOf(event: AuditEvent, endMs: number, durationMs = 0): LineReading | undefined {
  const { id, stage, uri } = event;
  if (stage !== 'ResponseStarted' || durationMs < SLOW_REQUEST_MS || !uri.includes('sendInitialEvents=true'))
    return undefined;
  const identity = `watch|${id}|${endMs}`;
  return { kind: 'event', event: eventOfRequest(answerOf(event, durationMs), 'slow-watch-list'), endMs, identity };
}

/** Undefined for a watch or a stream. */
function accessOf(event: AuditEvent, durationMs: number, isEstimated: boolean): Access | undefined {
  const { id, verb, uri, status, message, annotations } = event;
  const err = status >= 500 && typeof message === 'string' ? message : undefined;
  const failedOpen = Object.entries(annotations).flatMap(([key, webhook]) =>
    key.startsWith('failed-open.') && typeof webhook === 'string' ? webhook : [],
  );
  const outcome = { status: status || undefined, err, 'failed-open': failedOpen.join(',') };
  const own = { 'audit-id': id, ...event.fields, ...outcome, ...amountsOf(annotations) };
  const fields = accessFields(VERBS.get(verb) ?? verb.toUpperCase(), uri, own);
  const waits = Object.fromEntries(WAITS.map((wait) => [wait, millisOf(annotations[LATENCY + WAIT_KEYS[wait]])]));
  const failedWebhooks = failedOpen.concat(failedWebhookOf(err) ?? []);
  return fields && { source: 'audit', fields, durationMs, waits, failedWebhooks, isEstimated };
}

/** Amounts that have no known place in the request: `latency.mutating_webhook_ms`. */
function amountsOf(annotations: AuditEvent['annotations']): Record<string, number | undefined> {
  const placed = ['total', ...Object.values(WAIT_KEYS)];
  const amounts = Object.entries(annotations).flatMap(([key, value]) => {
    const name = key.startsWith(LATENCY) ? key.slice(LATENCY.length) : '';
    const ms = /^[a-z-]{1,64}$/.test(name) && !placed.includes(name) ? millisOf(value) : undefined;
    return ms === undefined ? [] : [[`latency.${name.replaceAll('-', '_')}_ms`, roundMs(ms)]];
  });
  return Object.fromEntries(amounts);
}
