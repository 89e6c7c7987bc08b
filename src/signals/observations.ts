// What a snapshot observed, as the events that the detectors know. Like an audit event, each is put into words.

import { cutAtSpace, formatCount } from '../common/text.ts';
import { formatMs } from '../common/time.ts';
import { reasonIn } from '../kubernetes/faults.ts';
import type { LineEvent, Topic } from '../model/event.ts';
import type { Observation } from '../model/snapshot.ts';

interface Reading extends Topic {
  /** Which calls, or what. */
  of: string;
  /** How they fared. It names nothing. */
  phrase: string;
}

const NO_BACKEND = /^(?:ServiceNotFound|EndpointsNotFound|MissingEndpoints)\b/;

export function eventOfObservation(observation: Observation): LineEvent | undefined {
  const reading = readingOf(observation);
  if (!reading) return undefined;
  const { of, ...topic } = reading;
  const { start, end, count, outOf, detail } = observation;
  const some = count === undefined ? '' : `${formatCount(count)} of ${formatCount(Math.max(count, outOf ?? 0))} `;
  return {
    ...topic,
    quote: `${some}${of} ${topic.phrase}`,
    note: detail && cutAtSpace(detail),
    tookMs: Math.max(0, Date.parse(end) - Date.parse(start)),
    outOf,
    folded: { count: count ?? 1, totalMs: 0, spreadMs: 0 },
  };
}

function readingOf({ observed, name, overMs = 0, detail = '', outOf = 0 }: Observation): Reading | undefined {
  const noun = (word: string): string => (outOf === 1 ? word : `${word}s`);
  const slow = `took over ${formatMs(overMs)}`;
  const webhook = { of: `${noun('call')} to the webhook ${name}`, culprit: name };
  const etcd = { of: `${noun('call')} to etcd` };
  const queue = { of: `${noun('request')} at the priority level ${name}` };
  switch (observed) {
    case 'webhook-failed':
      return { ...webhook, signal: 'sampled-failure', fault: 'webhook', status: 500, phrase: 'failed closed' };
    case 'webhook-failed-open':
      return { ...webhook, signal: 'sampled-failed-open', fault: 'webhook', phrase: 'failed open' };
    case 'webhook-slow':
      return { ...webhook, signal: 'sampled-slow-webhook', phrase: slow };
    case 'queue-refused':
      return { ...queue, signal: 'sampled-failure', fault: 'queue-full', status: 429, phrase: 'got a 429' };
    case 'queue-slow':
      return { ...queue, signal: 'sampled-queue-wait', phrase: `waited over ${formatMs(overMs)}` };
    case 'etcd-failed':
      return { ...etcd, signal: 'sampled-etcd-error', phrase: 'failed' };
    case 'etcd-slow':
      return { ...etcd, signal: 'sampled-slow-etcd', phrase: slow };
    case 'requests-failed':
      return { of: noun('request'), signal: 'sampled-server-error', status: 500, phrase: 'got a 5xx' };
    case 'requests-slow':
      return { of: noun('request'), signal: 'sampled-slow-request', phrase: slow };
    case 'apiservice-unavailable': {
      const reason = NO_BACKEND.test(detail) ? 'no-endpoints' : reasonIn(detail);
      const topic = { signal: 'apiservice-down', fault: 'apiservice', culprit: name, reason } as const;
      return { ...topic, of: `the APIService ${name}`, phrase: 'is not available' };
    }
    case 'check-failed':
      return { of: `the check ${name}`, signal: 'check-failed', subject: name, phrase: 'fails in /readyz' };
    case 'lease-expired':
      return { of: `the lease ${name}`, signal: 'lease-expired', subject: name, phrase: 'has expired' };
    default:
      return undefined;
  }
}
