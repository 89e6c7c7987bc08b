import { getOrAdd } from '../common/collections.ts';
import { lengthOf, overlaps } from '../common/periods.ts';
import { HOUR_MS, type Period, stretchOver } from '../common/time.ts';
import { SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import type { RecordOf, Silence } from '../model/record.ts';
import { JITTER_MS } from '../parse/requests/event-order.ts';
import { type AuditedLog, type Freeze, findFreezes } from './freezes.ts';
import type { Logs } from './logs.ts';
import { type Server, serversInAuditLog } from './server.ts';

/** After a longer time without a request, a part of the log is taken to be missing. */
export const LONGEST_QUIET_MS = HOUR_MS;

/** The time that each audit log covers, and when in it all was still. */
export class AuditLogs {
  /** Audit lines that give no request's duration. */
  untimedLines = 0;
  readonly #logs = new Map<string, AuditedLog>();

  get all(): AuditedLog[] {
    return [...this.#logs.values()];
  }

  /** Without the parts that are missing. */
  get covered(): Period[] {
    return this.all.flatMap(({ first, last, silences }) => {
      const holes = silences.filter((silence) => lengthOf(silence) > LONGEST_QUIET_MS);
      return [...holes, undefined].map((hole, index) => ({
        first: holes[index - 1]?.last ?? first,
        last: hole?.first ?? last,
      }));
    });
  }

  get hasRequests(): boolean {
    return this.all.some(({ requests }) => requests > 0);
  }

  addTraffic({ requests, writer, period }: RecordOf<'traffic'>): void {
    const log = this.#logOf(writer);
    stretchOver(log, period);
    log.requests += requests;
  }

  /** In order of time, with the traffic. Another part of the log may show how long a silence was, or that it was none. */
  addSilence({ writer, silence }: RecordOf<'silence'>): void {
    const log = this.#logOf(writer);
    const first = Math.floor(silence.first) < log.last ? log.last : silence.first;
    const previous = log.silences.at(-1);
    // A copy or a page may end among the requests that came as a silence ended.
    if (previous && silence.last - previous.last < SLOW_REQUEST_MS) addArrivals(previous, silence);
    else if (first > -Infinity && silence.last - first >= SLOW_REQUEST_MS) log.silences.push({ ...silence, first });
  }

  forget(beforeMs: number): void {
    for (const log of this.all) log.silences = log.silences.filter(({ last }) => last >= beforeMs);
  }

  /** Those in the period. Also tells each operation how long it stood still. */
  findFreezes(apiServers: Server[], logs: Logs, period: Period): Freeze[] {
    const freezes = this.all.flatMap((log) => {
      const own = serversInAuditLog(apiServers, logs.get(log.writer));
      const ofUnknownLog = apiServers.filter(({ auditFiles }) => auditFiles.size === 0);
      const operations = (own.length > 0 ? own : ofUnknownLog).flatMap((server) => server.operations);
      operations.sort((a, b) => a.first - b.first);
      return findFreezes(log, operations).filter((freeze) => overlaps(freeze, period));
    });
    for (const { operations } of apiServers) for (const operation of operations) operation.frozenMs = 0;
    for (const { first, last, caught } of freezes) for (const operation of caught) operation.frozenMs += last - first;
    return freezes.sort((a, b) => a.first - b.first);
  }

  #logOf(writer: string): AuditedLog {
    return getOrAdd(this.#logs, writer, () => ({
      writer,
      first: Infinity,
      last: -Infinity,
      requests: 0,
      silences: [],
    }));
  }
}

function addArrivals(silence: Silence, { arrivals }: Silence): void {
  const known = new Set(silence.arrivals.map(({ ms }) => ms));
  silence.arrivals = silence.arrivals.concat(
    arrivals.filter(({ ms }) => !known.has(ms) && ms <= silence.last + JITTER_MS),
  );
}
