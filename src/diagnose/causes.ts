import { firstWhere, getOrAdd, groupBy, sum } from '../common/collections.ts';
import { shorten } from '../common/text.ts';
import type { Period } from '../common/time.ts';
import { CAUSE_IDS, type CauseId, meaningOf } from '../kubernetes/operations.ts';
import { handlerOf, type Request, tracesIn } from '../model/request.ts';
import { durationMsOf, periodOf, type Trace, type TraceNode } from '../model/trace.ts';

/** One of the table's causes, or a step that the table gives none. Its numbers are replaced by `#`. */
export type CauseKey = CauseId | `step "${string}"`;

export interface CauseTime {
  measuredMs: number;
  inferredMs: number;
}

/** A span's claim to its time, in epoch milliseconds. */
interface Claim extends Period {
  cause: CauseKey;
  isInferred: boolean;
}

/**
 * Where a request's time went. Each moment counts once: for the first of CAUSE_IDS that claims it, measured before
 * inferred. Other steps come after those, in `stepOrder` and then as printed. What no span claims is left out.
 */
export function causesOf(request: Request, stepOrder: Iterable<CauseKey> = []): Map<CauseKey, CauseTime> {
  const claims = [...tracesIn(request), ...(request.unplaced ?? [])].flatMap((trace) =>
    trace.dialect === 'etcd' && trace !== request.lead ? claimOfEtcd(trace) : claimsOf(trace.root, trace),
  );
  const byCause = groupBy(claims, ({ cause }) => cause);
  const times = new Map<CauseKey, CauseTime>();
  const claimed: Period[] = [];
  for (const cause of new Set([...CAUSE_IDS, ...stepOrder, ...byCause.keys()])) {
    const own = byCause.get(cause);
    if (!own) continue;
    const measuredMs = sum(own, (claim) => (claim.isInferred ? 0 : take(claimed, claim)));
    const inferredMs = sum(own, (claim) => (claim.isInferred ? take(claimed, claim) : 0));
    times.set(cause, { measuredMs, inferredMs });
  }
  const hasBlock = handlerOf(request).root.kind === 'block';
  if (!hasBlock) addAmounts(request.lead, times);
  return times;
}

/** Without a block, an audit event's amounts are all there is. They have no place, so each gets what is left of it. */
function addAmounts({ root, request }: Trace, times: Map<CauseKey, CauseTime>): void {
  const amountOf = (...names: string[]): number =>
    sum(names, (name) => Number(root.fields.get(`latency.${name}_ms`) ?? 0));
  const claimedFor = (causes: Iterable<CauseKey>): number =>
    sum(causes, (cause) => (times.get(cause)?.measuredMs ?? 0) + (times.get(cause)?.inferredMs ?? 0));
  // A write's amount may be of reads too.
  const isRead = request?.method === 'GET';
  const amounts: [CauseId, keyof CauseTime, ms: number][] = [
    ['webhook', 'measuredMs', amountOf('mutating_webhook', 'validating_webhook')],
    [
      isRead ? 'read' : 'transaction',
      isRead ? 'measuredMs' : 'inferredMs',
      amountOf('etcd') - claimedFor(['read', 'transaction']),
    ],
    ['response', 'measuredMs', amountOf('transform_response_object', 'serialize_response_object')],
  ];
  for (const [cause, basis, amountMs] of amounts) {
    const ms = Math.min(amountMs, durationMsOf(root) - claimedFor(times.keys()));
    if (ms > 0) getOrAdd(times, cause, () => ({ measuredMs: 0, inferredMs: 0 }))[basis] += ms;
  }
}

/** To the request that waited for it, etcd's record is one piece. */
function claimOfEtcd(record: Trace): Claim {
  return { cause: record.root.name === 'range' ? 'read' : 'transaction', isInferred: false, ...periodOf(record) };
}

function claimsOf(node: TraceNode, trace: Trace): Claim[] {
  const inside = node.children.flatMap((child) => claimsOf(child, trace));
  const known = knownCauseOf(node, trace);
  if (node.end === node.start || (!known && node.kind !== 'step')) return inside;
  const cause = known ?? `step "${shorten(node.name, 60).replace(/\d+/g, '#')}"`;
  const isGuess = node.estimated && !(node.kind === 'phase' && node.fields.has('measured'));
  const isInferred = isGuess || (known !== undefined && meaningOf(node).isInferred === true);
  return [{ cause, isInferred, ...periodOf(trace, node) }, ...inside];
}

function knownCauseOf(node: TraceNode, { root, request, incomplete }: Trace): CauseId | undefined {
  const { role, cause, onlyIf, readsOnError } = meaningOf(node);
  // A handler's lack of steps says something only of a request that lost no line.
  if (role === 'handler' && (node !== root || !request || incomplete)) return undefined;
  if ((onlyIf?.hasNoSteps && node.children.length > 0) || onlyIf?.blockName?.test(root.name) === false)
    return undefined;
  return readsOnError?.test(node.error ?? '') ? 'read' : cause;
}

/** Merges a period into those that are `claimed`, which stay in order and apart. Returns how much of it was free. */
function take(claimed: Period[], { first, last }: Period): number {
  const from = firstWhere(claimed.length, (index) => (claimed[index]?.last ?? first) >= first);
  const to = firstWhere(claimed.length, (index) => (claimed[index]?.first ?? last) > last);
  const touched = claimed.slice(from, to);
  const merged = {
    first: Math.min(first, touched[0]?.first ?? first),
    last: Math.max(last, touched.at(-1)?.last ?? last),
  };
  claimed.splice(from, to - from, merged);
  return merged.last - merged.first - sum(touched, (period) => period.last - period.first);
}
