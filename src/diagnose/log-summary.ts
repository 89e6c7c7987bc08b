import { getOrAdd, Heaviest, keyWithinBound } from '../common/collections.ts';
import { shorten } from '../common/text.ts';
import { isPart } from '../join/find-leads.ts';
import { Joiner } from '../join/joiner.ts';
import type { LogRecord } from '../model/record.ts';
import type { Request } from '../model/request.ts';
import { endMsOf, startMsOf, type Trace } from '../model/trace.ts';
import { type CauseKey, causesOf } from './causes.ts';
import { Clients } from './clients.ts';
import { referTo } from './describe.ts';
import { EtcdEvidence } from './etcd-evidence.ts';
import type { Failure } from './findings.ts';
import { LogExtents } from './line-times.ts';
import { Server } from './server.ts';
import { MOST_CAUSES } from './time-shares.ts';
import { Webhooks } from './webhooks.ts';

/** Enough to fill the list of the slowest after etcd's records are left out. */
const FEWEST_KEPT = 500;

/** Takes in records one by one, and keeps what a diagnosis needs: the slowest requests, and a few numbers of the rest. */
export class LogSummary {
  readonly servers = new Map<string, Server>();
  readonly extents = new LogExtents();
  readonly etcd = new EtcdEvidence();
  readonly clients = new Clients();
  readonly webhooks: Webhooks;
  readonly failures = new Map<string, Failure>();
  readonly slowest: Heaviest<Request>;
  incomplete = 0;
  longRunning = 0;
  /** Where two steps overlap, the same one gets the time throughout a log. */
  readonly #causesSeen = new Set<CauseKey>();
  readonly #joiner = new Joiner((request) => this.#addRequest(request));

  constructor(keep = FEWEST_KEPT, droppedFields: ReadonlySet<string> = new Set()) {
    this.webhooks = new Webhooks(droppedFields);
    this.slowest = new Heaviest(keep);
  }

  add(record: LogRecord): void {
    if (record.kind === 'trace') this.#addBlock(record.trace);
    else if (record.time) this.extents.add(record.writer, record.time);
    if (record.kind === 'webhook-failure') this.webhooks.addFailure(record);
    if (record.kind === 'etcd-warning') this.etcd.addWarning(record);
  }

  end(): void {
    this.#joiner.end();
  }

  serverOf(trace: Trace): Server {
    return getOrAdd(this.servers, `${trace.dialect === 'etcd'} ${trace.writer}`, () => new Server(trace));
  }

  #addBlock(trace: Trace): void {
    this.serverOf(trace).addBlock(trace);
    this.#joiner.add(trace);
    this.incomplete += Number(trace.incomplete);
    this.longRunning += Number(trace.longRunning);
    if (trace.longRunning) return;
    this.webhooks.addCalls(trace.root);
    this.clients.addLease(trace);
    if (trace.root.error !== undefined && !isPart(trace)) this.#addFailure(trace, trace.root.error);
  }

  #addRequest(request: Request): void {
    const { lead } = request;
    this.slowest.add(request, lead.longRunning ? -1 : endMsOf(lead) - startMsOf(lead));
    if (lead.longRunning) return;
    const causeTimes = causesOf(request, this.#causesSeen);
    for (const cause of causeTimes.keys()) if (this.#causesSeen.size < MOST_CAUSES) this.#causesSeen.add(cause);
    this.serverOf(lead).addRequest(request, causeTimes);
  }

  #addFailure(trace: Trace, error: string): void {
    const text = shorten(error, 500) || '(error text dropped)';
    // A webhook's name is what tells its errors from another's.
    const pattern = text.replace(/(?<!webhook )"[^" ]*"/g, '""').replace(/\b\d+/g, '0');
    const key = keyWithinBound(this.failures, pattern, '');
    const create = (): Failure => ({ error: key === '' ? 'other errors' : text, count: 0, example: referTo(trace) });
    getOrAdd(this.failures, key, create).count++;
  }
}
