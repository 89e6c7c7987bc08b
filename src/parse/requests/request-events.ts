// What a diagnosis needs of a request that got no good answer, however quickly.

import { cutAtSpace } from '../../common/text.ts';
import { formatMs } from '../../common/time.ts';
import { editsControlPlane } from '../../kubernetes/edits.ts';
import { type Fault, faultIn } from '../../kubernetes/faults.ts';
import { actionOfRequest, goesToNode, isProbe, parseApiPath, programOf } from '../../kubernetes/requests.ts';
import type { LineEvent, SignalId } from '../../model/event.ts';
import type { Call } from '../../model/traffic.ts';

export interface Answered extends Call {
  /** With its `?`. */
  query?: string;
  /** A create has its object's name only here. */
  name?: string;
  message?: string;
  /** Authorization comes after the queue. */
  wasAuthorized?: boolean;
  access?: LineEvent['access'];
}

export const UNAUTHORIZED = 401;
export const TOO_MANY_REQUESTS = 429;
const UNAVAILABLE = 503;
const LONGEST_NAME = 253;
/** A client that gets these may retry for ever. */
const REJECTIONS = [403, 409];
const AGGREGATED = /^\/apis\/(?<group>[a-z\d-]+\.[a-z\d.-]{1,253})\/(?<version>v\w{1,20})(?:\/|$)/;

/** Its message, or more of its event, may name a cause. */
export function isFailure(status: number): boolean {
  return status >= 500 || status === TOO_MANY_REQUESTS || status === UNAUTHORIZED;
}

/** Undefined for an answer that is as it should be. `failure` is the signal of a failure in that kind of log. */
export function eventOfAnswer(answered: Answered, failure: SignalId): LineEvent | undefined {
  const { path, status } = answered;
  if (!isFailure(status) && !REJECTIONS.includes(status)) return undefined;
  if (isProbe(path)) return status >= 500 ? eventOfRequest(answered, 'failed-probe') : undefined;
  if (REJECTIONS.includes(status)) return eventOfRequest(answered, 'rejected');
  const fault = faultOf(answered);
  // A disruption budget and the limit on events answer 429 too, by design.
  return status === TOO_MANY_REQUESTS && !fault.fault
    ? undefined
    : { ...eventOfRequest(answered, failure), ...fault, access: answered.access };
}

/** Undefined for any other request, and for the API server's upkeep of its own defaults. */
export function eventOfEdit(answered: Answered): LineEvent | undefined {
  const { verb, path, query = '', user, status, name } = answered;
  if (status >= 300 || !editsControlPlane(verb, path) || query.includes('dryRun') || user === 'system:apiserver')
    return undefined;
  const target = parseApiPath(path);
  const culprit = (target.name ?? name)?.slice(0, LONGEST_NAME);
  return { ...eventOfRequest(answered, 'edit'), action: `${verb} ${target.resource}`, culprit, tookMs: undefined };
}

/** Its user, else its program: a request that could not be authenticated has no user. */
export function senderOf({ user, userAgent }: Call): string {
  return (user || programOf(userAgent) || '(not logged)').slice(0, LONGEST_NAME);
}

export function eventOfRequest(answered: Answered, signal: SignalId): LineEvent {
  const { verb, path, status, message, durationMs } = answered;
  const who = senderOf(answered);
  const phrase = `got ${status}${durationMs === undefined ? '' : ` after ${formatMs(durationMs)}`}`;
  const said = message && status >= 500 ? `: ${cutAtSpace(message)}` : '';
  const quote = `${verb} ${cutAtSpace(path)} by ${who} ${phrase}${said}`;
  return { signal, subject: who, status, action: actionOfRequest(verb, path), tookMs: durationMs, quote, phrase };
}

function faultOf({ verb, path, status, message = '', wasAuthorized }: Answered): Fault {
  if (status === UNAUTHORIZED) return { fault: 'credentials' };
  if (status === TOO_MANY_REQUESTS) {
    if (message.includes('initializing')) return { fault: 'cache-not-ready' };
    if (message.includes('etcdserver: ')) return faultIn(message);
    const hasOtherReason = wasAuthorized || (path.endsWith('/eviction') && verb === 'create');
    return hasOtherReason ? {} : { fault: 'queue-full' };
  }
  const named = faultIn(message);
  const isOfConnection = !named.fault || named.fault === 'unreachable' || named.fault === 'certificate';
  if (isOfConnection && goesToNode(parseApiPath(path))) return { fault: 'node', reason: named.reason };
  // The aggregator answers for a server that is down, with no message of its own.
  const isProxied = status === UNAVAILABLE && /^$|service unavailable|error trying to reach service/.test(message);
  const { group, version } = (isProxied && AGGREGATED.exec(path)?.groups) || {};
  return group ? { fault: 'apiservice', culprit: `${version}.${group}` } : named;
}
