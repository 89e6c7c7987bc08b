import { placeOf } from '../common/problem.ts';
import { shorten } from '../common/text.ts';
import { NANOS_PER_MILLI, roundMs } from '../common/time.ts';
import { clientOf, labelOf } from '../diagnose/describe.ts';
import { blocksOf, type Request } from '../model/request.ts';
import { durationMsOf, endMsOf, startMsOf, type Trace, type TraceNode } from '../model/trace.ts';
import { idsOf } from '../spans/ids.ts';
import { spanNameOf } from '../spans/names.ts';
import type { Bar, Waterfall } from './page/data.ts';

const LONGEST_VALUE = 2000;

/** Lays out a request's blocks on one axis, with its parts inside its lead. */
export function toWaterfall(request: Request): Waterfall {
  const { lead } = request;
  const blocks = blocksOf(request);
  const parts = request.parts.toSorted((a, b) => startMsOf(a) - startMsOf(b));
  const start = blocks.reduce((earliest, block) => Math.min(earliest, startMsOf(block)), Infinity);
  const end = blocks.reduce((latest, block) => Math.max(latest, endMsOf(block)), 0);
  const barsOf = (node: TraceNode, trace: Trace, depth: number): Bar[] => [
    {
      name: shorten(spanNameOf(node, trace), LONGEST_VALUE),
      kind: node.kind,
      depth,
      offsetMs: roundMs(startMsOf(trace) - start + node.start / NANOS_PER_MILLI),
      durationMs: roundMs(durationMsOf(node)),
      estimated: node.estimated || undefined,
      error: node.error && shorten(node.error, LONGEST_VALUE),
      fields: [...node.fields].flatMap(([key, value]) => (value ? [[key, shorten(value, LONGEST_VALUE)]] : [])),
    },
    ...node.children.flatMap((child) => barsOf(child, trace, depth + 1)),
  ];
  return {
    name: labelOf(lead),
    client: clientOf(lead),
    start,
    durationMs: roundMs(end - start),
    number: lead.number,
    traceId: idsOf(lead).traceId,
    place: placeOf(lead.position),
    incomplete: blocks.some(({ incomplete }) => incomplete) || undefined,
    bars: [...barsOf(lead.root, lead, 0), ...parts.flatMap((part) => barsOf(part.root, part, 1))],
  };
}
