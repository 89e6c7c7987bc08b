import { basename } from 'node:path';
import { getOrAdd, MOST_NAMES } from '../common/collections.ts';
import { type Period, stretchOver } from '../common/time.ts';
import { isApiServerName, isEtcdName } from '../kubernetes/programs.ts';
import { isAudited, isOfSnapshot, type LineEvent, type SignalId } from '../model/event.ts';
import type { Log } from '../model/line.ts';
import type { LogRecord } from '../model/record.ts';
import { likelyWriterOf } from '../read/writers.ts';
import { ETCD_SIGNALS } from '../signals/etcd.ts';

const OF_ETCD = new Set(ETCD_SIGNALS.map(({ id }) => id));
const OF_API_SERVERS: SignalId[] = [
  'api-serving',
  'api-stopping',
  'api-crashed',
  'request-error',
  'failed-closed',
  'failed-open',
];
const NEVER: Period = { first: Infinity, last: -Infinity };

/** What one writer's lines, other than its blocks, say of its log. */
export interface KnownLog {
  writer: string;
  /** Its container or unit, where that is known. */
  service: string | undefined;
  cluster?: string;
  host?: string;
  isNamedEtcd: boolean;
  hasEtcdLine: boolean;
  /** The id that its etcd member goes by, and the name that it started with. */
  memberId?: string;
  memberName?: string;
  /** By its name. */
  isApiServers: boolean;
  hasApiServerLine: boolean;
  /** Set for an audit log. */
  auditFiles?: Set<string>;
  /** Its clock minus UTC. */
  offsetMs?: number;
  /** From its first line to its last, by klog's or the audit events' own clock, and by any other that names its zone. */
  extents: { own: Period; absolute: Period };
}

/** Which logs were given, and for what time. Advice must not ask for one of them, and a quiet one is evidence. */
export class Logs {
  /** The files and streams that were named. */
  readonly givenNames = new Set<string>();
  /** Whether any line was dated so. */
  isZoneKnown = false;
  isZoneAssumed = false;
  isYearGuessed = false;
  readonly #byWriter = new Map<string, KnownLog>();

  constructor(given: Log[]) {
    for (const log of given) this.expect(log);
  }

  get all(): KnownLog[] {
    return [...this.#byWriter.values()];
  }

  get(writer: string): KnownLog | undefined {
    return this.#byWriter.get(writer);
  }

  /** An empty log is known only by its name. */
  expect(log: Log): void {
    this.givenNames.add(log.name);
    this.#logOf(likelyWriterOf(log), log.origin?.service);
  }

  /** An archive called etcd-outage.tar.gz is no empty log of etcd's. */
  forget(log: Log): void {
    this.#byWriter.delete(likelyWriterOf(log));
  }

  add(record: LogRecord): void {
    const { kind, writer, origin, time, position } = record;
    this.isZoneKnown ||= time !== undefined && time.zone !== 'assumed';
    this.isZoneAssumed ||= time?.zone === 'assumed';
    this.isYearGuessed ||= time?.guessed === 'year';
    if (kind === 'snapshot' || (kind === 'event' && isOfSnapshot(record.event))) return;
    if (this.#byWriter.size >= 10 * MOST_NAMES && !this.#byWriter.has(writer)) return;
    const log = this.#logOf(writer, origin.service);
    log.cluster ??= origin.cluster;
    log.host ??= origin.host;
    // A file called etcd-outage.log may well be the API server's.
    if (kind === 'traffic' || (kind === 'trace' && record.trace.dialect !== 'etcd')) log.isNamedEtcd = false;
    if (kind === 'trace' || kind === 'silence' || kind === 'senders' || (kind === 'event' && isAudited(record.event)))
      return;
    if (kind === 'event') noteSignal(log, record.event);
    log.hasEtcdLine ||= kind === 'etcd-write' || (kind === 'line' && record.isEtcds);
    if (kind === 'traffic') {
      log.auditFiles ??= new Set();
      log.auditFiles.add(position.file);
    }
    if (!time) return;
    if (time.zone !== 'printed') log.offsetMs ??= time.offsetMs;
    const extent = log.extents[time.zone === 'printed' && kind !== 'traffic' ? 'absolute' : 'own'];
    stretchOver(extent, { first: kind === 'traffic' ? record.period.first : time.ms, last: time.ms });
  }

  #logOf(writer: string, service: string | undefined): KnownLog {
    const name = service ?? basename(writer);
    return getOrAdd(this.#byWriter, writer, () => ({
      writer,
      service,
      isNamedEtcd: isEtcdName(name),
      hasEtcdLine: false,
      hasApiServerLine: false,
      isApiServers: isApiServerName(name) && !name.includes('audit'),
      extents: { own: { ...NEVER }, absolute: { ...NEVER } },
    }));
  }
}

function noteSignal(log: KnownLog, { signal, subject, memberId }: LineEvent): void {
  log.hasEtcdLine ||= OF_ETCD.has(signal);
  log.hasApiServerLine ||= OF_API_SERVERS.includes(signal);
  log.memberId ??= memberId;
  if (signal === 'etcd-starting') log.memberName ??= subject;
}

export function isEtcds({ isNamedEtcd, hasEtcdLine }: KnownLog): boolean {
  return isNamedEtcd || hasEtcdLine;
}

/** Where the server's own clock is there, a shipper's says less. */
export function extentOf(log: KnownLog | undefined): Period {
  const { own = NEVER, absolute = NEVER } = log?.extents ?? {};
  return own.first <= own.last ? own : absolute;
}
