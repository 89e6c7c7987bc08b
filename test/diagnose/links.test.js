// Each condition alone, and what each leads to, in model-written logs. The verdicts are model-labelled.
import { expect, test } from 'vitest';
import { CONDITIONS } from '../../src/model/incident.ts';
import { reportOn } from '../support/diagnosis.js';
import { audited, klog, series, zap } from '../support/plane.js';
import { API, AUDIT, ETCD, EXPIRED, SCENES, TIMEOUT, together } from '../support/scenes.js';

/** A scene is its logs, or `'condition from to'`. Each incident is its root, and then its effects by name. */
async function incidentsIn(scenes) {
  const logsOf = (scene) => {
    const [id, from, to] = scene.split(' ');
    return SCENES[id](Number(from), Number(to));
  };
  const { findings } = await reportOn(
    together(...scenes.map((scene) => (typeof scene === 'string' ? logsOf(scene) : scene))),
  );
  return findings.incidents
    .map(({ conditions }) => conditions.map(({ id }) => id))
    .map(([root, ...effects]) => [root, ...effects.sort()].join(' > '))
    .sort();
}

const idOf = (scene) => scene.split(' ')[0];
/** A server that has crashed, and is not back. */
const crashAt = (second) => ({ [API]: [klog(second, 'PostStartHook "rbac" failed: timed out')] });
const CONTROLLER = { user: 'system:kube-controller-manager' };

/** What cannot be shown without an effect. */
const EFFECTS = {
  'apiserver-down': ' > start-up',
  'etcd-slow-peers': ' > etcd-slow',
  'slow-in-step': ' > webhook-slow',
};
const chainOf = (scene) => idOf(scene) + (EFFECTS[idOf(scene)] ?? '');

test.each(Object.keys(CONDITIONS))('%s alone is one incident, and its root', async (id) => {
  expect(await incidentsIn([`${id} 10 20`])).toEqual([chainOf(id)]);
});

test.each([
  ['etcd-slow-disk 0 20', 'etcd-no-quorum 10 20'],
  ['etcd-no-quorum 0 20', 'etcd-elections 20 20'],
  ['etcd-no-quorum 0 20', 'etcd-slow-disk 10 10'],
  ['etcd-member-down 0 20', 'etcd-elections 1 1'],
  ['etcd-member-down 0 20', 'etcd-slow 1 3'],
  ['etcd-defragmenting 0 20', 'etcd-slow-disk 10 20'],
  ['etcd-full 0 10', 'etcd-defragmenting 60 65'],
  ['apiserver-frozen 0 3', 'etcd-slow 4.5 4.5'],
  ['apiserver-frozen 0 3', 'slow-in-step 3.5 4.7'],
  ['etcd-unreachable 0 60', 'etcd-slow 1 3'],
  ['etcd-unreachable 0 40', 'etcd-slow 15 40'],
  ['request-storm 0 8', 'etcd-slow 2 8'],
  ['request-storm 0 8', 'queue-full 2 8'],
  ['etcd-failing 0 60', 'etcd-slow 15 16'],
  ['conversion-failing 0 10', 'conversion-slow 2 8'],
  ['webhook-slow 0 10', 'queue-full 2.4 8'],
  ['authentication-slow 0 10', 'authentication-failing 2 8'],
  ['authorization-slow 0 10', 'authorization-failing 2 8'],
  ['apiserver-frozen 0 3', 'apiserver-unreachable 1 3'],
  ['etcd-no-quorum 0 20', 'requests-hanging 5 20'],
  ['etcd-no-quorum 0 20', 'watch-cache-failing 5 20'],
  ['watch-cache-failing 0 40', 'probes-failing 5 40'],
  ['lease-lost 0 10', 'retry-loop 60 65'],
  ['apiservice-unavailable 0 20', 'client-throttling 10 15'],
  ['etcd-full 0 20', 'client-throttling 10 15'],
  ['etcd-slow 0 10', 'lease-lost 10 19'],
  ['start-up 0 0', 'etcd-slow 6 8'],
])('%s leads to %s', async (cause, effect) => {
  expect(await incidentsIn([cause, effect])).toEqual([`${idOf(cause)} > ${chainOf(effect)}`]);
});

test.each([
  ['etcd-member-down 0 60', 'etcd-elections 30 30'],
  ['etcd-member-down 0 60', 'etcd-slow 30 33'],
  ['etcd-full 0 10', 'etcd-defragmenting 69 80'],
  ['apiserver-frozen 0 3', 'etcd-slow 7 7'],
  ['apiserver-frozen 0 3', 'slow-in-step 6 7.2'],
  ['etcd-unreachable 0 60', 'etcd-slow 30 33'],
  ['request-storm 4 12', 'etcd-slow 0 12'],
  ['request-storm 4 12', 'queue-full 0 12'],
  ['webhook-slow 0 1', 'queue-full 0 5'],
  ['etcd-no-quorum 0 20', 'apiserver-unreachable 5 20'],
  ['etcd-no-quorum 0 20', 'watch-cache-failing 32 36'],
  ['etcd-slow-disk 10 20', 'etcd-elections 0 0'],
  ['lease-lost 0 10', 'retry-loop 69 75'],
  ['apiservice-unavailable 0 20', 'retry-loop 10 15'],
  ['etcd-full 0 20', 'retry-loop 10 15'],
  ['start-up 0 0', 'etcd-slow 9 11'],
])('%s does not lead to %s', async (cause, effect) => {
  expect(await incidentsIn([cause, effect])).toEqual([chainOf(cause), chainOf(effect)].sort());
});

const pastDeadline = (second) =>
  zap(second, 'retrying of unary invoker failed', { caller: 'v3/retry.go:1', error: TIMEOUT });
const expiredClients = {
  [API]: series(0, 12, 1, (at) => klog(at, `"Unable to authenticate the request" err="${EXPIRED}"`)),
};
const longWaits = { [AUDIT]: series(0, 4, 1, (second) => audited(second, { waits: { queue: 9000 } })) };
const memberStarts = (second) => ({ [ETCD]: [zap(second, 'ready to serve client requests')] });

test.each([
  [
    'deadlines that pass in a webhook',
    ['webhook-slow 0 10', { [API]: series(2, 4, 1, pastDeadline) }],
    ['webhook-slow > etcd-failing'],
  ],
  [
    "etcd's own errors beside a slow webhook",
    ['webhook-slow 0 10', 'etcd-failing 2 5'],
    ['etcd-failing', 'webhook-slow'],
  ],
  ['a webhook that times out', [SCENES['webhook-failing'](0, 10, TIMEOUT)], ['webhook-slow > webhook-failing']],
  [
    'a conversion that times out',
    ['conversion-slow 0 10', SCENES['conversion-failing'](2, 8, TIMEOUT)],
    ['conversion-slow > conversion-failing'],
  ],
  [
    'a webhook that times out for want of a quorum',
    ['etcd-no-quorum 0 20', SCENES['webhook-failing'](5, 15, TIMEOUT)],
    ['etcd-no-quorum > webhook-failing > webhook-slow'],
  ],
  ['calls that are too short to have filled a queue', ['webhook-slow 0 2', longWaits], ['queue-full', 'webhook-slow']],
  ["clients' expired certificates", [expiredClients], ['certificate-invalid > authentication-failing']],
  [
    'retries while the authenticator is down',
    ['authentication-failing 0 10', SCENES['retry-loop'](2, 8, { status: 401 })],
    ['authentication-failing > retry-loop'],
  ],
  [
    'retries with a stale token',
    [SCENES['retry-loop'](2, 8, { status: 401 })],
    ['retry-loop > authentication-failing'],
  ],
  ['retries that become a storm', [SCENES['request-storm'](0, 8, { status: 409 })], ['retry-loop > request-storm']],
  ['a crash without a quorum', ['etcd-no-quorum 0 20', crashAt(15)], ['etcd-no-quorum > apiserver-down']],
  ['a crash soon after the last dial', ['etcd-unreachable 0 10', crashAt(34)], ['etcd-unreachable > apiserver-down']],
  ['a crash later', ['etcd-unreachable 0 10', crashAt(37)], ['apiserver-down', 'etcd-unreachable']],
  [
    'clients that time out without a quorum',
    ['etcd-no-quorum 0 20', SCENES['apiserver-unreachable'](5, 20, 'dial tcp 192.0.2.1:6443: i/o timeout')],
    ['etcd-no-quorum > apiserver-unreachable'],
  ],
  [
    "a controller's retries while etcd is full",
    ['etcd-full 0 20', SCENES['retry-loop'](10, 15, CONTROLLER)],
    ['etcd-full > retry-loop'],
  ],
  [
    'a member that is ready soon after it was missed',
    ['etcd-member-down 0 10', memberStarts(14)],
    ['etcd-member-down'],
  ],
  ['one that is ready later', ['etcd-member-down 0 10', memberStarts(32)], ['etcd-member-down', 'start-up']],
])('%s', async (_name, scenes, incidents) => {
  expect(await incidentsIn(scenes)).toEqual(incidents);
});
