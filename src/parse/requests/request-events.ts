// What a diagnosis needs of a request that got no good answer, however quickly.

import { cutAtSpace } from '../../common/text.ts';
import { formatMs } from '../../common/time.ts';
import { type Fault, faultIn } from '../../kubernetes/faults.ts';
import { actionOfRequest, isProbe } from '../../kubernetes/requests.ts';
import type { LineEvent, SignalId } from '../../model/event.ts';

export interface Answered {
  verb: string;
  path: string;
  /** Its user, else its program. */
  who: string;
  status: number;
  message?: string;
  durationMs?: number;
  /** Authorization comes after the queue. */
  wasAuthorized?: boolean;
}

export const UNAUTHORIZED = 401;
const TOO_MANY_REQUESTS = 429;
const UNAVAILABLE = 503;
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
  return status === TOO_MANY_REQUESTS && !fault.fault ? undefined : { ...eventOfRequest(answered, failure), ...fault };
}

export function eventOfRequest(
  { verb, path, who, status, message, durationMs }: Answered,
  signal: SignalId,
): LineEvent {
  const phrase = `got ${status}${durationMs === undefined ? '' : ` after ${formatMs(durationMs)}`}`;
  const said = message && status >= 500 ? `: ${cutAtSpace(message)}` : '';
  const quote = `${verb} ${cutAtSpace(path)} by ${who} ${phrase}${said}`;
  return { signal, subject: who, status, action: actionOfRequest(verb, path), tookMs: durationMs, quote, phrase };
}

function faultOf({ verb, path, status, message = '', wasAuthorized }: Answered): Fault {
  if (status === UNAUTHORIZED) return { fault: 'credentials' };
  if (status === TOO_MANY_REQUESTS) {
    if (message.includes('initializing')) return { fault: 'cache-not-ready' };
    const hasOtherReason = wasAuthorized || (path.endsWith('/eviction') && /^(?:create|POST)$/.test(verb));
    return hasOtherReason ? {} : { fault: 'queue-full' };
  }
  // The aggregator answers for a server that is down, with no message of its own.
  const isProxied = status === UNAVAILABLE && /^$|service unavailable|error trying to reach service/.test(message);
  const { group, version } = (isProxied && AGGREGATED.exec(path)?.groups) || {};
  return group ? { fault: 'apiservice', culprit: `${version}.${group}` } : faultIn(message);
}
