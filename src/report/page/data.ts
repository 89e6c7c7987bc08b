// What the report hands to its page. Times are epoch milliseconds.

import type { Period } from '../../common/time.ts';
import type { SnapshotFindings } from '../../model/findings.ts';
import type { ConditionId, Incident, QuotedLine } from '../../model/incident.ts';

export interface PageData {
  verdict: string;
  /** Set when no incident did harm. */
  calm?: { evidence: string[]; next: string[] };
  /** Most impact first. */
  incidents: PageIncident[];
  snapshot?: SnapshotFindings;
  /** A line for each log. */
  logs: string[];
  /** What the terminal said of the reading. */
  notes: string[];
  caveats: string[];
  tables: PageTable[];
  /** The clock that times are shown on, minus UTC. */
  offsetMs: number;
  extent: Period;
  lanes: Lane[];
  /** Worst first. */
  stalls: PageStall[];
  /** Undefined when no log has every request. */
  traffic?: Traffic;
  /** The texts that the fact `error` numbers, from 1. */
  errors: string[];
  /** Slowest first. */
  requests: PageRequest[];
  /** How many the logs have, in the page or not. */
  totals: Record<OtherKind | 'request', number>;
  /** Undefined when no etcd log was given. */
  etcd?: EtcdLog;
  /** A sentence for each limit that the logs are past. */
  cuts: string[];
}

export interface PageIncident extends Period, Pick<Incident, 'harm' | 'verdict' | 'summary' | 'leads' | 'next'> {
  /** The value of the fact `incident`. Those that are told in full have the terminal's numbers. */
  key: string;
  title: string;
  cause: string;
  /** The worst of those that are alike speaks for them. */
  isTold: 'in-full' | 'in-brief' | 'by-another';
  /** Root first. */
  conditions: PageCondition[];
}

export interface PageCondition extends Period {
  /** The value of the fact `condition`: `1.2` is the second of incident 1. */
  key: string;
  id: ConditionId;
  subject?: string;
  title: string;
  summary: string;
  isRoot: boolean;
  isInferred: boolean;
  lines: QuotedLine[];
  lanes: number[];
  /** When its server stood still. */
  freezes: Period[];
}

export interface Traffic {
  /** What tells its senders apart. */
  by: 'user' | 'user-agent';
  /** The quiet ones are one more, after the last of these. */
  senders: string[];
  /** The time whose requests were counted, as a union. */
  covered: Period[];
  /** By outcome alone, and so in shorter steps. */
  overall: Step[];
  bySender: Step[];
}

/** The requests that ended in some seconds. Steps are in order and apart, and one without a request is left out. */
export interface Step extends Period {
  /** Each cell of cells.ts, followed by its count. */
  counts: number[];
}

export interface Table {
  id: string;
  columns: { title: string; isNumeric: boolean }[];
  rows: Row[];
  omitted: number;
}

export interface PageTable extends Table {
  heading: string;
  /** What its rows and columns are. */
  about: string;
}

export interface Row {
  cells: string[];
  note?: string;
  share?: number;
  /** By cell. */
  links?: (Link | undefined)[];
}

/** The requests that have some facts, and how many of them the findings count. The first fact is the row's own. */
export interface Link {
  facts: Chosen;
  count: number;
}

/** What requests can be filtered by. Each is a key in the page's address too. */
export const FACTS = [
  'kind',
  'incident',
  'condition',
  'stall',
  'server',
  'client',
  'user',
  'verb',
  'resource',
  'namespace',
  'name',
  'status',
  'webhook',
  'error',
  'failed',
  'speed',
  'id',
] as const;
export type Fact = (typeof FACTS)[number];
export type Chosen = Partial<Record<Fact, string>>;

/** A request's `server` is its lane's label, and its `id` any of its ids. */
export type Facts = Omit<Chosen, 'kind' | 'incident' | 'condition' | 'webhook' | 'speed' | 'server' | 'id'> & {
  kind?: OtherKind;
  /** What made it slow and what failed it can be two. */
  incident?: string[];
  /** The one that it counts for, and then those that rest on it or led to one of these. */
  condition?: string[];
  webhook?: string[];
  /** A quick request is in the page only if it failed. */
  speed?: 'slow' | 'quick';
};

/** What is no operation: a record of etcd's, a watch or stream, or a call whose request is not known. */
export type OtherKind = 'etcd' | 'stream' | 'call';

export interface Lane {
  /** No two lanes have the same. It is the value of the fact `server`. */
  label: string;
  isEtcd: boolean;
  /** The logs that it draws, by their short names. It has none if only conditions name it. */
  logs: string[];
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
  error?: string;
  /** Where most of its time went. */
  time?: Share[];
}

export interface Share {
  name: string;
  /** `58%` */
  share: string;
  /** `measured`, or what it is inferred from. */
  basis: string;
}

export interface Bar {
  name: string;
  kind: 'request' | 'phase' | 'block' | 'nested' | 'step' | 'etcd' | 'freeze';
  depth: number;
  offsetMs: number;
  durationMs: number;
  /** The log's own figure for a nested trace, where that is longer. */
  printedMs?: number;
  estimated?: true;
  /** A warning that gives no duration. */
  isMoment?: true;
  /** So only its place can be estimated. */
  isLengthMeasured?: true;
  /** For the top span of a block, event or line: which that is, and where. */
  source?: string;
  joinedBy?: 'audit-id' | 'key' | 'time';
  error?: string;
  fields: [key: string, value: string][];
}
