import { flatMap, groupBy } from '../common/collections.ts';
import type { Period } from '../common/time.ts';
import type { LogRecord, RecordOf } from '../model/record.ts';
import { periodOf } from '../model/trace.ts';
import { momentAt } from './candidates.ts';
import { matchEtcd } from './match-etcd.ts';
import { matchFailures } from './match-failures.ts';
import { matchHandlers, matchProxied, wholesById } from './match-handlers.ts';
import { matchListFailures } from './match-list-failures.ts';
import { matchParts } from './match-parts.ts';
import { isPart, latestEndOf, type Piece, pieceOf, treeOf, unplacedIn } from './piece.ts';
import { wholeRequestsOf } from './whole-requests.ts';

/** Records that belong together, and so are let go together. */
export interface Group {
  /** Undefined for a line that speaks of no piece. */
  top: Piece | undefined;
  records: LogRecord[];
  /** When the last of them ended, at the latest. */
  endMs: number;
  /** The rest of its request was given before it came. */
  isLate?: boolean;
}

/**
 * Puts each dated record in one group. It changes none of them, so it can be done again when more have come.
 * `ambiguous` are the calls that are known to fit a request that is not among the records, too.
 */
export function assemble(records: LogRecord[], ambiguous: WeakSet<LogRecord>): Group[] {
  const byKind = groupBy(records, ({ kind }) => kind);
  const ofKind = <Kind extends LogRecord['kind']>(kind: Kind): RecordOf<Kind>[] =>
    (byKind.get(kind) ?? []) as RecordOf<Kind>[];
  const blocks = ofKind('trace').map((record) => pieceOf(record.trace, [record]));
  const wholes = wholeRequestsOf(ofKind('access'));
  const pieces = [...wholes, ...blocks];
  const byId = wholesById(wholes);
  if (wholes.length > 0) {
    matchHandlers(pieces, byId);
    matchProxied(pieces, byId);
  }
  matchParts(pieces, byId, ambiguous);
  matchEtcd(pieces, ofKind('etcd-write'));
  matchFailures(pieces, ofKind('webhook-failure'));
  matchListFailures(blocks, ofKind('list-failure'));

  const trees = pieces.filter(({ parent, isUnplaced }) => !parent && !isUnplaced).map(groupOf);
  const used = new Set(flatMap(trees, (tree) => tree.records));
  const unused = records.filter((record) => !used.has(record));
  return [
    ...trees,
    ...unused.map((record) => ({ top: undefined, records: [record], endMs: periodOfRecord(record)?.last ?? 0 })),
  ];
}

/** When it ran, as far as that matters to joining. Undefined for a line that shows no time. */
export function periodOfRecord(record: LogRecord): Period | undefined {
  if (record.kind === 'etcd-write' || record.kind === 'traffic') return record.period;
  // A watch is no request's piece, and would be held all the while it ran.
  if (record.kind === 'trace' && !record.trace.longRunning) return periodOf(record.trace);
  const { time } = record;
  if (record.kind === 'access' && time) return { first: time.ms - record.access.durationMs, last: time.ms };
  return time && momentAt(time.ms);
}

/** A call, an etcd record or a line that has not found its request. */
export function lacksRequest({ top }: Group): boolean {
  return !top || isPart(top.trace) || top.lacksCaller === true;
}

/** Undefined for a record of less than a request. */
export function sourceOfRequest(record: LogRecord): string | undefined {
  if (record.kind === 'access') return record.access.source;
  return record.kind === 'trace' && record.trace.request ? 'block' : undefined;
}

function groupOf(top: Piece): Group {
  const pieces = treeOf(top);
  for (const call of unplacedIn(top)) treeOf(call, pieces);
  const endMs = pieces.reduce((latest, piece) => Math.max(latest, latestEndOf(piece)), 0);
  return { top, records: flatMap(pieces, ({ records }) => records), endMs };
}
