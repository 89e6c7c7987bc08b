import type { Position } from '../common/problem.ts';
import { API_SERVER, meaningOf } from '../kubernetes/operations.ts';
import { auditIdOf, isLongByDesign, requestOf } from '../kubernetes/requests.ts';
import { isServedByAdapter } from '../kubernetes/resources.ts';
import type { Line, Log } from '../model/line.ts';
import type { LogRecord, PrintedTime, Reading } from '../model/record.ts';
import type { PrintedBlock, PrintedItem, Segment } from '../parse/block.ts';
import type { LineReading, RecordKind } from '../parse/record-kind.ts';
import type { TrafficCounter } from '../parse/requests/traffic.ts';
import { timeOfLine } from '../parse/stamps.ts';
import { exactTime, timeOfRecord } from '../timing/line-time.ts';
import type { TimedBlock } from '../timing/time-block.ts';
import type { Zone } from '../timing/zone.ts';
import type { Writers } from './writers.ts';

/** The log that records are made of. */
export interface LogContext {
  log: Log;
  zone: Zone | undefined;
  writers: Writers;
  kinds: RecordKind[];
  traffic: TrafficCounter;
}

export function recordOfBlock(block: PrintedBlock, timed: TimedBlock, { log, writers }: LogContext): LogRecord {
  const { root, start, offsetMs, zone, time } = timed;
  const { number, dialect, incomplete, line } = block;
  const { origin, writer } = writers.of(line, log);
  const position = { file: line.position.file, line: line.position.line };
  const identity = identityOf(block);
  const auditId = auditIdOf(root.fields);
  const request = requestOf(root);
  const longRunning = isLongByDesign(root);
  const trace = {
    number,
    dialect,
    identity,
    auditId,
    incomplete,
    request,
    longRunning,
    origin,
    writer,
    position,
    start,
    offsetMs,
    zone,
    root,
  };
  const program = request && !isServedByAdapter(request.path) ? API_SERVER : meaningOf(root).program;
  origin.service ??= (dialect === 'etcd' ? 'etcd' : program) ?? log.fallbackService;
  return { kind: 'trace', trace, writer, origin, time, position };
}

/** Empty for a line that is of none of the kinds. */
export function recordsOfLine(segment: Segment, line: Line, context: LogContext): LogRecord[] {
  const { log, zone, writers, kinds, traffic } = context;
  const printed = timeOfLine(segment.klog, line);
  const recordOf = ({ endMs, ...reading }: LineReading): LogRecord => {
    const { origin, writer } = writers.of(line, log);
    const { position } = line;
    const time = endMs === undefined ? printed && timeOfRecord(printed, line, zone) : exactTime(endMs);
    if (!printed || line.isOpaque || reading.kind === 'line') return { time, position, origin, writer, ...reading };
    const identity =
      reading.identity ?? `${reading.kind === 'event' ? 'event|' : ''}${identityOfLine(segment, line, printed)}`;
    return { identity, time, position, origin, writer, ...reading };
  };
  const records: LogRecord[] = [];
  for (const kind of kinds) {
    const isOpaqueKind = kind.opaqueStart !== undefined;
    if (isOpaqueKind !== Boolean(line.isOpaque) || (kind.datesLog && records.length > 0)) continue;
    const read = kind.read?.(segment, line, printed, traffic);
    if (Array.isArray(read)) records.push(...read.map(recordOf));
    else if (read) records.push(recordOf(read));
  }
  return records;
}

/** For what the counting of an audit log finds, which is of the whole log's writer. */
export function recordOfLog(reading: Reading, log: Log, position: Position, endMs?: number): LogRecord {
  const time = endMs === undefined ? undefined : exactTime(endMs);
  // There is one for each failed request, and a spread takes several times as long.
  return Object.assign({ time, writer: log.name, origin: log.origin ?? {}, position }, reading);
}

/** klog's microseconds tell its lines apart. A structured line has much of its text beside the message. */
function identityOfLine({ klog, text }: Segment, { content }: Line, { ms }: PrintedTime): string {
  return `${ms}|${text}|${klog ? '' : JSON.stringify(content?.record)}`;
}

/** Ids are hashes of this, and are promised not to change. */
function identityOf({ number, name, start, total, duration, items, incomplete }: PrintedBlock): string {
  const whole = `${number}|${start?.ms ?? ''}|${start?.nanos ?? ''}|${total ?? ''}|${duration ?? ''}|${name ?? ''}`;
  // What is left of a block is other spans than the block had, and a backend must not take them for the same.
  return incomplete ? `${whole}|${countItems(items)}` : whole;
}

function countItems(items: PrintedItem[]): number {
  return items.reduce((count, { children }) => count + 1 + countItems(children), 0);
}
