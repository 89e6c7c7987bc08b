import { describe, expect, test } from 'vitest';
import {
  authenticationFailing,
  authenticationSlow,
  authorizationFailing,
  authorizationSlow,
  queueFull,
  slowBeforeHandler,
} from '../../../src/diagnose/detectors/before-handler.ts';
import { detect } from '../../support/diagnosis.js';
import { audited, klog, REFUSED, series } from '../../support/plane.js';
import { logOf, served, serverLines } from '../../support/request-logs.js';

const waiting = (wait, step = 0.1, user = 'sync') =>
  series(0, 6, step, (second) => audited(second, { user, waits: { [wait]: 1000 } }));

test.each([
  ['queue', queueFull],
  ['authentication', authenticationSlow],
  ['authorization', authorizationSlow],
])('a measured wait for %s is found by its own detector alone', async (own, detector) => {
  for (const wait of ['queue', 'authentication', 'authorization'])
    expect(await detect(detector, { 'audit.log': waiting(wait) })).toMatchObject(
      wait === own ? [{ slow: 6, basis: 'measured' }] : [],
    );
});

describe('queueFull', () => {
  const refused = (count, more) => series(0, count, 0.1, (second) => audited(second, { status: 429, ...more }));

  test.each([
    ['at once', 0.1, 'sync'],
    ['one after the other', 1.1, undefined],
  ])('a user whose requests wait %s', async (_name, step, subject) => {
    const [found] = await detect(queueFull, { 'audit.log': waiting('queue', step) });
    expect(found.subject).toBe(subject);
  });

  test.each([
    [100, 'ci'],
    [99, undefined],
  ])('a user who is refused %i times, and sends most requests', async (count, subject) => {
    const [found] = await detect(queueFull, { 'audit.log': [refused(count, { user: 'ci' }), refused(5)] });
    expect(found.subject).toBe(subject);
  });

  test('a user who is refused as often, but sends few of all requests, is a victim', async () => {
    const log = [refused(100, { user: 'ci' }), series(0, 250, 0.04, audited)];
    expect((await detect(queueFull, { 'audit.log': log }))[0].subject).toBeUndefined();
  });

  test.each([
    ['ten 429s', refused(10), 1],
    ['nine', refused(9), 0],
    ['ten among 200 requests', [refused(10), series(0, 190, 0.004, audited)], 1],
    ['ten among 1,100', [refused(10), series(0, 1090, 0.0008, audited)], 0],
    ["a disruption budget's", refused(10, { verb: 'create', path: '/api/v1/namespaces/a/pods/b/eviction' }), 0],
  ])('from %s', async (_name, log, count) => {
    expect(await detect(queueFull, { 'audit.log': log })).toHaveLength(count);
  });
});

test('slowBeforeHandler is the time before a block begins, where nothing says what it went to', async () => {
  const model = served(0, { waits: { queue: 2000 } });
  const event = audited(0, { id: model.id, name: model.name, etcdMs: 2600 });
  const logs = { 'api.log': logOf(serverLines(model, 28)), 'audit.log': [event] };
  expect(await detect(slowBeforeHandler, logs)).toMatchObject([{ id: 'slow-before-handler', basis: 'measured' }]);
});

describe('authenticationFailing', () => {
  const refusal = (second) => klog(second, '"Unable to authenticate the request" err="invalid bearer token"');

  test('counts a request once, though two logs have it', async () => {
    const logs = {
      'api.log': series(0, 10, 1, refusal),
      'audit.log': series(0, 10, 1, (second) => audited(second, { status: 401 })),
    };
    expect(await detect(authenticationFailing, logs)).toMatchObject([{ count: 10 }]);
  });

  test('is not a few stale tokens', async () => {
    expect(await detect(authenticationFailing, { 'api.log': series(0, 9, 1, refusal) })).toEqual([]);
  });

  test('names a program whose own log has the 401s', async () => {
    const log = series(0, 10, 3, (second) => klog(second, 'error retrieving resource lock a/b: Unauthorized'));
    expect(await detect(authenticationFailing, { 'cart.log': log })).toMatchObject([{ subject: 'cart', count: 10 }]);
  });

  test('is one failed call to the token webhook', async () => {
    const log = [klog(0, `Failed to make webhook authenticator request: ${REFUSED('192.0.2.9:443')}`)];
    expect(await detect(authenticationFailing, { 'api.log': log })).toMatchObject([
      { harm: 'failures', clues: ['authenticator-down'] },
    ]);
  });
});

test.each([
  ['kube-apiserver.log', [{ reason: 'refused', harm: 'failures' }]],
  ['kube-scheduler.log', []],
])("authorizationFailing is only the API server's, in %s", async (name, expected) => {
  const log = [klog(0, `Failed to make webhook authorizer request: ${REFUSED('192.0.2.9:443')}`)];
  expect(await detect(authorizationFailing, { [name]: log })).toMatchObject(expected);
});

test.each([
  [40, 'system:kube-scheduler', 1],
  [5, 'system:kube-scheduler', 0],
  [40, 'bob', 0],
])('authorizationFailing, for %i s of 403s to %s', async (seconds, user, count) => {
  const log = series(0, seconds, 1, (second) => audited(second, { status: 403, user, resource: 'leases' }));
  expect(await detect(authorizationFailing, { 'audit.log': log })).toHaveLength(count);
});
