// Nearly every audit event is of a fast request, and a few of its fields are all that is wanted. So it is not parsed.

import { intern } from '../../common/collections.ts';
import type { Position } from '../../common/problem.ts';
import { clockMs, digitsAt, isoDateMs } from '../../common/time.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import { isStream, MAY_STREAM, parseApiPath, programOf } from '../../kubernetes/requests.ts';
import type { OrderClues } from '../../model/access.ts';
import type { Call, Stage } from '../../model/traffic.ts';
import type { TimedEvent } from './event-order.ts';
import { UNAUTHORIZED } from './request-events.ts';

/** What is wanted of every event, whether it was skimmed or parsed. */
export interface Skimmed extends Call {
  auditId: string;
  stage: Stage;
  /** With its `?`. */
  query: string;
  receivedMs: number;
  stagedMs: number;
}

export const EVENT_START = '{"kind":"Event","apiVersion":"audit.k8s.io';
const LONGEST_PREFIX = 200;
const CREATED = 201;
const NEVER_STORED = /reviews|\/token|dryRun/;

// In the API server's order. The line is bytes, so a name with an escape or beyond ASCII is left to the parser.
// Named groups would cost an object for each event.
const TEXT = String.raw`"([ !#-[\]-~]*)"`;
const REST_OF_USER = String.raw`[^{}]*(?:\{[^{}]*\})?\}`;
const HEAD = new RegExp(
  [
    String.raw`\{"kind":"Event","apiVersion":"audit\.k8s\.io[^"]*"(?:,"metadata":\{[^}]*\})?,"level":"\w+"(?:,"timestamp":"[^"]*")?`,
    `,"auditID":${TEXT},"stage":"(?:ResponseComplete|Request(Received)|Response(Started)|Panic)"`,
    String.raw`,"requestURI":"([ !#->@-[\]-~]*)(\?[^"]*)?","verb":"(\w+)"`,
    String.raw`,"user":\{(?:"username":${TEXT})?(?!"username")${REST_OF_USER}`,
    String.raw`(?:,"impersonatedUser":\{"username":${TEXT}${REST_OF_USER})?`,
    String.raw`,"sourceIPs":\[[^\]{]*\](?:,"userAgent":${TEXT})?(?:,"objectRef":\{[^{}]*\})?`,
    String.raw`(?:,"responseStatus":\{"metadata":\{\},(?:"status"[^{}]*(?:\{[^{}]*\},)?)?"code":(\d{3})\})?`,
    '(?=,"request|,"responseObject")',
  ].join(''),
  'y',
);
const ID_END = 'ID":"';
const RECEIVED = 'Timestamp":"';
// V8 would count its way through a `\d{6}`.
const STAMP = String.raw`\d\d\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d\d\d\d\d\dZ`;
const TIMES = new RegExp(`(?<="requestReceived)${RECEIVED}${STAMP}","stageTimestamp":"${STAMP}"`, 'y');
const STAMP_LENGTH = '2024-07-10T03:29:25.421337Z'.length;

/** Undefined when the line may be anything but one whole event, as the API server writes it. */
export function skim(line: string): Skimmed | undefined {
  HEAD.lastIndex = line.startsWith('{') ? 0 : line.slice(0, LONGEST_PREFIX).indexOf('{"kind"');
  const head = line.endsWith('}') ? HEAD.exec(line) : null;
  const from = HEAD.lastIndex;
  // Another event on this line, or in a body, would have its times taken for this one's. A tool may have moved a user.
  if (!head || line.includes(ID_END, from) || line.includes('User":{', from)) return undefined;
  const timesAt = findTimes(line, from);
  if (timesAt === -1) return undefined;
  const receivedMs = exactMsAt(line, timesAt + RECEIVED.length);
  const stagedMs = exactMsAt(line, TIMES.lastIndex - STAMP_LENGTH - 1);
  const isArrival = head[2] !== undefined;
  const code = head[10];
  if (!(stagedMs >= receivedMs) || (code === undefined && !isArrival)) return undefined;
  const status = code === undefined ? 0 : digitsAt(code, 0, 3);
  return {
    auditId: head[1] ?? '',
    stage: isArrival ? 'received' : head[3] === undefined ? 'ended' : stageOfStart(status),
    path: head[4] ?? '',
    query: head[5] ?? '',
    verb: head[6] ?? '',
    user: head[8] ?? head[7] ?? '',
    userAgent: head[9] ?? '',
    status,
    receivedMs,
    stagedMs,
    durationMs: stagedMs - receivedMs,
  };
}

/** A request whose authentication fails has no other event than that of its response's start. */
export function stageOfStart(status: number): Stage {
  return status === UNAUTHORIZED ? 'ended' : 'started';
}

/** Past any bodies. V8 finds a short word with a rare first letter several times as fast as a pattern. */
function findTimes(line: string, from: number): number {
  for (let at = line.indexOf('Times', from); at !== -1; at = line.indexOf('Times', at + 1)) {
    TIMES.lastIndex = at;
    if (TIMES.test(line)) return at;
  }
  return -1;
}

/** The second that was met last. */
const second = { text: '1970-01-01T00:00:00', ms: Number.NaN };

/** `2024-07-10T03:29:25.421337Z`. Several times as fast as reading any form. */
function exactMsAt(line: string, at: number): number {
  // `startsWith` takes twice as long.
  if (line.indexOf(second.text, at) !== at) {
    second.text = line.slice(at, at + 19);
    second.ms = (isoDateMs(second.text) ?? Number.NaN) + (clockMs(line, at + 11) ?? Number.NaN);
  }
  return second.ms + digitsAt(line, at + 20, 3) + digitsAt(line, at + 23, 3) / 1000;
}

/** What the order of events asks of one. Most are never asked for their client, or whether they were stored. */
export class OrderedEvent implements TimedEvent {
  readonly isArrival: boolean;
  readonly receivedMs: number;
  readonly stagedMs: number;
  readonly clues: OrderClues | undefined;
  readonly position: Position;
  readonly #event: Skimmed;

  constructor(event: Skimmed, position: Position) {
    this.isArrival = event.stage === 'received';
    this.receivedMs = event.receivedMs;
    this.stagedMs = event.stagedMs;
    this.clues = event.stagedMs - event.receivedMs >= SLOW_REQUEST_MS ? { isOvertaken: false } : undefined;
    this.position = position;
    this.#event = event;
  }

  get client(): string {
    return intern(programOf(this.#event.userAgent) ?? '');
  }

  get isBrief(): boolean {
    const { verb, path, status } = this.#event;
    return !isStream(verb, MAY_STREAM.test(path) ? parseApiPath(path) : {}, status);
  }

  /** Any other update may have changed nothing, and then needs no etcd. */
  get wasStored(): boolean {
    const { status, verb, path, query } = this.#event;
    if (status === CREATED) return !NEVER_STORED.test(path + query);
    return status === 200 && verb === 'update' && path.includes('/leases/');
  }
}
