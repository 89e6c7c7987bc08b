// Where each guess stops. ../slow-requests.test.js has them in a whole cluster's traffic.
import { expect, test } from 'vitest';
import { inferCauses } from '../../../src/diagnose/detectors/inferred.ts';
import { detect } from '../../support/diagnosis.js';
import { step } from '../../support/models.js';
import { audited, klog, series } from '../../support/plane.js';
import { block } from '../../support/scenes.js';

const inferred = (logs) => detect((evidence) => inferCauses(evidence, evidence.slowness.slow.all), logs);

test.each([
  [3, 'conversion-slow'],
  [2, 'slow-unexplained'],
])('%i slow reads of one custom resource are %s', async (count, id) => {
  const widget = { verb: 'get', resource: 'widgets', path: '/apis/shop.example/v1/namespaces/shop/widgets/w' };
  const log = series(0, count, 1, (second) => audited(second, { ...widget, user: `u${second}`, etcdMs: 900 }));
  expect(await inferred({ 'audit.log': log })).toMatchObject([{ id }]);
});

test.each([
  [600, 'slow-before-handler'],
  [2000, 'slow-unexplained'],
])('nine seconds without a block, beside a block of %i ms, are %s', async (ms, id) => {
  const logs = {
    'audit.log': series(1, 10, 1, (second) => audited(second, { etcdMs: 900 })),
    'kube-apiserver.log': [
      klog(0, 'first'),
      block(3, ms, {
        fields: { resource: 'pods', url: '/api/v1/namespaces/a/pods/b' },
        items: [step('Other work', 0, ms)],
      }),
      klog(20, 'last'),
    ],
  };
  expect(await inferred(logs)).toMatchObject([{ id }]);
});

test.each([
  [200, ['queueing', 'authorization', 'authentication']],
  [100, ['queueing', 'authorization']],
])('of several reasons, one with %i ms of about 1,000 leaves %j', async (authentication, names) => {
  const log = [audited(0, { waits: { queue: 450, authorization: 400, authentication } })];
  expect(await inferred({ 'audit.log': log })).toMatchObject([{ id: 'slow-for-several-reasons', names }]);
});
