import { memoise } from '../common/collections.ts';

/** What time was spent on. The ids are stable, and listed in the order in which they claim time that spans share. */
export const CAUSE_IDS = [
  'authentication',
  'queue',
  'authorization',
  'before-handler',
  'webhook',
  'transaction',
  'response',
  'cache',
  'read',
  'decode',
  'request-body',
  'write',
] as const;
export type CauseId = (typeof CAUSE_IDS)[number];

export type Fields = ReadonlyMap<string, string>;

/** A span, as far as Kubernetes gives it a meaning. */
export interface Printed {
  kind: 'request' | 'phase' | 'block' | 'nested' | 'step';
  name: string;
  fields: Fields;
}

export interface Meaning {
  /** A `handler` with a URL is a request. The other roles run inside one, but may be logged as blocks of their own. */
  role?: 'handler' | 'storage' | 'webhook' | 'internal';
  /** The program that logs it, where only one does. */
  program?: string;
  /** It changes nothing, so no write runs inside it. */
  isRead?: boolean;
  /** It lasts as long as its client wishes. Where this is not set, its verb and path say. */
  isWatch?: boolean;
  /** Only a server with a SQL store logs it. */
  isSql?: boolean;
  /** A client's wait for the API server to list. */
  isClientList?: boolean;
  /** It is logged only when it takes this long. */
  thresholdMs?: number;
  cause?: CauseId;
  /** A step is named for the event that ended it, so what it spent its time on is often an inference. */
  isInferred?: boolean;
  /** Where `cause` holds only in some places. */
  onlyIf?: { hasNoSteps?: boolean; blockName?: RegExp };
  /** Its `cause` from 1.26, when a slow read would have been printed inside it. */
  causeIfNested?: CauseId;
  /** With this error, the time went to a read instead. */
  readsOnError?: RegExp;
  /** This step is the last thing that its nested trace does. */
  closesTrace?: boolean;
  /** This step says whether a write was stored. */
  stores?: boolean;
  /** etcd goes through keys in this step, rather than waiting for its disk and its peers. */
  readsKeys?: boolean;
  /** It runs beside the siblings of its name. */
  isParallel?: boolean;
  /** An `outer` trace runs the `inner` ones inside itself, though they are printed after it. */
  inUpdate?: 'outer' | 'inner';
}

export const API_SERVER = 'kube-apiserver';
/** The API server logs a block for a request from here on, and so a request counts as slow. */
export const SLOW_REQUEST_MS = 500;
/** The phase that stands for all three, where the logs do not say which it was. */
export const BEFORE_HANDLER = 'before the handler';

const HANDLER: Meaning = { role: 'handler', thresholdMs: SLOW_REQUEST_MS };
const STORAGE: Meaning = { role: 'storage', program: API_SERVER, thresholdMs: 500 };
const WEBHOOK: Meaning = { role: 'webhook', program: API_SERVER, thresholdMs: 500, cause: 'webhook' };
const INTERNAL: Meaning = { role: 'internal', program: API_SERVER };
const IF_NO_STEPS: Meaning = { isInferred: true, onlyIf: { hasNoSteps: true } };
const READ: Meaning = { ...HANDLER, isRead: true, cause: 'read', ...IF_NO_STEPS };
const WRITE: Meaning = { ...STORAGE, cause: 'write', ...IF_NO_STEPS };

type Sort = 'phase' | 'operation' | 'step';

/** The first row that fits decides. `operation` is a block or a nested trace. */
const TABLE: [of: Sort, name: RegExp, meaning: Meaning][] = [
  ['phase', /^authentication$/, { cause: 'authentication' }],
  ['phase', /^queue$/, { cause: 'queue' }],
  ['phase', /^authorization$/, { cause: 'authorization' }],
  ['phase', /^before the handler$/, { cause: 'before-handler' }],

  // Before 1.16 the URL is part of the name. A read that finds nothing, or fails, returns before its first step.
  ['operation', /^Get(?: \/|$)/, READ],
  ['operation', /^List(?: \/|$)/, { ...READ, causeIfNested: 'response' }],
  ['operation', /^(?:Create|Update|Patch|Delete)(?: \/|$)/, HANDLER],
  // Its verb is WATCH, but it ends once the objects that exist have been sent.
  ['operation', /^WatchList$/, { ...HANDLER, isRead: true, isWatch: false }],
  ['operation', /^WatchServer\.HandleHTTP$/, { ...INTERNAL, isRead: true }],
  ['operation', /^Watch(?: |$)/, { isWatch: true }],
  ['operation', /^(?:Get|List).* etcd3(?::|$)/, { ...STORAGE, isRead: true, cause: 'read' }],
  ['operation', /^(?:GuaranteedUpdate etcd3|cacher\.GuaranteedUpdate)(?::|$)/, { ...WRITE, inUpdate: 'outer' }],
  ['operation', / etcd3(?::|$)/, WRITE],
  ['operation', /^Call validating webhook$/, { ...WEBHOOK, inUpdate: 'inner', isParallel: true }],
  ['operation', /^Call \w+ webhook$/, { ...WEBHOOK, inUpdate: 'inner' }],
  ['operation', /^Call [\w ]{1,40} webhook(?::|$)/, WEBHOOK],
  ['operation', /^(?:Get|List|Create|Update|Patch|Delete|GuaranteedUpdate|Call)(?: |$)/, { thresholdMs: 500 }],
  ['operation', /^cacher\.Watch(?: |$)/, { ...INTERNAL, isRead: true, isWatch: true, cause: 'read' }],
  ['operation', /^cacher[. ]/, { ...INTERNAL, isRead: true, cause: 'read' }],
  ['operation', /^SerializeObject$/, { ...INTERNAL, cause: 'response' }],
  ['operation', /^allocate (?:dynamic|static) ClusterIP/, { program: API_SERVER }],
  ['operation', /^Reflector (?:\S+ )?(?:ListAndWatch|WatchList)$/, { isClientList: true }],
  ['operation', /^SQL /, { isSql: true }],
  ['operation', /^Scheduling(?: |$)/, { program: 'kube-scheduler' }],

  ['step', /^Txn call failed$/, { cause: 'transaction', closesTrace: true, stores: false }],
  ['step', /^Txn call (?:succeeded|completed)$/, { cause: 'transaction', closesTrace: true, stores: true }],
  ['step', /^Transaction committed$/, { cause: 'transaction', stores: true }],
  ['step', /^Txn call \w+$/, { cause: 'transaction' }],
  [
    'step',
    /^(?:Request completed|Write call (?:succeeded|failed)|[Dd]ecode (?:succeeded|failed))$/,
    { closesTrace: true },
  ],
  ['step', /^Get call (?:succeeded|failed)$/, { cause: 'read', closesTrace: true }],
  ['step', /^About to (?:apply patch|check admission control)$/, { inUpdate: 'inner' }],
  ['step', /^(?:Writing http response done|Transformed response object)/, { cause: 'response' }],
  // Waiting for the cache's first events is in it too.
  ['step', /^Writing initial events done$/, { cause: 'response', isInferred: true, closesTrace: true }],
  // Not the wait for the cache to be ready or fresh, which is a wait for etcd.
  ['step', /^(?:Listed|Filtered) (?:\d+ )?items(?: from cache)?$/, { cause: 'cache' }],
  ['step', /^(?:Resized result|watchCache locked acquired)$/, { cause: 'cache' }],
  ['step', /^(?:GetByKey|ListKeys|\w{1,30}Snapshot(?:Locked)?) (?:success|fail|failed)$/, { cause: 'cache' }],
  ['step', /^(?:getCurrentRV success|GetCurrentResourceVersion succeed)$/, { cause: 'read' }],
  // etcd's own.
  ['step', /^(?:range keys from|count revisions from|filter and sort the|assemble the response)/, { readsKeys: true }],
  ['step', /^limitedReadBody /, { cause: 'request-body' }],
  ['step', /^About to write a response$/, { cause: 'read', isInferred: true, onlyIf: { blockName: /^Get/ } }],
  ['step', /^(?:Listing from storage done|(?:initial|Retry) value restored)$/, { cause: 'read', isInferred: true }],
  // A create that finds its name taken goes on to read the object that has it.
  ['step', /^Write to database call failed$/, { cause: 'write', isInferred: true, readsOnError: /already exists$/ }],
  ['step', /^Write to database call succeeded$/, { cause: 'write', isInferred: true, stores: true }],
  ['step', /^Write to database call \w+$/, { cause: 'write', isInferred: true }],
  ['step', /^Object (?:stored in|deleted from) database$/, { cause: 'write', isInferred: true, stores: true }],
];

const classifierOf = (of: Sort): ((name: string) => Meaning) =>
  memoise((name) => TABLE.find(([rowOf, pattern]) => rowOf === of && pattern.test(name))?.[2] ?? {});
const classifyOperation = classifierOf('operation');
const classifyPhase = classifierOf('phase');
const classifyStep = classifierOf('step');

/**
 * The table is searched once for a name, however many spans have it. An unknown name means nothing: `{}`.
 * The answer is not stored in `TraceNode`, a public type that programs may build or change.
 */
export function meaningOf({ kind, name }: Pick<Printed, 'kind' | 'name'>): Meaning {
  if (kind === 'step') return classifyStep(name);
  if (kind === 'block' || kind === 'nested') return classifyOperation(name);
  return kind === 'phase' ? classifyPhase(name) : {};
}

/** Whether the API server waits for another program in it. */
export function isRemoteCall({ role }: Meaning): boolean {
  return role === 'storage' || role === 'webhook';
}

/** The webhook that an operation calls. Before 1.16 there are no fields, and the name has it. */
export function webhookOf(printed: Printed): string | undefined {
  if (meaningOf(printed).role !== 'webhook') return undefined;
  return printed.fields.get('webhook') ?? /\bwebhook: ([\w.-]{1,253}),/.exec(printed.name)?.[1] ?? printed.name;
}
