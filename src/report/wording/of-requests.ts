// What a request passes on its way: the API server, its filters, and what extends it.

import { counted, formatCount } from '../../common/text.ts';
import { formatMs } from '../../common/time.ts';
import { isOfCertificate, type Reason } from '../../kubernetes/faults.ts';
import { askForBlocks, SHOW_QUEUE, TO_LOG_WAITS } from '../advice.ts';
import { formatShare, listInWords, listSome } from '../format.ts';
import { byCase, FAILED_BY, safeInCommand, wasDown } from './phrases.ts';
import type { Case, Wording } from './wording.ts';

const FIND_WHY_IT_DIED =
  "Find why it died, such as an OOM kill or its liveness probe, in the kubelet's log and the kernel's.";
const RENEW_CERTIFICATE =
  'Renew that certificate, and restart what uses it. On kubeadm, this lists them: kubeadm certs check-expiration. Check the clocks too.';
const REISSUE_CERTIFICATE = 'Reissue that certificate, or give its caller the right authority and address.';
const FOR_WEBHOOK = {
  expired: 'Renew its certificate, and restart its pods.',
  untrusted: 'Update the caBundle in its configuration, or reissue its certificate.',
  closed: 'Restore its pods, or set its failurePolicy to Ignore meanwhile.',
  open: 'Restore its pods, and check what passed meanwhile.',
};
const RENEW_CREDENTIALS =
  "Renew its token or certificate, and restart it. The API server's log says why it was refused.";
const RENEW_CLIENTS = 'Renew the credentials of those clients.';
const CHECK_TOKEN_WEBHOOK = "Check the API server's token webhook, and the way to it.";
const CHECK_ROLES = "Check the system: roles and their bindings, and the API server's --authorization-mode.";
const CHECK_AUTHORIZER = "Check the API server's authorization webhook, and the way to it.";

function failed(reason: Reason | undefined): string {
  return reason ? FAILED_BY[reason] : 'failed';
}

function showConversion({ subject }: Case): string {
  return `Check the pods behind that webhook, which this shows: kubectl get crd ${safeInCommand(subject)} -o jsonpath='{.spec.conversion}'.`;
}

export const OF_REQUESTS = {
  'apiserver-frozen': {
    title: ({ subject }) => `the API server (${subject}) stood still`,
    details: ({ count = 1, worstMs = 0 }) => [
      `${count > 1 ? `${count} times, for up to` : 'For'} ${formatMs(worstMs)}, it answered nothing and took in nothing, and then several clients arrived at once.`,
      'Whatever a request was doing meanwhile only looks slow.',
    ],
    next: () => 'Check its process and its node for CPU throttling, swapping or a paused VM.',
  },
  'apiserver-down': {
    title: ({ subject, count = 1 }) => `the API server (${subject}) ${wasDown(count)}`,
    details: ({ backMs, clock }) => [backMs && `It served again at ${clock(backMs)}.`],
    next: ({ has }) => {
      if (has('oom-killed'))
        return 'Give it more memory, in its limit or on its node. Then look for large lists just before: klogtrace top --where verb=list.';
      if (has('crashed')) return 'Start from the error that it exited on.';
      if (has('stopped'))
        return "Find who stopped it, if that was not planned: an upgrade, or its liveness probe. The kubelet's log says.";
      return FIND_WHY_IT_DIED;
    },
    inAlert: { next: () => byCase({ 'nobody stopped it': FIND_WHY_IT_DIED }) },
  },
  'watch-cache-failing': {
    title: ({ subject }) => `the watch cache of ${subject} could not fill`,
    details: () => ['Lists and watches of it fail or hang meanwhile.'],
    next: () => "Start from the cache's error. One stored object that cannot be read stops it.",
  },
  'start-up': {
    title: ({ has }) =>
      has('etcd-started')
        ? has('api-server-started')
          ? 'the control plane started'
          : 'etcd started'
        : 'the API server started',
    details: ({ count }) => [
      'Slow calls and failed probes are usual in its first seconds.',
      count && `So are 403s, of which it gave ${formatCount(count)}: permissions are not at fault.`,
    ],
    next: () => '',
  },
  'certificate-invalid': {
    title: ({ subject, reason, has }) => {
      if (has('at-etcd'))
        return `a client of etcd ${reason === 'certificate-refused' ? "refused etcd's certificate" : failed(reason)}`;
      return `${has('client-certificate') ? 'a client' : `the server${subject ? ` at ${subject}` : ''}`} ${failed(reason)}`;
    },
    next: ({ reason }) =>
      reason === 'expired' || reason === 'certificate-refused' ? RENEW_CERTIFICATE : REISSUE_CERTIFICATE,
    inAlert: {
      title: ({ subject }) => `a certificate was refused${subject ? ` on a connection to ${subject}` : ''}`,
      next: () => byCase({ 'it has expired': RENEW_CERTIFICATE, 'it has not': REISSUE_CERTIFICATE }),
    },
  },
  'webhook-slow': {
    title: ({ subject, names = [] }) => {
      if (subject) return `the webhook ${subject} was slow`;
      return names.length > 0 ? `the webhooks ${listSome(names, 4)} were slow` : 'an admission webhook was slow';
    },
    next: ({ subject, names = [], logs }) =>
      subject || names.length > 0
        ? `Check the pods behind ${subject ?? listSome(names, 4)}, and the timeoutSeconds and failurePolicy set there.`
        : `Only a Trace block names a slow webhook. ${askForBlocks(logs)}`,
  },
  'webhook-failing': {
    title: ({ subject, reason }) => `the webhook ${subject} ${failed(reason)}`,
    details: ({ count }) => [count && `${counted(count, 'call')} to it failed.`],
    next: ({ reason, has }) => {
      if (reason === 'expired') return FOR_WEBHOOK.expired;
      if (isOfCertificate(reason)) return FOR_WEBHOOK.untrusted;
      return has('fails-closed') ? FOR_WEBHOOK.closed : FOR_WEBHOOK.open;
    },
    inAlert: {
      next: () =>
        byCase({
          'it is down and fails closed': FOR_WEBHOOK.closed,
          'it fails open': FOR_WEBHOOK.open,
          'the error is "expired"': FOR_WEBHOOK.expired,
          'it is another x509 error': FOR_WEBHOOK.untrusted,
        }),
    },
  },
  'conversion-slow': {
    title: ({ subject }) => `the conversion webhook of ${subject} was slow`,
    next: showConversion,
  },
  'conversion-failing': {
    title: ({ subject, reason }) => `the conversion webhook of ${subject} ${failed(reason)}`,
    details: () => ['That resource cannot be read or written meanwhile.'],
    next: showConversion,
  },
  'apiservice-unavailable': {
    title: ({ subject, reason }) => `the APIService ${subject} ${reason ? FAILED_BY[reason] : 'was unavailable'}`,
    details: ({ backMs, holdsNow, clock }) => [
      backMs ? `It was back at ${clock(backMs)}.` : !holdsNow && 'It may have stayed down past its last line.',
    ],
    next: () =>
      'Restore its pods and the way to them from the control plane, or delete it. To see its state: kubectl get apiservice.',
  },
  'authentication-slow': {
    title: () => 'authentication was slow',
    next: () => "Check the API server's token webhook or identity provider.",
  },
  'authentication-failing': {
    title: ({ subject }) =>
      subject ? `the credentials of ${subject} were refused` : 'requests could not be authenticated',
    details: ({ count }) => [count && `${counted(count, 'request')} got a 401.`],
    next: ({ subject, has, logs }) => {
      if (subject) return RENEW_CREDENTIALS;
      if (has('authenticator-down')) return CHECK_TOKEN_WEBHOOK;
      return logs.hasAuditLog
        ? RENEW_CLIENTS
        : 'Add the audit log, which names the clients. Then renew their credentials.';
    },
    inAlert: {
      next: ({ subject }) =>
        subject
          ? RENEW_CREDENTIALS
          : byCase({
              'the audit log shows 401s for only a few clients': RENEW_CLIENTS,
              'many get them': CHECK_TOKEN_WEBHOOK,
            }),
    },
  },
  'authorization-slow': {
    title: () => 'authorization was slow',
    next: () => "Check the API server's authorization webhook.",
  },
  'authorization-failing': {
    title: ({ reason, has }) =>
      has('forbidden')
        ? "the control plane's own requests were forbidden"
        : `the authorization webhook ${failed(reason)}`,
    details: ({ count }) => [
      count && `The scheduler or the controller manager got ${formatCount(count)} 403s, for its lease too.`,
    ],
    next: ({ has }) => (has('forbidden') ? CHECK_ROLES : CHECK_AUTHORIZER),
    inAlert: {
      title: () => 'requests could not be authorized',
      next: () => `${CHECK_AUTHORIZER} ${byCase({ 'the scheduler or the controller manager gets 403s': CHECK_ROLES })}`,
    },
  },
  'queue-full': {
    title: ({ subject }) => (subject ? `${subject} filled the API server's queue` : "the API server's queue was full"),
    details: ({ subject, share, count = 0 }) => [
      share
        ? `That user has ${formatShare(share)} of the wait, with ${counted(count, 'request')} in flight at once.`
        : subject
          ? 'Its refused requests alone are over a third of all requests.'
          : 'These logs do not show who fills it.',
    ],
    next: ({ subject }) =>
      subject
        ? `Slow ${subject} down, or give it a FlowSchema and a priority level of its own. To watch the queue: ${SHOW_QUEUE}.`
        : `Check who fills that priority level: ${SHOW_QUEUE}.`,
  },
  'slow-before-handler': {
    title: () => 'requests waited for authentication, the queue or authorization',
    next: () => `To tell which, ${TO_LOG_WAITS}.`,
  },
  'backend-slow': {
    title: () => "a metrics API's own backend was slow",
    details: ({ names = [] }) => [
      `An adapter serves ${listInWords(names.slice(0, 2)) || 'these'}, and its "storage" is whatever it asks.`,
    ],
    next: () => "Check the adapter's source, such as Prometheus, the kubelets or a cloud API.",
  },
} satisfies Record<string, Wording>;
