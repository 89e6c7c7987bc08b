import type { Line } from '../model/line.ts';
import type { LogRecord, Notice, PrintedTime } from '../model/record.ts';
import type { DeclaredSigns } from '../unwrap/wrapper.ts';
import { etcdRecords } from './dialects/etcd.ts';
import { auditEvents } from './requests/audit-event.ts';
import { httplogLines } from './requests/httplog.ts';
import type { TrafficCounter } from './requests/traffic.ts';
import { type Segment, traceBlocks } from './segments.ts';
import { etcdWrites } from './warnings/etcd-write.ts';
import { listFailures } from './warnings/list-failure.ts';
import { serverStarts } from './warnings/server-start.ts';
import { webhookFailures } from './warnings/webhook-failure.ts';

/** It may know what copies share better than its line shows that. */
export type Reading = Notice & Pick<LogRecord, 'identity'>;

/** What a kind makes of a line. It may know the time better, too. */
export type LineReading = Reading & { endMs?: number };

/** Text that makes a line worth reading, unless the next few characters fit `notBefore`. A newline may end it. */
export type Marker = string | { text: string; notBefore: RegExp };

/** A kind of record, and how its lines are found among all the others. */
export interface RecordKind extends DeclaredSigns {
  /** Outside a block, a line with no marker of any kind is skipped unread. */
  markers: Marker[];
  /** Looked for only in a log's first megabytes, where most lines may have one and missing the rest loses nothing. */
  earlyMarkers?: Marker[];
  /** Sees a marked line before it is decoded, with its wrappers on. True if it is of this kind and needs no reading. */
  skim?(line: string, traffic: TrafficCounter): boolean;
  /** For a kind that is one line. Only a kind with opaque signs gets opaque lines. Undefined when it gives no record. */
  read?(
    segment: Segment,
    line: Line,
    time: PrintedTime | undefined,
    traffic: TrafficCounter,
  ): LineReading | LineReading[] | undefined;
  /** Asks for the lines in this many bytes at the end of each chunk, marked or not. */
  tailBytes?: number;
  /** It gets only the lines that no kind before it has read. */
  isFallback?: boolean;
}

/** These take several lines or none of their own, so the grouper reads them. */
const BLOCK_KINDS = [traceBlocks, etcdRecords];

// A marker costs little to search for, but every line with one is read.

/** What gives spans without joining. An audit event gives none, but must not pass for the lines that it quotes. */
export const TRACE_KINDS: RecordKind[] = [
  ...BLOCK_KINDS,
  { ...auditEvents, markers: [], skim: undefined, read: undefined },
];

/** Those, and enough to say why a server logs no block. */
export const UNJOINED_KINDS: RecordKind[] = [...TRACE_KINDS, serverStarts];

/** Every request, and the blocks, which show a log's year. */
export const TRAFFIC_KINDS: RecordKind[] = [...BLOCK_KINDS, auditEvents, httplogLines];

export const JOIN_KINDS: RecordKind[] = [
  ...BLOCK_KINDS,
  auditEvents,
  httplogLines,
  webhookFailures,
  listFailures,
  etcdWrites,
  serverStarts,
];
