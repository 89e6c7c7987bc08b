// The lines of a redacted bundle: dated records, what could not be read, and every request for `top`. A bundle may be a
// stranger's, so each line is checked. A Map or a Set is saved as a list, and -Infinity as null.

import * as v from 'valibot';
import type { FaultId, Reason } from '../kubernetes/faults.ts';
import type { SignalId } from './event.ts';
import { UNUSED_AUDIT, type UnusedAudit } from './record.ts';
import type { BlockNode } from './trace.ts';

export const RECORDS_FORMAT = 1;

const TEXT = v.string();
const MAYBE_TEXT = v.optional(TEXT);
const NUMBER = v.pipe(v.number(), v.finite());
const MAYBE_NUMBER = v.optional(NUMBER);
const MAYBE = v.optional(v.boolean());
/** The key is there, as its type demands, where JSON has left it out. */
const orUndefined = <T extends v.GenericSchema>(schema: T) =>
  v.pipe(
    v.optional(v.nullable(schema), null),
    v.transform((value) => value ?? undefined),
  );
/** One that this release does not know matches no detector. */
const idOf = <T extends string>() => v.custom<T>((id) => typeof id === 'string' && /^[a-z-]+$/.test(id));
const mapOf = <T extends v.GenericSchema>(value: T) =>
  v.pipe(
    v.array(v.tuple([TEXT, value])),
    v.transform((entries) => new Map(entries)),
  );

const PERIOD = v.object({ first: NUMBER, last: NUMBER });
const POSITION = v.object({ file: TEXT, line: NUMBER });
const ORIGIN = v.record(v.picklist(['service', 'cluster', 'host', 'namespace', 'pod', 'podUid', 'container']), TEXT);
const BLOCK_ZONES = ['printed', 'option', 'wrapper', 'assumed', 'audit'] as const;
const CLOCK = { offsetMs: NUMBER, zone: v.picklist(BLOCK_ZONES), guessed: v.optional(v.picklist(['year', 'zone'])) };
const PLACE = { writer: TEXT, origin: ORIGIN, position: POSITION };

const NODE: v.GenericSchema<unknown, BlockNode> = v.object({
  kind: v.picklist(['block', 'nested', 'step']),
  name: TEXT,
  fields: mapOf(TEXT),
  start: NUMBER,
  end: NUMBER,
  estimated: v.boolean(),
  printedDuration: MAYBE_NUMBER,
  error: orUndefined(TEXT),
  children: v.array(v.lazy(() => NODE)),
});

const TRACE = v.object({
  ...PLACE,
  number: TEXT,
  dialect: v.picklist(['unnumbered', 'started', 'modern', 'etcd']),
  identity: TEXT,
  auditId: orUndefined(v.pipe(TEXT, v.regex(/^[\da-f]{32}$/))),
  start: v.object({ ms: NUMBER, nanos: NUMBER }),
  root: NODE,
  incomplete: v.boolean(),
  zone: v.custom<Exclude<(typeof BLOCK_ZONES)[number], 'audit'>>((zone) => v.is(CLOCK.zone, zone)),
  offsetMs: NUMBER,
  request: orUndefined(v.object({ method: MAYBE_TEXT, path: MAYBE_TEXT, resource: MAYBE_TEXT })),
  longRunning: v.boolean(),
  run: MAYBE_NUMBER,
});

const SOURCE = v.picklist(['audit', 'httplog']);
const TIMED = {
  source: SOURCE,
  durationMs: NUMBER,
  waits: v.object({ authentication: MAYBE_NUMBER, queue: MAYBE_NUMBER, authorization: MAYBE_NUMBER }),
  isEstimated: MAYBE,
};

const ACCESS = v.object({
  ...TIMED,
  fields: mapOf(TEXT),
  failedWebhooks: v.array(TEXT),
  order: v.optional(
    v.object({ isOvertaken: v.boolean(), authentication: v.optional(v.object({ leastMs: NUMBER, mostMs: NUMBER })) }),
  ),
});

const EVENT = v.object({
  signal: idOf<SignalId>(),
  subject: MAYBE_TEXT,
  fault: v.optional(idOf<FaultId>()),
  culprit: MAYBE_TEXT,
  reason: v.optional(idOf<Reason>()),
  status: MAYBE_NUMBER,
  action: MAYBE_TEXT,
  quote: TEXT,
  note: MAYBE_TEXT,
  phrase: TEXT,
  tookMs: MAYBE_NUMBER,
  outOf: MAYBE_NUMBER,
  memberId: MAYBE_TEXT,
  isOwnLease: MAYBE,
  access: v.optional(
    v.object({ ...TIMED, identity: TEXT, auditId: TRACE.entries.auditId, fields: v.optional(v.record(TEXT, TEXT)) }),
  ),
  folded: v.optional(v.object({ count: NUMBER, totalMs: NUMBER, spreadMs: NUMBER })),
});

const SILENCE = v.object({
  first: v.nullable(v.number(), -Infinity),
  last: NUMBER,
  arrivals: v.array(v.object({ ms: NUMBER, client: TEXT })),
  position: POSITION,
});

const recordOf = <Kind extends string, Entries extends v.ObjectEntries>(kind: Kind, entries: Entries) =>
  v.object({
    ...PLACE,
    ...entries,
    kind: v.literal(kind),
    time: orUndefined(v.object({ ms: NUMBER, ...CLOCK })),
    identity: MAYBE_TEXT,
  });

/** Requests of one log. Each is the index of its sort, and then in microseconds the time since the last, and its length. */
const CALLS = v.object({
  ...PLACE,
  kind: v.literal('calls'),
  source: SOURCE,
  clock: v.object(CLOCK),
  sorts: v.array(v.object({ verb: TEXT, path: TEXT, user: TEXT, userAgent: TEXT, status: NUMBER })),
  calls: v.array(v.tuple([NUMBER, NUMBER, v.nullable(NUMBER)])),
});

const PROBLEM = v.object({
  kind: v.picklist(['unused-line', 'limit', 'unreadable', 'binary', 'dead-link']),
  file: TEXT,
  line: MAYBE_NUMBER,
  lines: MAYBE_NUMBER,
  mayHoldLogs: MAYBE,
  message: TEXT,
});

/** `id` is random, and tells copies of one bundle. */
export const RECORDS_HEADER = v.object({ format: v.literal(RECORDS_FORMAT), id: TEXT });

export const SAVED_ENTRY = v.variant('kind', [
  recordOf('trace', { trace: TRACE }),
  recordOf('access', { access: ACCESS }),
  recordOf('event', { event: EVENT }),
  recordOf('webhook-failure', { webhook: TEXT, failedOpen: v.boolean(), reason: TEXT, error: TEXT }),
  recordOf('list-failure', { error: TEXT }),
  recordOf('etcd-write', { key: TEXT, period: PERIOD }),
  recordOf('traffic', {
    period: PERIOD,
    requests: NUMBER,
    actions: mapOf(NUMBER),
    failedActions: v.pipe(
      v.array(TEXT),
      v.transform((actions) => new Set(actions)),
    ),
  }),
  recordOf('senders', { secondMs: NUMBER, users: v.array(v.object({ name: TEXT, count: NUMBER, action: TEXT })) }),
  recordOf('silence', { silence: SILENCE }),
  recordOf('unused-audit', { why: v.picklist(Object.keys(UNUSED_AUDIT) as UnusedAudit[]) }),
  recordOf('version', { version: TEXT }),
  recordOf('blocks-on', {}),
  recordOf('line', { isEtcds: v.boolean() }),
  CALLS,
  v.object({ kind: v.literal('problem'), problem: PROBLEM }),
]);

export type SavedCalls = v.InferOutput<typeof CALLS>;
