import { etcdRecords } from './dialects/etcd.ts';
import type { RecordKind } from './record-kind.ts';
import { auditEvents } from './requests/audit-event.ts';
import { httplogLines } from './requests/httplog.ts';
import { traceBlocks } from './segments.ts';
import { etcdWrites } from './warnings/etcd-write.ts';
import { listFailures } from './warnings/list-failure.ts';
import { serverStarts } from './warnings/server-start.ts';
import { webhookFailures } from './warnings/webhook-failure.ts';

/** These take several lines or none of their own, so the grouper reads them. */
const BLOCK_KINDS = [traceBlocks, etcdRecords];

// A marker costs little to search for, but every line with one is read.

/** What gives spans without joining. An audit event gives none, but must not pass for the lines that it quotes. */
export const TRACE_KINDS: RecordKind[] = [
  ...BLOCK_KINDS,
  { ...auditEvents, markers: [], skim: undefined, read: undefined },
];

/** Those, and enough to say why a server logs no block. */
export const UNJOINED_KINDS: RecordKind[] = [...TRACE_KINDS, serverStarts];

/** Every request, and the blocks, which show a log's year. */
export const TRAFFIC_KINDS: RecordKind[] = [...BLOCK_KINDS, auditEvents, httplogLines];

export const JOIN_KINDS: RecordKind[] = [
  ...BLOCK_KINDS,
  auditEvents,
  httplogLines,
  webhookFailures,
  listFailures,
  etcdWrites,
  serverStarts,
];
