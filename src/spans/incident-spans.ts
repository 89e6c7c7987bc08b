// An incident as a trace: a root that links to its worst requests, and each condition under the one that led to it.

import { basename } from 'node:path';
import {
  type Attributes,
  type HrTime,
  type Link,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
} from '@opentelemetry/api';
import type { ReadableSpan, TimedEvent } from '@opentelemetry/sdk-trace-base';
import { NANOS_PER_MILLI, type Period, SECOND_MS } from '../common/time.ts';
import { type IdSource, idsOf } from '../model/ids.ts';
import type { TimedLine } from '../model/incident.ts';
import type { ConditionStep, IncidentTrace, Traceable, WorstRequest } from '../model/incident-trace.ts';
import { plainSpan } from './plain-span.ts';
import { createResources } from './resource.ts';
import { createToSpans, hrTime, type SpanSettings } from './to-spans.ts';

export const INCIDENT_SERVICE = 'incidents';
/**
 * An effect often outlasts its cause. Jaeger takes a child outside its parent for clock skew, and warns or moves it,
 * unless both have one address. These spans are all on one clock and of no one machine, so they get the unspecified
 * address. Jaeger 2 reads the first key, and Jaeger 1 the second.
 */
const ONE_CLOCK = { 'host.ip': '0.0.0.0', ip: '0.0.0.0' };
const MOST_USERS = 10;

/** The spans of each trace, parents first. */
export type ToTraces = (traceable: Traceable) => ReadableSpan[][];

export function createToTraces(settings: SpanSettings): ToTraces {
  const toSpans = createToSpans(settings);
  const tracesOf = createIncidentToTraces(settings);
  return ({ requests, incidents }) => [...requests.map(toSpans), ...incidents.flatMap(tracesOf)];
}

/** Gives the traces of the quick requests that an incident links to, and last the incident's own. */
export function createIncidentToTraces(settings: SpanSettings): (incident: IncidentTrace) => ReadableSpan[][] {
  const { resource: overrides, shiftMs = 0 } = settings;
  const toSpans = createToSpans(settings);
  const resourceOf = createResources({ ...ONE_CLOCK, ...overrides, 'service.name': INCIDENT_SERVICE });
  return (incident) => {
    const quick = incident.worstRequests.flatMap((request) => request.quick ?? []);
    return [...quick.map(toSpans), spansOf(incident, resourceOf(incident.origin), shiftMs)];
  };
}

export function traceIdOfIncident({ identity }: Pick<IncidentTrace, 'identity'>, shiftMs = 0): string {
  return idsOf({ identity, auditId: undefined }, shiftMs).traceId;
}

function spansOf(incident: IncidentTrace, resource: ReadableSpan['resource'], shiftMs: number): ReadableSpan[] {
  const { conditions, worstRequests, harm, title, droppedAttributes = [] } = incident;
  const traceId = traceIdOfIncident(incident, shiftMs);
  const contextIn = (identity: string): SpanContext => ({
    ...contextOf({ identity, auditId: undefined }, shiftMs),
    traceId,
  });
  const shown = (attributes: Attributes): Attributes =>
    Object.fromEntries(
      Object.entries(attributes).filter(
        ([key, value]) => value !== undefined && value !== '' && !droppedAttributes.includes(key),
      ),
    );
  const common = (period: Period, attributes: Attributes) => ({
    kind: SpanKind.INTERNAL,
    ...timesOf(period, shiftMs),
    attributes: shown({ ...attributes, 'klogtrace.shift_ms': shiftMs || undefined }),
    resource,
  });
  const linkTo = (request: WorstRequest): Link => ({
    context: contextOf(request, shiftMs),
    attributes: shown({ 'klogtrace.failed': request.hasFailed, 'klogtrace.duration_ms': request.durationMs }),
  });
  const eventOf = ({ text, note, file, line, atMs }: TimedLine): TimedEvent => ({
    name: text,
    time: timeAt(atMs + shiftMs),
    // Not its path, which depends on where the command was run.
    attributes: shown({ 'log.file.name': basename(file), 'klogtrace.line': line, 'klogtrace.note': note }),
  });
  const spansUnder = (parent: string, steps: ConditionStep[]): ReadableSpan[] =>
    steps.flatMap((step) => [
      plainSpan(contextIn(step.identity), {
        ...common(step, attributesOfCondition(step)),
        name: step.title,
        parentSpanContext: contextIn(parent),
        status: { code: SpanStatusCode.UNSET },
        events: step.lines.toSorted((a, b) => a.atMs - b.atMs).map(eventOf),
      }),
      ...spansUnder(
        step.identity,
        conditions.filter(({ ledToBy }) => ledToBy === step.identity),
      ),
    ]);

  const root = plainSpan(contextIn(incident.identity), {
    ...common(incident, attributesOfIncident(incident)),
    name: title,
    parentSpanContext: undefined,
    status: harm === 'failures' ? { code: SpanStatusCode.ERROR, message: title } : { code: SpanStatusCode.UNSET },
    links: worstRequests.map(linkTo),
  });
  const roots = conditions.filter(({ ledToBy }) => !conditions.some(({ identity }) => identity === ledToBy));
  return [root, ...spansUnder(incident.identity, roots)];
}

function attributesOfIncident(incident: IncidentTrace): Attributes {
  const { cause, harm, impact, mayGoOn, earlier, summary, leads, next } = incident;
  const users = impact.users.slice(0, MOST_USERS).map(({ name }) => name);
  return {
    'klogtrace.kind': 'incident',
    'klogtrace.cause': cause.id,
    'klogtrace.condition': cause.condition,
    'klogtrace.culprit': cause.culprit,
    'klogtrace.basis': cause.basis,
    'klogtrace.harm': harm,
    'klogtrace.may_go_on': mayGoOn || undefined,
    'klogtrace.earlier_trace_id': earlier && traceIdOfIncident({ identity: earlier }),
    'klogtrace.impact.requests': impact.requests,
    'klogtrace.impact.slow': impact.slow,
    'klogtrace.impact.server_errors': impact.serverErrors,
    'klogtrace.impact.throttled': impact.throttled,
    'klogtrace.impact.unauthorized': impact.unauthorized,
    'klogtrace.impact.users': users.join(', '),
    'klogtrace.summary': summary,
    'klogtrace.leads': leads,
    'klogtrace.next': next,
  };
}

function attributesOfCondition({ id, subject, basis, summary }: ConditionStep): Attributes {
  return {
    'klogtrace.kind': 'condition',
    'klogtrace.condition': id,
    'klogtrace.subject': subject,
    'klogtrace.basis': basis,
    'klogtrace.summary': summary,
  };
}

/** That of the first span that is made of it. */
function contextOf(source: IdSource, shiftMs: number): SpanContext {
  const { traceId, spanId } = idsOf(source, shiftMs);
  return { traceId, spanId: spanId(0), traceFlags: TraceFlags.SAMPLED };
}

function timesOf({ first, last }: Period, shiftMs: number): Pick<ReadableSpan, 'startTime' | 'endTime' | 'duration'> {
  const duration = timeAt(Math.floor(last) - Math.floor(first));
  return { startTime: timeAt(first + shiftMs), endTime: timeAt(last + shiftMs), duration };
}

/** To the millisecond, as the report gives it. */
function timeAt(ms: number): HrTime {
  return hrTime(Math.floor(ms / SECOND_MS), Math.floor(ms % SECOND_MS) * NANOS_PER_MILLI);
}
