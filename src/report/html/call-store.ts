// Keeps a few bytes of every request for the page. Which seconds and senders matter is known only when all have been read.

import { getOrAdd } from '../../common/collections.ts';
import { copyOf } from '../../common/heap.ts';
import { overlaps } from '../../common/periods.ts';
import { type Period, SECOND_MS, stretchOver } from '../../common/time.ts';
import { EachOnce } from '../../evidence/top/each-once.ts';
import { valueUnder } from '../../evidence/top/keys.ts';
import { hasLatency, outcomeOf } from '../../evidence/top/outcomes.ts';
import { parseApiPath } from '../../kubernetes/requests.ts';
import type { RecordOf } from '../../model/record.ts';
import type { Call, CallStage } from '../../model/traffic.ts';
import type { LogClock } from '../../timing/log-clock.ts';
import { cellOf, latencyOf, NO_LATENCY } from '../page/cells.ts';
import type { Traffic } from '../page/data.ts';
import { PackedList } from './packed-list.ts';

/** Any more have no name. */
const MOST_SENDERS = 100_000;

/** Requests that ended in one second, and stand together in their log. */
export interface Batch extends Period {
  cells: number[];
  /** Enough of the first httplog line to date them all, once the year and the zone are known. */
  line?: Pick<RecordOf<'line'>, 'writer' | 'position' | 'time'>;
}

export interface CountedCalls extends Pick<Traffic, 'by' | 'senders'> {
  batches(): Iterable<Batch>;
}

/** It counts what `top` does: the audit log if there is one, and else httplog lines. */
export class CallStore {
  readonly #audited = new Calls('user');
  readonly #logged = new Calls('user-agent');
  readonly #eachOnce = new EachOnce((call, atMs) => this.#audited.add(call, atMs));
  readonly #endsOfLogs = new Map<string, [first: RecordOf<'call'>, last: RecordOf<'call'>]>();
  #clock: LogClock | undefined;

  readonly addStage = (event: CallStage): void => this.#eachOnce.add(event);

  readonly addLine = (record: RecordOf<'call'>): void => {
    const { call, writer, position, time } = record;
    if (!time) return;
    this.#logged.add(call, time.ms, { writer, position, time });
    getOrAdd(this.#endsOfLogs, `${writer} ${position.file}`, () => [record, record])[1] = record;
  };

  /** Call it once all is read. It gives back the first and last line that it took of each log, dated. */
  end(clock: LogClock): RecordOf<'call'>[] {
    this.#eachOnce.end();
    this.#clock = clock;
    const ends = [...this.#endsOfLogs.values()].flat();
    for (const record of ends) clock.date(record);
    return ends;
  }

  /** Undefined when no request lies in the period. */
  during(period: Period): CountedCalls | undefined {
    const counted = [this.#audited, this.#logged].map((calls) => ({
      by: calls.by,
      senders: [...calls.senders.keys()],
      batches: () => this.#dated(calls, period),
    }));
    return counted.find(({ batches }) => !batches().next().done);
  }

  *#dated(calls: Calls, period: Period): Generator<Batch> {
    for (const { first, last, cells, line } of calls.batches) {
      const record: RecordOf<'line'> | undefined = line && { ...line, kind: 'line', isEtcds: false, origin: {} };
      if (record) this.#clock?.date(record);
      const shiftMs = (record?.time?.ms ?? 0) - (line?.time?.ms ?? 0);
      const batch = { first: first + shiftMs, last: last + shiftMs, cells };
      if (overlaps(batch, period)) yield batch;
    }
  }
}

class Calls {
  readonly by: Traffic['by'];
  readonly senders = new Map<string, number>();
  readonly #packed = new PackedList<Batch>();
  #open: Batch | undefined;

  constructor(by: Traffic['by']) {
    this.by = by;
  }

  get batches(): Iterable<Batch> {
    this.#close();
    return this.#packed;
  }

  add(call: Call, atMs: number, line?: Batch['line']): void {
    const open = this.#open;
    if (open && (secondOf(open.first) !== secondOf(atMs) || open.line?.writer !== line?.writer)) this.#close();
    const moment = { first: atMs, last: atMs };
    this.#open ??= { ...moment, cells: [], line };
    stretchOver(this.#open, moment);

    const path = parseApiPath(call.path);
    const timed = call.durationMs === undefined ? NO_LATENCY.untimed : latencyOf(call.durationMs);
    const latency = hasLatency(call, path) ? timed : NO_LATENCY.stream;
    this.#open.cells.push(cellOf(this.#numberOf(valueUnder(this.by, call, path)), outcomeOf(call.status), latency));
  }

  #numberOf(sender: string): number {
    if (!this.senders.has(sender) && this.senders.size < MOST_SENDERS)
      this.senders.set(copyOf(sender), this.senders.size);
    return this.senders.get(sender) ?? MOST_SENDERS;
  }

  #close(): void {
    if (this.#open) this.#packed.add(this.#open);
    this.#open = undefined;
  }
}

export function secondOf(ms: number): number {
  return Math.floor(ms / SECOND_MS);
}
