// What one request alone says of its cause. The detectors can know better, from the requests and the lines around it.

import { flatMap, intern, largestFirst, sum } from '../common/collections.ts';
import { shorten } from '../common/text.ts';
import type { Period } from '../common/time.ts';
import { failedWebhookOf, GRPC_DIAL, unreachedAddressOf } from '../kubernetes/errors.ts';
import { type CauseId, meaningOf, webhookOf } from '../kubernetes/operations.ts';
import { CONVERTED, isServedByAdapter } from '../kubernetes/resources.ts';
import type { RootCauseId } from '../model/incident.ts';
import { failureOf, type Request, tracesAndUnplacedIn } from '../model/request.ts';
import { durationMsOf, nodesOf, periodOf } from '../model/trace.ts';
import { type CauseKey, type CauseTime, take } from './causes.ts';
import { isOfApiServer, LONGEST_NAME } from './describe.ts';

export interface TimeSpent {
  id: RootCauseId;
  /** Where the request names one: a webhook, a CRD, an address or an operation. */
  culprit: string | undefined;
  /** Undefined for time that nothing explains. */
  spentOn: CauseKey | undefined;
  ms: number;
  isInferred: boolean;
}

const ROOT_CAUSES: Record<CauseId, RootCauseId> = {
  authentication: 'authentication',
  queue: 'queueing',
  authorization: 'authorization',
  'before-handler': 'before-handler',
  webhook: 'admission-webhook',
  transaction: 'etcd',
  response: 'client',
  cache: 'client',
  read: 'etcd',
  decode: 'client',
  'request-body': 'client',
  write: 'etcd',
};
/** Less than this share of a request changes no verdict, and is not worth its memory. */
const SMALLEST_SHARE = 0.03;
// Calculate volume metrics of cache for pod shop/cart-0
const ITS_OBJECT = / (?:of|for) .*\/.*/s;

/** Largest first. */
export function breakdownOf(request: Request, times: ReadonlyMap<CauseKey, CauseTime>): TimeSpent[] {
  const totalMs = durationMsOf(request.lead.root);
  const explained = flatMap([...times], ([spentOn, { measuredMs, inferredMs }]): TimeSpent[] => {
    const id = ROOT_CAUSES[spentOn as CauseId] ?? 'unknown';
    const spent = { id, culprit: undefined, spentOn, ms: measuredMs + inferredMs, isInferred: inferredMs > measuredMs };
    return spentOn === 'webhook' ? splitByWebhook(request, spent) : [spent];
  });
  const restMs = totalMs - sum(explained, ({ ms }) => ms);
  const rest: TimeSpent = { id: 'unknown', culprit: undefined, spentOn: undefined, ms: restMs, isInferred: false };
  const kept = [...explained, withLateArrival(request, rest)].filter(({ ms }) => ms > SMALLEST_SHARE * totalMs);
  return largestFirst(kept, ({ ms }) => ms).map((spent) => inContext(request, spent));
}

/** Validating webhooks run side by side, and the request waits for the one that fails or takes longest. */
function splitByWebhook(request: Request, whole: TimeSpent): TimeSpent[] {
  const calls = tracesAndUnplacedIn(request).flatMap((trace) =>
    nodesOf(trace.root).flatMap((node) => (webhookOf(node) ? { node, period: periodOf(trace, node) } : [])),
  );
  const isFailedGuess = ({ node }: (typeof calls)[number]): number =>
    Number(node.estimated && node.error !== undefined);
  calls.sort((a, b) => durationMsOf(b.node) - durationMsOf(a.node) || isFailedGuess(b) - isFailedGuess(a));
  const claimed: Period[] = [];
  const named = calls.map(({ node, period }): TimeSpent => {
    const crd = node.fields.get(CONVERTED);
    const culprit = intern(shorten(crd ?? webhookOf(node) ?? '', LONGEST_NAME));
    const isInferred = node.estimated && node.error === undefined;
    return { ...whole, id: crd ? 'conversion-webhook' : whole.id, culprit, ms: take(claimed, period), isInferred };
  });
  // The rest is an audit event's amount, which has a name only if a call failed.
  const { fields } = request.lead.root;
  const failed = failedWebhookOf(fields.get('err')) ?? fields.get('failed-open')?.split(',')[0];
  return [...named, { ...whole, culprit: failed && intern(failed), ms: whole.ms - sum(named, ({ ms }) => ms) }];
}

/** The events that were written before a request's first show part of its authentication, and in a busy log nearly all. */
function withLateArrival({ lead }: Request, rest: TimeSpent): TimeSpent {
  const { leastMs = 0, mostMs = 0 } = lead.clues?.order?.authentication ?? {};
  const isLate = lead.clues?.waits.authentication === undefined && leastMs > rest.ms / 4 && mostMs > rest.ms / 2;
  return isLate ? { ...rest, id: 'authentication', isInferred: true } : rest;
}

/** The same time means other things in other programs, and with an error that says more. */
function inContext(request: Request, spent: TimeSpent): TimeSpent {
  const { lead } = request;
  const error = failureOf(request) ?? '';
  const isInStore = spent.id === 'etcd' || spent.id === 'unknown';
  const isApiServers = isOfApiServer(lead);
  const address = isInStore && (!isApiServers || error.includes(GRPC_DIAL)) ? unreachedAddressOf(error) : undefined;
  if (address) return { ...spent, id: 'unreachable', culprit: intern(address), isInferred: false };
  if (isServedByAdapter(lead.request?.path) && (isInStore || (spent.id === 'client' && spent.isInferred)))
    return { ...spent, id: 'backend', isInferred: spent.isInferred || spent.spentOn === undefined };
  if (lead.dialect === 'etcd' || meaningOf(lead.root).isSql) return { ...spent, id: 'etcd' };
  if (spent.id !== 'unknown' || isApiServers || meaningOf(lead.root).isClientList || lead.incomplete) return spent;
  const step = spent.spentOn?.slice('step "'.length, -1);
  const culprit = intern(
    shorten([lead.root.name.replace(ITS_OBJECT, ''), step].filter(Boolean).join(': '), LONGEST_NAME),
  );
  return { ...spent, id: 'operation', culprit };
}
