import { expect, test } from 'vitest';
import { leaseLost } from '../../../src/diagnose/detectors/leases.ts';
import { detect } from '../../support/diagnosis.js';
import { klog, lostLease, REFUSED } from '../../support/plane.js';

const LOST = lostLease(20, REFUSED('192.0.2.1:6443'));

test('has the reason of the first failure, and ends when any host takes the lease', async () => {
  const logs = {
    'a.log': [LOST, klog(19, 'Failed to update lock: client rate limiter Wait: context deadline exceeded')],
    'b.log': [klog(31, 'successfully acquired lease kube-system/kube-scheduler')],
  };
  expect(await detect(leaseLost, logs)).toMatchObject([
    { subject: 'kube-scheduler', from: 11, to: 20, back: 31, reason: 'refused', harm: 'failures' },
  ]);
});

test('takes no reason from a failure long before', async () => {
  const log = [lostLease(9, REFUSED('192.0.2.1:6443'))[0], LOST[1]];
  expect(await detect(leaseLost, { 'a.log': log })).toMatchObject([{ from: 20, reason: undefined }]);
});

test.each([
  [610, 610],
  [630, undefined],
])('with a new leader at %i s, is over at %s', async (second, back) => {
  const log = [LOST, klog(second, 'successfully acquired lease kube-system/kube-scheduler')];
  expect(await detect(leaseLost, { 'a.log': log })).toMatchObject([{ back }]);
});

test('names the program, and its lease where that has another name', async () => {
  expect(await detect(leaseLost, { 'cart.log': lostLease(20, 'EOF', '4f2a.shop.example') })).toMatchObject([
    { subject: 'cart', names: ['4f2a.shop.example'] },
  ]);
});

test.each([
  ['a loss and its exit', [LOST, klog(24, '"Leaderelection lost"')], 1],
  ['a loss, and an exit long after', [LOST, klog(32, '"Leaderelection lost"')], 2],
  ['an exit alone', [klog(24, '"Leaderelection lost"')], 1],
  ['a failed renewal', LOST.slice(0, 1), 0],
  ['a shutdown', [klog(20, 'failed to renew lease a/b: context canceled'), klog(20, 'leader election lost')], 0],
])('%s', async (_name, log, count) => {
  expect(await detect(leaseLost, { 'a.log': log })).toHaveLength(count);
});
