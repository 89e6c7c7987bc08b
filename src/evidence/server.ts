import { isoTime, type Period } from '../common/time.ts';
import { serverVersionOf } from '../kubernetes/requests.ts';
import type { ServerFinding } from '../model/findings.ts';
import { endMsOf, startMsOf, type Trace } from '../model/trace.ts';
import type { CauseKey, CauseTime } from './causes.ts';
import type { Operation } from './operation.ts';
import { addTimes } from './time-shares.ts';

/** The blocks of one writer. k3s is two servers, since it runs etcd and the API server in one process. */
export class Server {
  readonly name: string;
  readonly isEtcd: boolean;
  readonly cluster: string | undefined;
  /** Its clock minus UTC, as its first block or request began. */
  readonly offsetMs: number;
  /** All but those that are long by design. */
  operations: Operation[] = [];
  readonly causeTimes = new Map<string, CauseTime>();
  /** The files that its audit events are from. */
  readonly auditFiles = new Set<string>();
  isApiServer = false;
  blockCount = 0;
  start: number;
  end = 0;
  service: string | undefined;
  #version: string | undefined;
  #zoneAssumed = false;
  #wholeRequests = 0;

  constructor(first: Trace) {
    this.name = first.writer;
    this.isEtcd = first.dialect === 'etcd';
    this.cluster = first.origin.cluster;
    this.offsetMs = first.offsetMs;
    this.start = endMsOf(first);
    this.service = this.isEtcd ? 'etcd' : first.origin.service;
  }

  addTrace(trace: Trace): void {
    if (trace.root.kind === 'request') this.#wholeRequests++;
    else this.blockCount++;
    this.end = Math.max(this.end, endMsOf(trace));
    if (!trace.longRunning) this.start = Math.min(this.start, startMsOf(trace));
    if (trace.request) this.service = trace.origin.service;
    if (trace.dialect === 'audit') this.auditFiles.add(trace.position.file);
    this.#zoneAssumed ||= trace.zone === 'assumed';
    this.#version ??= serverVersionOf(trace.root.fields);
  }

  addOperation(operation: Operation, causeTimes: ReadonlyMap<CauseKey, CauseTime>): void {
    this.operations.push(operation);
    addTimes(this.causeTimes, causeTimes);
  }

  /** `version` is what it logged as it started. */
  describe(version = this.#version): ServerFinding {
    const program = { name: this.name, service: this.service, version: this.isEtcd ? undefined : version };
    const extent = {
      blocks: this.blockCount,
      requests: this.#wholeRequests || undefined,
      start: isoTime(this.start),
      end: isoTime(this.end),
    };
    return { ...program, ...extent, offsetMs: this.offsetMs, zoneAssumed: this.#zoneAssumed };
  }
}

/** Those that have requests from this audit log. */
export function serversInAuditLog(servers: Server[], log: { auditFiles?: Set<string> } | undefined): Server[] {
  const files = [...(log?.auditFiles ?? [])];
  return servers.filter(({ auditFiles }) => files.some((file) => auditFiles.has(file)));
}

export function extentOfServer({ start, end }: Server): Period {
  return { first: start, last: end };
}
