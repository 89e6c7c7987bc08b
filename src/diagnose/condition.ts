// What a detector gives: something that was true for a time, with what shows it.

import { spanning } from '../common/periods.ts';
import type { Period } from '../common/time.ts';
import type { LogEvent } from '../evidence/events.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Operation } from '../evidence/operation.ts';
import { extentOfGroup } from '../evidence/operation.ts';
import type { Reason } from '../kubernetes/faults.ts';
import { isOfSnapshot } from '../model/event.ts';
import type { Basis, ConditionId, Harm, TimedLine } from '../model/incident.ts';

/** What a condition rests on, or which sort of it this is. The report has a sentence for each. */
export type Clue =
  // How a process ended.
  | 'killed'
  | 'oom-killed'
  | 'crashed'
  | 'stopped'
  | 'restart-in-audit-log'
  | 'api-server-started'
  | 'etcd-started'
  // etcd
  | 'late-heartbeats'
  | 'idle-follower'
  | 'leaders-paused'
  | 'no-successor'
  | 'others-answered'
  | 'one-members-word'
  | 'unfinished'
  | 'stray-fsync'
  | 'etcd-scanned'
  | 'etcd-waited'
  | 'etcd-log-quiet'
  | 'etcd-log-empty'
  | 'etcd-log-of-other-time'
  | 'only-deadlines'
  | 'errors-unread'
  // Extensions and clients
  | 'fails-open'
  | 'fails-closed'
  | 'discovery-incomplete'
  | 'client-certificate'
  | 'at-etcd'
  | 'forbidden'
  | 'lease-vacant'
  | 'authenticator-down'
  | 'many-lists'
  | 'large-lists'
  | 'large-responses'
  | 'cached-lists'
  // What slow requests share, where nothing measured their time.
  | 'no-block'
  | 'everyone'
  | 'little-else'
  | 'one-resource'
  | 'only-writes'
  | 'some-users'
  | 'late-arrivals'
  | 'prompt-arrivals'
  | 'watch-lists'
  // Why nothing more is known.
  | 'etcd-or-admission'
  | 'client-lists'
  | 'blockless'
  | 'blocks-expected';

/** The figures that its wording needs. What each means is that condition's own affair. */
interface Particulars {
  clues: Clue[];
  count?: number;
  worstMs?: number;
  share?: number;
  perSecond?: number;
  status?: number;
  action?: string;
  reason?: Reason;
  /** Other names from the logs: a lease, several webhooks, a step. */
  names?: string[];
  /** The name of the Lease object that was lost, also where the subject is that name. */
  lease?: string;
  /** Its turning point, such as a lease's loss, and when all was well again. */
  atMs?: number;
  backMs?: number;
}

export interface Condition extends Period, Particulars {
  id: ConditionId;
  subject?: string;
  basis: Basis;
  events: LogEvent[];
  /** The slow operations that show it. */
  operations: Operation[];
  /** What it rests on that is neither of those. */
  lines?: TimedLine[];
  /** What it is known to have done, even where no request is logged to count. */
  harm?: Harm;
  /** It is another pod's own trouble, at a time of which the API server's logs speak. */
  isBystander?: boolean;
}

/** All run, and none knows of another. */
export type Detector = (evidence: Evidence) => Condition[];

/** Its time is that of its events and operations, unless it is given. */
export function conditionOf(id: ConditionId, found: Partial<Condition>): Condition {
  const { events = [], operations = [], clues = [], basis = 'measured' } = found;
  const { first, last } = spanning([spanning(events), spanning(operations.map(extentOfGroup))]);
  return { id, first, last, ...found, events, operations, clues, basis };
}

/** Only a snapshot shows it. */
export function isOfNow({ events, operations }: Condition): boolean {
  return operations.length === 0 && events.length > 0 && events.every(isOfSnapshot);
}

export function cluesIf(clues: Partial<Record<Clue, boolean>>): Clue[] {
  return (Object.keys(clues) as Clue[]).filter((clue) => clues[clue]);
}
