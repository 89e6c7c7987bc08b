// What `report --json` prints. These keys are promised; docs/report.md describes them.
// Times are ISO 8601 in UTC, and durations are milliseconds.
import type { Count } from '../common/collections.ts';
import type { Lease } from '../kubernetes/leases.ts';
import type { Traffic } from '../model/record.ts';

export interface Findings {
  verdict: string;
  evidence: string[];
  next: string[];
  blocks: number;
  /** A request counts once, whether it has several blocks or none, and what is long by design not at all. */
  operations: number;
  /** Those that `time` is of: the API servers', if any log is one's. */
  timedOperations: number;
  longRunning: number;
  incomplete: number;
  /** Blocks left out by --since, --until or --min-duration. */
  filtered: number;
  unusedLines: number;
  /** All the requests in the audit logs, slow or not. Absent without one. */
  audited?: Traffic;
  servers: ServerFinding[];
  time: TimeShare[];
  stalls: Stall[];
  sustainedLoad: Stall[];
  clients: ClientFinding[];
  webhooks: WebhookFinding[];
  webhookFailures: WebhookFailure[];
  /** In all of etcd's log, stall or not. */
  etcdWarnings: Count[];
  failures: Failure[];
  slowest: Reference[];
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

export interface Stall {
  server: string;
  start: string;
  durationMs: number;
  blocks: number;
  operations: number;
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
