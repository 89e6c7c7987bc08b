import { getOrAdd, keyWithinBound, largestFirst, sum } from '../common/collections.ts';
import { type Burst, overlaps, sumDuring, type Timeline, timelineOf, unionOf } from '../common/periods.ts';
import { compareText } from '../common/text.ts';
import { type Period, roundMs, SECOND_MS, stretchOver } from '../common/time.ts';
import { SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import type { UserFinding } from '../model/findings.ts';
import type { RecordOf, Silence, Traffic } from '../model/record.ts';
import { JITTER_MS } from '../parse/requests/event-order.ts';
import { type AuditedLog, type Freeze, findFreezes } from './freezes.ts';
import type { Logs } from './logs.ts';
import type { Operation } from './operation.ts';
import type { Server } from './server.ts';

type Refused = Record<'queueFull' | 'serverErrors', number>;

/** What the audit logs say beyond their slow requests: how many there were, who was refused, and when all was still. */
export class AuditLogs {
  /** Undefined without an audit log. */
  traffic: Traffic | undefined;
  /** Audit lines that give no request's duration. */
  untimedLines = 0;
  /** A second's refusals are one burst. */
  readonly #refusals: Record<keyof Refused, Burst[]> = { queueFull: [], serverErrors: [] };
  #timelines: Record<keyof Refused, Timeline> | undefined;
  readonly #logs = new Map<string, AuditedLog>();
  readonly #users = new Map<string, UserFinding>();
  readonly #period: Period;

  constructor(period: Period) {
    this.#period = period;
  }

  addTraffic(record: RecordOf<'traffic'>): void {
    const { traffic, refusals, writer, period } = record;
    const ms = period.first;
    const log = this.#logOf(writer);
    stretchOver(log, period);
    log.requests += traffic.requests;
    this.traffic ??= { requests: 0, throttled: 0, serverErrors: 0 };
    if (ms < this.#period.first || ms > this.#period.last) return;
    this.traffic.requests += traffic.requests;
    this.traffic.throttled += traffic.throttled;
    this.traffic.serverErrors += traffic.serverErrors;
    for (const { user, status } of refusals) this.#userOf(user)[status >= 500 ? 'serverErrors' : 'throttled']++;
    const first = ms - (ms % SECOND_MS);
    const second = { first, last: first + SECOND_MS };
    const queueFull = sum(refusals, ({ isQueueFull }) => Number(isQueueFull));
    if (queueFull > 0) this.#refusals.queueFull.push({ ...second, count: queueFull });
    if (traffic.serverErrors > 0) this.#refusals.serverErrors.push({ ...second, count: traffic.serverErrors });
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

  /** In the seconds that these periods touch. Call it only once all is read. */
  countRefusals(periods: Period[]): Refused {
    const { queueFull, serverErrors } = this.#refusals;
    this.#timelines ??= { queueFull: timelineOf(queueFull), serverErrors: timelineOf(serverErrors) };
    const union = unionOf(periods);
    const countOf = (timeline: Timeline): number =>
      union.reduce((count, period, index) => count + sumDuring(timeline, period, union[index - 1]?.last).count, 0);
    return { queueFull: countOf(this.#timelines.queueFull), serverErrors: countOf(this.#timelines.serverErrors) };
  }

  /** Also tells each operation how long it stood still. Call it once. */
  findFreezes(apiServers: Server[], logs: Logs): Freeze[] {
    const freezes = [...this.#logs].flatMap(([writer, log]) => {
      const files = [...(logs.get(writer)?.auditFiles ?? [])];
      const own = apiServers.filter(({ auditFiles }) => files.some((file) => auditFiles.has(file)));
      const ofUnknownLog = apiServers.filter(({ auditFiles }) => auditFiles.size === 0);
      const operations = (own.length > 0 ? own : ofUnknownLog).flatMap((server) => server.operations);
      operations.sort((a, b) => a.start - b.start);
      return findFreezes(log, operations).filter((freeze) => overlaps(freeze, this.#period));
    });
    for (const { first, last, caught } of freezes) for (const operation of caught) operation.frozenMs += last - first;
    return freezes.sort((a, b) => a.first - b.first);
  }

  /** Call it once. */
  describeUsers(operations: Operation[]): UserFinding[] {
    for (const { user: name, start, end } of operations) {
      if (name === undefined) continue;
      const user = this.#userOf(name);
      user.operations++;
      user.waitedMs = roundMs(user.waitedMs + end - start);
      user.worstMs = Math.max(user.worstMs, roundMs(end - start));
    }
    const byName = [...this.#users.values()].sort((a, b) => compareText(a.name, b.name));
    return largestFirst(byName, (user) => user.waitedMs + user.throttled + user.serverErrors);
  }

  #logOf(writer: string): AuditedLog {
    return getOrAdd(this.#logs, writer, () => ({ first: Infinity, last: -Infinity, requests: 0, silences: [] }));
  }

  #userOf(given: string): UserFinding {
    const name = keyWithinBound(this.#users, given, 'others', 10_000);
    const none = { operations: 0, waitedMs: 0, worstMs: 0, throttled: 0, serverErrors: 0 };
    return getOrAdd(this.#users, name, () => ({ name, ...none }));
  }
}

function addArrivals(silence: Silence, { arrivals }: Silence): void {
  const known = new Set(silence.arrivals.map(({ ms }) => ms));
  silence.arrivals = silence.arrivals.concat(
    arrivals.filter(({ ms }) => !known.has(ms) && ms <= silence.last + JITTER_MS),
  );
}
