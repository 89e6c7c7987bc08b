// For each condition, the smallest model-written logs that show it from one second to another. The labels are model-labelled.
import { printBlock } from './go-printer.js';
import { nested, request, START_MS, step } from './models.js';
import {
  arrived,
  audited,
  election,
  failedDial,
  failedRequest,
  failedWebhook,
  fsync,
  klog,
  logrus,
  lostLease,
  REFUSED,
  STARTED,
  series,
  slowCall,
  zap,
} from './plane.js';
import { served } from './request-logs.js';

export const API = 'kube-apiserver.log';
export const AUDIT = 'audit.log';
export const ETCD = 'etcd.log';
export const DEAD = REFUSED('192.0.2.9:443');
export const TIMEOUT = 'context deadline exceeded';
export const EXPIRED = 'x509: certificate has expired or is not yet valid';

/** The logs of several scenes, as one set. */
export function together(...scenes) {
  const logs = {};
  for (const [name, lines] of scenes.flatMap(Object.entries)) logs[name] = [...(logs[name] ?? []), lines];
  return logs;
}

const every = (pause, from, to, write) => series(from, Math.floor((to - from) / pause) + 1, pause, write);
/** A scene of one line that is logged again and again. */
const repeating =
  (name, write, pause = 1) =>
  (from, to, ...more) => ({ [name]: every(pause, from, to, (second) => write(second, ...more)) });
const waiting = (wait) => repeating(AUDIT, (second) => audited(second, { waits: { [wait]: 900 } }));

let blockCount = 0;

/** A request's block. With `isBare` it has no fields, as outside the API server. */
export function block(second, ms, { client = 'helm', isBare, fields, ...more } = {}) {
  const all = { 'user-agent': `${client}/v1`, ...fields };
  const model = request(500_000 + blockCount++, {
    startMs: START_MS + Math.round(1000 * second),
    ms,
    fields: all,
    ...more,
  });
  return { second: second + ms / 1000, text: printBlock(isBare ? { ...model, fields: [] } : model) };
}

export const callTo = (webhook, from, to) =>
  nested('Call mutating webhook', from, to, [step('Request completed', from, to)], { webhook });

export const listing = (second, ms, client, spentOn = 'Listing from storage done', url = '/api/v1/pods') =>
  block(second, ms, {
    client,
    name: 'List',
    fields: { verb: 'LIST', url, resource: 'pods' },
    items: [step(spentOn, 0, ms)],
  });

/** A write that spends a third of its time in each of three webhooks. */
export const inThreeWebhooks = (second, ms, client) =>
  block(second, ms, { client, items: [...'xyz'].map((name, at) => callTo(name, (at * ms) / 3, ((at + 1) * ms) / 3)) });

const CONVERTED = nested('Call conversion webhook', 0, 900, [step('Request completed', 0, 900)], {
  'custom-resource-definition': 'widgets.shop.example',
});
const CONVERSION = 'conversion webhook for shop.example/v1, Kind=Widget failed: Post "https://c"';
const retrying = (second) => zap(second, 'waiting for ReadIndex response took too long, retrying');
const clients = (second) => [...'abcde'].map((name) => audited(second, { user: name, userAgent: `${name}/v1` }));

/** Its block begins two seconds after it came, and its audit event does not say why. */
function beginningLate(second) {
  const { id, path } = served(600_000 + blockCount);
  const fields = { 'audit-id': id, url: path, resource: 'configmaps' };
  return {
    [API]: block(second + 2, 600, { fields, items: [step('Other work', 0, 600)] }),
    [AUDIT]: audited(second, { id, path, etcdMs: 2600 }),
  };
}

export const SCENES = {
  'apiserver-frozen': (from, to) => ({
    [AUDIT]: [every(0.5, from - 4, from, clients), every(0.5, to, to + 4, clients)],
  }),
  'apiserver-down': (from, to) => ({ [API]: [klog(from, 'PostStartHook "rbac" failed: timed out'), STARTED(to)] }),
  'certificate-invalid': repeating(API, (second) => failedDial(second, '192.0.2.5:2379', EXPIRED)),
  'etcd-corrupt': repeating(ETCD, (second) => zap(second, 'alarm raised', { alarm: 'CORRUPT' })),
  'etcd-full': repeating(API, (second) => failedRequest(second, 'etcdserver: mvcc: database space exceeded')),
  'etcd-no-quorum': repeating(ETCD, (second) => zap(second, 'a1 is starting a new election at term 3')),
  'etcd-defragmenting': (from, to) => ({
    [ETCD]: [zap(to, 'finished defragmenting directory', { took: `${to - from}s` })],
  }),
  'etcd-elections': repeating(ETCD, (second) => election(second), 5),
  'etcd-slow-disk': repeating(ETCD, (second) => fsync(second), 2),
  'etcd-slow-peers': (from, to) => ({
    [ETCD]: every(1, from, to, retrying),
    'etcd-2.log': [zap(from, 'compacted')],
    'etcd-3.log': [zap(to, 'compacted')],
  }),
  'etcd-member-down': repeating(ETCD, (second) => zap(second, 'peer became inactive', { 'peer-id': 'b2' }), 5),
  'etcd-unreachable': repeating(API, (second) =>
    failedDial(second, '192.0.2.5:2379', 'dial tcp 192.0.2.5:2379: i/o timeout'),
  ),
  'etcd-slow': repeating(ETCD, (second) => slowCall(second, '600ms')),
  'etcd-failing': repeating(API, (second) => failedRequest(second, 'etcdserver: request timed out')),
  'datastore-slow': repeating('k3s.log', (second) =>
    logrus(second, 'Slow SQL (started: then) (total time: 2s): SELECT 1'),
  ),
  'datastore-failing': repeating(API, (second) =>
    failedRequest(second, 'rpc error: code = Unknown desc = sql: database is closed'),
  ),
  'webhook-slow': repeating(API, (second) => block(second, 900, { items: [callTo('a.example', 0, 900)] })),
  'webhook-failing': repeating(API, (second, error = DEAD) => failedWebhook(second, 'a.example', error)),
  'conversion-slow': repeating(API, (second) => block(second, 900, { items: [CONVERTED] })),
  'conversion-failing': repeating(API, (second, error = DEAD) => failedRequest(second, `${CONVERSION}: ${error}`)),
  'apiservice-unavailable': repeating(API, (second) =>
    klog(second, `v1beta1.metrics.k8s.io failed with: failing or missing response from https://192.0.2.9: ${DEAD}`),
  ),
  'watch-cache-failing': repeating(API, (second) =>
    klog(second, 'cacher (secrets): unexpected ListAndWatch error: cannot decrypt'),
  ),
  'authentication-slow': waiting('authentication'),
  'authentication-failing': repeating(API, (second) =>
    klog(second, `Failed to make webhook authenticator request: ${DEAD}`),
  ),
  'authorization-slow': waiting('authorization'),
  'authorization-failing': repeating(API, (second) =>
    klog(second, `Failed to make webhook authorizer request: ${DEAD}`),
  ),
  'queue-full': waiting('queue'),
  'slow-before-handler': (from, to) => together(...every(3, from, to, beginningLate)),
  'heavy-lists': repeating(API, (second) => listing(second, 900, 'backup', 'Writing http response done')),
  'request-storm': repeating(AUDIT, (second, more) => audited(second, { user: 'ci', ...more }), 1 / 32),
  'retry-loop': repeating(AUDIT, (second, more) => audited(second, { user: 'operator', status: 409, ...more }), 1 / 8),
  'client-throttling': repeating('kube-controller-manager.log', (second) =>
    klog(second, 'Waited for 5.2s due to client-side throttling, not priority and fairness, request: GET:/api'),
  ),
  'apiserver-unreachable': repeating('kubelet.log', (second, error = REFUSED('192.0.2.1:6443')) =>
    klog(second, `failed to list *v1.Pod: Get "https://192.0.2.1:6443/api/v1/pods": ${error}`),
  ),
  'peer-unreachable': repeating('proxy.log', (second) =>
    block(second, 900, { isBare: true, name: 'Proxy via grpc', items: [step('Dialed', 0, 900, { error: DEAD })] }),
  ),
  'backend-slow': repeating('adapter.log', (second) =>
    listing(second, 900, 'hpa', undefined, '/apis/custom.metrics.k8s.io/v1beta1/namespaces/a/pods/*/load'),
  ),
  'operation-slow': repeating(
    'proxy.log',
    (second) => block(second, 4000, { isBare: true, name: 'iptables restore', items: [] }),
    5,
  ),
  'lease-lost': (_from, to) => ({ 'kube-scheduler.log': lostLease(to, TIMEOUT) }),
  'slow-in-step': (from, to) => ({
    [API]: [...'abcd'].map((client) => inThreeWebhooks(from, 1000 * (to - from), client)),
  }),
  'slow-for-several-reasons': repeating(AUDIT, (second) =>
    audited(second, { waits: { queue: 300, authorization: 300, authentication: 300 } }),
  ),
  'slow-unexplained': repeating(AUDIT, (second) => audited(second, { etcdMs: 1100 }), 2),
  'requests-failing': repeating(AUDIT, (second) => audited(second, { status: 500, message: 'no' })),
  'requests-hanging': (from, to) => ({ [AUDIT]: [audited(from - 1), every(0.5, from, to + 5, arrived)] }),
  'probes-failing': (from, to) => ({
    [AUDIT]: every(2, from, Math.max(to, from + 32), (second) => audited(second, { status: 500, path: '/readyz' })),
  }),
  'start-up': (from) => ({ [API]: STARTED(from) }),
};
