import { getOrAdd, Heaviest, keyWithinBound } from '../common/collections.ts';
import { shorten } from '../common/text.ts';
import type { Period } from '../common/time.ts';
import { isPart } from '../join/piece.ts';
import { leaseOf } from '../kubernetes/leases.ts';
import type { LogRecord, RecordOf, Traffic } from '../model/record.ts';
import { alone, failureOf, handlerOf, type Request, tracesIn } from '../model/request.ts';
import { durationMsOf, type Trace } from '../model/trace.ts';
import { dropFields } from '../spans/drop-fields.ts';
import { type CauseKey, causesOf } from './causes.ts';
import { Clients } from './clients.ts';
import { clientOf, DROPPED, referTo } from './describe.ts';
import { EtcdEvidence } from './etcd-evidence.ts';
import type { Failure } from './findings.ts';
import { LogExtents } from './line-times.ts';
import { Server } from './server.ts';
import { SilentServers } from './silent-servers.ts';
import { MOST_CAUSES } from './time-shares.ts';
import { Webhooks } from './webhooks.ts';

/** Enough to fill the list of the slowest after etcd's records are left out. */
const FEWEST_KEPT = 500;

export interface SummarySettings {
  /** How many of the slowest requests to keep whole. */
  keep?: number;
  /** The time that was asked for. */
  period: Period;
  droppedFields: ReadonlySet<string>;
  onDropped?(key: string): void;
}

/** Takes in records and requests, and keeps what a diagnosis needs: the slowest requests, and a few numbers of the rest. */
export class LogSummary {
  readonly period: Period;
  readonly extents = new LogExtents();
  readonly etcd = new EtcdEvidence();
  readonly clients = new Clients();
  readonly silentServers = new SilentServers();
  readonly webhooks: Webhooks;
  readonly failures = new Map<string, Failure>();
  readonly slowest: Heaviest<Request>;
  audited: Traffic | undefined;
  /** Audit lines that give no request's duration. */
  untimedAuditLines = 0;
  incomplete = 0;
  longRunning = 0;
  readonly #settings: SummarySettings;
  /** In the order of the logs, which is not that of the requests. */
  readonly #servers = new Map<string, Server | undefined>();
  /** Where two steps overlap, the same one gets the time throughout a log. */
  readonly #causesSeen = new Set<CauseKey>();

  constructor(settings: SummarySettings) {
    this.#settings = settings;
    this.period = settings.period;
    this.webhooks = new Webhooks(settings.droppedFields);
    this.slowest = new Heaviest(settings.keep ?? FEWEST_KEPT);
  }

  get servers(): Server[] {
    return [...this.#servers.values()].filter((server) => server !== undefined);
  }

  addRecord(record: LogRecord): void {
    this.silentServers.add(record);
    if (record.kind === 'trace') this.#servers.set(keyOf(record.trace), this.#servers.get(keyOf(record.trace)));
    else if (record.time) this.extents.add(record.writer, record.time);
    if (record.kind === 'webhook-failure') this.webhooks.addFailure(record);
    if (record.kind === 'etcd-warning') this.etcd.addWarning(record);
    if (record.kind === 'traffic') this.#addTraffic(record);
    if (record.kind === 'unused-audit') this.untimedAuditLines++;
  }

  /** Takes its measure, and only then drops its fields, so that those change nothing but names. */
  addRequest(request: Request): void {
    const { droppedFields, onDropped } = this.#settings;
    const { lead, parts } = request;
    const handler = handlerOf(request);
    const causeTimes = causesOf(request, this.#causesSeen);
    const sender = clientOf(handler);
    const lease = leaseOf(handler.root.fields, handler.request);
    for (const trace of tracesIn(request)) {
      dropFields(trace, droppedFields, onDropped);
      this.#addTrace(trace);
    }
    this.slowest.add(request, lead.longRunning ? -1 : durationMsOf(lead.root));
    // Joined or not, etcd's record is a witness of its stall.
    for (const { trace } of parts)
      if (trace.dialect === 'etcd') this.serverOf(trace).addRequest(alone(trace), new Map(), undefined);
    if (lead.longRunning || request.isUnplaced) return;

    for (const cause of causeTimes.keys()) if (this.#causesSeen.size < MOST_CAUSES) this.#causesSeen.add(cause);
    this.serverOf(lead).addRequest(request, causeTimes, sender);
    const client = clientOf(handler);
    if (lease && client)
      this.clients.addLease(
        droppedFields.has('url') ? { ...lease, name: DROPPED } : lease,
        client,
        durationMsOf(lead.root),
      );
    const error = failureOf(request);
    if (error !== undefined && !isPart(lead)) this.#addFailure(request, error);
  }

  serverOf(trace: Trace): Server {
    return this.#servers.get(keyOf(trace)) ?? this.#addServer(trace);
  }

  #addServer(first: Trace): Server {
    const server = new Server(first);
    this.#servers.set(keyOf(first), server);
    return server;
  }

  #addTrace(trace: Trace): void {
    this.serverOf(trace).addTrace(trace);
    this.incomplete += Number(trace.incomplete);
    this.longRunning += Number(trace.longRunning);
    if (!trace.longRunning) this.webhooks.addCalls(trace.root);
  }

  #addTraffic({ traffic, time }: RecordOf<'traffic'>): void {
    this.audited ??= { requests: 0, throttled: 0, serverErrors: 0 };
    if (!time || time.ms < this.period.first || time.ms > this.period.last) return;
    this.audited.requests += traffic.requests;
    this.audited.throttled += traffic.throttled;
    this.audited.serverErrors += traffic.serverErrors;
  }

  #addFailure(request: Request, error: string): void {
    const text = shorten(error, 500) || '(error text dropped)';
    // A webhook's name is what tells its errors from another's.
    const pattern = text.replace(/(?<!webhook )"[^" ]*"/g, '""').replace(/\b\d+/g, '0');
    const key = keyWithinBound(this.failures, pattern, '');
    const create = (): Failure => ({ error: key === '' ? 'other errors' : text, count: 0, example: referTo(request) });
    getOrAdd(this.failures, key, create).count++;
  }
}

function keyOf({ dialect, writer }: Trace): string {
  return `${dialect === 'etcd'} ${writer}`;
}
