import { getOrAdd, Heaviest, keyWithinBound } from '../common/collections.ts';
import { shortenMiddle } from '../common/text.ts';
import type { Period } from '../common/time.ts';
import { isPart } from '../join/piece.ts';
import { isSqlError, unreachedAddressOf } from '../kubernetes/errors.ts';
import { leaseOf } from '../kubernetes/leases.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import type { Log } from '../model/line.ts';
import type { LogClock, LogRecord } from '../model/record.ts';
import { alone, failureOf, handlerOf, type Request, tracesIn } from '../model/request.ts';
import { durationMsOf, type Trace } from '../model/trace.ts';
import { dropFields } from '../spans/drop-fields.ts';
import { AuditEvidence } from './audit-evidence.ts';
import { blamesOf } from './blame.ts';
import { type CauseKey, type CauseTime, causesOf } from './causes.ts';
import { Clients } from './clients.ts';
import { clientOf, DROPPED, isOfApiServer, referTo } from './describe.ts';
import type { Failure } from './findings.ts';
import { NamedLines } from './line-times.ts';
import { extentOf, Logs } from './logs.ts';
import { Aliases, nameOperation, type Operation, operationOf } from './operation.ts';
import { Runs } from './runs.ts';
import { Server } from './server.ts';
import { ServerStarts } from './server-starts.ts';
import { MOST_CAUSES } from './time-shares.ts';
import { Webhooks } from './webhooks.ts';

/** Enough to fill the list of the slowest after etcd's records are left out. */
const SLOWEST_KEPT = 500;
/** For a line without a year, when nothing shows one. Any leap year has its date. */
const SOME_YEAR_MS = Date.UTC(2000, 6);

export interface SummarySettings {
  /** The logs that will be read. */
  logs: Log[];
  /** The time that was asked for. */
  period: Period;
  droppedFields: ReadonlySet<string>;
  onDropped?(key: string): void;
  onMeasured?(request: Request, measure: Measure): void;
}

/** What a request counts towards in the findings. */
export interface Measure {
  server: Server;
  causeTimes: ReadonlyMap<CauseKey, CauseTime>;
  /** Undefined for a watch, a stream or an unplaced call, which count towards nothing. */
  operation?: Operation;
  webhooks?: string[];
  failure?: Failure;
}

/** Takes in records and requests, and keeps what a diagnosis needs: the slowest requests, and a few numbers of the rest. */
export class LogSummary {
  readonly period: Period;
  readonly logs: Logs;
  readonly starts = new ServerStarts();
  readonly audit: AuditEvidence;
  readonly startLines = new NamedLines();
  readonly etcdWarnings = new NamedLines();
  readonly sqlWarnings = new NamedLines();
  /** By address: the API server's failures to reach etcd, and its clients' to reach it. */
  readonly unreached = { etcd: new NamedLines(), 'api-server': new NamedLines() };
  readonly clients = new Clients();
  readonly webhooks: Webhooks;
  readonly failures = new Map<string, Failure>();
  readonly slowest = new Heaviest<Request>(SLOWEST_KEPT);
  /** A block, or its error, is of a SQL store. */
  hasSqlBlock = false;
  incomplete = 0;
  longRunning = 0;
  readonly #settings: SummarySettings;
  readonly #aliases: Aliases;
  readonly #runs = new Runs();
  /** In the order of the logs, which is not that of the requests. */
  readonly #servers = new Map<string, Server | undefined>();
  #firstClock: LogClock | undefined;
  #anyDateMs: number | undefined;
  /** Where two steps overlap, the same one gets the time throughout a log. */
  readonly #causesSeen = new Set<CauseKey>();

  constructor(settings: SummarySettings) {
    const { logs, period, droppedFields } = settings;
    this.#settings = settings;
    this.#aliases = new Aliases(droppedFields);
    this.period = period;
    this.logs = new Logs(logs);
    this.audit = new AuditEvidence(period, this.#aliases);
    this.webhooks = new Webhooks(droppedFields);
  }

  get servers(): Server[] {
    return [...this.#servers.values()].filter((server) => server !== undefined);
  }

  addRecord(record: LogRecord): void {
    this.starts.add(record);
    this.logs.add(record);
    if (record.time?.lacks === 'nothing') this.#anyDateMs ??= record.time.ms;
    switch (record.kind) {
      case 'trace':
        this.#servers.set(keyOf(record.trace), this.#servers.get(keyOf(record.trace)));
        this.#runs.add(record.trace);
        break;
      case 'webhook-failure':
        this.webhooks.addFailure(record);
        break;
      case 'version':
        this.startLines.add(record.kind, record);
        break;
      case 'etcd-warning':
        this.etcdWarnings.add(record.name, record, record.tookMs);
        break;
      case 'sql-warning':
        this.sqlWarnings.add(record.name, record, record.tookMs);
        break;
      case 'dial-failure':
        this.unreached[record.peer].add(this.#aliases.of('unreachable', record.address), record);
        break;
      case 'list-failure': {
        const address = this.#aliases.of('unreachable', unreachedAddressOf(record.error));
        if (address) this.unreached['api-server'].add(address, record);
        break;
      }
      case 'traffic':
        this.audit.addTraffic(record);
        break;
      case 'silence':
        this.audit.addSilence(record);
        break;
      case 'unused-audit':
        this.audit.untimedLines++;
    }
  }

  /** Takes its measure, and only then drops its fields, so that those change nothing but names. */
  addRequest(request: Request): void {
    const { droppedFields, onDropped, onMeasured } = this.#settings;
    const { lead, parts, unplaced = [] } = request;
    const handler = handlerOf(request);
    const causeTimes = causesOf(request, this.#causesSeen);
    const operation = operationOf(request, blamesOf(request, causeTimes), this.#runs.of(handler), this.#aliases);
    const lease = leaseOf(handler.root.fields, handler.request);
    this.hasSqlBlock ||= meaningOf(lead.root).isSql || (isOfApiServer(lead) && isSqlError(failureOf(request) ?? ''));
    for (const trace of tracesIn(request)) {
      dropFields(trace, droppedFields, onDropped);
      this.#addTrace(trace);
    }
    this.slowest.add(request, lead.longRunning ? -1 : durationMsOf(lead.root));
    for (const { trace } of parts) if (trace.dialect === 'etcd') this.#addWitness(trace);
    const server = this.serverOf(lead);
    if (lead.longRunning || request.isUnplaced) {
      onMeasured?.(request, { server, causeTimes });
      return;
    }

    for (const cause of causeTimes.keys()) if (this.#causesSeen.size < MOST_CAUSES) this.#causesSeen.add(cause);
    nameOperation(operation, handler);
    server.addOperation(operation, lead, causeTimes);
    const client = clientOf(handler);
    if (lease && client)
      this.clients.addLease(
        droppedFields.has('url') ? { ...lease, name: DROPPED } : lease,
        client,
        durationMsOf(lead.root),
      );
    const webhooks = this.webhooks.addOperation([...tracesIn(request), ...unplaced]);
    const error = failureOf(request);
    const failure = error !== undefined && !isPart(lead) ? this.#addFailure(request, error) : undefined;
    onMeasured?.(request, { server, causeTimes, operation, webhooks, failure });
  }

  serverOf(trace: Trace): Server {
    return this.#servers.get(keyOf(trace)) ?? this.#addServer(trace);
  }

  /** For a writer's lines outside blocks. A log with no block of its own is taken to be on the others' clock. */
  readonly clockOf = (writer: string): LogClock => {
    const asked = [this.period.first, this.period.last].find(Number.isFinite);
    const shown = this.#servers.get(`false ${writer}`)?.clock ?? this.logs.get(writer)?.clock ?? this.#firstClock;
    return shown ?? { nearMs: this.#anyDateMs ?? asked ?? SOME_YEAR_MS, offsetMs: 0 };
  };

  /** The part of the time that was asked for that a writer's lines cover. */
  extentOf(writer: string): Period {
    const isDated = this.#firstClock ?? this.#anyDateMs ?? [this.period.first, this.period.last].find(Number.isFinite);
    const { first, last } = extentOf(this.logs.get(writer), isDated ? this.clockOf(writer) : undefined);
    return { first: Math.max(first, this.period.first), last: Math.min(last, this.period.last) };
  }

  #addServer(first: Trace): Server {
    const server = new Server(first);
    this.#servers.set(keyOf(first), server);
    if (!server.isEtcd) this.#firstClock ??= server.clock;
    return server;
  }

  #addTrace(trace: Trace): void {
    this.serverOf(trace).addTrace(trace);
    this.incomplete += Number(trace.incomplete);
    this.longRunning += Number(trace.longRunning);
    if (!trace.longRunning) this.webhooks.addCalls(trace.root);
  }

  /** Joined or not, etcd's record is a witness of its stall. */
  #addWitness(record: Trace): void {
    const operation = operationOf(alone(record), [], 0, this.#aliases);
    nameOperation(operation, record);
    this.serverOf(record).addOperation(operation, record, new Map());
  }

  #addFailure(request: Request, error: string): Failure {
    const text = shortenMiddle(error, 500) || '(error text dropped)';
    // A webhook's name is what tells its errors from another's.
    const pattern = text.replace(/(?<!webhook )"[^" ]*"/g, '""').replace(/\b\d+/g, '0');
    const key = keyWithinBound(this.failures, pattern, '');
    const create = (): Failure => ({ error: key === '' ? 'other errors' : text, count: 0, example: referTo(request) });
    const failure = getOrAdd(this.failures, key, create);
    failure.count++;
    return failure;
  }
}

function keyOf({ dialect, writer }: Trace): string {
  return `${dialect === 'etcd'} ${writer}`;
}
