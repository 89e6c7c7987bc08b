import { type SpanContext, TraceFlags } from '@opentelemetry/api';
import { resourceFromAttributes } from '@opentelemetry/resources';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import * as v from 'valibot';
import { memoise } from '../../common/collections.ts';
import { withoutSecrets } from '../../redact/secrets.ts';
import { plainSpan } from '../../spans/plain-span.ts';

const SpanId = v.pipe(v.string(), v.hexadecimal(), v.length(16));
const Time = v.strictTuple([v.number(), v.number()]);
const Attributes = v.record(v.string(), v.union([v.string(), v.number(), v.boolean()]));

/** Every later release must read this shape. */
export const SavedSpan = v.object({
  traceId: v.pipe(v.string(), v.hexadecimal(), v.length(32)),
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
});

/** Exporters group spans by the identity of their Resource. */
const resourceOf = memoise((json) => resourceFromAttributes(JSON.parse(json)));

export function saveSpan(span: ReadableSpan): Record<keyof typeof SavedSpan.entries, unknown> {
  const { name, kind, startTime, endTime, duration, status, attributes, resource, parentSpanContext } = span;
  const { traceId, spanId } = span.spanContext();
  const ids = { traceId, spanId, parentSpanId: parentSpanContext?.spanId };
  return { ...ids, name, kind, startTime, endTime, duration, status, attributes, resource: resource.attributes };
}

/** An earlier release wrote its spans with their secrets. */
export function restoreSpan(saved: v.InferOutput<typeof SavedSpan>): ReadableSpan {
  const { traceId, spanId, parentSpanId, resource, name, status, attributes } = saved;
  const shown = {
    name: withoutSecrets(name),
    status: status.message ? { ...status, message: withoutSecrets(status.message) } : status,
    attributes: Object.fromEntries(
      Object.entries(attributes).map(([key, value]) => [
        key,
        typeof value === 'string' ? withoutSecrets(value) : value,
      ]),
    ),
  };
  const contextOf = (id: string): SpanContext => ({ traceId, spanId: id, traceFlags: TraceFlags.SAMPLED });
  const parentSpanContext = parentSpanId === undefined ? undefined : contextOf(parentSpanId);
  return plainSpan(contextOf(spanId), {
    ...saved,
    ...shown,
    parentSpanContext,
    resource: resourceOf(JSON.stringify(resource)),
  });
}
