import { type ClockTime, DAY_MS, modulo, NANOS_PER_MILLI } from '../common/time.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import type { LogTime } from '../model/record.ts';
import { type BlockNode, type BlockTrace, UNKNOWN_NAME } from '../model/trace.ts';
import type { PrintedBlock } from '../parse/block.ts';
import { instantsOf } from '../parse/stamps.ts';
import { anchorBlock } from './anchor.ts';
import { placeItems } from './step-times.ts';
import { buildNodes, errorOf, markEstimated, unrecoveredWrite } from './tree.ts';
import { findOffset, type Offset, type Zone } from './zone.ts';

export type TimedBlock = Pick<BlockTrace, 'start' | 'offsetMs' | 'zone' | 'root'> & { time: LogTime };

/**
 * Works out a block's real times; docs/reference/spans.md has the rule and its reasons.
 * `undated` asks for `nearbyClockMs`. Undefined means that too little is left to place the block in time.
 */
export function timeBlock(
  block: PrintedBlock,
  zone: Zone | undefined,
  nearbyClockMs?: number,
): TimedBlock | 'undated' | undefined {
  const anchor = anchorBlock(block, nearbyClockMs);
  if (!anchor || anchor === 'undated') return anchor;
  const { start, duration } = anchor;
  const clockMs = start.ms + (start.nanos + duration) / NANOS_PER_MILLI;
  const { offsetMs, zone: source, isGuess, isOpen } = offsetOf(block, start, clockMs, zone);
  if (start.ms - offsetMs <= 0) return undefined;

  const startMs = modulo(start.ms, DAY_MS) + start.nanos / NANOS_PER_MILLI;
  const children = buildNodes(placeItems(block, { startMs, durationMs: duration / NANOS_PER_MILLI }), 0, duration);
  const root: BlockNode = {
    kind: 'block',
    name: block.name || UNKNOWN_NAME,
    fields: block.fields,
    start: 0,
    end: duration,
    estimated: anchor.estimated,
    error: errorOf(block.fields) ?? children.find(({ kind, error }) => kind === 'step' && error)?.error,
    children,
  };
  if (meaningOf(root).role === 'handler') root.error ??= unrecoveredWrite([root]);
  // Steps without clocks of their own are no surer than the start they are counted from.
  if (isGuess || (!block.start && block.dialect !== 'modern')) markEstimated(root);
  const time = {
    ms: clockMs - offsetMs,
    offsetMs,
    zone: source,
    open: isOpen ? { clockMs, lacksYear: false } : undefined,
  };
  return { start: { ms: start.ms - offsetMs, nanos: start.nanos }, offsetMs, zone: source, root, time };
}

function offsetOf(block: PrintedBlock, start: ClockTime, endClockMs: number, zone: Zone | undefined): Offset {
  if (start.offsetMs !== undefined) return { offsetMs: start.offsetMs, zone: 'printed' };
  return findOffset({ first: start.ms, last: endClockMs }, instantsOf(block.line), zone);
}
