import {
  type Attributes,
  type HrTime,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
} from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { NANOS_PER_MILLI, SECOND_MS } from '../common/time.ts';
import { waitedForIn } from '../evidence/waited-for.ts';
import { isRemoteCall, meaningOf } from '../kubernetes/operations.ts';
import { type BlockIds, idsOf } from '../model/ids.ts';
import { spanNameOf } from '../model/names.ts';
import type { Part, Request, WaitedFor } from '../model/request.ts';
import type { Trace, TraceNode } from '../model/trace.ts';
import { attributesOf } from './attributes.ts';
import { plainSpan } from './plain-span.ts';
import { createResources } from './resource.ts';

export interface SpanSettings {
  /** Resource attributes that beat those the log shows. */
  resource?: Record<string, string>;
  /** Whole milliseconds to move every span by. */
  shiftMs?: number;
}

export type ToSpans = (request: Request) => ReadableSpan[];

const NANOS_PER_SECOND = 1e9;
const UNSET = { code: SpanStatusCode.UNSET };

interface Parent {
  context: SpanContext;
  trace: Trace;
}

export function createToSpans({ resource: overrides = {}, shiftMs = 0 }: SpanSettings): ToSpans {
  const resourceOf = createResources(overrides);

  return (request) => {
    const { lead, parts, auditId } = request;
    const spans: ReadableSpan[] = [];
    const parents = new Map<TraceNode, Parent>();
    const leadIds = idsOf({ identity: lead.identity, auditId }, shiftMs);
    const { traceId } = leadIds;

    function addTrace(trace: Trace, { spanId }: BlockIds, part?: Part): void {
      const resource = resourceOf(trace.origin);
      const startMs = trace.start.ms + shiftMs;
      const seconds = Math.floor(startMs / SECOND_MS);
      const nanos = (startMs % SECOND_MS) * NANOS_PER_MILLI + trace.start.nanos;
      const caller = part && parents.get(part.parent);
      const firstPlace = spans.length;

      function add(node: TraceNode, parent: SpanContext | undefined): void {
        const context = { traceId, spanId: spanId(spans.length - firstPlace), traceFlags: TraceFlags.SAMPLED };
        const attributes = attributesOf(node, trace);
        if (part && node === trace.root) attributes['klogtrace.joined_by'] = part.joinedBy;
        if (node === lead.root) addWaitedFor(attributes, request.waitedFor ?? waitedForIn(request));
        if (shiftMs) attributes['klogtrace.shift_ms'] = shiftMs;
        for (const key of trace.droppedAttributes ?? []) delete attributes[key];
        if (parts.length > 0) parents.set(node, { context, trace });
        spans.push(
          plainSpan(context, {
            name: spanNameOf(node, trace),
            // The rest of a request that has been sent, with its SERVER span.
            kind:
              request.isLate && node === lead.root && lead.request
                ? SpanKind.INTERNAL
                : kindOf(node, trace, caller?.trace),
            parentSpanContext: parent,
            startTime: hrTime(seconds, nanos + node.start),
            endTime: hrTime(seconds, nanos + node.end),
            duration: hrTime(0, node.end - node.start),
            status: node.error === undefined ? UNSET : { code: SpanStatusCode.ERROR, message: node.error || undefined },
            attributes,
            resource,
          }),
        );
        for (const child of node.children) add(child, context);
      }
      add(trace.root, caller?.context);
    }

    addTrace(lead, leadIds);
    for (const part of parts) addTrace(part.trace, idsOf(part.trace, shiftMs), part);
    return spans;
  };
}

function addWaitedFor(attributes: Attributes, waitedFor: WaitedFor | undefined): void {
  if (waitedFor) attributes['klogtrace.waited_for'] = waitedFor.stage;
  if (waitedFor?.isInferred) attributes['klogtrace.waited_for_inferred'] = true;
}

/** A server has one SERVER span for a request: the outermost that it logged. */
function kindOf(node: TraceNode, { root, request, writer, dialect }: Trace, caller: Trace | undefined): SpanKind {
  const isServed = dialect === 'etcd' ? caller !== undefined : request !== undefined && caller?.writer !== writer;
  if (node === root && isServed) return SpanKind.SERVER;
  return isRemoteCall(meaningOf(node)) ? SpanKind.CLIENT : SpanKind.INTERNAL;
}

export function hrTime(seconds: number, nanos: number): HrTime {
  const rest = nanos % NANOS_PER_SECOND;
  return [seconds + Math.round((nanos - rest) / NANOS_PER_SECOND), Math.floor(rest)];
}
