// Spans are plain objects for the exporters. The SDK's Tracer would sample, cap and drop them.

import type { SpanContext } from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';

type Content = Pick<
  ReadableSpan,
  'name' | 'kind' | 'parentSpanContext' | 'startTime' | 'endTime' | 'duration' | 'status' | 'attributes' | 'resource'
> &
  Partial<Pick<ReadableSpan, 'events' | 'links'>>;

// Without a version, so that a span sent again after an upgrade is still identical.
const SCOPE = { name: 'klogtrace' };
const NONE: never[] = [];

export function plainSpan(context: SpanContext, content: Content): ReadableSpan {
  const { name, kind, parentSpanContext, startTime, endTime, duration, status, attributes, resource } = content;
  return {
    name,
    kind,
    spanContext: () => context,
    parentSpanContext,
    startTime,
    endTime,
    duration,
    status,
    attributes,
    resource,
    instrumentationScope: SCOPE,
    ended: true,
    links: content.links ?? NONE,
    events: content.events ?? NONE,
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}
