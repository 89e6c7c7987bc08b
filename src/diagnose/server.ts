import { intern } from '../common/collections.ts';
import { isoTime } from '../common/time.ts';
import { isPart } from '../join/piece.ts';
import { serverVersionOf } from '../kubernetes/requests.ts';
import type { LogClock } from '../model/record.ts';
import { blocksOf, handlerOf, type Request } from '../model/request.ts';
import { endMsOf, startMsOf, type Trace } from '../model/trace.ts';
import type { CauseKey, CauseTime } from './causes.ts';
import { actionOf, clientOf } from './describe.ts';
import type { ServerFinding } from './findings.ts';
import { addTimes } from './time-shares.ts';

/** The few numbers that are kept of every request. Times are epoch milliseconds. */
export interface Operation {
  start: number;
  end: number;
  action: string;
  client: string | undefined;
  /** Tells clients apart, also when their names are dropped. It is never shown. */
  sender: string | undefined;
  blocks: number;
}

/** The blocks of one writer. k3s is two servers, since it runs etcd and the API server in one process. */
export class Server {
  readonly name: string;
  readonly isEtcd: boolean;
  readonly clock: LogClock;
  /** All but those that are long by design. */
  readonly operations: Operation[] = [];
  readonly causeTimes = new Map<string, CauseTime>();
  isApiServer = false;
  blockCount = 0;
  start: number;
  end = 0;
  #service: string | undefined;
  #version: string | undefined;
  #zoneAssumed = false;
  #wholeRequests = 0;

  constructor(first: Trace) {
    this.name = first.writer;
    this.isEtcd = first.dialect === 'etcd';
    this.clock = { nearMs: first.start.ms, offsetMs: first.offsetMs };
    this.start = endMsOf(first);
    this.#service = this.isEtcd ? 'etcd' : first.origin.service;
  }

  addTrace(trace: Trace): void {
    if (trace.root.kind === 'request') this.#wholeRequests++;
    else this.blockCount++;
    this.end = Math.max(this.end, endMsOf(trace));
    if (!trace.longRunning) this.start = Math.min(this.start, startMsOf(trace));
    if (trace.request) this.#service = trace.origin.service;
    this.#zoneAssumed ||= trace.zone === 'assumed';
    this.#version ??= serverVersionOf(trace.root.fields);
  }

  addRequest(request: Request, causeTimes: Map<CauseKey, CauseTime>, sender: string | undefined): void {
    const { lead, unplaced = [] } = request;
    const handler = handlerOf(request);
    const blocks =
      blocksOf(request).filter((block) => block === lead || block.dialect !== 'etcd').length + unplaced.length;
    const names = { action: intern(actionOf(handler)), client: clientOf(handler), sender };
    this.operations.push({ start: startMsOf(lead), end: endMsOf(lead), ...names, blocks });
    addTimes(this.causeTimes, causeTimes);
    this.isApiServer ||= lead.request !== undefined || isPart(lead);
  }

  describe(): ServerFinding {
    const program = { name: this.name, service: this.#service, version: this.#version };
    const extent = {
      blocks: this.blockCount,
      requests: this.#wholeRequests || undefined,
      start: isoTime(this.start),
      end: isoTime(this.end),
    };
    return { ...program, ...extent, offsetMs: this.clock.offsetMs, zoneAssumed: this.#zoneAssumed };
  }
}
