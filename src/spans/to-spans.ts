import { type HrTime, type SpanContext, SpanKind, SpanStatusCode, TraceFlags } from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { NANOS_PER_MILLI, SECOND_MS } from '../common/time.ts';
import { isRemoteCall, meaningOf } from '../kubernetes/operations.ts';
import type { Trace, TraceNode } from '../model/trace.ts';
import { attributesOf } from './attributes.ts';
import { idsOf } from './ids.ts';
import { spanNameOf } from './names.ts';
import { createResources } from './resource.ts';

export interface SpanSettings {
  /** Resource attributes that beat those the log shows. */
  resource?: Record<string, string>;
  /** Whole milliseconds to move every span by. */
  shiftMs?: number;
  /** Attributes to leave out. */
  dropped?: ReadonlySet<string>;
}

export type ToSpans = (trace: Trace) => ReadableSpan[];

const NANOS_PER_SECOND = 1e9;
// Without a version, so that a span sent again after an upgrade is still identical.
const SCOPE = { name: 'klogtrace' };
const UNSET = { code: SpanStatusCode.UNSET };
const NONE: never[] = [];

/** Spans are plain objects for the exporters. The SDK's Tracer would sample, cap and drop them. */
export function createToSpans({ resource: overrides = {}, shiftMs = 0, dropped }: SpanSettings): ToSpans {
  const resourceOf = createResources(overrides);
  return (trace) => {
    const { traceId, spanId } = idsOf(trace, shiftMs);
    const resource = resourceOf(trace.origin);
    const startMs = trace.start.ms + shiftMs;
    const seconds = Math.floor(startMs / SECOND_MS);
    const nanos = (startMs % SECOND_MS) * NANOS_PER_MILLI + trace.start.nanos;
    const spans: ReadableSpan[] = [];

    function add(node: TraceNode, parent: SpanContext | undefined): void {
      const context: SpanContext = { traceId, spanId: spanId(spans.length), traceFlags: TraceFlags.SAMPLED };
      const attributes = attributesOf(node, trace);
      if (shiftMs) attributes['klogtrace.shift_ms'] = shiftMs;
      for (const key of dropped ?? NONE) delete attributes[key];
      spans.push({
        name: spanNameOf(node, trace),
        kind: kindOf(node, trace),
        spanContext: () => context,
        parentSpanContext: parent,
        startTime: hrTime(seconds, nanos + node.start),
        endTime: hrTime(seconds, nanos + node.end),
        duration: hrTime(0, node.end - node.start),
        status: node.error === undefined ? UNSET : { code: SpanStatusCode.ERROR, message: node.error || undefined },
        attributes,
        resource,
        instrumentationScope: SCOPE,
        ended: true,
        links: NONE,
        events: NONE,
        droppedAttributesCount: 0,
        droppedEventsCount: 0,
        droppedLinksCount: 0,
      });
      for (const child of node.children) add(child, context);
    }

    add(trace.root, undefined);
    return spans;
  };
}

function kindOf(node: TraceNode, { request }: Trace): SpanKind {
  if (node.kind === 'block' && request) return SpanKind.SERVER;
  return isRemoteCall(meaningOf(node)) ? SpanKind.CLIENT : SpanKind.INTERNAL;
}

function hrTime(seconds: number, nanos: number): HrTime {
  const rest = nanos % NANOS_PER_SECOND;
  return [seconds + Math.round((nanos - rest) / NANOS_PER_SECOND), Math.floor(rest)];
}
