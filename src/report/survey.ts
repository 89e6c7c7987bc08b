import { getOrAdd, Heaviest, intern, MOST_NAMES } from '../common/collections.ts';
import { shorten } from '../common/text.ts';
import { NANOS_PER_MILLI, roundMs } from '../common/time.ts';
import { leaseOf } from '../kubernetes/leases.ts';
import { webhookOf } from '../kubernetes/operations.ts';
import { serverVersionOf } from '../kubernetes/requests.ts';
import { endMsOf, startMsOf, type Trace, type TraceNode } from '../model/trace.ts';
import { TimeLedger } from './causes.ts';
import { LONGEST_NAME, referTo } from './describe.ts';
import type { Failure, LeaseFinding, WebhookFinding } from './findings.ts';
import type { LogClock } from './line-times.ts';
import { type Operation, operationOf } from './operations.ts';
import { OtherLines } from './other-lines.ts';

export interface Server {
  name: string;
  writer: string;
  isEtcd: boolean;
  service: string | undefined;
  version?: string;
  clock: LogClock;
  zoneAssumed: boolean;
  start: number;
  end: number;
  blockCount: number;
  /** All but those that are long by design. */
  blocks: Operation[];
}

/** A block that is kept whole. One that is long by design has no operation. */
export interface Kept {
  trace: Trace;
  server: Server;
  operation: Operation | undefined;
}

/** The API server logs a webhook call from 500 ms, and the span is up to 2 ms shorter. */
const SLOW_CALL_MS = 498;
/** Enough to fill the list of the slowest after parts and etcd's blocks are left out. */
const FEWEST_KEPT = 500;

/** Takes in traces one by one, and keeps only a few numbers of most. */
export class Survey {
  readonly otherLines: OtherLines;
  readonly servers = new Map<string, Server>();
  readonly ledger = new TimeLedger();
  readonly webhooks = new Map<string, WebhookFinding>();
  readonly leasesByClient = new Map<string, Map<string, LeaseFinding>>();
  readonly failures = new Map<string, Failure>();
  readonly slowest: Heaviest<Kept>;
  incomplete = 0;

  constructor(keep = FEWEST_KEPT, droppedFields: ReadonlySet<string> = new Set()) {
    this.otherLines = new OtherLines(droppedFields);
    this.slowest = new Heaviest(keep);
  }

  add(trace: Trace): void {
    const server = this.#serverOf(trace);
    const [start, end] = [startMsOf(trace), endMsOf(trace)];
    server.blockCount++;
    server.end = Math.max(server.end, end);
    if (trace.incomplete) this.incomplete++;
    if (trace.longRunning) {
      this.slowest.add({ trace, server, operation: undefined }, -1);
      return;
    }
    server.start = Math.min(server.start, start);

    const operation = operationOf(trace, this.ledger.slice(trace));
    server.blocks.push(operation);
    this.slowest.add({ trace, server, operation }, end - start);
    this.#addWebhookCalls(trace.root);
    if (operation.client) this.#addLease(trace, operation.client, end - start);
    if (trace.root.error !== undefined && operation.role !== 'part') this.#addFailure(trace, trace.root.error);
  }

  /** Undefined for a log without blocks of Kubernetes. */
  serverOfWriter(writer: string): Server | undefined {
    return this.servers.get(keyOf(writer, false));
  }

  #serverOf(trace: Trace): Server {
    const { writer, origin, offsetMs, start, root } = trace;
    const isEtcd = trace.dialect === 'etcd';
    const server = getOrAdd(this.servers, keyOf(writer, isEtcd), (): Server => {
      const clock = { nearMs: start.ms, offsetMs };
      const extent = { start: endMsOf(trace), end: 0 };
      return {
        name: writer,
        writer,
        isEtcd,
        service: origin.service,
        clock,
        zoneAssumed: false,
        ...extent,
        blockCount: 0,
        blocks: [],
      };
    });
    if (trace.request) server.service = origin.service;
    server.zoneAssumed ||= trace.zone === 'assumed';
    server.version ??= serverVersionOf(root.fields);
    return server;
  }

  #addWebhookCalls(node: TraceNode): void {
    const name = webhookOf(node);
    if (name) {
      const webhook = intern(shorten(name, LONGEST_NAME));
      const calls = getOrAdd(this.webhooks, webhook, () => ({
        webhook,
        calls: 0,
        slowCalls: 0,
        estimatedCalls: 0,
        totalMs: 0,
        worstMs: 0,
      }));
      const ms = (node.end - node.start) / NANOS_PER_MILLI;
      calls.calls++;
      calls.slowCalls += Number(ms >= SLOW_CALL_MS);
      calls.estimatedCalls += Number(node.estimated);
      calls.totalMs = roundMs(calls.totalMs + ms);
      calls.worstMs = Math.max(calls.worstMs, roundMs(ms));
    }
    for (const child of node.children) this.#addWebhookCalls(child);
  }

  #addLease(trace: Trace, client: string, ms: number): void {
    const found = leaseOf(trace.root.fields, trace.request);
    if (!found) return;
    const leases = getOrAdd(this.leasesByClient, client, () => new Map<string, LeaseFinding>());
    const name = leases.size < MOST_NAMES || leases.has(found.name) ? intern(found.name) : 'others';
    const lease = getOrAdd(leases, name, () => ({ name, kind: found.kind, count: 0, worstMs: 0 }));
    lease.count++;
    lease.worstMs = Math.max(lease.worstMs, roundMs(ms));
  }

  #addFailure(trace: Trace, error: string): void {
    const text = shorten(error, 500) || '(error text dropped)';
    // A webhook's name is what tells its errors from another's.
    const pattern = text.replace(/(?<!webhook )"[^" ]*"/g, '""').replace(/\b\d+/g, '0');
    const isKnown = this.failures.size < MOST_NAMES || this.failures.has(pattern);
    const create = (): Failure => ({ error: isKnown ? text : 'other errors', count: 0, example: referTo(trace) });
    getOrAdd(this.failures, isKnown ? pattern : '', create).count++;
  }
}

/** k3s runs etcd and the API server in one process. */
function keyOf(writer: string, isEtcd: boolean): string {
  return `${isEtcd} ${writer}`;
}
