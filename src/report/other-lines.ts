import { getOrAdd, MOST_NAMES } from '../common/collections.ts';
import type { LineTime, LogRecord } from '../model/record.ts';
import { type LogClock, Occurrences, type Period, resolveTime } from './line-times.ts';

const DROPPED = '(dropped)';
const MOST_RECENT_FAILURES = 10_000;

/** The failures of one webhook that are alike. */
export interface FailureKind {
  writer: string;
  isOpen: boolean;
  reason: string;
  total: number;
  /** Of those that have a time. */
  occurrences: Occurrences;
}

/** What the report takes from lines outside blocks: failing webhooks, etcd's warnings, and how far each log runs. */
export class OtherLines {
  readonly webhooks = new Map<string, Map<string, FailureKind>>();
  readonly etcdWarnings = new Map<string, Occurrences>();
  readonly etcdWriters = new Set<string>();
  /** By writer and kind of time: the earliest and the latest. */
  readonly #extents = new Map<string, Map<LineTime['lacks'], [LineTime, LineTime]>>();
  readonly #recentFailures = new Set<string>();
  readonly #dropped: ReadonlySet<string>;

  /** These lines have no fields, but they say what the `webhook` and `err` fields do. */
  constructor(droppedFields: ReadonlySet<string>) {
    this.#dropped = droppedFields;
  }

  add(record: LogRecord): void {
    const { writer, time } = record;
    if (time) this.#extend(writer, time);
    if (record.kind === 'webhook-failure') this.#addWebhookFailure(record);
    if (record.kind !== 'etcd-warning' || !time) return;
    this.etcdWriters.add(writer);
    getOrAdd(this.etcdWarnings, record.name, () => new Occurrences()).add(time, record.tookMs);
  }

  /** When a writer's first and last lines were logged. `first` is after `last` when that is not known. */
  extentOf(writer: string, clock: LogClock): Period {
    const byKind = this.#extents.get(writer);
    // Where klog's own clock is there, a shipper's says less.
    const ends = byKind?.get('year') ?? [...(byKind?.values() ?? [])].flat();
    const times = ends.flatMap((time) => resolveTime(time, clock) ?? []);
    return { first: Math.min(...times), last: Math.max(...times) };
  }

  #extend(writer: string, time: LineTime): void {
    if (this.#extents.size >= 10 * MOST_NAMES && !this.#extents.has(writer)) return;
    const extent = getOrAdd(
      getOrAdd(this.#extents, writer, () => new Map()),
      time.lacks,
      () => [time, time],
    );
    if (time.ms < extent[0].ms) extent[0] = time;
    if (time.ms > extent[1].ms) extent[1] = time;
  }

  #addWebhookFailure(record: LogRecord & { kind: 'webhook-failure' }): void {
    const { webhook, failedOpen, time, writer } = record;
    if (time && this.#isRepeat(`${time.ms} ${webhook}`, time)) return;
    const kinds = getOrAdd(
      this.webhooks,
      this.#dropped.has('webhook') ? DROPPED : webhook,
      () => new Map<string, FailureKind>(),
    );
    const said = this.#dropped.has('err') || this.#dropped.has('error') ? DROPPED : record.reason;
    const reason = kinds.size < MOST_NAMES ? said : 'others';
    const create = (): FailureKind => ({
      writer,
      isOpen: failedOpen,
      reason,
      total: 0,
      occurrences: new Occurrences(),
    });
    const kind = getOrAdd(kinds, `${failedOpen} ${writer} ${reason}`, create);
    kind.total++;
    if (time) kind.occurrences.add(time);
  }

  /** An export can hold a log twice. Only klog's microseconds are fine enough to tell. */
  #isRepeat(key: string, { lacks }: LineTime): boolean {
    if (lacks !== 'year') return false;
    if (this.#recentFailures.size >= MOST_RECENT_FAILURES) this.#recentFailures.clear();
    return this.#recentFailures.size === this.#recentFailures.add(key).size;
  }
}
