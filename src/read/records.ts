import { API_SERVER, meaningOf } from '../kubernetes/operations.ts';
import { auditIdOf, isLongByDesign, requestOf } from '../kubernetes/requests.ts';
import type { Line, Log } from '../model/line.ts';
import type { LineTime, LogRecord } from '../model/record.ts';
import type { PrintedBlock, PrintedItem } from '../parse/block.ts';
import type { RecordKind } from '../parse/kinds.ts';
import type { Segment } from '../parse/segments.ts';
import { timeOfLine } from '../parse/stamps.ts';
import type { TimedBlock } from '../timing/time-block.ts';
import { type DropSettings, dropFields } from './drop-fields.ts';
import type { Writers } from './writers.ts';

/** The log that records are made of. */
export interface LogContext extends DropSettings {
  log: Log;
  writers: Writers;
  kinds: RecordKind[];
}

export function recordOfBlock(block: PrintedBlock, timed: TimedBlock, context: LogContext): LogRecord {
  const { log, writers } = context;
  const { root, start } = timed;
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
    ...timed,
  };
  const program = request ? API_SERVER : meaningOf(root).program;
  origin.service ??= (dialect === 'etcd' ? 'etcd' : program) ?? log.fallbackService;
  if (context.droppedFields.size > 0) dropFields(trace, context);
  return { kind: 'trace', trace, writer, time: { lacks: 'nothing', ms: start.ms }, position };
}

/** Undefined for a line that is of none of the kinds. */
export function recordOfLine(segment: Segment, line: Line, { log, writers, kinds }: LogContext): LogRecord | undefined {
  const time = timeOfLine(segment.klog, line);
  for (const kind of kinds) {
    const notice = kind.read?.(segment, line, time);
    if (!notice) continue;
    const identity = time && notice.kind !== 'line' ? identityOfLine(segment, line, time) : undefined;
    return { ...notice, writer: writers.of(line, log).writer, time, position: line.position, identity };
  }
  return undefined;
}

/** klog's microseconds tell its lines apart. A structured line has much of its text beside the message. */
function identityOfLine({ klog, text }: Segment, { content }: Line, { ms }: LineTime): string {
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
