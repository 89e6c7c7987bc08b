import type { Position } from '../common/problem.ts';
import type { Trace } from './trace.ts';

/** An ordinary line's time. What it lacks, a year or a zone, is known only once its writer's blocks have been read. */
export interface LineTime {
  lacks: 'nothing' | 'zone' | 'year';
  ms: number;
}

/** What a line outside any block says. `line` says only that the log runs to there. */
export type Notice =
  | { kind: 'webhook-failure'; webhook: string; failedOpen: boolean; reason: string }
  | { kind: 'etcd-warning'; name: string; tookMs: number | undefined }
  | { kind: 'line' };

/**
 * All that leaves the parser. A log's records come in the order in which they were completed, which is not that of their
 * times. Each comes once, unless the log repeats it. What gives no record and should have is a Problem.
 */
export type LogRecord = (Notice | { kind: 'trace'; trace: Trace }) & {
  /** Tells the logs of different servers apart. */
  writer: string;
  /** A trace's start. Undefined for a line that shows no time. */
  time: LineTime | undefined;
  position: Position;
  /** The same for every copy of a line that is no block. Undefined where copies cannot be told, or do no harm. */
  identity?: string;
};

export function tracesOf(records: LogRecord[]): Trace[] {
  return records.filter((record) => record.kind === 'trace').map(({ trace }) => trace);
}
