import { API_SERVER, meaningOf } from '../kubernetes/operations.ts';
import type { Origin } from '../kubernetes/pod-paths.ts';
import { actionOfHandler, auditIdOf, isLongByDesign, printedRequestOf, requestOf } from '../kubernetes/requests.ts';
import { type Line, type Log, mergeOrigins, originOf } from '../model/line.ts';
import type { Trace, TraceNode } from '../model/trace.ts';
import type { PrintedBlock, PrintedItem } from '../parse/block.ts';
import type { TimedBlock } from '../timing/time-block.ts';

export interface DropSettings {
  droppedFields: ReadonlySet<string>;
  /** Told of each of those that a block has. */
  onDropped?(key: string): void;
}

export function makeTrace(block: PrintedBlock, timed: TimedBlock, log: Log, settings: DropSettings): Trace {
  const dropped = settings.droppedFields;
  const { root, start, zone, offsetMs } = timed;
  const { number, dialect, incomplete, line } = block;
  const printed = printedRequestOf(root);
  const request = printed && requestOf(root, printed, dropped);
  const longRunning = isLongByDesign(root, printed);
  const auditId = auditIdOf(root.fields);
  const { origin, writer } = writerOf(line, log);
  const program = request ? API_SERVER : meaningOf(root).program;
  origin.service ??= (dialect === 'etcd' ? 'etcd' : program) ?? log.fallbackService;
  if (dropped.size > 0) dropFields(root, settings);
  if (request && dropped.has('url')) {
    root.name = actionOfHandler(root.name);
    settings.onDropped?.('url');
  }
  const position = { file: line.position.file, line: line.position.line };
  const identity = identityOf(block);
  return {
    number,
    dialect,
    identity,
    auditId,
    start,
    root,
    incomplete,
    zone,
    offsetMs,
    request,
    longRunning,
    origin,
    writer,
    position,
  };
}

export function writerOf(line: Line, log: Log): { origin: Origin; writer: string } {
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

function dropFields(node: TraceNode, settings: DropSettings): void {
  const { droppedFields: dropped, onDropped } = settings;
  // A block's error is its own or one of its steps'.
  const holders = [node, ...node.children];
  const errorKey = holders
    .flatMap(({ fields }) => [...fields])
    .find(([key, text]) => text === node.error && /^err/.test(key));
  if (errorKey && dropped.has(errorKey[0])) node.error = '';
  for (const key of dropped) if (node.fields.has(key)) onDropped?.(key);
  // An empty field gives nothing away, and an empty audit-id says that no request is behind a block.
  node.fields = new Map([...node.fields].filter(([key, value]) => !dropped.has(key) || value === ''));
  for (const child of node.children) dropFields(child, settings);
}
