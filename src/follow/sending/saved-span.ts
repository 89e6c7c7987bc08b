// The spool holds spans and not requests, since the shape of a span is promised already.

import { type SpanContext, TraceFlags } from '@opentelemetry/api';
import { resourceFromAttributes } from '@opentelemetry/resources';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import * as v from 'valibot';
import { memoise } from '../../common/collections.ts';
import { plainSpan } from '../../spans/plain-span.ts';

const TraceId = v.pipe(v.string(), v.hexadecimal(), v.length(32));
const SpanId = v.pipe(v.string(), v.hexadecimal(), v.length(16));
const Time = v.strictTuple([v.number(), v.number()]);
const Attributes = v.record(v.string(), v.union([v.string(), v.number(), v.boolean()]));

/** Every later release must read this shape. */
export const SavedSpan = v.object({
  traceId: TraceId,
  spanId: SpanId,
  parentSpanId: v.optional(SpanId),
  name: v.string(),
  kind: v.number(),
  startTime: Time,
  endTime: Time,
  duration: Time,
  status: v.object({ code: v.number(), message: v.optional(v.string()) }),
  attributes: Attributes,
  resource: Attributes,
  events: v.optional(v.array(v.object({ name: v.string(), time: Time, attributes: v.optional(Attributes) }))),
  links: v.optional(v.array(v.object({ traceId: TraceId, spanId: SpanId, attributes: v.optional(Attributes) }))),
});

/** Exporters group spans by the identity of their Resource. */
const resourceOf = memoise((json) => resourceFromAttributes(JSON.parse(json)));

export function saveSpan(span: ReadableSpan): Record<keyof typeof SavedSpan.entries, unknown> {
  const { name, kind, startTime, endTime, duration, status, attributes, resource, parentSpanContext } = span;
  const { traceId, spanId } = span.spanContext();
  const links = span.links.map(({ context, attributes }) => ({
    traceId: context.traceId,
    spanId: context.spanId,
    attributes,
  }));
  return {
    traceId,
    spanId,
    parentSpanId: parentSpanContext?.spanId,
    name,
    kind,
    startTime,
    endTime,
    duration,
    status,
    attributes,
    resource: resource.attributes,
    events: span.events.length > 0 ? span.events : undefined,
    links: links.length > 0 ? links : undefined,
  };
}

export function restoreSpan(saved: v.InferOutput<typeof SavedSpan>): ReadableSpan {
  const { traceId, spanId, parentSpanId, resource, links } = saved;
  return plainSpan(contextOf(traceId, spanId), {
    ...saved,
    parentSpanContext: parentSpanId === undefined ? undefined : contextOf(traceId, parentSpanId),
    resource: resourceOf(JSON.stringify(resource)),
    links: links?.map((link) => ({ context: contextOf(link.traceId, link.spanId), attributes: link.attributes })),
  });
}

function contextOf(traceId: string, spanId: string): SpanContext {
  return { traceId, spanId, traceFlags: TraceFlags.SAMPLED };
}
