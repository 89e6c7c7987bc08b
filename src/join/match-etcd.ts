// etcd's own record goes under the call that caused it: by key and time, never by time alone.

import { sum } from '../common/collections.ts';
import type { Period } from '../common/time.ts';
import { meaningOf, SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import { WAITS } from '../kubernetes/requests.ts';
import { storageKeyOf, storageKeysOfPath, withoutPrefix } from '../kubernetes/resources.ts';
import type { RecordOf } from '../model/record.ts';
import { nodesOf, periodOf } from '../model/trace.ts';
import { Candidates, closestPairs, encloses, theOnly } from './candidates.ts';
import { isHandler, link, type Piece, treeOf } from './piece.ts';

/** etcd may run on another machine. */
export const CLOCK_SKEW_MS = 20;
/** etcd begins on a call this soon after it was made. */
const SAME_START_MS = 10;

/** A time in which a request may have asked etcd for a key. */
interface KeyUse {
  caller: Piece;
  isWrite: boolean;
  /** When its calls are known to have begun. */
  startsMs: number[];
  /** When it was busy with something else. */
  gaps: Period[];
}

export function matchEtcd(pieces: Piece[], writes: RecordOf<'etcd-write'>[]): void {
  const records = pieces.filter(({ trace }) => trace.dialect === 'etcd');
  if (records.length === 0) return;
  const writeOf = findWrites(records, writes);
  const uses = new Candidates<KeyUse>();
  for (const caller of pieces.filter(isCaller)) addUses(caller, uses);

  for (const record of records) {
    const write = writeOf.get(record);
    if (write) record.records.push(write);
    const key = write?.key ?? keyOfRange(record);
    const period = write?.period ?? record.period;
    if (!key) continue;
    const fitting = uses
      .around(withoutPrefix(key), period, CLOCK_SKEW_MS)
      .filter(({ isWrite, gaps }) => (isWrite || !write) && !gaps.some((gap) => encloses(gap, period)));
    const beginning = fitting.filter(({ startsMs }) =>
      startsMs.some((ms) => Math.abs(ms - period.first) <= SAME_START_MS),
    );
    const caller = theOnly(
      fitting.map((use) => use.caller),
      (candidate) => beginning.some((use) => use.caller === candidate),
    );
    // A request that was not slow has no span to put it under.
    if (!caller?.access || caller.access.durationMs >= SLOW_REQUEST_MS) link(record, caller, 'key');
  }
}

/** A handler, a request that has none, or a storage call of the API server's own. */
function isCaller(piece: Piece): boolean {
  const { access, children, parent, trace } = piece;
  if (access) return !children.some(isHandler);
  return isHandler(piece) || (!parent && meaningOf(trace.root).role === 'storage');
}

/** A transaction's key is in the line that encloses it and starts nearest to it. */
function findWrites(records: Piece[], writes: RecordOf<'etcd-write'>[]): Map<Piece, RecordOf<'etcd-write'>> {
  const lines = new Candidates<RecordOf<'etcd-write'>>();
  for (const write of writes) lines.add(write.writer, write.period, write);
  const possible = records
    .filter(({ trace }) => trace.root.name === 'transaction')
    .flatMap((a) =>
      lines.around(a.trace.writer, a.period).map((b) => ({ a, b, gapMs: Math.abs(a.period.first - b.period.first) })),
    );
  return new Map(closestPairs(possible).map(({ a, b }) => [a, b]));
}

/** Every page of a list ends where the list does: /registry/pods/ runs to /registry/pods0. */
function keyOfRange({ trace: { root } }: Piece): string | undefined {
  return root.fields.get('range_end')?.replace(/0$/, '') || root.fields.get('range_begin');
}

function addUses(caller: Piece, uses: Candidates<KeyUse>): void {
  const spans = treeOf(caller).flatMap(({ trace }) => nodesOf(trace.root).map((node) => ({ trace, node })));
  const calls = spans.filter(({ node }) => meaningOf(node).role !== undefined && storageKeyOf(node));
  for (const { trace, node } of calls) {
    const period = node.estimated ? { ...periodOf(trace, node), last: periodOf(trace).last } : periodOf(trace, node);
    const startsMs = nodesOf(node).map((inner) => periodOf(trace, inner).first);
    uses.add(storageKeyOf(node) ?? '', period, { caller, isWrite: !meaningOf(node).isRead, startsMs, gaps: [] });
  }
  if (calls.length > 0) return;

  // No storage call with a key is logged, but the path says which it was.
  const { trace, period, access, parent } = caller;
  const first = period.first + sum(WAITS, (wait) => access?.waits[wait] ?? 0);
  const isElsewhere = (cause: string | undefined): boolean => cause === 'webhook' || cause === 'response';
  const gaps = spans
    .filter(({ node }) => isElsewhere(meaningOf(node).cause))
    .map((span) => periodOf(span.trace, span.node));
  const startsMs = [first, ...spans.map((span) => periodOf(span.trace, span.node).first)];
  const name = (parent ?? caller).trace.root.fields.get('name') || undefined;
  for (const key of storageKeysOfPath(trace.request?.path, name)) {
    uses.add(key, { first, last: period.last }, { caller, isWrite: trace.request?.method !== 'GET', startsMs, gaps });
  }
}
