// {"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"0a1b...","stage":"ResponseComplete","requestURI":"/api/v1/pods",
//  "verb":"list","user":{...},"responseStatus":{"code":200},"requestReceivedTimestamp":"...","stageTimestamp":"..."}

import { isObject, parseJson, scalarText } from '../../common/json.ts';
import { textBefore } from '../../common/text.ts';
import { epochMsOf, millisOf, roundMs, SECOND_MS } from '../../common/time.ts';
import { editsControlPlane } from '../../kubernetes/edits.ts';
import { failedWebhookOf } from '../../kubernetes/errors.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import { WAITS } from '../../kubernetes/requests.ts';
import type { Access } from '../../model/access.ts';
import type { CallStage, Stage } from '../../model/traffic.ts';
import { startOfJson } from '../../unwrap/embedded-json.ts';
import type { LineReading, RecordKind } from '../record-kind.ts';
import { accessFields, failedAccessOf, isWorthKeeping } from './access-fields.ts';
import { type AuditEvent, eventOf, isAuditRecord } from './audit-exports.ts';
import { type Answered, eventOfRequest, isFailure } from './request-events.ts';
import { EVENT_START, OrderedEvent, type Skimmed, skim, stageOfStart } from './skimmed-event.ts';
import type { TrafficCounter } from './traffic.ts';

const LEGACY_START = 'AUDIT: id="';
const LATENCY = 'apiserver.latency.k8s.io/';
/** The annotations that measure a wait before the handler. */
const WAIT_KEYS = { authentication: 'authentication', queue: 'apf-queue-wait', authorization: 'authorization' };
const VERBS = new Map(Object.entries({ create: 'POST', update: 'PUT' }));

export const auditEvents: RecordKind = {
  markers: ['URI', 'stageTimestamp', 'RequestUri', 'protoPayload', LEGACY_START],
  mention: String.raw`auditID[\\"]{1,8}: ?[\\"]{1,8}[^"]{0,200}[\\"]{1,8}, ?[\\"]{1,8}stage`,
  opaqueStart: String.raw`\{"kind":"Event","apiVersion":"audit\.k8s\.io|${LEGACY_START}`,
  opaquePart: '"(?:stageTimestamp|requestURI)":"',
  opaqueMember: '[rR]e(?:quest|sponse)Object|stageTimestamp|StageReceivedTime|protoPayload',
  isOpaqueRecord: isAuditRecord,
  skim: (line, traffic) => line.text.endsWith('}') && countIfFast(line.copy(), traffic),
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

/** False when the line may be anything but an event of which only a count is kept. */
function countIfFast(line: string, traffic: TrafficCounter): boolean {
  const event = skim(line);
  if (!event) return false;
  const { stage, status, receivedMs, stagedMs } = event;
  const isTimed = !isCutToSeconds(receivedMs, stagedMs);
  const { onStage, isDetailed } = traffic.settings;
  if (traffic.isOnlyCounted) {
    if (isTimed) onStage?.(callStageOf(event));
    return isTimed;
  }
  if (stage === 'received') traffic.noteArrival();
  const isLast = stage === 'ended';
  if (isLast && isWorthKeeping(stagedMs - receivedMs, status)) return false;
  const isSlowStart = stage === 'started' && stagedMs - receivedMs >= SLOW_REQUEST_MS;
  if (isDetailed && (isSlowStart || isFailure(status) || editsControlPlane(event.verb, event.path))) return false;
  onStage?.(callStageOf(isTimed ? event : { ...event, durationMs: undefined }));
  const position = traffic.settings.where();
  if (isTimed) traffic.order.add(new OrderedEvent(event, position));
  if (isLast) traffic.add(event.auditId, stagedMs, event, position);
  return true;
}

function callStageOf(event: Skimmed): CallStage {
  const { auditId, stage, receivedMs, stagedMs } = event;
  return { call: event, stage, auditId, receivedMs, atMs: stagedMs };
}

function isCutToSeconds(receivedMs: number, stagedMs: number): boolean {
  // The remainder of a fraction is slow to take.
  return Number.isInteger(receivedMs / SECOND_MS) && Number.isInteger(stagedMs / SECOND_MS);
}

function stageOf({ stage, status }: AuditEvent): Stage {
  if (stage === 'RequestReceived') return 'received';
  if (stage === 'ResponseStarted') return stageOfStart(status);
  return stage === 'ResponseComplete' || stage === 'Panic' ? 'ended' : 'started';
}

function readRecord(record: unknown, traffic: TrafficCounter): LineReading | undefined {
  const event = isObject(record) ? eventOf(record) : 'damaged';
  if (event === 'damaged') return { kind: 'unused-audit', why: event };
  return event && readEvent(event, traffic);
}

function readEvent(event: AuditEvent, traffic: TrafficCounter): LineReading | undefined {
  const { status, annotations, received, staged } = event;
  const [receivedMs, stagedMs] = [received, staged].map((stamp) => epochMsOf(scalarText(stamp)));
  const stage = stageOf(event);
  const { onStage, isDetailed } = traffic.settings;
  if (stage === 'received' && !traffic.isOnlyCounted) traffic.noteArrival();
  const isLast = stage === 'ended';
  if (stagedMs === undefined || (receivedMs === undefined && received !== undefined)) {
    const why = staged === undefined && received === undefined ? 'unstamped' : 'undated';
    return isLast ? { kind: 'unused-audit', why } : undefined;
  }
  // GKE has one time, and an export may have cut both to seconds.
  const isEstimated = receivedMs === undefined || isCutToSeconds(receivedMs, stagedMs);
  const durationMs = isEstimated
    ? millisOf(annotations[`${LATENCY}total`])
    : roundMs(Math.max(0, stagedMs - receivedMs));
  const answered = answerOf(event, receivedMs ?? 0, stagedMs, durationMs);
  onStage?.(callStageOf(answered));
  if (traffic.isOnlyCounted) return undefined;
  const position = traffic.settings.where();
  const timed = isEstimated ? undefined : new OrderedEvent(answered, position);
  if (timed) traffic.order.add(timed);
  if (!isLast) return isDetailed ? slowWatchListOf(event, answered) : undefined;
  const isKept = durationMs !== undefined && isWorthKeeping(durationMs, status);
  const hasFailed = durationMs !== undefined && isDetailed && isFailure(status);
  const access = isKept || hasFailed ? accessOf(event, durationMs, timed) : undefined;
  const identity = `audit|${access?.fields.get('audit-id')}|${stagedMs}|${durationMs}`;
  if (access && hasFailed) answered.access = failedAccessOf(access, identity);
  traffic.add(answered.auditId, stagedMs, answered, position);
  if (durationMs === undefined) return { kind: 'unused-audit', why: 'untimed' };
  return access && isKept ? { kind: 'access', access, endMs: stagedMs, identity } : undefined;
}

/** One literal: V8 gives each object that begins with a spread a shape of its own, which slows all code that meets them. */
function answerOf(event: AuditEvent, receivedMs: number, stagedMs: number, durationMs?: number): Skimmed & Answered {
  const { id, verb, uri, status, message, annotations, fields } = event;
  const path = textBefore('?', uri);
  return {
    auditId: scalarText(id),
    stage: stageOf(event),
    verb,
    path,
    query: uri.slice(path.length),
    // The queue goes by the impersonated user too.
    user: scalarText(fields['impersonated-user'] || fields.user),
    userAgent: scalarText(fields['user-agent']),
    status,
    receivedMs,
    stagedMs,
    durationMs,
    name: typeof fields.name === 'string' ? fields.name : undefined,
    message: typeof message === 'string' ? message : undefined,
    wasAuthorized: 'authorization.k8s.io/decision' in annotations,
  };
}

/** From 1.35 an informer's first list is a watch, and its wait shows only in when its response started. */
function slowWatchListOf({ id, stage, uri }: AuditEvent, answered: Skimmed): LineReading | undefined {
  const { stagedMs: endMs, durationMs = 0 } = answered;
  if (stage !== 'ResponseStarted' || durationMs < SLOW_REQUEST_MS || !uri.includes('sendInitialEvents=true'))
    return undefined;
  const identity = `watch|${scalarText(id)}|${endMs}`;
  return { kind: 'event', event: eventOfRequest(answered, 'slow-watch-list'), endMs, identity };
}

/** Undefined for a watch or a stream. An event whose times are estimated has no place in the order. */
function accessOf(event: AuditEvent, durationMs: number, timed: OrderedEvent | undefined): Access | undefined {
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
  return (
    fields && { source: 'audit', fields, durationMs, waits, failedWebhooks, isEstimated: !timed, order: timed?.clues }
  );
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
