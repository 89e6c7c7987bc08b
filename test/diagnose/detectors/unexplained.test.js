import { expect, test } from 'vitest';
import { unexplainedFailures } from '../../../src/diagnose/detectors/unexplained.ts';
import { detect } from '../../support/diagnosis.js';
import { audited, klog, lostLease, series } from '../../support/plane.js';

const failing = (count, step, more) => ({
  'audit.log': series(0, count, step, (second) => audited(second, { status: 500, message: 'no', ...more })),
});
const timeouts = (count) =>
  series(0, count, 5, (second) => klog(second, 'error retrieving resource lock a/b: context deadline exceeded'));

const POD_LOG = {
  verb: 'get',
  path: '/api/v1/namespaces/a/pods/b/log',
  message: 'dial tcp 192.0.2.1:10250: i/o timeout',
};
const LOG_UNREAD =
  'apiserver received an error that is not an metav1.Status: &url.Error{Op:"Get", URL:"https://a:10250", Err:(*errors.errorString)(0x56)}: EOF';

test.each([
  ["one user's reads of logs on a node that is gone", failing(20, 1, POD_LOG), []],
  ["the server's own lines of those", { 'kube-apiserver.log': series(0, 20, 1, (at) => klog(at, LOG_UNREAD)) }, []],
  [
    "several users' reads of logs",
    { 'audit.log': series(0, 6, 1, (second) => audited(second, { ...POD_LOG, status: 500, user: `u${second}` })) },
    [{ id: 'requests-failing' }],
  ],
  ['five failures in a row', failing(5, 1), [{ id: 'requests-failing' }]],
  ['four', failing(4, 1), []],
  ['five of one write, minutes apart', failing(5, 150), [{ from: 0, to: 600 }]],
  ['five of one write, over ten minutes apart', failing(5, 620), []],
  ['five new pods, minutes apart', failing(5, 150, { path: '/api/v1/namespaces/a/pods' }), [{ to: 600 }]],
  ['five execs, minutes apart', failing(5, 150, { path: '/api/v1/namespaces/a/pods/b/exec' }), []],
  ['five reads, minutes apart', failing(5, 150, { verb: 'get' }), []],
  ['probes that fail for a minute', failing(60, 1, { path: '/readyz' }), [{ id: 'probes-failing', harm: 'unknown' }]],
  ['probes that fail as long as a start takes', failing(20, 1, { path: '/readyz' }), []],
  ["a program's calls that time out", { 'cart.log': timeouts(10) }, [{ subject: 'cart', count: 10, harm: 'failures' }]],
  ['a few of those', { 'cart.log': timeouts(4) }, []],
  ['those that cost it its lease', { 'cart.log': [timeouts(10), lostLease(12, 'EOF')] }, []],
])('%s', async (_name, logs, expected) => {
  expect(await detect((evidence) => unexplainedFailures(evidence, () => false), logs)).toMatchObject(expected);
});

test('failures that a condition explains are left to it', async () => {
  expect(await detect((evidence) => unexplainedFailures(evidence, () => true), failing(5, 1))).toEqual([]);
});
