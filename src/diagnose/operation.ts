import { getOrAdd, intern, memoise, sum } from '../common/collections.ts';
import { isRoutineError } from '../kubernetes/errors.ts';
import { leaseOf } from '../kubernetes/leases.ts';
import { meaningOf, SLOW_REQUEST_MS } from '../kubernetes/operations.ts';
import { parseApiPath, WAITS, type Wait } from '../kubernetes/requests.ts';
import { mayBeExtension } from '../kubernetes/resources.ts';
import { blocksOf, failureOf, handlerOf, type Request } from '../model/request.ts';
import { durationMsOf, endMsOf, startMsOf, type Trace } from '../model/trace.ts';
import { SLACK_MS } from '../timing/clocks.ts';
import type { Blame } from './blame.ts';
import { actionOf, clientOf, LONGEST_NAME } from './describe.ts';
import type { RootCauseId } from './findings.ts';

/** A span can be a millisecond or two under the threshold that its block passed. */
export const SLOW_SPAN_MS = SLOW_REQUEST_MS - SLACK_MS;

/** The little that is kept of every request. Times are epoch milliseconds. */
export interface Operation {
  start: number;
  end: number;
  server: string;
  /** Which of the pods it is of, in a log that is several pods' end to end. */
  run: number;
  blocks: number;
  action: string;
  client: string | undefined;
  /** Tells clients apart, also when their names are dropped. It is never shown. */
  sender: string | undefined;
  user: string | undefined;
  /** Its user, else its client. */
  who: string | undefined;
  /** `pods`, or `widgets.example.com` for what may be a custom resource. */
  resource: string | undefined;
  traits: Traits;
  blames: Blame[];
  /** How much of it the API server stood still. */
  frozenMs: number;
}

/** Operations that are alike share one object. */
export interface Traits {
  /** etcd's own record is a `list` when it went through many keys. */
  sort: 'list' | 'read' | 'write' | 'client-list' | 'other';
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
  /** The waits before the handler that its unexplained time could be. */
  possibleWaits: Wait[];
}

/** The fields that a name comes from. */
const SOURCES: Partial<Record<RootCauseId | 'user' | 'client' | 'resource', string[]>> = {
  user: ['user'],
  client: ['user-agent'],
  resource: ['resource', 'url'],
  'admission-webhook': ['webhook'],
  'conversion-webhook': ['custom-resource-definition'],
  unreachable: ['err', 'error'],
};

/** Gives a name whose field is dropped a number instead, so that the rules can still tell it from others. */
export class Aliases {
  readonly #dropped: ReadonlySet<string>;
  readonly #numbers = new Map<string, string>();

  constructor(droppedFields: ReadonlySet<string>) {
    this.#dropped = droppedFields;
  }

  of(sort: keyof typeof SOURCES, name: string): string;
  of(sort: keyof typeof SOURCES, name: string | undefined): string | undefined;
  of(sort: keyof typeof SOURCES, name: string | undefined): string | undefined {
    if (name === undefined) return undefined;
    const kept = intern(name.slice(0, LONGEST_NAME));
    if (!SOURCES[sort]?.some((field) => this.#dropped.has(field))) return kept;
    return getOrAdd(this.#numbers, kept, () => `(dropped ${this.#numbers.size + 1})`);
  }
}

const sharedTraits = memoise((json): Traits => JSON.parse(json));

/** Call it before fields are dropped, and `nameOperation` after. */
export function operationOf(request: Request, blames: Blame[], run: number, aliases: Aliases): Operation {
  const { lead, unplaced = [] } = request;
  const handler = handlerOf(request);
  const sender = clientOf(handler);
  const user = aliases.of('user', lead.root.kind === 'request' ? lead.root.fields.get('user') : undefined);
  const { group } = parseApiPath(handler.request?.path);
  const isCustom = mayBeExtension(group);
  const resource = handler.request?.resource;
  for (const blame of blames) blame.culprit = aliases.of(blame.id, blame.culprit);
  return {
    start: startMsOf(lead),
    end: endMsOf(lead),
    server: lead.writer,
    run,
    blocks: blocksOf(request).filter((block) => block === lead || block.dialect !== 'etcd').length + unplaced.length,
    action: '',
    client: undefined,
    sender,
    user,
    who: user ?? aliases.of('client', sender),
    resource: aliases.of('resource', resource && isCustom ? `${resource}.${group}` : resource),
    traits: sharedTraits(JSON.stringify(traitsOf(request, blames, isCustom))),
    blames,
    frozenMs: 0,
  };
}

export function nameOperation(operation: Operation, handler: Trace): void {
  operation.action = intern(actionOf(handler));
  operation.client = clientOf(handler);
}

function traitsOf(request: Request, blames: Blame[], isCustom: boolean): Traits {
  const { root, clues } = request.lead;
  const handler = handlerOf(request);
  const error = failureOf(request);
  const unplacedMs = sum(blames, ({ id, ms }) => (id === 'unknown' || id === 'before-handler' ? ms : 0));
  const wasPrompt = (clues?.order?.authentication?.mostMs ?? Infinity) < unplacedMs / 2;
  return {
    sort: sortOf(handler),
    isLease: leaseOf(handler.root.fields, handler.request) !== undefined,
    isCustom,
    isSystem: root.fields.get('user')?.startsWith('system:') === true,
    isBlockless: handler.root.kind === 'request',
    hasAmounts: root.kind === 'request' && [...root.fields.keys()].some((key) => key.startsWith('latency.')),
    isOvertaken: clues?.order?.isOvertaken === true,
    hasFailed: error !== undefined && !isRoutineError(error),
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
