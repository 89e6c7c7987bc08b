import { getOrAdd, intern } from '../common/collections.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import { endMsOf, startMsOf, type Trace } from '../model/trace.ts';
import type { Slices } from './causes.ts';
import { actionOf, clientOf } from './describe.ts';

/** What the report keeps of every block. Once a request has taken in its other blocks, it is one operation. */
export interface Operation {
  /** Epoch milliseconds. */
  start: number;
  end: number;
  action: string;
  client: string | undefined;
  /** `part` is work that runs inside a request but may be logged as a block of its own. */
  role: 'request' | 'part' | 'other';
  auditId: string | undefined;
  /** A request's resource; for a part without an audit id, text that the resource should be found in. */
  subject: string | undefined;
  slices: Slices;
  blocks: number;
  /** The request that this is a part of. */
  host: Operation | undefined;
}

/** Clocks are cut to milliseconds. */
const SLACK_MS = 2;
/** A part's request ends soon after it, so the search for it need not go far. */
const MOST_CANDIDATES = 500;

export function operationOf(trace: Trace, slices: Slices = []): Operation {
  const { role, subject } = roleOf(trace);
  const client = clientOf(trace);
  return {
    start: startMsOf(trace),
    end: endMsOf(trace),
    action: intern(actionOf(trace)),
    client: client && intern(client),
    role,
    auditId: trace.auditId,
    subject: subject && intern(subject),
    slices,
    blocks: 1,
    host: undefined,
  };
}

function roleOf({ root: { name, fields }, request, auditId }: Trace): Pick<Operation, 'role' | 'subject'> {
  if (request) return { role: 'request', subject: request.resource };
  const isPart = (meaningOf({ kind: 'block', name }).role ?? 'handler') !== 'handler';
  // An empty audit-id, where one is printed, says that no request is behind it.
  if (!isPart || (fields.has('audit-id') && !auditId)) return { role: 'other', subject: undefined };
  if (auditId) return { role: 'part', subject: undefined };
  const key = fields.get('key')?.split('/', 3).join('/');
  const subject = fields.get('resource') ?? fields.get('type') ?? key ?? name.replace(/, UID: .*/s, '');
  return { role: 'part', subject: subject.slice(0, 300).toLowerCase() };
}

/** Merges each part into its request, found by audit id or, before 1.26, by time and type. Sorted by start. */
export function mergeParts(blocks: Operation[]): Operation[] {
  const parts = blocks.filter(({ role }) => role === 'part');
  const requests =
    parts.length === 0 ? [] : blocks.filter(({ role }) => role === 'request').sort((a, b) => a.end - b.end);
  const byAuditId = new Map<string | undefined, Operation[]>();
  for (const { auditId } of parts) if (auditId) getOrAdd(byAuditId, auditId, () => []);
  for (const request of requests) byAuditId.get(request.auditId)?.push(request);

  for (const part of parts) {
    const host = findHost(part, byAuditId.get(part.auditId) ?? requests);
    if (!host) continue;
    part.host = host;
    host.blocks++;
    for (const value of part.slices) host.slices.push(value);
  }
  return blocks.filter(({ host }) => !host).sort((a, b) => a.start - b.start);
}

/** The tightest request around the part. */
function findHost(part: Operation, byEnd: Operation[]): Operation | undefined {
  const first = firstEndingAfter(byEnd, part.end - SLACK_MS);
  let best: Operation | undefined;
  for (const request of byEnd.slice(first, first + MOST_CANDIDATES)) {
    if (best && request.end - part.start > best.end - best.start) break;
    if (request.start > part.start + SLACK_MS || !(part.auditId || isOfType(part, request))) continue;
    if (!best || request.end - request.start < best.end - best.start) best = request;
  }
  return best;
}

function isOfType(part: Operation, { subject: resource, action }: Operation): boolean {
  const isReadPart = /^(?:List|Get|cacher)/.test(part.action);
  if (!resource || (!isReadPart && /^(?:Get|List)/.test(action))) return false;
  // `configmaps` against `*core.configmap`, and `networkpolicies` against `networkpolicy`.
  return part.subject?.includes(resource.replace(/(?:ie|e)?s$/, '')) === true;
}

function firstEndingAfter(byEnd: Operation[], ms: number): number {
  let [low, high] = [0, byEnd.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((byEnd[middle]?.end ?? ms) < ms) low = middle + 1;
    else high = middle;
  }
  return low;
}
