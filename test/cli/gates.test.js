import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call } from '../support/call.js';
import { klog } from '../support/incident.js';
import { ROOT, scratch } from '../support/processes.js';
import { logsOf, served } from '../support/request-logs.js';

const cwd = join(ROOT, 'examples');
const [HEALTHY, SLOW, FULL] = ['incidents/healthy', 'incidents/etcd-disk', 'chains/etcd-full'];

test.each([
  [HEALTHY, 'delays', 0],
  [SLOW, 'failures', 0],
  [SLOW, 'delays', 3],
  [FULL, 'delays', 3],
  [FULL, 'failures', 3],
  [`${FULL}/kube-scheduler.log`, 'failures', 3],
  [FULL, 'anything', 2],
])('report %s --fail-on %s exits %i', async (path, harm, code) => {
  expect((await call(['report', path, '--fail-on', harm], { cwd })).code).toBe(code);
});

test.each([
  ['an empty file', ''],
  ['a file that is no log', 'hello\n'],
  ['a server that logs no timings', klog('03:29:00.000000', 'Version: v1.34.3')],
  ["etcd's log alone", '{"ts":"2024-07-10T03:29:26Z","msg":"slow fdatasync","took":"1.4s"}\n'],
])('--fail-on cannot judge %s', async (_name, input) => {
  await expect(call(['report', '--fail-on', 'failures'], { input })).rejects.toThrow(/cannot judge.*(log|disk)/s);
});

test.each([
  ['new failures, though nothing was slow', [HEALTHY, FULL], 3],
  ['failures that one earlier run of three had', [FULL, HEALTHY, HEALTHY, FULL], 3],
  ['failures that half of them had', [FULL, HEALTHY, FULL], 0],
  ['none any more', [FULL, HEALTHY], 0],
])('compare --fail-above, with %s', async (_name, runs, code) => {
  const compared = await call(['compare', ...runs, '--fail-above', '2', '--json'], { cwd });
  expect([compared.code, JSON.parse(compared.stdout)]).toMatchObject([
    code,
    { hasNewFailures: code === 3, worst: FULL },
  ]);
});

test('compare shows whose rate differs', async () => {
  const runOf = (rates) => {
    const senders = Object.entries(rates).flatMap(([user, rate]) =>
      Array.from({ length: 10 * rate + 1 }, (_, index) => ({ user, at: (1000 * index) / rate, etcdMs: 5 })),
    );
    return logsOf(senders.map((sender, index) => served(index, sender)))['audit.log'];
  };
  const runs = { 'a.log': runOf({ ci: 2, same: 10, gone: 4 }), 'b.log': runOf({ ci: 20, same: 15 }) };
  const { stdout } = await call(['compare', 'a.log', 'b.log', '--json'], { cwd: scratch(runs) });
  expect(JSON.parse(stdout).rateDifferences).toEqual([
    { run: 'b.log', user: 'ci', perSecond: 20.1, usualPerSecond: 2.1 },
    { run: 'b.log', user: 'gone', perSecond: 0, usualPerSecond: 4.1 },
  ]);
});
