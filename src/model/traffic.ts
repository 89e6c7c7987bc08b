// Every request of an audit log, or of httplog lines, and what `top --json` prints of them.
// These keys are promised; docs/reference/json.md describes them.

export const TRAFFIC_KEYS = ['user', 'verb', 'resource', 'namespace', 'status', 'user-agent'] as const;
export type TrafficKey = (typeof TRAFFIC_KEYS)[number];

/** A request, as one of its audit events or its httplog line has it. */
export interface Call {
  /** In an audit event's words: `list`, `create`. */
  verb: string;
  path: string;
  /** The one that it acts as. Empty where none is logged. */
  user: string;
  userAgent: string;
  /** 0 while it has none. */
  status: number;
  /** Undefined where the log does not say. Before its last stage, it is the time so far. */
  durationMs: number | undefined;
}

/** How far a request has got. */
export type Stage = 'received' | 'started' | 'ended';

/** One of a request's audit events. */
export interface CallStage {
  call: Call;
  stage: Stage;
  /** These two are the same at every stage. A client can reuse an id. */
  auditId: string;
  receivedMs: number;
  atMs: number;
}

export interface TrafficQuery {
  /** Default: `user`, or `user-agent` for httplog lines, which have no user. */
  by?: TrafficKey[];
  /** A request must fit each key, and any of its values. `*` stands for any text, and `5xx` for those statuses. */
  where?: Partial<Record<TrafficKey, string | string[]>>;
}

/** What `top --json` prints. Times are ISO 8601 in UTC, and durations are milliseconds. */
export interface Top {
  schemaVersion: number;
  by: TrafficKey[];
  /** Absent when the logs have no request to count. */
  covers?: TrafficCoverage;
  /** Sentences for people: what the figures leave out, or what to turn on. */
  notes: string[];
  /** Busiest first. */
  rows: TrafficRow[];
  /** Those that miss it come first. */
  slo: SloRow[];
}

export interface TrafficCoverage {
  source: 'audit' | 'httplog';
  /** Those in the rows. */
  requests: number;
  start: string;
  end: string;
  /** The time that the logs have, without any gap of over an hour. Rates are over this. */
  durationMs: number;
  /** The rows' `overTime` begins at `firstStep`, and has a count for each `stepMs`. */
  firstStep: string;
  stepMs: number;
  /** False past the limit on rows. A row may then have left some of its requests to `other`. */
  isExact: boolean;
}

export interface TrafficRow {
  user?: string;
  verb?: string;
  resource?: string;
  namespace?: string;
  status?: number | 'other';
  'user-agent'?: string;
  requests: number;
  perSecond: number;
  /** 4xx, but for 429. */
  clientErrors: number;
  throttled: number;
  serverErrors: number;
  /** Absent for watches and streams, and where the log does not time every request. */
  p50Ms?: number;
  p99Ms?: number;
  overTime: number[];
}

export interface SloRow {
  verb: string;
  resource: string;
  subresource?: string;
  scope: 'resource' | 'namespace' | 'cluster';
  p99Ms: number;
  limitMs: number;
  isMet: boolean;
  /** How many it rests on, and how many of those took longer than the limit. */
  requests: number;
  overLimit: number;
}
