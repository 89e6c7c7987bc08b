// Nearly every audit event is of a fast request, and a few of its fields are all that is wanted. So it is not parsed.

import { intern } from '../../common/collections.ts';
import type { Position } from '../../common/problem.ts';
import { searchFrom } from '../../common/text.ts';
import { clockMs, digitsAt, isoDateMs } from '../../common/time.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import { programOf } from '../../kubernetes/requests.ts';
import type { OrderClues } from '../../model/access.ts';
import type { Call } from '../../model/traffic.ts';
import type { TimedEvent } from './event-order.ts';

/** What is wanted of every event, whether it was skimmed or parsed. */
export interface Skimmed extends Call {
  auditId: string;
  stage: unknown;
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
    String.raw`,"auditID":${TEXT},"stage":"(\w+)","requestURI":"([ !#->@-[\]-~]*)(\?[^"]*)?","verb":"(\w+)"`,
    String.raw`,"user":\{(?:"username":${TEXT})?(?!"username")${REST_OF_USER}`,
    String.raw`(?:,"impersonatedUser":\{"username":${TEXT}${REST_OF_USER})?`,
    String.raw`,"sourceIPs":\[[^\]{]*\](?:,"userAgent":${TEXT})?(?!,"userAgent")`,
  ].join(''),
  'y',
);
const ID_END = 'ID":"';
const findStatus = searchFrom('Status', /(?<="response)Status"(?::\{.{0,2000}?"code":(\d{3})\})?/);
const STAMP = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z`;
const findTimes = searchFrom(
  'Times',
  new RegExp(`(?<="requestReceived)Timestamp":"(${STAMP})","stageTimestamp":"(${STAMP})"`),
);

/** Undefined when the line may be anything but one whole event, as the API server writes it. */
export function skim(line: string): Skimmed | undefined {
  HEAD.lastIndex = line.startsWith('{"kind')
    ? 0
    : line.slice(0, LONGEST_PREFIX + EVENT_START.length).indexOf(EVENT_START);
  const head = line.endsWith('}') ? HEAD.exec(line) : null;
  const from = HEAD.lastIndex;
  // Another event on this line, or in a body, would have its times taken for this one's.
  if (!head || line.includes(ID_END, from)) return undefined;
  // A tool may have put these in another place.
  if (line.includes('User":{', from) || (head[8] === undefined && line.includes('"userAgent"', from))) return undefined;
  const times = findTimes(line, from);
  const response = findStatus(line, from);
  const status = Number(response?.[1] ?? 0);
  if (!times || (response && status === 0)) return undefined;
  const receivedMs = exactMsOf(times[1] ?? '');
  const stagedMs = exactMsOf(times[2] ?? '');
  if (!(stagedMs >= receivedMs)) return undefined;
  return {
    auditId: head[1] ?? '',
    stage: head[2],
    path: head[3] ?? '',
    query: head[4] ?? '',
    verb: head[5] ?? '',
    user: head[7] ?? head[6] ?? '',
    userAgent: head[8] ?? '',
    status,
    receivedMs,
    stagedMs,
    durationMs: stagedMs - receivedMs,
  };
}

/** `2024-07-10T03:29:25.421337Z`. Several times as fast as reading any form. */
function exactMsOf(stamp: string): number {
  const wholeSecondMs = (isoDateMs(stamp) ?? Number.NaN) + (clockMs(stamp, 11) ?? Number.NaN);
  return wholeSecondMs + digitsAt(stamp, 20, 3) + digitsAt(stamp, 23, 3) / 1000;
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
    this.isArrival = event.stage === 'RequestReceived';
    this.receivedMs = event.receivedMs;
    this.stagedMs = event.stagedMs;
    this.clues = event.stagedMs - event.receivedMs >= SLOW_REQUEST_MS ? { isOvertaken: false } : undefined;
    this.position = position;
    this.#event = event;
  }

  get client(): string {
    return intern(programOf(this.#event.userAgent) ?? '');
  }

  /** Any other update may have changed nothing, and then needs no etcd. */
  get wasStored(): boolean {
    const { status, verb, path, query } = this.#event;
    if (status === CREATED) return !NEVER_STORED.test(path + query);
    return status === 200 && verb === 'update' && path.includes('/leases/');
  }
}
