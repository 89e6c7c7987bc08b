import type { Line } from '../model/line.ts';
import type { LineTime, Notice } from '../model/record.ts';
import type { SignPatterns } from '../unwrap/wrapper.ts';
import { etcdRecords } from './dialects/etcd.ts';
import { type Segment, traceBlocks } from './segments.ts';
import { etcdWarnings } from './warnings/etcd-warning.ts';
import { webhookFailures } from './warnings/webhook-failure.ts';

/** A kind of record, and how its lines are found among all the others. */
export interface RecordKind extends Partial<SignPatterns> {
  /** Outside a block, a line with no marker of any kind is skipped unread. */
  markers: string[];
  /** For a kind that is one ordinary line. Undefined when the line is not of this kind. */
  read?(segment: Segment, line: Line, time: LineTime | undefined): Notice | undefined;
  /** Asks for the lines in this many bytes at the end of each chunk, marked or not. */
  tailBytes?: number;
}

/** What gives spans. These take several lines or none of their own, so the grouper reads them. */
export const TRACE_KINDS: RecordKind[] = [traceBlocks, etcdRecords];

/** The first and last lines of a log say how long it runs. */
const datedLines: RecordKind = {
  markers: [],
  tailBytes: 512,
  read: (_segment, _line, time) => time && { kind: 'line' },
};

/** A line is of the first kind that reads it. Every marker costs a search of the whole log. */
export const ALL_KINDS: RecordKind[] = [...TRACE_KINDS, webhookFailures, etcdWarnings, datedLines];
