// What `report --json` prints. These keys are promised; docs/reference/json.md describes them.
// Times are ISO 8601 in UTC, and durations are milliseconds.
import type { Count } from '../common/collections.ts';
import type { Lease } from '../kubernetes/leases.ts';
import type { Cause, Harm, Incident } from './incident.ts';

/** It rises only when a key changes its meaning, or goes. */
export const SCHEMA_VERSION = 1;

export interface Findings extends Facts {
  schemaVersion: number;
  /** These five are of the incident with most impact. */
  verdict: string;
  cause: Cause;
  harm: Harm;
  evidence: string[];
  next: string[];
  /** In order of time. */
  incidents: Incident[];
  /** Only for a bundle, or `--context`. Of several bundles it is the latest's. */
  snapshot?: SnapshotFindings;
}

export interface SnapshotFindings {
  context: string;
  /** The logs were asked for from `since`, and the collection ended at `end`. */
  since: string;
  end: string;
  /** Sentences for people: what the cluster said that is no incident, but may explain one. */
  notes: string[];
  unseen: Unseen[];
}

/** What a collection could not see. */
export interface Unseen {
  what: string;
  why: string;
  /** Absent where none would get it. */
  command?: string;
}

/** What was counted. */
export interface Facts {
  blocks: number;
  /** A request counts once, whether it has several blocks or none, and what is long by design not at all. */
  operations: number;
  /** Those that `time` is of: the API servers', if any log is one's. */
  timedOperations: number;
  /** The time of those, summed, and of any freeze that caught no request. */
  slowMs: number;
  /** The time that the logs cover. */
  durationMs: number;
  /** False when nothing shows that a slow request to the API server would be in these logs. */
  couldShowSlowRequest: boolean;
  longRunning: number;
  incomplete: number;
  /** Blocks left out by --since, --until or --min-duration. */
  filtered: number;
  unusedLines: number;
  /** Absent unless a limit kept some pieces from their requests. Each of those requests still counts once. */
  leftApart?: LeftApart;
  /** Absent unless there were too many operations. Like ones that began and ended within this time were judged by the slowest. */
  summarisedWithinMs?: number;
  /** All the requests in the audit logs, slow or not. Absent without one. */
  audited?: {
    requests: number;
    throttled: number;
    serverErrors: number;
    /** The busiest hundred. */
    users: { name: string; requests: number; perSecond: number }[];
  };
  servers: ServerFinding[];
  time: TimeShare[];
  /** `slowMs` by what caused it, largest first. */
  causes: SlowTime[];
  stalls: Stall[];
  sustainedLoad: Stall[];
  freezes: FreezeFinding[];
  clients: ClientFinding[];
  users: UserFinding[];
  resources: SlowTime[];
  webhooks: WebhookFinding[];
  webhookFailures: WebhookFailure[];
  /** In all of etcd's log, stall or not. */
  etcdWarnings: Count[];
  /** What kine or dqlite logged. */
  sqlWarnings: Count[];
  /** By `host:port`: the lines that say that it could not be reached. */
  connectionFailures: Count[];
  failures: Failure[];
  slowest: Reference[];
}

export interface LeftApart {
  /** Blocks, audit events, httplog lines and records of etcd's. */
  pieces: number;
  start: string;
  end: string;
}

export interface ServerFinding {
  name: string;
  service?: string;
  version?: string;
  blocks: number;
  /** The slow requests that an audit event or httplog line shows whole. Absent when there is none. */
  requests?: number;
  start: string;
  end: string;
  /** The log's clock minus UTC. */
  offsetMs: number;
  zoneAssumed: boolean;
}

export interface TimeShare {
  name: string;
  ms: number;
  share: number;
  measuredMs: number;
  inferredMs: number;
}

export interface SlowTime {
  name: string;
  ms: number;
}

export interface FreezeFinding {
  start: string;
  durationMs: number;
  /** The programs whose requests arrived at once when it ended. */
  clients: number;
}

export interface UserFinding {
  name: string;
  operations: number;
  waitedMs: number;
  worstMs: number;
  throttled: number;
  serverErrors: number;
}

export interface Stall {
  /** The first of `servers`, which has the most of its operations. */
  server: string;
  servers: string[];
  cause: Cause;
  start: string;
  durationMs: number;
  blocks: number;
  operations: number;
  /** The time of its operations, summed. */
  waitedMs: number;
  /** The most operations that ended within 25 ms of each other. */
  finishedTogether: { operations: number; clients: number; withinMs: number };
  /** Different clients finished together, and too many of the stall's operations for chance. */
  hasSharedCause: boolean;
  what: Count[];
  /** What etcd logged meanwhile. Absent when no etcd log was given. */
  etcd?: Count[];
  /** False when etcd's log is of another time, so that its silence says nothing. */
  etcdLogCovers?: boolean;
}

export interface ClientFinding {
  name: string;
  blocks: number;
  operations: number;
  waitedMs: number;
  worstMs: number;
  leases: LeaseFinding[];
}

export interface LeaseFinding extends Lease {
  count: number;
  worstMs: number;
}

export interface WebhookFinding {
  webhook: string;
  /** Those that called it. One can do so several times. */
  operations: number;
  calls: number;
  slowCalls: number;
  /** Calls whose end the log does not fix. */
  estimatedCalls: number;
  totalMs: number;
  worstMs: number;
}

export interface WebhookFailure {
  webhook: string;
  count: number;
  failedOpen: number;
  failedClosed: number;
  duringStalls: number;
  reasons: Count[];
  first?: string;
  last?: string;
}

export interface Failure {
  /** The first of the errors that differ only in names and numbers. */
  error: string;
  count: number;
  /** The five commonest operations that had it. */
  what: Count[];
  example: Reference;
}

/** An operation, and where to find it: at its handler's block, if it has one. */
export interface Reference {
  name: string;
  client?: string;
  user?: string;
  start: string;
  durationMs: number;
  number: string;
  traceId: string;
  file: string;
  line: number;
}
