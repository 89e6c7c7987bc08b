// An audit log at the Metadata level, whose events are about 900 bytes long, as real ones are.
import { auditIdOf, stampAt } from './filler.js';

/** Of the lines. One in six is of a request's arrival, which only some policies log. */
const EVERY = { slow: 200, arrival: 6 };

const CALLS = [
  { verb: 'get', code: 200, group: 'apps', resource: 'deployments', account: 'deployment-controller' },
  { verb: 'update', code: 200, group: 'coordination.k8s.io', resource: 'leases', account: 'node-controller' },
  { verb: 'create', code: 201, group: 'batch', resource: 'jobs', account: 'cronjob-controller' },
  { verb: 'patch', code: 200, group: 'apps', resource: 'replicasets', account: 'replicaset-controller' },
  { verb: 'get', code: 404, group: 'discovery.k8s.io', resource: 'endpointslices', account: 'endpoint-controller' },
  { verb: 'delete', code: 200, group: 'batch', resource: 'jobs', account: 'generic-garbage-collector' },
  { verb: 'update', code: 409, group: 'apps', resource: 'statefulsets', account: 'statefulset-controller' },
];

export const isSlowEvent = (index) => index % EVERY.slow === 0;

/** One line of a log that gets a line every `gapMs`. */
export function auditLine(index, startMs, gapMs) {
  // An arrival is of the request that ends on the next line.
  const isArrival = index % EVERY.arrival === 1 && !isSlowEvent(index + 1);
  const number = isArrival ? index + 1 : index;
  const followsArrival = index % EVERY.arrival === 2;
  const fastMs = followsArrival ? gapMs : 1.5 + (index % 41);
  const ms = isSlowEvent(index) ? 500 + (index % 1499) : fastMs;
  const atMs = startMs + index * gapMs;
  const { verb, code, group, resource, account } = CALLS[number % CALLS.length];
  const username = `system:serviceaccount:kube-system:${account}`;
  const name = `web-${number % 5000}`;
  const annotations = {
    ...(isSlowEvent(index) && {
      'apiserver.latency.k8s.io/etcd': `${ms - 3}ms`,
      'apiserver.latency.k8s.io/total': `${ms}ms`,
    }),
    'authorization.k8s.io/decision': 'allow',
    'authorization.k8s.io/reason': `RBAC: allowed by ClusterRoleBinding "system:controller:${account}" of ClusterRole "system:controller:${account}"`,
  };
  const event = {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'Metadata',
    auditID: auditIdOf(number),
    stage: isArrival ? 'RequestReceived' : 'ResponseComplete',
    requestURI: `/apis/${group}/v1/namespaces/shop/${resource}/${name}`,
    verb,
    user: { username, groups: ['system:serviceaccounts', 'system:authenticated'] },
    sourceIPs: ['192.0.2.94'],
    userAgent: `kube-controller-manager/v1.28.4 (linux/amd64) kubernetes/5d1e0ab/${account}`,
    objectRef: { resource, namespace: 'shop', name, apiGroup: group, apiVersion: 'v1' },
    responseStatus: isArrival ? undefined : { metadata: {}, code },
    requestReceivedTimestamp: stampAt(isArrival ? atMs : atMs - ms),
    stageTimestamp: stampAt(atMs),
    annotations: isArrival ? undefined : annotations,
  };
  return `${JSON.stringify(event)}\n`;
}
