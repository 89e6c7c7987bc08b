import type { Position } from '../common/problem.ts';
import type { Period } from '../common/time.ts';
import type { Origin } from '../kubernetes/pod-paths.ts';
import type { Access } from './access.ts';
import { isAudited, type LineEvent } from './event.ts';
import type { Snapshot } from './snapshot.ts';
import type { BlockTrace, Trace } from './trace.ts';
import type { Call } from './traffic.ts';

/** A line's time as it is printed. One that lacks its year is put in a leap year. */
export interface PrintedTime {
  lacks: 'nothing' | 'zone' | 'year';
  ms: number;
  /** False when only syslog gave the line a time. */
  isOwn: boolean;
}

/** When a record ended. */
export interface LogTime extends Pick<Trace, 'offsetMs' | 'zone'> {
  /** Since the epoch. While the time is `open`, this is true only once the record has been dated. */
  ms: number;
  guessed?: 'year' | 'zone';
  /** The reading of a clock whose zone or year the line itself does not show. `afterMs` is the last date before it. */
  open?: { clockMs: number; lacksYear: boolean; afterMs?: number };
}

/** The requests that ended in one second of an audit log. */
interface Traffic {
  period: Period;
  requests: number;
  /** How many did each thing, such as `write pods`, and which of those had a failure. Only a diagnosis fills them. */
  actions: Map<string, number>;
  failedActions: Set<string>;
}

/** Who sent those, and what the first of each did. It is apart, since it can be large and need not wait to be put in order. */
export interface Senders {
  secondMs: number;
  users: { name: string; count: number; action: string }[];
}

/** A time in which an audit log shows no response. Before a log's first, it begins at -Infinity. */
export interface Silence extends Period {
  /** The requests that had arrived when it ended and were soon answered, with their clients' programs. */
  arrivals: { ms: number; client: string }[];
  /** That of the response that ended it. */
  position: Position;
}

/** Why an audit line gives no request. The line itself is never quoted, since it may hold a secret. */
export const UNUSED_AUDIT = {
  damaged: 'an audit event is cut or damaged, and gives no request',
  undated: "an audit event's time is in no known form; export the log with ISO 8601 times",
  unstamped: 'this audit log is in a format of 2017, which has no end times, and so no durations',
  legacy: 'the legacy audit format has no durations; set --audit-log-format=json on the API server',
  untimed:
    "an audit entry has no duration. GKE's have one only from 500ms, and any other needs times finer than seconds",
  unended: 'this audit log has no ResponseComplete event, and so no durations; its policy must not omit that stage',
};
export type UnusedAudit = keyof typeof UNUSED_AUDIT;

/** What a line outside any block says. `line` says only that the log runs to there. */
export type Notice =
  | { kind: 'webhook-failure'; webhook: string; failedOpen: boolean; reason: string; error: string }
  | { kind: 'list-failure'; error: string }
  | { kind: 'event'; event: LineEvent }
  | { kind: 'etcd-write'; key: string; period: Period }
  | { kind: 'access'; access: Access }
  | ({ kind: 'traffic' } & Traffic)
  | ({ kind: 'senders' } & Senders)
  | { kind: 'call'; call: Call }
  | { kind: 'silence'; silence: Silence }
  | { kind: 'unused-audit'; why: UnusedAudit }
  | { kind: 'version'; version: string }
  | { kind: 'blocks-on' }
  | { kind: 'snapshot'; snapshot: Snapshot }
  | { kind: 'line'; isEtcds: boolean };

/**
 * All that leaves the parser. A log's records come in the order in which they were completed, which is not that of their
 * times. Each comes once, unless the log repeats it. What gives no record and should have is a Problem.
 */
export type LogRecord = (Notice | { kind: 'trace'; trace: BlockTrace }) & {
  /** Tells the logs of different servers apart. */
  writer: string;
  origin: Origin;
  /** Undefined for a line that shows no time. */
  time: LogTime | undefined;
  position: Position;
  /** The same for every copy of a line that is no block. Undefined where copies cannot be told, or do no harm. */
  identity?: string;
};

/** What a kind of record makes of a line. It may know what copies share better than its line shows that. */
export type Reading = Notice & Pick<LogRecord, 'identity'>;

export type RecordOf<Kind extends LogRecord['kind']> = LogRecord & { kind: Kind };

export function identityOf(record: LogRecord): string | undefined {
  return record.kind === 'trace' ? record.trace.identity : record.identity;
}

export function isOfAuditLog(record: LogRecord): boolean {
  return (
    record.kind === 'traffic' ||
    record.kind === 'silence' ||
    (record.kind === 'event' && isAudited(record.event)) ||
    (record.kind === 'access' && record.access.source === 'audit')
  );
}
