import type { Fields } from '../kubernetes/operations.ts';
import type { Wait } from '../kubernetes/requests.ts';

/** What the API server wrote down of a whole request as it ended: an audit event, or an httplog line. */
export interface Access {
  source: 'audit' | 'httplog';
  /** Under the keys that a handler's block has, and a few more. docs/reference/spans.md lists them. */
  fields: Fields;
  durationMs: number;
  /** In milliseconds. One that is missing was not measured, or was short. */
  waits: Partial<Record<Wait, number>>;
  /** The webhooks whose calls failed, open or closed. */
  failedWebhooks: string[];
  /** It has one time, which may be its start rather than its end, or its times are cut to seconds. */
  isEstimated?: boolean;
  order?: OrderClues;
}

/** An access as plain JSON, for a request that failed. Its fields are left out if it was slow, and so has its own trace. */
export interface FailedAccess extends Pick<Access, 'source' | 'durationMs' | 'waits' | 'isEstimated'> {
  identity: string;
  auditId: string | undefined;
  fields?: Record<string, string>;
}

/** What the order of an audit log's events shows of one request. */
export interface OrderClues {
  /** A write that began later was stored well before it ended, so neither etcd nor the API server stood still. */
  isOvertaken: boolean;
  /** Its `RequestReceived` event was written when authentication ended: this long after it arrived. */
  authentication?: { leastMs: number; mostMs: number };
}

/** What the diagnosis needs of an access, and no span shows. */
export type Clues = Pick<Access, 'waits' | 'order'>;
