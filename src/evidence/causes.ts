import { getOrAdd, groupBy, largestFirst, memoise, sum } from '../common/collections.ts';
import { indexesOverlapping, lengthOf } from '../common/periods.ts';
import { shorten } from '../common/text.ts';
import { clamp, type Period } from '../common/time.ts';
import { CAUSE_IDS, type CauseId, meaningOf } from '../kubernetes/operations.ts';
import { type Request, tracesAndUnplacedIn } from '../model/request.ts';
import { durationMsOf, isMeasuredWait, periodOf, type Trace, type TraceNode } from '../model/trace.ts';

/** One of the table's causes, or a step that the table gives none. Its numbers are replaced by `#`. */
export type CauseKey = CauseId | `step "${string}"`;

export interface CauseTime {
  measuredMs: number;
  inferredMs: number;
  /** What one request's `inferredMs` rests on. */
  inferredFrom?: Inference;
}

/** The report has a sentence for each. */
export type Inference = 'estimated-time' | 'step-name' | 'no-step' | 'no-read' | 'etcd-amount';

/** A span's claim to its time, in epoch milliseconds. */
interface Claim extends Period {
  cause: CauseKey;
  inferredFrom?: Inference;
}

type Ranks = ReadonlyMap<CauseKey, number>;

const RANKS: Ranks = new Map(CAUSE_IDS.map((id, rank) => [id, rank]));
const NO_RANKS: Ranks = new Map();

/**
 * Where a request's time went. Each moment counts once: for the first of CAUSE_IDS that claims it, measured before
 * inferred. Other steps come after those, by `stepRanks` and then as printed. What no span claims is left out.
 */
export function causeTimesOf(request: Request, stepRanks: Ranks = NO_RANKS): Map<CauseKey, CauseTime> {
  const claims: Claim[] = [];
  for (const trace of tracesAndUnplacedIn(request)) {
    if (trace.dialect === 'etcd' && trace !== request.lead) claims.push(claimOfEtcd(trace));
    else addClaims(trace.root, trace, claims);
  }
  const rankOf = (cause: CauseKey): number => RANKS.get(cause) ?? RANKS.size + (stepRanks.get(cause) ?? stepRanks.size);
  const times = new Map<CauseKey, CauseTime>();
  const claimed: Period[] = [];
  for (const [cause, own] of [...groupBy(claims, ({ cause }) => cause)].sort(([a], [b]) => rankOf(a) - rankOf(b))) {
    const guesses = own.filter(({ inferredFrom }) => inferredFrom);
    const measuredMs = sum(own, (claim) => (claim.inferredFrom ? 0 : take(claimed, claim)));
    const inferredMs = sum(guesses, (claim) => take(claimed, claim));
    times.set(cause, { measuredMs, inferredMs, inferredFrom: largestFirst(guesses, lengthOf)[0]?.inferredFrom });
  }
  if (request.lead.root.kind === 'request') addAmounts(request.lead, times);
  return times;
}

/** An audit event's amounts have no place. What no span shows of one gets the time that is left, and then what was guessed. */
function addAmounts({ root, request }: Trace, times: Map<CauseKey, CauseTime>): void {
  const amountOf = (...names: string[]): number =>
    sum(names, (name) => Number(root.fields.get(`latency.${name}_ms`) ?? 0));
  const claimedFor = (causes: Iterable<CauseKey>): number =>
    sum(causes, (cause) => (times.get(cause)?.measuredMs ?? 0) + (times.get(cause)?.inferredMs ?? 0));
  const add = (cause: CauseId, basis: 'measuredMs' | 'inferredMs', unclaimedMs: number, guessed?: CauseTime): void => {
    const freeMs = clamp(durationMsOf(root) - claimedFor(times.keys()), 0, Math.max(0, unclaimedMs));
    const takenMs = clamp(unclaimedMs - freeMs, 0, guessed?.inferredMs ?? 0);
    if (guessed) guessed.inferredMs -= takenMs;
    if (freeMs + takenMs <= 0) return;
    const time = getOrAdd(times, cause, (): CauseTime => ({ measuredMs: 0, inferredMs: 0 }));
    if (basis === 'inferredMs' && freeMs + takenMs > time.inferredMs) time.inferredFrom = 'etcd-amount';
    time[basis] += freeMs + takenMs;
  };
  // Asking whether one user may act as another is a call to the authorizer.
  add('authorization', 'measuredMs', amountOf('impersonation'));
  const webhookMs = amountOf('mutating_webhook', 'validating_webhook') - claimedFor(['webhook']);
  add('webhook', 'measuredMs', webhookMs, times.get('write'));
  const etcdMs = amountOf('etcd') - claimedFor(['read', 'transaction', 'write']);
  // A write's amount may be of reads too.
  if (request?.method === 'GET') add('read', 'measuredMs', etcdMs, times.get('response'));
  else add('transaction', 'inferredMs', etcdMs);
  const decodeMs = amountOf('decode_response_object');
  // The API server decodes a list inside its storage read, so what etcd's amount leaves of that read is not etcd's.
  release(times.get('read'), Math.min(decodeMs, claimedFor(['read']) - amountOf('etcd')));
  add('decode', 'measuredMs', decodeMs, times.get('response'));
  const responseMs = amountOf('transform_response_object', 'serialize_response_object');
  const response = times.get('response');
  add('response', 'measuredMs', responseMs - (response?.measuredMs ?? 0), response ?? times.get('read'));
}

/** Gives up to `ms` of a cause's time back, what was guessed first. */
function release(time: CauseTime | undefined, ms: number): void {
  if (!time || ms <= 0) return;
  const guessedMs = Math.min(ms, time.inferredMs);
  time.inferredMs -= guessedMs;
  time.measuredMs -= ms - guessedMs;
}

/** To the request that waited for it, etcd's record is one piece. */
function claimOfEtcd(record: Trace): Claim {
  return { cause: record.root.name === 'range' ? 'read' : 'transaction', ...periodOf(record) };
}

function addClaims(node: TraceNode, trace: Trace, claims: Claim[]): void {
  const known = knownCauseOf(node, trace);
  if (node.end !== node.start && (known || node.kind === 'step')) {
    const { first, last } = periodOf(trace, node);
    claims.push({ cause: known ?? causeOfStep(node.name), first, last, inferredFrom: inferenceOf(node, known) });
  }
  for (const child of node.children) addClaims(child, trace, claims);
}

const causeOfStep = memoise((name): CauseKey => `step "${shorten(name, 60).replace(/\d+/g, '#')}"`);

function inferenceOf(node: TraceNode, known: CauseId | undefined): Inference | undefined {
  const { isInferred, causeIfNested } = meaningOf(node);
  if (known && isInferred) return node.kind === 'step' ? 'step-name' : known === causeIfNested ? 'no-read' : 'no-step';
  return node.estimated && !isMeasuredWait(node) ? 'estimated-time' : undefined;
}

function knownCauseOf(node: TraceNode, { root, request, incomplete }: Trace): CauseId | undefined {
  const { role, cause, onlyIf, readsOnError, causeIfNested } = meaningOf(node);
  // A handler's lack of steps says something only of a request that lost no line.
  if (role === 'handler' && (node !== root || !request || incomplete)) return undefined;
  if ((onlyIf?.hasNoSteps && node.children.length > 0) || onlyIf?.blockName?.test(root.name) === false)
    return undefined;
  // The field came with the nesting.
  if (causeIfNested && root.fields.has('scope')) return causeIfNested;
  return readsOnError?.test(node.error ?? '') ? 'read' : cause;
}

/** Merges a period into those that are `claimed`, which stay in order and apart. Returns how much of it was free. */
export function take(claimed: Period[], { first, last }: Period): number {
  const [from, to] = indexesOverlapping(claimed, { first, last });
  const touched = claimed.slice(from, to);
  const merged = {
    first: Math.min(first, touched[0]?.first ?? first),
    last: Math.max(last, touched.at(-1)?.last ?? last),
  };
  claimed.splice(from, to - from, merged);
  return merged.last - merged.first - sum(touched, (period) => period.last - period.first);
}
