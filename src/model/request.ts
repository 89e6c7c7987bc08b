import type { Trace, TraceNode } from './trace.ts';

/** One operation, with all that the logs say of it. Any block that is no request's part stands as a request by itself. */
export interface Request {
  /** From its audit event or httplog line, or else its outermost block. */
  lead: Trace;
  /** What ran inside it, but was logged apart. A part comes after the one that it ran in. */
  parts: Part[];
  /** Its trace id. Undefined if it has none that is a UUID, or an earlier request had the same. */
  auditId: string | undefined;
  /** It is a call that two requests fit, so it stands alone. */
  isUnplaced?: boolean;
  /** It is the rest of a request that was given before, since a limit or a lagging log left the two apart. */
  isLate?: boolean;
  /** The calls of that kind that most likely ran in this request. Their time counts here, and only here. */
  unplaced?: Trace[];
  /** Set once fields have been dropped or hidden, since those may be what showed it. */
  waitedFor?: WaitedFor;
}

/** The stage that has most of a request's time. */
export interface WaitedFor {
  stage: string;
  isInferred: boolean;
}

export interface Part {
  trace: Trace;
  /** The span that ran it, in the lead or in another part. */
  parent: TraceNode;
  joinedBy: JoinedBy;
}

export type JoinedBy = 'audit-id' | 'key' | 'time';

/** A block as it stands without joining. */
export function alone(trace: Trace): Request {
  return { lead: trace, parts: [], auditId: trace.auditId };
}

export function tracesIn({ lead, parts }: Request): Trace[] {
  const traces = [lead];
  for (const { trace } of parts) traces.push(trace);
  return traces;
}

export function blocksOf(request: Request): Trace[] {
  return tracesIn(request).filter(({ root }) => root.kind === 'block');
}

/** What people know a request by: its handler's block, if it has one. */
export function handlerOf({ lead, parts }: Request): Trace {
  return lead.root.kind === 'request' ? (parts.find(({ trace }) => trace.request)?.trace ?? lead) : lead;
}

/** Why it failed, if it did. The handler's error says more than a status does. */
export function failureOf(request: Request): string | undefined {
  return handlerOf(request).root.error ?? request.lead.root.error;
}

/** With the calls that most likely ran in it, but stand apart. */
export function tracesAndUnplacedIn(request: Request): Trace[] {
  return request.unplaced ? [...tracesIn(request), ...request.unplaced] : tracesIn(request);
}
