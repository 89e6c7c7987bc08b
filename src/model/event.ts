import type { Fault } from '../kubernetes/faults.ts';
import type { FailedAccess } from './access.ts';

const OF_SNAPSHOT = [
  'sampled-failure',
  'sampled-failed-open',
  'sampled-slow-webhook',
  'sampled-queue-wait',
  'sampled-etcd-error',
  'sampled-slow-etcd',
  'sampled-server-error',
  'sampled-slow-request',
  'apiservice-down',
  'check-failed',
  'lease-expired',
] as const;

/** What a line means. The tables in signals/ have the messages that say each. */
export type SignalId =
  // etcd
  | 'slow-fsync'
  | 'late-heartbeat'
  | 'slow-read-index'
  | 'slow-read'
  | 'slow-write'
  | 'slow-call'
  | 'read-timed-out'
  | 'leader-lost'
  | 'leader-elected'
  | 'leader-changed'
  | 'became-leader'
  | 'election-started'
  | 'no-quorum'
  | 'handover'
  | 'handshake-failed'
  | 'peer-down'
  | 'peer-back'
  | 'peer-congested'
  | 'no-space'
  | 'corrupt'
  | 'defrag-started'
  | 'defrag-finished'
  | 'etcd-starting'
  | 'etcd-ready'
  | 'etcd-stopping'
  | 'etcd-crashed'
  // kine and dqlite
  | 'slow-sql'
  | 'slow-compaction'
  | 'sql-failed'
  // the API server
  | 'api-starting'
  | 'api-serving'
  | 'api-stopping'
  | 'api-crashed'
  | 'command-failed'
  | 'request-error'
  | 'response-cut'
  | 'request-timed-out'
  | 'etcd-call-failed'
  | 'etcd-watch-failed'
  | 'dial-failed'
  | 'failed-closed'
  | 'failed-open'
  | 'cache-failed'
  | 'apiservice-failed'
  | 'apiservice-back'
  | 'unauthenticated'
  | 'authenticator-failed'
  | 'authorizer-failed'
  | 'audit-events-lost'
  // its clients
  | 'renewal-failed'
  | 'lease-unread'
  | 'lease-lost'
  | 'leader-exits'
  | 'lease-acquired'
  | 'client-error'
  | 'client-throttled'
  // requests, from an audit log, httplog lines or blocks. Their subject is who sent them
  | 'audited-failure'
  | 'logged-failure'
  | 'slow-failure'
  | 'failed-probe'
  | 'rejected'
  | 'slow-watch-list'
  | 'busy-client'
  | 'edit'
  | 'unanswered'
  // a snapshot of a cluster
  | (typeof OF_SNAPSHOT)[number]
  // all the requests of an audit log, and those of one action or user
  | 'requests'
  | 'requests-of-user'
  | 'requests-of-action';

/** Lines of one topic say the same thing, and are counted together. */
export interface Topic extends Fault {
  signal: SignalId;
  /** What the line is about: a peer, a lease, a resource or a client. */
  subject?: string;
  status?: number;
  /** What a request did: `write pods`. */
  action?: string;
}

/** What a line says, or several that were folded into one. */
export interface LineEvent extends Topic {
  /** The line's own message, cut short. An audit event is put into words. */
  quote: string;
  /** A structured line's telling fields. */
  note?: string;
  /** The words of it that are the same in every cluster. */
  phrase: string;
  tookMs?: number;
  /** For what a sample counted: how many calls there were in all. */
  outOf?: number;
  /** The id of the etcd member that logged it. */
  memberId?: string;
  /** A lease is named after the program that lost it. Set only in a redacted bundle, whose pseudonyms cannot show that. */
  isOwnLease?: boolean;
  /** For a failed request. Of several that were folded, it is the first. */
  access?: FailedAccess;
  /** For several lines: `tookMs` is the longest, and the last came `spreadMs` after the first. */
  folded?: { count: number; totalMs: number; spreadMs: number };
}

export function keyOfTopic({ signal, subject, fault, culprit, reason, status, action }: Topic): string {
  return `${signal}\n${subject}\n${fault}\n${culprit}\n${reason}\n${status}\n${action}`;
}

const AUDITED: SignalId[] = [
  'audited-failure',
  'failed-probe',
  'rejected',
  'slow-watch-list',
  'busy-client',
  'edit',
  'unanswered',
];

export function isAudited({ signal }: Topic): boolean {
  return AUDITED.includes(signal);
}

/** It is of the moment at which a cluster was asked, and of no log. */
export function isOfSnapshot({ signal }: Topic): boolean {
  return OF_SNAPSHOT.some((id) => id === signal);
}
