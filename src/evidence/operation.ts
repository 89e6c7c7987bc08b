import { getOrAdd, intern, sum } from '../common/collections.ts';
import { copyOf } from '../common/heap.ts';
import type { Position } from '../common/problem.ts';
import type { Period } from '../common/time.ts';
import { isRoutineError } from '../kubernetes/errors.ts';
import { type FaultId, faultIn } from '../kubernetes/faults.ts';
import { leaseOf } from '../kubernetes/leases.ts';
import { meaningOf, SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import { mayBeExtension, parseApiPath, WAITS, type Wait } from '../kubernetes/requests.ts';
import type { IdSource } from '../model/ids.ts';
import { blocksOf, failureOf, handlerOf, type Request } from '../model/request.ts';
import { durationMsOf, endMsOf, startMsOf, type Trace } from '../model/trace.ts';
import { SLACK_MS } from '../timing/step-times.ts';
import type { TimeSpent } from './breakdown.ts';
import {
  actingUserOf,
  actionOf,
  clientOf,
  headingOf,
  isOfApiServer,
  LONGEST_NAME,
  resourceOf,
  userOf,
} from './describe.ts';

/** A span can be a millisecond or two under the threshold that its block passed. */
export const SLOW_SPAN_MS = SLOW_REQUEST_MS - SLACK_MS;

/** The little that is kept of every request. Times are epoch milliseconds. */
export interface Operation extends Period, IdSource {
  server: string;
  /** Where it is logged, and how that line begins. An audit event has no words to quote. */
  position: Position;
  heading: string | undefined;
  /** Which of the pods it is of, in a log that is several pods' end to end. */
  run: number;
  blocks: number;
  /** In words, so no detector reads it. */
  action: string;
  client: string | undefined;
  user: string | undefined;
  /** The user that it acts as, else its client. */
  who: string | undefined;
  /** `pods`, or `widgets.example.com` for what may be a custom resource. */
  resource: string | undefined;
  traits: Traits;
  /** Where its time went, the largest share first. */
  breakdown: TimeSpent[];
  /** How much of it the API server stood still. */
  frozenMs: number;
  /** Set once a summary has grouped it. Only a group's slowest stays in the evidence, and counts for them all. */
  group: OperationGroup | undefined;
}

/** Like operations that began at about the same time, and ended so too. */
export interface OperationGroup extends Period {
  slowest: Operation;
  starts: Period;
  ends: Period;
  count: number;
  blocks: number;
  totalMs: number;
}

/** Operations that are alike share one object. */
export interface Traits {
  /** etcd's own record is a `list` when it went through many keys. */
  sort: 'list' | 'read' | 'write' | 'client-list' | 'other';
  program: 'api-server' | 'etcd' | 'other';
  isLease: boolean;
  isCustom: boolean;
  /** Its user is a service account, a node or the control plane, which need no outside identity provider. */
  isSystem: boolean;
  /** It is known only from an audit event or httplog line. */
  isBlockless: boolean;
  /** Its audit event has amounts for etcd, the webhooks and the response. */
  hasAmounts: boolean;
  isOvertaken: boolean;
  hasFailed: boolean;
  /** What its error names. */
  fault: FaultId | undefined;
  /** The waits before the handler that its unexplained time could be. */
  possibleWaits: Wait[];
}

/** There are few, since no name is in them. */
const knownTraits = new Map<string, Traits>();

/** `shown` is the same request after redaction. */
export function operationOf(request: Request, shown: Request, breakdown: TimeSpent[]): Operation {
  const { lead, unplaced = [] } = request;
  const handler = handlerOf(request);
  const client = clientOf(handler);
  const heading = headingOf(handlerOf(shown));
  const user = kept(userOf(request));
  for (const spent of breakdown) spent.culprit = kept(spent.culprit);
  return {
    first: startMsOf(lead),
    last: endMsOf(lead),
    identity: copyOf(lead.identity),
    auditId: request.auditId && copyOf(request.auditId),
    server: lead.writer,
    position: { file: intern(handler.position.file), line: handler.position.line },
    heading: heading && copyOf(heading),
    run: handler.run ?? 0,
    blocks: blocksOf(request).filter((block) => block === lead || block.dialect !== 'etcd').length + unplaced.length,
    action: intern(actionOf(handlerOf(shown))),
    client,
    user,
    who: kept(actingUserOf(request)) ?? client,
    resource: kept(resourceOf(handler)),
    traits: shared(traitsOf(request, breakdown)),
    breakdown,
    frozenMs: 0,
    group: undefined,
  };
}

/** Calls, and other programs' work, are logged from lower thresholds than anyone would feel. */
export function isSlow({ first, last }: Period): boolean {
  return last - first >= SLOW_SPAN_MS;
}

/** How many it counts for. */
export function weightOf({ group }: Operation): number {
  return group?.count ?? 1;
}

export function countOperations(operations: Operation[]): number {
  return sum(operations, weightOf);
}

/** The time of all that it counts for. */
export function waitedMsOf({ group, first, last }: Operation): number {
  return group?.totalMs ?? last - first;
}

export function extentOfGroup(operation: Operation): Period {
  return operation.group ?? operation;
}

export function startsOf({ group, first }: Operation): Period {
  return group?.starts ?? { first, last: first };
}

export function endsOf({ group, last }: Operation): Period {
  return group?.ends ?? { first: last, last };
}

export function blockCountOf({ group, blocks }: Operation): number {
  return group?.blocks ?? blocks;
}

/** The one in the evidence that counts for it. */
export function standInFor(operation: Operation): Operation {
  const { slowest = operation } = operation.group ?? {};
  return slowest === operation ? operation : standInFor(slowest);
}

function kept(name: string | undefined): string | undefined {
  return name && intern(name.slice(0, LONGEST_NAME));
}

function shared(traits: Traits): Traits {
  return getOrAdd(knownTraits, Object.values(traits).join(), () => traits);
}

function traitsOf(request: Request, breakdown: TimeSpent[]): Traits {
  const { root, clues } = request.lead;
  const handler = handlerOf(request);
  const error = failureOf(request);
  const unplacedMs = sum(breakdown, ({ id, ms }) => (id === 'unknown' || id === 'before-handler' ? ms : 0));
  const wasPrompt = (clues?.order?.authentication?.mostMs ?? Infinity) < unplacedMs / 2;
  return {
    sort: sortOf(handler),
    program: handler.dialect === 'etcd' ? 'etcd' : isOfApiServer(handler) ? 'api-server' : 'other',
    isLease: leaseOf(handler.root.fields, handler.request) !== undefined,
    isCustom: mayBeExtension(parseApiPath(handler.request?.path).group),
    isSystem: root.fields.get('user')?.startsWith('system:') === true,
    isBlockless: handler.root.kind === 'request',
    hasAmounts: root.kind === 'request' && [...root.fields.keys()].some((key) => key.startsWith('latency.')),
    isOvertaken: clues?.order?.isOvertaken === true,
    hasFailed: error !== undefined && !isRoutineError(error),
    fault: error === undefined ? undefined : faultIn(error).fault,
    possibleWaits: WAITS.filter(
      (wait) => clues?.waits[wait] === undefined && !(wait === 'authentication' && wasPrompt),
    ),
  };
}

function sortOf({ root, request, dialect }: Trace): Traits['sort'] {
  const { isClientList, isRead, role } = meaningOf(root);
  if (isClientList) return 'client-list';
  if (dialect === 'etcd') {
    const keysMs = sum(root.children, (step) => (meaningOf(step).readsKeys ? durationMsOf(step) : 0));
    return keysMs > durationMsOf(root) / 2 ? 'list' : 'other';
  }
  if (!request) return role === 'storage' && !isRead ? 'write' : 'other';
  if (!request.resource) return 'other';
  if (request.method !== 'GET') return 'write';
  return parseApiPath(request.path).name === undefined ? 'list' : 'read';
}
