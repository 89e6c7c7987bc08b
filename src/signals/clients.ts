// client-go, as the scheduler, the controller manager, the kubelet and operators log it. Most turned structured in 1.35.

import type { Signal } from './signal.ts';

const LEASE = 'kube-system/kube-scheduler';
const REFUSED = 'Get "https://192.0.2.1:6443/api": dial tcp 192.0.2.1:6443: connect: connection refused';

const LEASES: Signal[] = [
  {
    id: 'renewal-failed',
    marker: 'Failed to update lock',
    pattern: /^Failed to update lock(?:.*[/ ](?<subject>kube-(?:scheduler|controller-manager))\b)?/,
    quote: /^.*?(?=, falling back|$)/,
    fault: 'named',
    sample: [`Failed to update lock optimistically: ${REFUSED}, falling back to slow path`],
  },
  {
    // Without `lock`, it is a node's heartbeat or an API server's identity.
    id: 'renewal-failed',
    marker: 'Failed to update lease',
    pattern: /^Failed to update lease/,
    where: { lock: /./ },
    fault: 'named',
    sample: ['Failed to update lease', { lock: LEASE, err: REFUSED }],
  },
  {
    id: 'lease-unread',
    marker: 'rror retrieving',
    pattern: /^[Ee]rror retrieving (?:resource|lease) lock/,
    fault: 'named',
    sample: [`error retrieving resource lock ${LEASE}: ${REFUSED}`],
  },
  {
    // It says "deadline exceeded" whatever the cause, and "canceled" when the program was told to stop.
    id: 'lease-lost',
    marker: 'ailed to renew lease',
    pattern: /^[Ff]ailed to renew lease(?: (?<subject>[^\s:]+))?/,
    fields: { subject: 'lock' },
    fault: 'named',
    sample: [`failed to renew lease ${LEASE}: context deadline exceeded`],
  },
  {
    // controller-runtime says so too when it is told to stop.
    id: 'leader-exits',
    marker: 'election lost',
    pattern: /^(?!.*stop sequence)(?:.{0,60}: )?[Ll]eader ?election lost/,
    sample: ['Leaderelection lost', {}],
  },
  {
    id: 'lease-acquired',
    marker: 'uccessfully acquired lease',
    pattern: /^[Ss]uccessfully acquired lease(?: (?<subject>\S+))?/,
    fields: { subject: 'lock' },
    sample: [`successfully acquired lease ${LEASE}`],
  },
];

const RATE_LIMITS: Signal[] = [
  {
    id: 'client-throttled',
    marker: 'Throttling request took',
    pattern: /^Throttling request took (?<took>[^,\s]+)/,
    sample: ['Throttling request took 1.5s, request: GET:https://192.0.2.1:443/api/v1/pods'],
  },
  {
    id: 'client-throttled',
    marker: 'client-side throttling',
    pattern: /^Waited (?:for (?<took>\S+) due to client-side throttling|before sending request)/,
    fields: { took: 'delay' },
    sample: ['Waited before sending request', { delay: '1.5s', reason: 'client-side throttling' }],
  },
];

/** Each controller has its own words for a call that failed, and may print the object before them. */
function errorFrom(marker: string, sample: string): Signal {
  return {
    id: 'client-error',
    marker,
    pattern: new RegExp(marker),
    fault: 'named',
    quote: new RegExp(`${marker}.*`),
    sample: [sample],
  };
}

const ERRORS: Signal[] = [
  errorFrom('ailed to list ', `Failed to watch *v1.Pod: failed to list *v1.Pod: ${REFUSED}`),
  errorFrom('ailed to update lease', `failed to update lease, error: ${REFUSED}`),
  errorFrom('ailed to ensure lease exists', `failed to ensure lease exists, will retry in 7s, error: ${REFUSED}`),
  errorFrom(
    'Internal error occurred: failed calling',
    'Internal error occurred: failed calling webhook "a.example": EOF',
  ),
  errorFrom('conversion webhook for', 'conversion webhook for shop.example/v1, Kind=Widget failed: EOF'),
  errorFrom('complete list of server APIs', 'unable to retrieve the complete list of server APIs: a.example/v1: EOF'),
  errorFrom('database space exceeded', 'sync failed with etcdserver: mvcc: database space exceeded'),
  errorFrom('etcdserver: request timed out', 'sync failed with etcdserver: request timed out'),
  errorFrom('etcdserver: leader changed', 'sync failed with etcdserver: leader changed'),
];

export const CLIENT_SIGNALS: Signal[] = [...LEASES, ...RATE_LIMITS, ...ERRORS];
