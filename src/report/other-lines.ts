import { getOrAdd, MOST_NAMES } from '../common/collections.ts';
import { shorten } from '../common/text.ts';
import { NANOS_PER_MILLI, parseDuration } from '../common/time.ts';
import type { Line, Log } from '../model/line.ts';
import type { Segment } from '../parse/segments.ts';
import type { LineWatcher } from '../read/log-parser.ts';
import { writerOf } from '../read/make-trace.ts';
import { type LineTime, type LogClock, Occurrences, type Period, resolveTime, timeOfLine } from './line-times.ts';

// A failure is logged again as an E line when it fails open. Only the W line has these words.
const WEBHOOK_MARKER = 'Failed calling webhook';
const WEBHOOK_FAILURE = /Failed calling webhook, failing (?<mode>open|closed) (?<webhook>[^\s:]{1,253}): /;
const DROPPED = '(dropped)';
const MOST_RECENT_FAILURES = 10_000;

/** Words in etcd's log, as zap and as capnslog, and what the report calls them. */
const ETCD_WARNINGS: [marker: string, name: string][] = [
  ['slow fdatasync', 'slow fsync'],
  ['sync duration of', 'slow fsync'],
  ['failed to send out heartbeat', 'late heartbeat'],
  ['ReadIndex response took too long', 'slow ReadIndex'],
  ['apply request took too long', 'slow apply'],
  [') to execute', 'slow apply'],
  ['elected leader', 'leader elected'],
  ['lost leader', 'leader lost'],
  ['database space exceeded', 'database full'],
];
const TOOK = /(?:took too long \(|sync duration of |"took": ?")(?<took>[\d.a-zµ]{2,30})/;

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
export class OtherLines implements LineWatcher {
  readonly markers = [WEBHOOK_MARKER, ...ETCD_WARNINGS.map(([marker]) => marker)];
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

  onLine({ text, klog }: Segment, line: Line, log: Log): void {
    const time = timeOfLine(klog, line);
    const { writer } = writerOf(line, log);
    if (time) this.#extend(writer, time);
    if (text.includes(WEBHOOK_MARKER)) this.#addWebhookFailure(text, time, writer);
    // etcd does not use klog, and the API server quotes etcd's errors.
    else if (time && !klog) this.#addEtcdWarning(text, time, line, writer);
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

  #addWebhookFailure(text: string, time: LineTime | undefined, writer: string): void {
    const { mode, webhook } = WEBHOOK_FAILURE.exec(text)?.groups ?? {};
    if (!webhook || (time && this.#isRepeat(`${time.ms} ${webhook}`, time))) return;
    const kinds = getOrAdd(
      this.webhooks,
      this.#dropped.has('webhook') ? DROPPED : webhook,
      () => new Map<string, FailureKind>(),
    );
    const said = this.#dropped.has('err') || this.#dropped.has('error') ? DROPPED : reasonOf(text);
    const reason = kinds.size < MOST_NAMES ? said : 'others';
    const create = (): FailureKind => ({
      writer,
      isOpen: mode === 'open',
      reason,
      total: 0,
      occurrences: new Occurrences(),
    });
    const kind = getOrAdd(kinds, `${mode} ${writer} ${reason}`, create);
    kind.total++;
    if (time) kind.occurrences.add(time);
  }

  /** An export can hold a log twice. Only klog's microseconds are fine enough to tell. */
  #isRepeat(key: string, { lacks }: LineTime): boolean {
    if (lacks !== 'year') return false;
    if (this.#recentFailures.size >= MOST_RECENT_FAILURES) this.#recentFailures.clear();
    return this.#recentFailures.size === this.#recentFailures.add(key).size;
  }

  #addEtcdWarning(text: string, time: LineTime, line: Line, writer: string): void {
    const name = ETCD_WARNINGS.find(([marker]) => text.includes(marker))?.[1];
    if (!name) return;
    this.etcdWriters.add(writer);
    const took = line.content?.record?.took ?? TOOK.exec(text)?.groups?.took;
    const nanos = typeof took === 'string' ? parseDuration(took) : undefined;
    getOrAdd(this.etcdWarnings, name, () => new Occurrences()).add(time, nanos && nanos / NANOS_PER_MILLI);
  }
}

/** Go wraps errors from the outside in, so the root cause comes last. */
function reasonOf(text: string): string {
  if (text.includes('an error on the server')) return 'an error on the server';
  return shorten(text.slice(text.lastIndexOf(': ') + 2).trim(), 100);
}
