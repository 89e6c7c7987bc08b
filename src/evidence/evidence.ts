import { getOrAdd, Heaviest, keyWithinBound } from '../common/collections.ts';
import { FREE_HEAP_KB } from '../common/heap.ts';
import { LIMITS } from '../common/limits.ts';
import { addBurst, type Burst } from '../common/periods.ts';
import { compareText, counted, DROPPED, shortenMiddle } from '../common/text.ts';
import { clamp, type Period } from '../common/time.ts';
import { isPart } from '../join/piece.ts';
import { isSqlError, unreachedAddressOf } from '../kubernetes/errors.ts';
import { type Lease, leaseOf } from '../kubernetes/leases.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import type { Failure } from '../model/findings.ts';
import type { Log } from '../model/line.ts';
import type { LogRecord } from '../model/record.ts';
import { alone, failureOf, handlerOf, type Request, tracesAndUnplacedIn, tracesIn } from '../model/request.ts';
import { durationMsOf, periodOf, type Trace } from '../model/trace.ts';
import { AuditLogs } from './audit-logs.ts';
import { blamesOf } from './blame.ts';
import { type CauseKey, type CauseTime, causesOf } from './causes.ts';
import { Clients } from './clients.ts';
import { clientOf, isOfApiServer, referTo } from './describe.ts';
import { NamedLines } from './line-times.ts';
import { extentOf, Logs } from './logs.ts';
import { type Operation, operationOf } from './operation.ts';
import { Server } from './server.ts';
import { ServerStarts } from './server-starts.ts';
import { MOST_CAUSES } from './time-shares.ts';
import { Webhooks } from './webhooks.ts';

/** Enough to fill the list of the slowest after etcd's records are left out. */
const SLOWEST_KEPT = 500;
/** A report needs at most this for each operation. */
const OPERATION_KB = 1;
const MOST_OPERATIONS = clamp(Math.floor(FREE_HEAP_KB / OPERATION_KB), 5000, LIMITS.operations);
const LIMIT = `${counted(MOST_OPERATIONS, 'operation')}${MOST_OPERATIONS < LIMITS.operations ? " in Node's heap" : ''}`;

export function refusePastLimit(operations: number): void {
  if (operations > MOST_OPERATIONS)
    throw new Error(`a report has a limit of ${LIMIT}. Narrow the log with --since, --until or --min-duration.`);
}

export interface EvidenceSettings {
  /** The logs that will be read. */
  logs: Log[];
  /** The time that was asked for. */
  period: Period;
  onMeasured?(shown: Request, measure: Measure): void;
}

/** What a request counts towards in the findings. */
export interface Measure {
  server: Server;
  causeTimes: ReadonlyMap<CauseKey, CauseTime>;
  /** Undefined for a watch, a stream, an unplaced call or a late piece, which count towards nothing. */
  operation?: Operation;
  webhooks?: string[];
  failure?: Failure;
}

/** Takes in records and requests, and keeps what a diagnosis needs: the slowest requests, and a few numbers of the rest. */
export class Evidence {
  readonly period: Period;
  readonly logs: Logs;
  readonly starts = new ServerStarts();
  readonly audit: AuditLogs;
  readonly startLines = new NamedLines();
  readonly etcdWarnings = new NamedLines();
  readonly sqlWarnings = new NamedLines();
  /** By address: the API server's failures to reach etcd, and its clients' to reach it. */
  readonly unreached = { etcd: new NamedLines(), 'api-server': new NamedLines() };
  readonly clients = new Clients();
  readonly webhooks = new Webhooks();
  readonly failures = new Map<string, Failure>();
  /** After redaction. */
  readonly slowest = new Heaviest<Request>(SLOWEST_KEPT);
  /** A block, or its error, is of a SQL store. */
  hasSqlBlock = false;
  incomplete = 0;
  longRunning = 0;
  /** The pieces that came after their requests had been counted. */
  readonly leftApart: Burst = { first: Infinity, last: -Infinity, count: 0 };
  readonly #settings: EvidenceSettings;
  readonly #servers = new Map<string, Server>();
  /** Where two steps overlap, the same one gets the time throughout a log. */
  readonly #causesSeen = new Set<CauseKey>();
  #requestCount = 0;

  constructor(settings: EvidenceSettings) {
    this.#settings = settings;
    this.period = settings.period;
    this.logs = new Logs(settings.logs);
    this.audit = new AuditLogs(settings.period);
  }

  /** Those that have blocks first, and then by name, so that the order of the logs changes nothing. */
  get servers(): Server[] {
    const lacksBlocks = ({ blockCount }: Server): number => Number(blockCount === 0);
    return [...this.#servers.values()].sort((a, b) => lacksBlocks(a) - lacksBlocks(b) || compareText(a.name, b.name));
  }

  /** It must be dated. */
  addRecord(record: LogRecord): void {
    this.starts.add(record);
    this.logs.add(record);
    switch (record.kind) {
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
        this.unreached[record.peer].add(record.address, record);
        break;
      case 'list-failure': {
        const address = unreachedAddressOf(record.error);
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

  /** `shown` is the same request after redaction. It gives the texts that are only ever displayed. */
  addRequest(request: Request, shown: Request): void {
    refusePastLimit(++this.#requestCount);
    const { lead, parts, isUnplaced, isLate } = request;
    const causeTimes = causesOf(request, this.#causesSeen);
    this.hasSqlBlock ||= meaningOf(lead.root).isSql || (isOfApiServer(lead) && isSqlError(failureOf(request) ?? ''));
    for (const trace of tracesIn(request)) this.#addTrace(trace);
    for (const [index, { trace }] of parts.entries())
      if (trace.dialect === 'etcd') this.#addWitness(trace, shown.parts[index]?.trace ?? trace);
    if (isLate) addBurst(this.leftApart, { ...periodOf(lead), count: 1 + parts.length });
    const server = this.serverOf(lead);
    // A record of etcd's is a witness, joined or not.
    if (lead.longRunning || isUnplaced || (isLate && lead.dialect !== 'etcd')) {
      this.#settings.onMeasured?.(shown, { server, causeTimes });
      return;
    }

    const operation = operationOf(request, shown, blamesOf(request, causeTimes));
    this.slowest.add(shown, durationMsOf(lead.root));
    for (const cause of causeTimes.keys()) if (this.#causesSeen.size < MOST_CAUSES) this.#causesSeen.add(cause);
    server.addOperation(operation, lead, causeTimes);
    this.#addLease(request, shown);
    const webhooks = this.webhooks.addOperation(tracesAndUnplacedIn(request));
    const error = failureOf(shown);
    const failure = error !== undefined && !isPart(lead) ? this.#addFailure(shown, error) : undefined;
    this.#settings.onMeasured?.(shown, { server, causeTimes, operation, webhooks, failure });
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
    const { first, last } = extentOf(this.logs.get(writer));
    return { first: Math.max(first, this.period.first), last: Math.min(last, this.period.last) };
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

  #addWitness(record: Trace, shown: Trace): void {
    this.serverOf(record).addOperation(operationOf(alone(record), alone(shown), []), record, new Map());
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
