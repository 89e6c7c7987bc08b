// An incident as `report --json` prints it. These keys are promised; docs/reference/json.md describes them.

/** docs/reference/incidents.md explains each. */
export type RootCauseId =
  | 'etcd'
  | 'datastore'
  | 'admission-webhook'
  | 'conversion-webhook'
  | 'apiservice'
  | 'certificate'
  | 'queueing'
  | 'authentication'
  | 'authorization'
  | 'before-handler'
  | 'client'
  | 'apiserver'
  | 'unreachable'
  | 'backend'
  | 'operation'
  | 'mixed'
  | 'unknown'
  | 'none';

interface ConditionRow {
  cause: RootCauseId;
  /** What `cause.culprit` is when this is an incident's root. */
  culprit?: 'subject' | 'disk';
  /** The requests that it holds up, so that it explains a delay or a timeout that nothing else does. */
  stalls?: 'all' | 'admitted';
}

const ROWS = {
  'apiserver-frozen': { cause: 'apiserver', stalls: 'all' },
  'apiserver-down': { cause: 'apiserver', stalls: 'all' },
  'certificate-invalid': { cause: 'certificate', culprit: 'subject' },
  'etcd-corrupt': { cause: 'etcd' },
  'etcd-full': { cause: 'etcd' },
  'etcd-no-quorum': { cause: 'etcd', stalls: 'all' },
  'etcd-defragmenting': { cause: 'etcd', stalls: 'all' },
  'etcd-elections': { cause: 'etcd', stalls: 'all' },
  'etcd-slow-disk': { cause: 'etcd', culprit: 'disk', stalls: 'all' },
  'etcd-slow-peers': { cause: 'etcd', stalls: 'all' },
  'etcd-member-down': { cause: 'etcd' },
  'etcd-unreachable': { cause: 'unreachable', culprit: 'subject' },
  'etcd-slow': { cause: 'etcd', stalls: 'all' },
  'etcd-failing': { cause: 'etcd', stalls: 'all' },
  'datastore-slow': { cause: 'datastore', stalls: 'all' },
  'datastore-failing': { cause: 'datastore', stalls: 'all' },
  'webhook-slow': { cause: 'admission-webhook', culprit: 'subject', stalls: 'admitted' },
  'webhook-failing': { cause: 'admission-webhook', culprit: 'subject' },
  'conversion-slow': { cause: 'conversion-webhook', culprit: 'subject' },
  'conversion-failing': { cause: 'conversion-webhook', culprit: 'subject' },
  'apiservice-unavailable': { cause: 'apiservice', culprit: 'subject' },
  'watch-cache-failing': { cause: 'apiserver' },
  'authentication-slow': { cause: 'authentication' },
  'authentication-failing': { cause: 'authentication' },
  'authorization-slow': { cause: 'authorization' },
  'authorization-failing': { cause: 'authorization' },
  'queue-full': { cause: 'queueing', culprit: 'subject' },
  'slow-before-handler': { cause: 'before-handler' },
  'heavy-lists': { cause: 'client', culprit: 'subject' },
  'request-storm': { cause: 'client', culprit: 'subject' },
  'retry-loop': { cause: 'client', culprit: 'subject' },
  'client-throttling': { cause: 'client', culprit: 'subject' },
  'apiserver-unreachable': { cause: 'unreachable', culprit: 'subject' },
  'peer-unreachable': { cause: 'unreachable', culprit: 'subject' },
  'backend-slow': { cause: 'backend' },
  'operation-slow': { cause: 'operation', culprit: 'subject' },
  'lease-lost': { cause: 'unknown' },
  'slow-in-step': { cause: 'unknown', stalls: 'all' },
  'slow-for-several-reasons': { cause: 'mixed' },
  'slow-unexplained': { cause: 'unknown', stalls: 'all' },
  'requests-failing': { cause: 'unknown' },
  'requests-hanging': { cause: 'unknown' },
  'probes-failing': { cause: 'unknown' },
  'start-up': { cause: 'none', stalls: 'all' },
} satisfies Record<string, ConditionRow>;

export type ConditionId = keyof typeof ROWS;

/** What can be true for a time. Where two could explain a request, the earlier row gets it. */
export const CONDITIONS: Record<ConditionId, ConditionRow> = ROWS;

/** What each condition means, in the order of the manual's table. `npm run docs` writes that table. */
export const MEANINGS: Record<ConditionId, { means: string; subject?: string }> = {
  'etcd-member-down': { means: 'A member crashed or restarted, or the others lost touch with it', subject: 'member' },
  'etcd-elections': { means: "etcd's leader changed, and nobody had asked for that" },
  'etcd-no-quorum': { means: 'Nobody won an election for 5 s, or calls failed with `no leader`' },
  'etcd-slow-disk': { means: 'A member logged repeated slow fsyncs, or late heartbeats', subject: 'member' },
  'etcd-slow-peers': { means: 'Reads waited for the other members, and no log shows another reason' },
  'etcd-defragmenting': { means: 'A defragmentation took 500 ms or more', subject: 'member' },
  'etcd-full': { means: 'etcd raised NOSPACE, or writes failed with `database space exceeded`' },
  'etcd-corrupt': { means: 'etcd raised CORRUPT, or logged a hash mismatch' },
  'etcd-slow': { means: 'Requests spent their time in storage calls, or etcd logged slow calls' },
  'etcd-failing': { means: 'Calls to etcd timed out' },
  'etcd-unreachable': { means: 'The API server could not connect to etcd', subject: 'address' },
  'datastore-slow': { means: 'Storage was slow, and kine or dqlite logged `Slow SQL`' },
  'datastore-failing': { means: 'Storage calls failed with SQL errors from kine or dqlite' },

  'apiserver-down': { means: 'An API server stopped, crashed or restarted', subject: 'server' },
  'apiserver-frozen': { means: 'The audit log fell silent for 500 ms, and then had a burst', subject: 'server' },
  'watch-cache-failing': { means: "A resource's watch cache failed three times", subject: 'resource' },
  'queue-full': { means: 'API Priority and Fairness held or refused requests', subject: 'user who fills it' },
  'authentication-slow': { means: 'Requests spent their time in authentication' },
  'authorization-slow': { means: 'Requests spent their time in authorization' },
  'slow-before-handler': {
    means: 'Requests waited in authentication, the queue or authorization, and no log says which',
  },
  'authentication-failing': { means: 'Ten requests got 401, or the token webhook failed', subject: 'program' },
  'authorization-failing': {
    means: 'The authorization webhook failed, or the scheduler or controller manager got 403s for 30 s',
  },
  'certificate-invalid': { means: 'A connection to the API server or etcd had an x509 error', subject: 'address' },
  'start-up': { means: 'The API server or etcd was in its first 15 s of serving' },

  'webhook-slow': { means: 'Requests spent their time in an admission webhook', subject: 'webhook' },
  'webhook-failing': { means: 'Calls to an admission webhook failed', subject: 'webhook' },
  'conversion-slow': { means: 'Requests spent their time in a conversion webhook', subject: 'CRD' },
  'conversion-failing': { means: 'Calls to a conversion webhook failed', subject: 'CRD' },
  'apiservice-unavailable': { means: 'An aggregated API failed its checks or gave 503s', subject: 'APIService' },
  'backend-slow': { means: 'A metrics adapter waited for its own source, such as Prometheus' },

  'heavy-lists': { means: "Most of the slow time went to large lists, or to one user's", subject: 'user' },
  'request-storm': { means: 'One user sent most requests, and 30 a second, for 5 s', subject: 'user' },
  'retry-loop': { means: 'One user kept getting 401, 403 or 409, five times a second', subject: 'user' },
  'client-throttling': { means: 'A program waited 5 s in its own rate limiter', subject: 'program' },
  'apiserver-unreachable': { means: 'A program could not connect to the API server', subject: 'address' },
  'peer-unreachable': { means: 'A program could not connect to some other server', subject: 'address' },
  'operation-slow': { means: "Another program's own work was slow, such as `iptables restore`", subject: 'step' },
  'lease-lost': { means: 'A program logged that it lost its leader lease', subject: 'program' },

  'requests-failing': { means: 'Five or more requests failed, and their errors name no cause' },
  'requests-hanging': { means: 'Ten requests had waited 5 s for an answer when the audit log ended' },
  'probes-failing': { means: 'Health probes failed for 30 s' },
  'slow-in-step': { means: 'Unrelated calls began and ended at the same instants, as in a freeze' },
  'slow-for-several-reasons': { means: 'Several causes each have 15% of the slow time, and none has most' },
  'slow-unexplained': { means: 'Requests were slow, and the logs do not show why' },
};

export type Basis = 'measured' | 'inferred';
export type Harm = 'failures' | 'delays' | 'unknown' | 'none';

export interface Cause {
  id: RootCauseId;
  culprit?: string;
  basis: Basis;
}

export interface Incident {
  /** 1 for the one with most impact. */
  rank: number;
  start: string;
  end: string;
  /** The logs end within it and show no recovery, or it held when the cluster was asked. */
  mayGoOn: boolean;
  harm: Harm;
  /** That of the first of `conditions`. */
  cause: Cause & { condition: ConditionId };
  impact: Impact;
  /** The chain, root first. */
  conditions: ConditionFinding[];
  changes: Changes;
  /** Sentences for people: what happened and when, to whom, what had changed, and what to do. */
  verdict: string;
  summary: string[];
  leads: string[];
  next: string[];
}

export interface ConditionFinding {
  id: ConditionId;
  subject?: string;
  start: string;
  end: string;
  basis: Basis;
  /** No log shows it: the cluster said so when it was asked. Absent otherwise. */
  isOfNow?: true;
  summary: string;
  lines: QuotedLine[];
}

export interface QuotedLine {
  file: string;
  line: number;
  text: string;
  /** What those words do not say: a structured line's telling fields, or what a block is of. */
  note?: string;
}

/** With when it was logged. */
export type TimedLine = QuotedLine & { atMs: number };

export interface Impact {
  /** All that an audit log has for the incident's time. */
  requests?: number;
  slow: number;
  worstMs: number;
  serverErrors: number;
  /** The queue's 429s. */
  throttled: number;
  unauthorized: number;
  failedProbes: number;
  /** Whether an audit log counted the failures. Any other log shows only some. */
  isAudited: boolean;
  /** What the failed requests did, and how many did the same while they failed. */
  failed: { action: string; count: number; of: number }[];
  /** `requests` is all that an audit log has of that user for the incident's time. */
  users: { name: string; slow: number; failed: number; requests?: number }[];
}

export function failedIn({ serverErrors, throttled, unauthorized }: Impact): number {
  return serverErrors + throttled + unauthorized;
}

/** What an audit log shows to have changed. These are leads, not causes. */
export interface Changes {
  rises: Rise[];
  edits: Edit[];
}

/** A user whose requests rose, just before the incident or in it. */
export interface Rise {
  user: string;
  start: string;
  end: string;
  perSecond: number;
  /** In the calm part of the log. */
  usualPerSecond: number;
  /** What most of them did, as `write pods`. */
  action: string;
  /** It is probably the retries that the incident provoked. */
  isEffect: boolean;
}

/** A write, in the minutes before the incident, of something that configures the API server. */
export interface Edit {
  verb: string;
  resource: string;
  name?: string;
  user: string;
  /** Of the last of `count`. */
  time: string;
  count: number;
  /** The object is the incident's culprit. */
  isCulprit: boolean;
  file: string;
  line: number;
}
