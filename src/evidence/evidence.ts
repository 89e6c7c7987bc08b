import { getOrAdd, Heaviest } from '../common/collections.ts';
import { clipped, overlaps } from '../common/periods.ts';
import { compareText, cutAtSpace, DROPPED } from '../common/text.ts';
import { type Period, stretchOver } from '../common/time.ts';
import { isPart } from '../join/piece.ts';
import { faultIn } from '../kubernetes/faults.ts';
import { type Lease, leaseOf } from '../kubernetes/leases.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import type { Failure } from '../model/findings.ts';
import type { Log } from '../model/line.ts';
import type { LogRecord } from '../model/record.ts';
import { alone, failureOf, handlerOf, type Request, tracesAndUnplacedIn, tracesIn } from '../model/request.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { durationMsOf, periodOf, type Trace } from '../model/trace.ts';
import { AuditLogs } from './audit-logs.ts';
import { breakdownOf } from './breakdown.ts';
import { type CauseKey, type CauseTime, causeTimesOf } from './causes.ts';
import { Clients } from './clients.ts';
import { Coverage } from './coverage.ts';
import { clientOf, headingOf } from './describe.ts';
import { Events } from './events.ts';
import { FailedRequests } from './failed-requests.ts';
import { Failures } from './failures.ts';
import { extentOf, Logs } from './logs.ts';
import { isSlow, type Operation, operationOf } from './operation.ts';
import { Senders } from './senders.ts';
import { Server } from './server.ts';
import { ServerStarts } from './server-starts.ts';
import { operationsOf, type Slowness, slownessIn } from './slowness.ts';
import { type OperationLimits, Summary } from './summary.ts';
import { MOST_CAUSES } from './time-shares.ts';
import { Traffic } from './traffic.ts';
import { Webhooks } from './webhooks.ts';

/** Each has a line to quote, and takes about a kilobyte. */
const MOST_EVENTS = 40_000;
/** Enough to fill the list of the slowest after etcd's records are left out. */
const SLOWEST_KEPT = 500;

export interface EvidenceSettings {
  /** The logs that will be read. */
  logs: Log[];
  /** The time that was asked for. */
  period: Period;
  mostEvents?: number;
  /** Default: every operation is kept. */
  operationLimits?: OperationLimits;
  onMeasured?(shown: Request, measure: Measure): void;
}

/** What a request counts towards in the findings. */
export interface Measure {
  /** With its real names. */
  request: Request;
  server: Server;
  causeTimes: ReadonlyMap<CauseKey, CauseTime>;
  /** Undefined for a watch, a stream, an unplaced call or a late piece, which count towards nothing. */
  operation?: Operation;
  webhooks?: string[];
  failure?: Failure;
}

/**
 * Takes in records and requests, and keeps what a diagnosis needs: a few numbers of each slow request, and counts of the
 * rest. It answers questions, and judges nothing.
 */
export class Evidence {
  readonly period: Period;
  readonly logs: Logs;
  readonly summary: Summary;
  readonly starts = new ServerStarts();
  readonly audit = new AuditLogs();
  readonly traffic = new Traffic();
  readonly senders = new Senders();
  readonly events: Events;
  /** Those whose lines show no time, all at the epoch. */
  readonly untimedEvents: Events;
  readonly clients = new Clients();
  readonly webhooks = new Webhooks();
  readonly failures = new Failures();
  readonly failedRequests = new FailedRequests();
  /** After redaction. */
  readonly slowest = new Heaviest<Request>(SLOWEST_KEPT);
  /** The latest, if any bundle was read. */
  snapshot: Snapshot | undefined;
  /** A block is of a SQL store. */
  hasSqlBlock = false;
  incomplete = 0;
  longRunning = 0;
  /** An API server's calls that stand alone, and were too short for any request to be slow. */
  shortCalls = 0;
  /** The pieces that came after their requests had been counted. */
  readonly leftApart = { first: Infinity, last: -Infinity, count: 0 };
  readonly #settings: EvidenceSettings;
  readonly #servers = new Map<string, Server>();
  /** Where two steps overlap, the same one gets the time throughout a log. */
  readonly #causeRanks = new Map<CauseKey, number>();
  #slowness: Slowness | undefined;
  #coverage: Coverage | undefined;

  constructor(settings: EvidenceSettings) {
    this.#settings = settings;
    this.period = settings.period;
    this.summary = new Summary(settings.operationLimits ?? { crowded: Infinity, most: Infinity });
    this.logs = new Logs(settings.logs);
    this.events = new Events(settings.mostEvents ?? MOST_EVENTS);
    this.untimedEvents = new Events(settings.mostEvents ?? MOST_EVENTS);
  }

  get slowness(): Slowness {
    this.#slowness ??= slownessIn(this.servers, this.logs, this.audit, this.period);
    return this.#slowness;
  }

  get coverage(): Coverage {
    this.#coverage ??= new Coverage(this);
    return this.#coverage;
  }

  /** Those that have blocks first, and then by name, so that the order of the logs changes nothing. */
  get servers(): Server[] {
    const lacksBlocks = ({ blockCount }: Server): number => Number(blockCount === 0);
    return [...this.#servers.values()].sort((a, b) => lacksBlocks(a) - lacksBlocks(b) || compareText(a.name, b.name));
  }

  /** It must be dated. */
  addRecord(record: LogRecord): void {
    this.#noteChange();
    this.starts.add(record);
    this.logs.add(record);
    const { time, writer, position } = record;
    // A line whose time is not known may lie in the period.
    const isInPeriod = !time || overlaps({ first: time.ms, last: time.ms }, this.period);
    switch (record.kind) {
      case 'event':
        if (!time) this.untimedEvents.add(record.event, writer, position, 0);
        else if (isInPeriod) this.failedRequests.add(record, this.events.add(record.event, writer, position, time.ms));
        break;
      case 'webhook-failure':
        if (isInPeriod) this.webhooks.addFailure(record);
        break;
      case 'traffic':
        this.audit.addTraffic(record);
        if (isInPeriod) this.traffic.add(record);
        break;
      case 'senders':
        if (isInPeriod) this.senders.add(record);
        break;
      case 'silence':
        this.audit.addSilence(record);
        break;
      case 'snapshot':
        if (!this.snapshot || record.snapshot.end > this.snapshot.end) this.snapshot = record.snapshot;
        break;
      case 'unused-audit':
        this.audit.untimedLines++;
    }
  }

  /** `shown` is the same request after redaction. It gives the texts that are only ever displayed. */
  addRequest(request: Request, shown: Request): Operation | undefined {
    this.#noteChange();
    const { lead, parts, isUnplaced, isLate } = request;
    const causeTimes = causeTimesOf(request, this.#causeRanks);
    this.hasSqlBlock ||= meaningOf(lead.root).isSql === true;
    for (const trace of tracesIn(request)) this.#addTrace(trace);
    for (const [index, { trace }] of parts.entries())
      if (trace.dialect === 'etcd') this.#addEtcdRecord(trace, shown.parts[index]?.trace ?? trace);
    if (isLate) {
      stretchOver(this.leftApart, periodOf(lead));
      this.leftApart.count += 1 + parts.length;
    }
    const server = this.serverOf(lead);
    server.isApiServer ||= !lead.longRunning && (lead.request !== undefined || isPart(lead));
    const isShortCall = isPart(lead) && !isUnplaced && !isSlow(periodOf(lead));
    this.shortCalls += Number(isShortCall);
    // A record of etcd's counts for its member, joined or not.
    if (lead.longRunning || isUnplaced || isShortCall || (isLate && lead.dialect !== 'etcd')) {
      this.#settings.onMeasured?.(shown, { request, server, causeTimes });
      return undefined;
    }

    const operation = operationOf(request, shown, breakdownOf(request, causeTimes));
    this.slowest.add(shown, durationMsOf(lead.root));
    for (const cause of causeTimes.keys())
      if (this.#causeRanks.size < MOST_CAUSES) getOrAdd(this.#causeRanks, cause, () => this.#causeRanks.size);
    server.addOperation(operation, causeTimes);
    if (operation.traits.hasFailed) this.#addFailedOperation(operation, request);
    this.#addLease(request, shown);
    const webhooks = this.webhooks.addOperation(tracesAndUnplacedIn(request));
    const error = failureOf(shown);
    const failure =
      error !== undefined && !isPart(lead) ? this.failures.add(shown, error, failureOf(request) ?? '') : undefined;
    this.#settings.onMeasured?.(shown, { request, server, causeTimes, operation, webhooks, failure });
    if (this.summary.noteOperation()) this.summary.shrink(this.servers);
    return operation;
  }

  /** For logs that never end. What it knows of the logs themselves stays. Says whether any line or operation went. */
  forget(beforeMs: number): boolean {
    const operationCount = operationsOf(this.servers).length;
    this.#noteChange();
    for (const part of [this.audit, this.traffic, this.senders, this.failedRequests]) part.forget(beforeMs);
    for (const server of this.servers) server.operations = server.operations.filter(({ last }) => last >= beforeMs);
    return this.events.forget(beforeMs) || operationsOf(this.servers).length < operationCount;
  }

  serverOf(trace: Trace): Server {
    return getOrAdd(this.#servers, `${trace.dialect === 'etcd'} ${trace.writer}`, () => new Server(trace));
  }

  /** A writer's clock minus UTC. */
  offsetOf(writer: string): number {
    return this.#servers.get(`false ${writer}`)?.offsetMs ?? this.logs.get(writer)?.offsetMs ?? 0;
  }

  /** The part of the time that was asked for that a writer's lines cover. */
  extentOf(writer: string): Period {
    return clipped(extentOf(this.logs.get(writer)), this.period);
  }

  #noteChange(): void {
    this.#slowness = undefined;
    this.#coverage = undefined;
  }

  #addLease(request: Request, shown: Request): void {
    const leaseIn = ({ root, request: asked }: Trace): Lease | undefined => leaseOf(root.fields, asked);
    const handler = handlerOf(request);
    const lease = leaseIn(handler);
    const client = clientOf(handler);
    if (!lease || !client) return;
    const shownLease = shown === request ? lease : leaseIn(handlerOf(shown));
    this.clients.addLease(lease, shownLease?.name ?? DROPPED, client, durationMsOf(request.lead.root));
  }

  #addTrace(trace: Trace): void {
    this.serverOf(trace).addTrace(trace);
    this.incomplete += Number(trace.incomplete);
    this.longRunning += Number(trace.longRunning);
    if (!trace.longRunning) this.webhooks.addCalls(trace.root);
  }

  #addEtcdRecord(record: Trace, shown: Trace): void {
    this.summary.noteOperation();
    this.serverOf(record).addOperation(operationOf(alone(record), alone(shown), []), new Map());
  }

  #addFailedOperation({ first, last, server, position, heading, who, traits }: Operation, request: Request): void {
    // The audit log's failures are all counted already, slow or not.
    if (heading === undefined) return;
    // Only a client's list is known to call the API server. Any other block's dial is to a peer.
    if (traits.program !== 'api-server' && traits.sort !== 'client-list' && traits.fault === 'unreachable') return;
    const signal = traits.program === 'api-server' ? 'slow-failure' : 'client-error';
    const error = failureOf(request) ?? '';
    // A quote is redacted later, and only once.
    const words = {
      quote: headingOf(handlerOf(request)) ?? heading,
      phrase: heading,
      note: cutAtSpace(error) || undefined,
    };
    this.events.add(
      { signal, subject: who, ...faultIn(error), tookMs: last - first, ...words },
      server,
      position,
      last,
    );
  }
}
