import { groupBy } from '../common/collections.ts';
import { spanning } from '../common/periods.ts';
import { placeOf } from '../common/problem.ts';
import { shorten } from '../common/text.ts';
import { NANOS_PER_MILLI, roundMs } from '../common/time.ts';
import { labelOf } from '../evidence/describe.ts';
import { traceIdOf } from '../model/ids.ts';
import { spanNameOf } from '../model/names.ts';
import { handlerOf, type JoinedBy, type Request, tracesIn } from '../model/request.ts';
import { durationMsOf, isMeasuredWait, periodOf, startMsOf, type Trace, type TraceNode } from '../model/trace.ts';
import { SLACK_MS } from '../timing/step-times.ts';
import type { Bar, Waterfall } from './page/data.ts';

export const LONGEST_VALUE = 2000;

/** Lays out a request's traces on one axis, each part below the span that ran it. */
export function toWaterfall(request: Request): Waterfall {
  const { lead } = request;
  const handler = handlerOf(request);
  const traces = tracesIn(request);
  const partsBelow = groupBy(
    request.parts.toSorted((a, b) => startMsOf(a.trace) - startMsOf(b.trace)),
    ({ parent }) => parent,
  );
  const { first: start, last: end } = spanning(traces.map((trace) => periodOf(trace)));
  // A bar has no service, and `range` alone would not say whose it is.
  const nameOf = (node: TraceNode, trace: Trace): string =>
    (trace.dialect === 'etcd' && node === trace.root && trace !== lead ? 'etcd: ' : '') + spanNameOf(node, trace);
  const barsOf = (node: TraceNode, trace: Trace, depth: number, joinedBy?: JoinedBy): Bar[] => [
    {
      name: shorten(nameOf(node, trace), LONGEST_VALUE),
      kind: trace.dialect === 'etcd' ? 'etcd' : node.kind,
      depth,
      offsetMs: roundMs(startMsOf(trace) - start + node.start / NANOS_PER_MILLI),
      durationMs: roundMs(durationMsOf(node)),
      printedMs: printedMsOf(node),
      estimated: node.estimated || undefined,
      isLengthMeasured: isMeasuredWait(node) || undefined,
      source: node === trace.root ? sourceOf(trace) : undefined,
      joinedBy,
      error: node.error && shorten(node.error, LONGEST_VALUE),
      fields: [...node.fields].flatMap(([key, value]) => (value ? [[key, shorten(value, LONGEST_VALUE)]] : [])),
    },
    ...node.children.flatMap((child) => barsOf(child, trace, depth + 1)),
    ...(partsBelow.get(node) ?? []).flatMap((part) => barsOf(part.trace.root, part.trace, depth + 1, part.joinedBy)),
  ];
  return {
    name: labelOf(handler),
    start,
    durationMs: roundMs(end - start),
    number: handler.number,
    traceId: traceIdOf(request),
    place: placeOf(handler.position),
    incomplete: traces.some(({ incomplete }) => incomplete) || undefined,
    bars: barsOf(lead.root, lead, 0),
  };
}

function printedMsOf(node: TraceNode): number | undefined {
  if (node.printedDuration === undefined) return undefined;
  const printedMs = roundMs(node.printedDuration / NANOS_PER_MILLI);
  return printedMs - durationMsOf(node) > SLACK_MS ? printedMs : undefined;
}

function sourceOf({ number, dialect, position }: Trace): string {
  const numbered = number ? `${dialect === 'etcd' ? 'trace' : 'Trace'}[${number}]` : 'a block';
  const what = dialect === 'audit' ? 'an audit event' : dialect === 'httplog' ? 'an httplog line' : numbered;
  return `${what} at ${placeOf(position)}`;
}
