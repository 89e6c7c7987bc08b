import { firstWhere, groupBy } from '../common/collections.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import { endMsOf, startMsOf, type Trace, type TraceNode } from '../model/trace.ts';

/** Clocks are cut to milliseconds. */
const SLACK_MS = 2;
/** A part's request ends soon after it, so the search for it need not go far. */
const MOST_CANDIDATES = 500;

/** Whether a block is work that runs inside a request. An empty audit-id says that no request is behind it. */
export function isPart({ root, auditId }: Trace): boolean {
  const { role = 'handler' } = meaningOf(root);
  return role !== 'handler' && (auditId !== undefined || !root.fields.has('audit-id'));
}

/** The request of each part that has one: found by audit id or, before 1.26, by time and type. */
export function findLeads(blocks: Trace[]): Map<Trace, Trace> {
  const parts = blocks.filter((block) => isPart(block) && !block.longRunning);
  const requests = parts.length === 0 ? [] : blocks.filter(({ request, longRunning }) => request && !longRunning);
  requests.sort((a, b) => endMsOf(a) - endMsOf(b));
  const byWriter = groupBy(requests, ({ writer }) => writer);
  const byAuditId = groupBy(requests, ({ writer, auditId }) => `${auditId} ${writer}`);
  const leads = new Map<Trace, Trace>();
  for (const part of parts) {
    const candidates = part.auditId ? byAuditId.get(`${part.auditId} ${part.writer}`) : byWriter.get(part.writer);
    const lead = tightestAround(part, candidates ?? []);
    if (lead) leads.set(part, lead);
  }
  return leads;
}

function tightestAround(part: Trace, byEnd: Trace[]): Trace | undefined {
  const start = startMsOf(part);
  const first = firstWhere(byEnd.length, (index) => endMsOf(byEnd[index] ?? part) >= endMsOf(part) - SLACK_MS);
  const type = typeOf(part.root);
  let best: Trace | undefined;
  let bestMs = Infinity;
  for (const request of byEnd.slice(first, first + MOST_CANDIDATES)) {
    if (endMsOf(request) - start > bestMs) break;
    const lengthMs = endMsOf(request) - startMsOf(request);
    if (startMsOf(request) > start + SLACK_MS || lengthMs >= bestMs) continue;
    if (!part.auditId && !mayRunIn(request, part, type)) continue;
    best = request;
    bestMs = lengthMs;
  }
  return best;
}

/** Text that the resource of the part's request should be found in. */
function typeOf({ name, fields }: TraceNode): string {
  const key = fields.get('key')?.split('/', 3).join('/');
  const type = fields.get('resource') ?? fields.get('type') ?? key ?? name.replace(/, UID: .*/s, '');
  return type.slice(0, 300).toLowerCase();
}

function mayRunIn({ root, request }: Trace, part: Trace, type: string): boolean {
  if (!request?.resource || (meaningOf(root).isRead && !meaningOf(part.root).isRead)) return false;
  // `configmaps` against `*core.configmap`, and `networkpolicies` against `networkpolicy`.
  return type.includes(request.resource.replace(/(?:ie|e)?s$/, ''));
}
