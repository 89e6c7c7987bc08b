// What a block is, in an operator's words.

import { shorten } from '../common/text.ts';
import { isoTime, NANOS_PER_MILLI, roundMs } from '../common/time.ts';
import { isWebhookCall, parseApiPath } from '../kubernetes/requests.ts';
import type { Trace, TraceNode } from '../model/trace.ts';
import { idsOf } from '../spans/ids.ts';
import { spanNameOf } from '../spans/names.ts';
import type { LeaseFinding, Reference } from './findings.ts';

const LONGEST_NAME = 200;

/** The program in the user agent. The API server's own upkeep has none. */
export function clientOf({ root: { fields }, request }: Trace): string | undefined {
  if (isMasterLease(fields)) return 'kube-apiserver';
  if (!request) return undefined;
  const program = /^[^/\s]{1,100}/.exec(fields.get('user-agent') ?? '')?.[0];
  return program ?? fields.get('client')?.slice(0, 100) ?? '(not logged)';
}

export function leaseOf({ root: { fields }, request }: Trace): Pick<LeaseFinding, 'name' | 'kind'> | undefined {
  if (isMasterLease(fields)) return { name: 'masterleases', kind: 'masterlease' };
  const { namespace, name } = parseApiPath(request?.path);
  if (!name) return undefined;
  // Before leases, an election's lock was an Endpoints or a ConfigMap.
  const isElection = fields.get('user-agent')?.endsWith('/leader-election') === true;
  const isOldLock = isElection && request?.resource === 'endpoints';
  if (request?.resource !== 'leases' && !isOldLock) return undefined;
  if (namespace === 'kube-node-lease') return { name, kind: 'node heartbeat' };
  if (/^(?:kube-)?apiserver-/.test(name)) return { name, kind: 'identity' };
  return {
    name,
    kind: isElection || /^kube-(?:scheduler|controller-manager)$/.test(name) ? 'leader election' : 'lease',
  };
}

function isMasterLease(fields: TraceNode['fields']): boolean {
  return fields.get('key')?.startsWith('/masterleases/') === true;
}

export function webhookOf({ kind, name, fields }: TraceNode): string | undefined {
  if (kind === 'step' || !isWebhookCall(name)) return undefined;
  return shorten(fields.get('webhook') ?? /\bwebhook: ([\w.-]{1,253}),/.exec(name)?.[1] ?? name, LONGEST_NAME);
}

/** The kind of operation: `Update leases`. */
export function actionOf(trace: Trace): string {
  const { root, request } = trace;
  if (request) return shorten([root.name.split(' ')[0], request.resource].filter(Boolean).join(' '), LONGEST_NAME);
  return shorten(spanNameOf(root, trace), LONGEST_NAME);
}

/** The operation itself: `Update leases/kube-scheduler`. */
export function labelOf(trace: Trace): string {
  const { root, request } = trace;
  const { name, subresource } = parseApiPath(request?.path);
  if (request) return shorten([actionOf(trace), name, subresource].filter(Boolean).join('/'), LONGEST_NAME);
  const subject = ['key', 'name', 'range_begin', 'type', 'ID'].map((key) => root.fields.get(key)).find(Boolean);
  return shorten([actionOf(trace), subject].filter(Boolean).join(' '), LONGEST_NAME);
}

export function referTo(trace: Trace): Reference {
  return {
    name: labelOf(trace),
    client: clientOf(trace),
    start: isoTime(trace.start.ms),
    durationMs: roundMs(trace.root.end / NANOS_PER_MILLI),
    number: trace.number,
    traceId: idsOf(trace).traceId,
    ...trace.position,
  };
}
