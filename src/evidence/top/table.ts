// The requests of one kind of log, as `top` counts them.

import { sum } from '../../common/collections.ts';
import { lengthOf, runsOf, spanning } from '../../common/periods.ts';
import { compareText } from '../../common/text.ts';
import { isoTime, type Period, ratePerSecond, roundMs } from '../../common/time.ts';
import { type ApiPath, parseApiPath } from '../../kubernetes/requests.ts';
import type { Call, SloRow, TrafficCoverage, TrafficKey, TrafficRow } from '../../model/traffic.ts';
import { LONGEST_QUIET_MS } from '../audit-logs.ts';
import { type Filter, rowKeyOf, SEPARATOR } from './keys.ts';
import { Objectives } from './objectives.ts';
import { hasLatency } from './outcomes.ts';
import { type Row, Rows } from './rows.ts';

export interface TableSettings {
  source: TrafficCoverage['source'];
  by: TrafficKey[];
  filter: Filter;
  period: Period;
  minDurationMs: number;
}

/** What every cluster has, and an audit policy may leave out. */
const USUAL = {
  reads: ({ verb }: Call) => verb === 'get' || verb === 'list',
  watches: ({ verb }: Call) => verb === 'watch',
  writes: ({ verb }: Call) => verb === 'create' || verb === 'update' || verb === 'patch',
  leases: (_call: Call, { resource }: ApiPath) => resource === 'leases',
  nodes: ({ user }: Call) => user.startsWith('system:node:'),
};
export type Usual = keyof typeof USUAL;

export interface Figures {
  by: TrafficKey[];
  covers: TrafficCoverage;
  rows: TrafficRow[];
  slo: SloRow[];
  /** These three are of all the requests in the time, whatever the filters. */
  lacks: Usual[];
  untimed: number;
  filtered: number;
}

export class TrafficTable {
  /** How many it has been given, of any time. */
  size = 0;
  readonly #settings: TableSettings;
  readonly #rows = new Rows();
  readonly #objectives = new Objectives();
  /** By the hour, from the first event in it to the last. */
  readonly #hours = new Map<number, Period>();
  #lacks = Object.keys(USUAL) as Usual[];
  #untimed = 0;
  #filtered = 0;

  constructor(settings: TableSettings) {
    this.#settings = settings;
  }

  add(call: Call, atMs: number): void {
    const { by, filter, minDurationMs } = this.#settings;
    this.size++;
    if (!this.cover(atMs)) return;
    const path = parseApiPath(call.path);
    if (this.#lacks.some((usual) => USUAL[usual](call, path)))
      this.#lacks = this.#lacks.filter((usual) => !USUAL[usual](call, path));
    const takesTime = hasLatency(call, path);
    if (takesTime && call.durationMs === undefined) this.#untimed++;
    const fits = filter(call, path);
    // Of the slow ones alone, any call would miss the SLO.
    if (fits && takesTime) this.#objectives.add(call, path);
    if (!fits || ((takesTime && call.durationMs) || 0) < minDurationMs) {
      this.#filtered++;
      return;
    }
    const row = this.#rows.add(rowKeyOf(by, call, path), call.status, atMs);
    if (takesTime) row.latencies.add(call.durationMs);
  }

  /** Notes that the log runs to there. False outside the time that was asked for. */
  cover(atMs: number): boolean {
    const { period } = this.#settings;
    if (atMs < period.first || atMs > period.last) return false;
    const hour = Math.floor(atMs / LONGEST_QUIET_MS);
    const known = this.#hours.get(hour);
    if (!known) this.#hours.set(hour, { first: atMs, last: atMs });
    else if (atMs > known.last) known.last = atMs;
    else if (atMs < known.first) known.first = atMs;
    this.#rows.cover(atMs);
    return true;
  }

  /** Undefined when it has no request in the time that was asked for. */
  describe(): Figures | undefined {
    if (this.#hours.size === 0) return undefined;
    const { source, by } = this.#settings;
    const extent = spanning([...this.#hours.values()]);
    const { byKey, other, stepMs } = this.#rows;
    const stretches = runsOf([...this.#hours.values()], LONGEST_QUIET_MS).map(spanning);
    const durationMs = roundMs(sum(stretches, lengthOf) || lengthOf(extent));
    const rows = [...byKey]
      .sort(([a, first], [b, second]) => second.requests - first.requests || compareText(a, b))
      .map(([key, row]) => this.#describeRow(key.split(SEPARATOR), row, durationMs));
    if (other.requests > 0) rows.push(this.#describeRow([], other, durationMs));
    const covers = {
      source,
      requests: sum(rows, ({ requests }) => requests),
      start: isoTime(extent.first),
      end: isoTime(extent.last),
      durationMs,
      firstStep: isoTime(this.#rows.steps.first * stepMs),
      stepMs,
      isExact: other.requests === 0,
    };
    const slo = this.#objectives.describe();
    return { by, covers, rows, slo, lacks: this.#lacks, untimed: this.#untimed, filtered: this.#filtered };
  }

  #describeRow(values: string[], row: Row, durationMs: number): TrafficRow {
    const { requests, clientErrors, throttled, serverErrors, latencies, steps } = row;
    const keys = this.#settings.by.map((key, index) => {
      const value = values[index];
      return [key, key === 'status' && value !== undefined ? Number(value) : (value ?? 'other')];
    });
    const { first, last } = this.#rows.steps;
    return {
      ...Object.fromEntries(keys),
      requests,
      perSecond: ratePerSecond(requests, durationMs),
      clientErrors,
      throttled,
      serverErrors,
      p50Ms: latencies.quantile(0.5),
      p99Ms: latencies.quantile(0.99),
      overTime: Array.from({ length: last - first + 1 }, (_, index) => steps.get(first + index) ?? 0),
    };
  }
}
