import { API_SERVER, meaningOf } from '../kubernetes/operations.ts';
import type { Origin } from '../kubernetes/pod-paths.ts';
import { auditIdOf, isLongByDesign, requestOf } from '../kubernetes/requests.ts';
import { type Line, type Log, mergeOrigins, originOf } from '../model/line.ts';
import type { LogRecord } from '../model/record.ts';
import type { PrintedBlock, PrintedItem } from '../parse/block.ts';
import type { RecordKind } from '../parse/kinds.ts';
import type { Segment } from '../parse/segments.ts';
import { timeOfLine } from '../parse/stamps.ts';
import type { TimedBlock } from '../timing/time-block.ts';
import { type DropSettings, dropFields } from './drop-fields.ts';

export function recordOfBlock(block: PrintedBlock, timed: TimedBlock, log: Log, settings: DropSettings): LogRecord {
  const { root, start } = timed;
  const { number, dialect, incomplete, line } = block;
  const { origin, writer } = writerOf(line, log);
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
  if (settings.droppedFields.size > 0) dropFields(trace, settings);
  return { kind: 'trace', trace, writer, time: { lacks: 'nothing', ms: start.ms }, position };
}

/** Undefined for a line that is of none of the kinds. */
export function recordOfLine(segment: Segment, line: Line, log: Log, kinds: RecordKind[]): LogRecord | undefined {
  const time = timeOfLine(segment.klog, line);
  for (const kind of kinds) {
    const notice = kind.read?.(segment, line, time);
    if (notice) return { ...notice, writer: writerOf(line, log).writer, time, position: line.position };
  }
  return undefined;
}

function writerOf(line: Line, log: Log): { origin: Origin; writer: string } {
  const origin = log.origin ? mergeOrigins(originOf(line), log.origin) : originOf(line);
  const { host, namespace, pod, service } = origin;
  if (pod) return { origin, writer: [namespace, pod, origin.container].filter(Boolean).join('/') };
  if (host && service) return { origin, writer: `${host}/${service}` };
  if (line.stream === '') return { origin, writer: log.name };
  const stream = line.stream.split(' ').findLast((word) => word && !/^(?:stdout|stderr|\d+)$/.test(word));
  return { origin, writer: stream ? `${log.name} (${stream})` : log.name };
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
