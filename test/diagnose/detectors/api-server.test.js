import { describe, expect, test } from 'vitest';
import {
  apiServerDown,
  apiServerFrozen,
  requestsHanging,
  slowInStep,
  startUp,
  watchCacheFailing,
} from '../../../src/diagnose/detectors/api-server.ts';
import { auditLogOf, FAULT, traffic } from '../../support/cluster.js';
import { detect } from '../../support/diagnosis.js';
import { arrived, audited, klog, STARTED, series, zap } from '../../support/plane.js';
import { inThreeWebhooks } from '../../support/scenes.js';

describe('startUp', () => {
  test('lasts while a server warms up, and counts its passing 403s', async () => {
    const logs = { 'api.log': STARTED(0), 'audit.log': series(2.1, 4, 0.1, (at) => audited(at, { status: 403 })) };
    expect(await detect(startUp, logs)).toMatchObject([{ from: 0, to: 17, count: 4, harm: 'none' }]);
  });

  test.each([
    [110, 0],
    [130, 130],
  ])('of a server that serves %i s after a version, begins at %i s', async (second, from) => {
    const log = [STARTED(0)[0], STARTED(second - 2)[1]];
    expect(await detect(startUp, { 'kube-apiserver.log': log })).toMatchObject([{ from }]);
  });

  test("is etcd's too, but not a scheduler's", async () => {
    const logs = { 'etcd.log': [zap(0, 'ready to serve client requests')], 'kube-scheduler.log': STARTED(0) };
    expect(await detect(startUp, logs)).toMatchObject([{ clues: ['etcd-started'] }]);
  });
});

describe('apiServerDown', () => {
  test.each([
    ['killed', [], 'failures', 60],
    ['stopped', [klog(50, 'Shutting down kubernetes service endpoint reconciler')], 'none', 50],
    ['crashed', [klog(50, 'PostStartHook "rbac" failed: timed out')], 'failures', 50],
  ])('tells that it was %s', async (clue, ending, harm, from) => {
    expect(await detect(apiServerDown, { 'api.log': [STARTED(0), ending, STARTED(60)] })).toMatchObject([
      { subject: 'api.log', clues: [clue], harm, from, back: 62 },
    ]);
  });

  test('is shown by lines from before a start, in a log of its own', async () => {
    const log = [klog(0, '"Update CurrentCL" plName="exempt"'), STARTED(20)];
    expect(await detect(apiServerDown, { 'kube-apiserver.log': log })).toMatchObject([{ clues: ['killed'] }]);
    expect(await detect(apiServerDown, { 'k3s.log': log })).toEqual([]);
  });

  test.each([
    [350, [['stopped']]],
    [370, [['killed'], ['stopped']]],
  ])('takes a start %i s after a stop for %j', async (pause, clues) => {
    const log = [STARTED(0), klog(50, 'Shutting down kubernetes service endpoint reconciler'), STARTED(50 + pause)];
    expect((await detect(apiServerDown, { 'api.log': log })).map((found) => found.clues)).toEqual(clues);
  });

  test.each([
    [2, [{ clues: ['restart-in-audit-log'], basis: 'inferred' }]],
    [1, []],
  ])("from an audit log's silence of %i s, and then a rush of the server's own", async (pause, expected) => {
    const rush = series(5 + pause, 40, 0.005, (second) => audited(second, { user: 'system:apiserver' }));
    expect(await detect(apiServerDown, { 'audit.log': [series(0, 26, 0.2, audited), rush] })).toMatchObject(expected);
  });

  test('is shown by a version and an exit, whatever the file is called', async () => {
    const log = [klog(0, 'Version: v1.33.4'), klog(1, '"command failed" err="no such file"')];
    expect(await detect(apiServerDown, { 'a.log': log })).toMatchObject([{ clues: ['crashed'] }]);
  });

  test('joins a log to that of its previous run', async () => {
    const logs = { 'api.previous.log': STARTED(0), 'api.log': STARTED(60) };
    expect(await detect(apiServerDown, logs)).toMatchObject([{ subject: 'api.log', back: 62 }]);
  });

  test.each([
    ['a first start', { 'api.log': STARTED(0) }],
    ['the flags before a first start', { 'kube-apiserver.log': [klog(0, 'FLAG: --v="2"'), STARTED(3)] }],
    ['the starts of two servers', { 'api-1.log': STARTED(0), 'api-2.log': STARTED(60) }],
    ["another program's exit", { 'kube-scheduler.log': [klog(0, '"command failed" err="no"')] }],
  ])('is not %s', async (_name, logs) => {
    expect(await detect(apiServerDown, logs)).toEqual([]);
  });
});

describe('apiServerFrozen', () => {
  const WAKES = FAULT.from + 3000;
  const frozen = auditLogOf(traffic(({ at }) => (at >= FAULT.from && at < WAKES ? { at: WAKES + 1 } : {})));

  test('names the server whose audit log has the gap', async () => {
    expect(await detect(apiServerFrozen, { 'audit.log': frozen })).toMatchObject([
      { subject: 'audit.log', from: 10, to: 13, basis: 'inferred', count: 1 },
    ]);
  });

  test.each([
    [['audit-1.log', 'audit-2.log', 'kube-apiserver-1.log', 'kube-apiserver-2.log'], 'kube-apiserver-1.log'],
    [['audit.b.log', 'audit.a.log', 'a/kube-apiserver.log', 'b/kube-apiserver.log'], 'b/kube-apiserver.log'],
    [['audit-x.log', 'audit-y.log', 'kube-apiserver-1.log', 'kube-apiserver-2.log'], 'audit-x.log'],
  ])('among %j, calls it %s', async ([ofFrozen, ofHealthy, ...servers], subject) => {
    const healthy = auditLogOf(traffic()).replaceAll('-aada-', '-bbbb-');
    const own = servers.map((name) => [name, [klog(1, `hello from ${name}`)]]);
    const files = { [ofFrozen]: frozen, [ofHealthy]: healthy, ...Object.fromEntries(own) };
    expect(await detect(apiServerFrozen, files)).toMatchObject([{ subject }]);
  });

  test('is not a gap in which events were lost', async () => {
    const log = [klog(11, "Error in audit plugin 'log' affecting 1 audit events: no space left on device")];
    expect(await detect(apiServerFrozen, { 'audit.log': frozen, 'api.log': log })).toEqual([]);
  });
});

test.each([
  ['at the same instants', [0, 0, 0, 0], 1],
  ['each in its own time', [0, 0.4, 0.8, 1.2], 0],
  ['only half of them together', [0, 0, 0.4, 0.8], 0],
  ['too few to tell', [0, 0, 0], 0],
  ['in pairs, with no long gap between', series(0, 10, 0.2, (second) => [second, second]).flat(), 0],
])('slowInStep, for unrelated webhooks that are slow %s', async (_name, starts, count) => {
  const log = starts.map((second, index) => inThreeWebhooks(second, 3000, `client${index}`));
  expect(await detect(slowInStep, { 'api.log': log })).toHaveLength(count);
});

test.each([
  [3, [{ subject: 'secrets', count: 3 }]],
  [2, []],
])('watchCacheFailing, after %i failures', async (count, expected) => {
  const failure = (second) => klog(second, 'cacher (secrets): unexpected ListAndWatch error: cannot decrypt');
  expect(await detect(watchCacheFailing, { 'api.log': series(0, count, 1, failure) })).toMatchObject(expected);
});

test.each([
  ['writes', 'update', [], [{ count: 15, from: 1, to: 20, harm: 'delays' }]],
  ['watches', 'watch', [], []],
  ['writes whose log goes on', 'update', series(21, 200, 1, audited), []],
])('requestsHanging, for %s that arrive and get no answer', async (_name, verb, later, expected) => {
  const arrivals = series(1, 20, 1, (second) => arrived(second, { verb }));
  expect(await detect(requestsHanging, { 'audit.log': [audited(0), arrivals, later] })).toMatchObject(expected);
});
