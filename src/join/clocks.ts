// Puts all the logs on one clock. klog prints no zone and, outside a block, no year.

import { getOrAdd, groupBy, largestFirst } from '../common/collections.ts';
import { DAY_MS, SECOND_MS } from '../common/time.ts';
import { sharedIdOf } from '../kubernetes/requests.ts';
import type { LogRecord, RecordOf } from '../model/record.ts';
import { endMsOf, type Trace } from '../model/trace.ts';
import { resolveTime } from '../timing/line-clock.ts';
import { offsetShownBy, type Zone } from '../timing/zone.ts';

/** A request's block, its httplog line and its event end together, but for a timeout. */
const SAME_END_MS = SECOND_MS;
/** A client that sends one id with every request tells nothing of the zone. */
const MOST_EVENTS_OF_ID = 3;
/** A date is put within 184 days of a time. With this time that long ago, a date of no known year is the latest one. */
const LOOKING_BACK_MS = 183 * DAY_MS;

/** When a record ended, and how that is known. */
export interface Placement extends Pick<Trace, 'zone' | 'offsetMs'> {
  endMs: number;
  isYearGuessed?: boolean;
}

export class Clocks {
  readonly #zone: Zone | undefined;
  /** By writer. */
  readonly #firstBlocks = new Map<string, Pick<Trace, 'start' | 'zone' | 'offsetMs'>>();
  readonly #offsetsByAudit = new Map<string, number>();
  #anyDateMs: number | undefined;

  constructor(zone: Zone | undefined) {
    this.#zone = zone;
  }

  note(record: LogRecord): void {
    if (record.time?.lacks === 'nothing') this.#anyDateMs ??= record.time.ms;
    // k3s has etcd's records, which print their zone, among blocks that do not.
    if (record.kind !== 'trace' || record.trace.dialect === 'etcd') return;
    const { start, zone, offsetMs } = record.trace;
    getOrAdd(this.#firstBlocks, record.writer, () => ({ start, zone, offsetMs }));
  }

  /** An audit log is in UTC, so a request that is in both shows the zone of a log for which UTC was assumed. */
  learnFrom(records: LogRecord[]): void {
    const events = records.filter((record) => record.kind === 'access' && record.access.source === 'audit');
    const unsure = events.length > 0 ? records.filter((record) => this.#isUnsure(record)) : [];
    if (unsure.length === 0) return;
    const eventsById = groupBy(events, idOf);
    for (const [writer, own] of groupBy(unsure, (record) => record.writer)) {
      const offsets = own.flatMap((record) => {
        const alike = eventsById.get(idOf(record)) ?? [];
        return alike.length > MOST_EVENTS_OF_ID
          ? []
          : alike.flatMap((event) => this.#offsetBetween(event, record) ?? []);
      });
      const votes = groupBy(offsets, (offset) => offset);
      const [winner] = largestFirst(votes, ([offset, alike]) => alike.length + (offset === 0 ? 0.5 : 0));
      if (winner) this.#offsetsByAudit.set(writer, winner[0]);
    }
  }

  /** The same block, moved if its zone has been learnt. */
  traceOf({ trace, writer }: RecordOf<'trace'>): Trace {
    const offsetMs = trace.zone === 'assumed' ? this.#offsetsByAudit.get(writer) : undefined;
    if (offsetMs === undefined) return trace;
    return { ...trace, zone: 'audit', offsetMs, start: { ...trace.start, ms: trace.start.ms - offsetMs } };
  }

  /** Undefined for a line that shows no time. */
  place(record: LogRecord): Placement | undefined {
    if (record.kind === 'trace') {
      const trace = this.traceOf(record);
      return { endMs: endMsOf(trace), zone: trace.zone, offsetMs: trace.offsetMs };
    }
    const { time, clock, writer } = record;
    if (!time || time.lacks === 'nothing') return time && { endMs: time.ms, zone: 'printed', offsetMs: 0 };
    const nearMs = clock?.nearMs ?? this.#firstBlocks.get(writer)?.start.ms ?? this.#anyDateMs;
    const clockMs = resolveTime(time, { nearMs: nearMs ?? Date.now() - LOOKING_BACK_MS, offsetMs: 0 });
    if (clockMs === undefined) return undefined;
    const { zone, offsetMs } = this.#offsetOfLine(record, clockMs);
    return { endMs: clockMs - offsetMs, zone, offsetMs, isYearGuessed: nearMs === undefined && time.lacks === 'year' };
  }

  #isUnsure(record: LogRecord): boolean {
    return (
      !this.#offsetsByAudit.has(record.writer) && this.place(record)?.zone === 'assumed' && idOf(record) !== undefined
    );
  }

  #offsetOfLine({ clock, writer }: LogRecord, clockMs: number): Pick<Trace, 'zone' | 'offsetMs'> {
    const block = this.#firstBlocks.get(writer);
    if (block?.zone === 'printed' && !clock) return block;
    if (this.#zone) return { zone: 'option', offsetMs: this.#zone(clockMs)[0] ?? 0 };
    if (clock) return { zone: 'wrapper', offsetMs: clock.offsetMs };
    const learnt = this.#offsetsByAudit.get(writer);
    if (learnt !== undefined) return { zone: 'audit', offsetMs: learnt };
    return block ?? { zone: 'assumed', offsetMs: 0 };
  }

  #offsetBetween(event: LogRecord, record: LogRecord): number | undefined {
    const instant = event.time?.ms ?? 0;
    const clockMs = this.place(record)?.endMs ?? 0;
    const offsetMs = offsetShownBy(instant, clockMs);
    return offsetMs !== undefined && Math.abs(clockMs - offsetMs - instant) <= SAME_END_MS ? offsetMs : undefined;
  }
}

function idOf(record: LogRecord): string | undefined {
  if (record.kind === 'access') return sharedIdOf(record.access.fields);
  return record.kind === 'trace' ? sharedIdOf(record.trace.root.fields) : undefined;
}
