// How conditions become incidents, and whose harm is whose.

import { describe, expect, test } from 'vitest';
import { renderText } from '../../src/report/text.ts';
import { chainsIn, reportOn } from '../support/diagnosis.js';
import {
  audited,
  election,
  failedDial,
  failedRequest,
  failedWebhook,
  fsync,
  klog,
  lostLease,
  REFUSED,
  STARTED,
  series,
  slowCall,
  zap,
} from '../support/plane.js';
import { auditLine, httplogLine, logOf, served } from '../support/request-logs.js';
import { block } from '../support/scenes.js';

const NO_SPACE = 'etcdserver: mvcc: database space exceeded';
const DEAD = REFUSED('192.0.2.9:443');
const BY_WEBHOOK = `Internal error occurred: failed calling webhook "a.example": ${DEAD}`;
const full = (from) => series(from, 5, 5, (second) => failedRequest(second, NO_SPACE));
const dead = (from, name = 'a.example') => series(from, 5, 5, (second) => failedWebhook(second, name, DEAD));
const findingsOn = async (logs, settings) => (await reportOn(logs, settings)).findings;

test.each([
  [
    'a slow disk, an election and a lost lease',
    {
      'etcd.log': [series(10, 6, 2, fsync), election(14)],
      'kube-scheduler.log': lostLease(24, 'context deadline exceeded'),
    },
    ['failures: etcd-slow-disk -> etcd-elections -> lease-lost'],
  ],
  [
    'a lease that is lost long after',
    { 'api.log': full(0), 'kube-scheduler.log': lostLease(200, 'context deadline exceeded') },
    ['failures: etcd-full', 'failures: lease-lost'],
  ],
  [
    'two causes at once, of which the error names one',
    { 'api.log': [full(0), dead(0)], 'kube-scheduler.log': lostLease(15, BY_WEBHOOK) },
    ['failures: etcd-full', 'failures: webhook-failing -> lease-lost'],
  ],
  ['two webhooks', { 'api.log': [dead(0), dead(1, 'b.example')] }, Array(2).fill('failures: webhook-failing')],
  ['repeats a minute apart', { 'etcd.log': [slowCall(0), slowCall(60)] }, ['unknown: etcd-slow']],
  ['repeats further apart', { 'etcd.log': [slowCall(0), slowCall(63)] }, Array(2).fill('unknown: etcd-slow')],
  [
    'a server that crashes for want of etcd',
    {
      'kube-apiserver.log': [
        series(0, 5, 4, (second) => failedDial(second, '192.0.2.5:2379')),
        klog(20, 'Error creating leases: error creating storage factory: context deadline exceeded'),
      ],
    },
    ['failures: etcd-unreachable -> apiserver-down'],
  ],
  [
    'leases that are lost together',
    { 'a.log': lostLease(20, 'EOF'), 'b.log': lostLease(21, 'EOF', 'kube-controller-manager') },
    ['failures: lease-lost -> lease-lost'],
  ],
  [
    'a quorum that stays lost',
    {
      'etcd.log': [
        zap(0, 'peer became inactive', { 'peer-id': 'b2' }),
        series(1, 100, 2, (second) => zap(second, 'a1 is starting a new election at term 3')),
      ],
    },
    ['failures: etcd-member-down -> etcd-no-quorum'],
  ],
  ['a slow first call', { 'api.log': STARTED(0), 'etcd.log': [slowCall(4)] }, ['none: start-up -> etcd-slow']],
  [
    'an outage that outlasts a start',
    { 'api.log': STARTED(0), 'etcd.log': series(4, 30, 2, slowCall) },
    ['none: start-up', 'none: etcd-slow'],
  ],
])('%s', async (_name, logs, chains) => {
  expect(await chainsIn(logs)).toEqual(chains);
});

describe('impact', () => {
  const failing = (count, message, more) =>
    series(0, count, 1, (second) => audited(second, { status: 500, message, ...more }));

  test('gives each failure to the cause that its message names, and none to a probe', async () => {
    const { incidents, cause } = await findingsOn({
      'audit.log': [
        failing(7, NO_SPACE, { user: 'bob' }),
        failing(3, BY_WEBHOOK, { resource: 'secrets' }),
        failing(4, undefined, { path: '/readyz' }),
        series(0.5, 2, 1, audited),
      ],
    });
    expect(cause.id).toBe('etcd');
    expect(incidents.toSorted((a, b) => a.rank - b.rank).map(({ impact }) => impact)).toMatchObject([
      { serverErrors: 7, failed: [{ action: 'write configmaps', count: 7, of: 9 }], users: [{ name: 'bob' }] },
      { serverErrors: 3, failed: [{ action: 'write secrets', count: 3, of: 3 }], users: [{ name: 'alice' }] },
    ]);
  });

  test('counts a failure once, though two logs have it', async () => {
    const api = series(0, 7, 1, (second) => failedRequest(second, NO_SPACE));
    const { evidence } = await findingsOn({ 'api.log': api, 'audit.log': failing(7, NO_SPACE) });
    expect(evidence[0]).toMatch(/^7 of 7 writes of configmaps failed/);
    expect((await findingsOn({ 'api.log': api })).evidence[0]).toBe('At least 7 requests failed.');
  });

  test.each([
    [1.5, 1],
    [3, 0],
  ])('gives a slow etcd the failure that names no cause %s s later: %i', async (pause, serverErrors) => {
    const logs = { 'etcd.log': [slowCall(10)], 'audit.log': [audited(10 + pause, { status: 500, message: 'no' })] };
    expect((await findingsOn(logs)).incidents).toMatchObject([{ impact: { serverErrors } }]);
  });

  test('gives a slow failure to what made it slow, and not to what a request just beside it waited for', async () => {
    const { incidents } = await findingsOn({
      'audit.log': [
        audited(0, { waits: { authentication: 900 } }),
        audited(0.02, { waits: { authorization: 900 }, status: 500, message: 'no' }),
      ],
    });
    expect(incidents).toMatchObject([
      { cause: { id: 'authentication' }, impact: { serverErrors: 0 } },
      { cause: { id: 'authorization' }, impact: { serverErrors: 1 } },
    ]);
  });

  test('gives it there too by its httplog line, which is logged a moment later', async () => {
    const models = series(0, 6, 1, (index) => served(index, { waits: { authorization: 900 }, etcdMs: 5, status: 500 }));
    const logs = {
      'audit.log': logOf(models.map((model) => auditLine(model))),
      'api.log': logOf(models.map((model) => httplogLine(model, 2))),
    };
    expect(await chainsIn(logs)).toEqual(['failures: authorization-slow']);
  });

  test.each([
    [0.5, 1],
    [3, 2],
  ])('takes a failure %s s after a slow request with its id for %i', async (pause, count) => {
    const { id } = served(0);
    const failure = audited(0.9 + pause, { id, status: 500, message: 'etcdserver: request timed out' });
    const logs = { 'api.log': [block(0, 900, { fields: { 'audit-id': id } })], 'audit.log': [failure] };
    expect((await reportOn(logs)).diagnosis.incidents[0].worstRequests).toHaveLength(count);
  });

  test('ranks a few failures above many delays', async () => {
    const slow = series(200, 40, 1, (second) => audited(second, { waits: { authorization: 900 } }));
    expect(await findingsOn({ 'audit.log': [failing(1, BY_WEBHOOK), slow] })).toMatchObject({
      cause: { id: 'admission-webhook' },
      harm: 'failures',
      incidents: [{ rank: 1 }, { rank: 2, harm: 'delays' }],
    });
  });

  test.each([
    [700, 3600, 'none'],
    [700, 60, 'delays'],
    [1100, 3600, 'delays'],
  ])('of one request of %i ms, in an audit log of %i s, is %s', async (etcdMs, seconds, harm) => {
    const log = [audited(0), audited(30, { etcdMs }), audited(seconds)];
    expect((await findingsOn({ 'audit.log': log })).harm).toBe(harm);
  });
});

test.each([
  [21, true],
  [60, false],
])('where the logs end at %i s, an outage until 20 s may go on: %s', async (second, mayGoOn) => {
  const { incidents, evidence } = await findingsOn({ 'api.log': [full(0), klog(second, 'ordinary')] });
  expect([incidents[0].mayGoOn, evidence.join().includes('may still be going on')]).toEqual([mayGoOn, mayGoOn]);
});

test.each([
  [2, true],
  [3, false],
])('after %i like requests went through, an outage at the end of the logs may go on: %s', async (count, mayGoOn) => {
  const failures = series(0, 5, 1, (second) => audited(second, { status: 500, message: NO_SPACE }));
  const { incidents } = await findingsOn({ 'audit.log': [failures, series(6, count, 0.1, audited)] });
  expect(incidents).toMatchObject([{ mayGoOn }]);
});

test('of a crowd, each list has only the worst few', async () => {
  const slow = series(0, 110, 1, (index) =>
    audited(index / 100, { user: `u${index}`, userAgent: `c${index}/v1`, waits: { authorization: 900 } }),
  );
  const { findings, diagnosis } = await reportOn({ 'audit.log': slow });
  const { incidents, audited: all, slowest, stalls, sustainedLoad } = findings;
  const lists = [
    incidents[0].impact.users,
    all.users,
    diagnosis.incidents[0].worstRequests,
    slowest,
    [...stalls, ...sustainedLoad][0].what,
  ];
  expect(lists.map(({ length }) => length)).toEqual([100, 100, 20, 10, 5]);
});

test.each([
  [8, true],
  [7, false],
])('%i of a long stall that end together show a shared cause: %s', async (count, hasSharedCause) => {
  const log = series(0, 20, 1, (index) =>
    block(0, 1000 + (index < count ? 0 : 50 * (index - count + 1)), { client: `c${index}` }),
  );
  expect((await findingsOn({ 'api.log': log })).stalls).toMatchObject([{ hasSharedCause }]);
});

test('several roots of one incident are told together', async () => {
  const defragmented = (second) => [zap(second, 'finished defragmenting directory', { took: '5s' })];
  const { verdict } = await findingsOn({
    'a.log': defragmented(10),
    'b.log': defragmented(16),
    'c.log': series(6, 10, 1, slowCall),
  });
  expect(verdict).toMatch(/^etcd members a.log and b.log were being defragmented/);
});

test('what happens again and again is told once', async () => {
  const findings = await findingsOn({ 'api.log': series(0, 12, 300, dead) });
  const text = renderText(findings, 200);
  expect([findings.incidents.length, text.match(/^The webhook/gm).length]).toEqual([12, 1]);
  expect(text).toContain('It is the worst of 12 like it from 03:29:25 to 04:24:45');
});

describe('a quoted line', () => {
  const error = `Post "https://bob:SECRET@hook.example/SECRET?token=SECRET": \x1b]0;x\x07 Bearer SECRETSECRETSECRET ${DEAD}`;
  const logs = { 'api.log': [klog(0, 'ordinary'), failedWebhook(1, 'a.example', error)] };

  test('has its place, and no secret or control character', async () => {
    const findings = await findingsOn(logs);
    expect(findings.incidents[0].conditions[0].lines).toMatchObject([
      { file: 'api.log', line: 2, text: expect.stringContaining('https://hook.example') },
    ]);
    expect(JSON.stringify(findings)).not.toContain('SECRET');
    expect(renderText(findings, 400, true)).not.toMatch(/[^\P{Cc}\n]/u);
  });

  test('is one of five at most', async () => {
    const log = [
      slowCall(1),
      fsync(1),
      zap(1, 'apply request took too long', { took: '600ms', prefix: '' }),
      zap(1, 'apply request took too long', { took: '600ms', prefix: 'read-only range ', request: 'key:"/a" ' }),
      zap(1, 'waiting for ReadIndex response took too long, retrying'),
      zap(1, 'leader failed to send out heartbeat', { 'exceeded-duration': '400ms' }),
    ];
    const [{ conditions }] = (await findingsOn({ 'etcd.log': log })).incidents;
    expect(conditions.find(({ id }) => id === 'etcd-slow').lines).toHaveLength(5);
  });

  test('has no name that a dropped field would', async () => {
    const findings = await findingsOn(logs, { droppedFields: ['webhook'] });
    expect([findings.cause.id, JSON.stringify(findings).includes('a.example')]).toEqual(['admission-webhook', false]);
  });
});
