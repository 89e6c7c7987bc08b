import { flatMap } from '../common/collections.ts';
import { type Period, SECOND_MS } from '../common/time.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import type { Access } from '../model/access.ts';
import type { LogRecord, RecordOf } from '../model/record.ts';
import type { JoinedBy } from '../model/request.ts';
import { periodOf, type Trace, type TraceNode } from '../model/trace.ts';

/** A block or a whole request, while its place is being found. Matching changes only these, never their traces. */
export interface Piece {
  trace: Trace;
  period: Period;
  /** Set for a whole request. */
  access?: Access;
  /** What it was made of, and the lines that speak of it. */
  records: LogRecord[];
  parent?: Piece;
  joinedBy?: JoinedBy;
  /** It is another server's work on the same request. */
  isProxied?: boolean;
  children: Piece[];
  /** Calls that fit other requests too, and most likely ran in this one. */
  unplaced: Piece[];
  /** It is one of those. */
  isUnplaced?: boolean;
  /** It is a record of etcd's that has a key, and that no request fits. */
  lacksCaller?: boolean;
  failedCalls: FailedCall[];
  /** Why a client's list failed, from a line beside its block. */
  listError?: string;
}

interface FailedCall {
  call: TraceNode;
  line: RecordOf<'webhook-failure'>;
  atMs: number;
}

export function pieceOf(trace: Trace, records: LogRecord[], access?: Access): Piece {
  return { trace, period: periodOf(trace), access, records, children: [], unplaced: [], failedCalls: [] };
}

export function link(child: Piece, parent: Piece | undefined, joinedBy: JoinedBy): void {
  if (!parent) return;
  child.parent = parent;
  child.joinedBy = joinedBy;
  parent.children.push(child);
}

/** An event with one time may have its start there, rather than its end. */
export function latestEndOf({ access, period }: Piece): number {
  return period.last + (access?.isEstimated ? Math.max(access.durationMs, SECOND_MS) : 0);
}

/** The piece and all those inside it. */
export function treeOf(piece: Piece, pieces: Piece[] = []): Piece[] {
  pieces.push(piece);
  for (const child of piece.children) treeOf(child, pieces);
  return pieces;
}

export function unplacedIn(top: Piece): Piece[] {
  return flatMap(treeOf(top), ({ unplaced }) => unplaced);
}

export function isHandler({ trace, access }: Piece): boolean {
  return !access && trace.request !== undefined && !trace.longRunning;
}

/** A whole request's handler in the server that received it. */
export function ownHandlerOf({ children }: Piece): Piece | undefined {
  return children.find((child) => isHandler(child) && !child.isProxied);
}

/** Whether a block is work that runs inside a request. An empty audit-id says that no request is behind it. */
export function isPart({ root, longRunning }: Trace): boolean {
  const { role = 'handler' } = meaningOf(root);
  return role !== 'handler' && !longRunning && root.fields.get('audit-id') !== '';
}
