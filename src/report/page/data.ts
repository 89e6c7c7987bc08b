// What the report hands to its page. Times are epoch milliseconds.

import type { Period } from '../../common/time.ts';

export interface PageData {
  verdict: string;
  evidence: string[];
  next: string[];
  /** A line for each log. */
  logs: string[];
  /** What the terminal said of the reading. */
  notes: string[];
  caveats: string[];
  tables: Table[];
  /** The clock that times are shown on, minus UTC. */
  offsetMs: number;
  extent: Period;
  lanes: Lane[];
  /** Worst first. */
  stalls: PageStall[];
  freezes: Period[];
  /** The texts that the fact `error` numbers, from 1. */
  errors: string[];
  /** Slowest first. */
  requests: PageRequest[];
  /** Undefined when no etcd log was given. */
  etcd?: EtcdLog;
  /** A sentence for each limit that the logs are past. */
  cuts: string[];
}

export interface Table {
  id: string;
  columns: { title: string; isNumeric: boolean }[];
  rows: Row[];
  omitted: number;
}

export interface Row {
  cells: string[];
  note?: string;
  share?: number;
  link?: Link;
}

/** The requests that have a fact, and how many of them the findings count. */
export interface Link {
  fact: Fact;
  value: string;
  count: number;
}

/** What requests can be filtered by. Each is a key in the page's address too. */
export const FACTS = [
  'kind',
  'stall',
  'server',
  'client',
  'user',
  'verb',
  'resource',
  'status',
  'webhook',
  'error',
  'failed',
  'id',
] as const;
export type Fact = (typeof FACTS)[number];

/** A request's `server` is its lane's label, and its `id` any of its ids. */
export type Facts = Partial<Record<Exclude<Fact, 'kind' | 'webhook' | 'server' | 'id'>, string>> & {
  kind?: OtherKind;
  webhook?: string[];
};

/** What is no operation: a record of etcd's, a watch or stream, or a call whose request is not known. */
export type OtherKind = 'etcd' | 'stream' | 'call';

export interface Lane {
  /** No two lanes have the same. It is the value of the fact `server`. */
  label: string;
  isEtcd: boolean;
  /** Its log's clock minus UTC. */
  offsetMs: number;
}

export interface PageStall extends Period {
  /** The value of the fact `stall`: `3`, or `load-1` for sustained load. */
  key: string;
  title: string;
  cause: string;
  operations: number;
}

export interface EtcdLog {
  /** In order of time. */
  marks: EtcdMark[];
  /** The time that it can speak of, as a union. */
  covered: Period[];
  /** Set when some marks are left out, none of which took longer. */
  cutMs?: number;
  /** Flags such as --min-duration left out some blocks, which may be etcd's. */
  isFiltered: boolean;
}

/** One of etcd's records, from its start to its end, or its warnings of one moment or second. */
export interface EtcdMark extends Period {
  name: string;
  lane: number;
  /** A record's number. */
  number?: string;
  count: number;
  worstMs?: number;
}

export interface Waterfall {
  name: string;
  start: number;
  durationMs: number;
  number: string;
  traceId: string;
  place: string;
  incomplete?: true;
  /** Parents first. */
  bars: Bar[];
}

/** Past the cut a request has no bars. */
export interface PageRequest extends Omit<Waterfall, 'traceId'> {
  lane: number;
  /** Its trace id, and then all else that it can be found by. */
  ids: [string, ...string[]];
  facts: Facts;
  /** It failed with an answer that clients expect, which the verdict counts as no harm. */
  isRoutineError?: true;
  /** Where its time went, in words. */
  time?: string;
}

export interface Bar {
  name: string;
  kind: 'request' | 'phase' | 'block' | 'nested' | 'step' | 'etcd';
  depth: number;
  offsetMs: number;
  durationMs: number;
  /** The log's own figure for a nested trace, where that is longer. */
  printedMs?: number;
  estimated?: true;
  /** So only its place can be estimated. */
  isLengthMeasured?: true;
  /** For the top span of a block, event or line: which that is, and where. */
  source?: string;
  joinedBy?: 'audit-id' | 'key' | 'time';
  error?: string;
  fields: [key: string, value: string][];
}
