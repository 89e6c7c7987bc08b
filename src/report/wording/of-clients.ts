// What clients did and suffered, and what the logs leave open.

import { counted, formatCount } from '../../common/text.ts';
import { formatMs, SECOND_MS } from '../../common/time.ts';
import { askForBlocks, TO_LOG_WAITS } from '../advice.ts';
import { formatShare, listInWords } from '../format.ts';
import { byCase, said } from './phrases.ts';
import type { Case, Wording } from './wording.ts';

const AFTER_REFUSAL: Record<number, [why: string, next: string]> = {
  401: ['Its credentials are not accepted.', 'Renew its credentials, and have it back off.'],
  403: ['It lacks the right.', 'Give it that right or stop it asking, and have it back off.'],
  409: ['That happens when a client retries without reading the object again.', 'Restart it, and fix its retry.'],
};

const CHECK_ITS_SERVER = 'Check that its API server was running, and its node and the way between them';
const SEE_EVERY_STEP = "At --v=4 a Trace block prints every step. Check the API server's CPU too";
const CHECK_FOR_PAUSES = 'Check its CPU throttling and swapping.';
const SHOW_READINESS = "kubectl get --raw '/readyz?verbose'";
const SEE_WHAT_FAILS = `This shows what fails now: ${SHOW_READINESS}.`;

function rateOf({ perSecond = 0, action }: Case, requests: string): string {
  return `It made ${requests}, about ${formatCount(Math.round(perSecond))} a second${action ? `, mostly to ${action}` : ''}.`;
}

function lostLease({ subject, names = [] }: Case): string {
  return `${subject} lost its lease${names.map((name) => ` ${name}`).join('')}`;
}

function whatWouldTell({ has, logs, range }: Case): string {
  if (has('etcd-or-admission'))
    return `To tell which, see etcd_request_duration_seconds and apiserver_admission_webhook_admission_duration_seconds, ${range}.`;
  if (has('client-lists'))
    return logs.hasApiServerLog
      ? `The API server logged nothing as slow, so check the network to it and the client's CPU, ${range}.`
      : `Add the API server's log or its audit log for ${range}.`;
  if (has('blocks-expected')) return `They logged no Trace block. To see their waits, ${TO_LOG_WAITS}.`;
  if (has('blockless')) return `Trace blocks would show the steps inside a request. ${askForBlocks(logs)}`;
  if (!logs.hasAuditLog) return `Add the audit log for ${range}, which measures etcd, webhooks and the response.`;
  return `${SEE_EVERY_STEP}, ${range}.`;
}

function whyCallsFailed({ logs, range }: Case): string {
  if (logs.hasAuditLog) return `These logs show no cause. ${CHECK_ITS_SERVER}, ${range}.`;
  const missing = said([
    !logs.hasApiServerLog && "the API server's log",
    'the audit log',
    !logs.hasEtcdLog && "etcd's log",
  ]);
  return `Calls to the API server failed. To see why, add ${listInWords(missing)} for ${range}.`;
}

export const OF_CLIENTS = {
  'heavy-lists': {
    title: ({ subject = 'clients', has }) => {
      if (has('many-lists')) return `${subject} made many heavy lists`;
      if (has('cached-lists')) return `${subject} kept the API server busy with lists`;
      return `${subject} asked for large ${has('large-lists') ? 'lists' : 'responses'}, or read them slowly,`;
    },
    details: ({ count = 0, share }) => [
      share && `Its ${counted(count, 'list')} have ${formatShare(share)} of the slow time.`,
    ],
    next: ({ subject = 'them', has }) =>
      `Have ${subject} watch instead, or list in pages: with a limit, and without resourceVersion=0, at which the limit is ignored.${has('many-lists') || has('cached-lists') ? '' : " If the responses are small, check the client's link and its CPU."}`,
    inAlert: { title: ({ subject = 'clients' }) => `${subject} made heavy lists` },
  },
  'request-storm': {
    title: ({ subject }) => `${subject} made a storm of requests`,
    details: (found) => [
      rateOf(found, `at least ${counted(found.count ?? 0, 'request')}`),
      `That is ${formatShare(found.share ?? 0)} of all requests.`,
    ],
    next: () => 'Have it watch or cache, or limit it with a FlowSchema.',
  },
  'retry-loop': {
    title: ({ subject }) => `${subject} was in a retry loop`,
    details: (found) => [
      rateOf(found, `${counted(found.count ?? 0, 'request')} that got a ${found.status}`),
      AFTER_REFUSAL[found.status ?? 0]?.[0],
    ],
    next: ({ status = 0 }) => AFTER_REFUSAL[status]?.[1] ?? '',
    inAlert: {
      next: () =>
        byCase(
          Object.fromEntries(Object.entries(AFTER_REFUSAL).map(([status, [, next]]) => [`it gets ${status}s`, next])),
        ),
    },
  },
  'client-throttling': {
    title: ({ subject }) => `${subject} waited in its own rate limiter`,
    details: ({ worstMs = 0 }) => [
      `Requests waited up to ${formatMs(worstMs)} before they were sent. The API server never saw that wait.`,
    ],
    next: () => "Raise that client's QPS and burst, or have it ask for less.",
  },
  'lease-lost': {
    title: lostLease,
    spanName: (found) => {
      const { first, atMs = first } = found;
      return atMs - first >= SECOND_MS ? `${lostLease(found)} after trying for ${formatMs(atMs - first)}` : undefined;
    },
    titleOfSeveral: (programs) => `${programs} lost their leases`,
    details: ({ backMs, clock }) => [backMs && `The lease was taken again at ${clock(backMs)}.`],
    next: (found) =>
      found.isOfNow ? 'Nobody leads now. See whether its pods run, and what they last logged.' : whyCallsFailed(found),
    inAlert: { next: () => `${CHECK_ITS_SERVER}.` },
  },
  'apiserver-unreachable': {
    title: ({ subject }) => `the API server could not be reached at ${subject}`,
    details: ({ count, isBystander }) => [
      count && `${counted(count, 'call')} failed to connect.`,
      isBystander && "The API server's own logs do not show it down.",
    ],
    next: ({ subject }) =>
      `Check that the API server was up, and the way from that pod to ${subject}: DNS, any proxy, kube-proxy, the CNI and firewalls.`,
  },
  'peer-unreachable': {
    title: ({ subject }) => `${subject} could not be reached`,
    next: ({ subject }) => `Check that something was listening at ${subject}, and the network to it.`,
  },
  'operation-slow': {
    title: ({ subject }) => `"${subject}" was slow`,
    next: () => "Check how much that operation has to do, and its node's CPU and disk.",
  },
  'slow-in-step': {
    title: () => 'unrelated calls were slow in step',
    details: () => ['They began and ended at the same instants, so the API server itself may have stood still.'],
    next: ({ logs }) =>
      `${logs.hasAuditLog ? 'An audit policy that logs every request' : 'The audit log'} would show whether it did. ${CHECK_FOR_PAUSES}`,
    inAlert: { next: () => `The API server itself may have stood still. ${CHECK_FOR_PAUSES}` },
  },
  'slow-for-several-reasons': {
    title: () => 'requests were slow for no single cause',
    details: ({ names = [] }) => [`Their time is divided among ${listInWords(names)}.`],
    next: () => 'If all are slow at once, check the CPU of the node that they share.',
  },
  'slow-unexplained': {
    title: ({ has }) => {
      if (has('etcd-or-admission')) return 'writes were slow, in etcd or in admission,';
      return has('client-lists') ? "a client's lists were slow" : 'requests were slow';
    },
    details: ({ names: [step] = [], has }) => [
      step
        ? `Most time is in ${step}, which names no cause.`
        : !has('etcd-or-admission') && 'The logs do not say where the time went.',
    ],
    next: whatWouldTell,
    inAlert: { next: () => `${SEE_EVERY_STEP}.` },
  },
  'requests-failing': {
    title: ({ subject }) => (subject ? `calls from ${subject} to the API server failed` : 'requests failed'),
    details: ({ count, isOfNow }) => [
      count && `It logged ${counted(count, 'failure')}.`,
      isOfNow ? 'A counter does not say why.' : 'Their errors name no cause that is known here.',
    ],
    next: (found) => {
      const { subject, logs, range, isOfNow } = found;
      if (subject || isOfNow) return whyCallsFailed(found);
      return `Start from the quoted error.${logs.hasAuditLog ? '' : ` The audit log for ${range} would show whose requests they were.`}`;
    },
    inAlert: { next: ({ subject }) => (subject ? `${CHECK_ITS_SERVER}.` : SEE_WHAT_FAILS) },
  },
  'requests-hanging': {
    title: () => 'requests got no answer',
    details: ({ count = 0 }) => [`At least ${formatCount(count)} had waited 5s or more when the audit log ended.`],
    next: () => `Get the logs again, with the API server's and etcd's. ${SEE_WHAT_FAILS}`,
    inAlert: { next: () => SEE_WHAT_FAILS },
  },
  'probes-failing': {
    title: () => 'the API server failed its health probes',
    next: () => `This shows which check fails: ${SHOW_READINESS}.`,
  },
} satisfies Record<string, Wording>;
