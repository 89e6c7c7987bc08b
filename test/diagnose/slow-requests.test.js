import { describe, expect, test } from 'vitest';
import { auditLogOf, FAULT, isDuring, serverLogOf, traffic, withClients } from '../support/cluster.js';
import { at, findingsOf, klog, print } from '../support/incident.js';
import { WEBHOOK } from '../support/request-logs.js';

const STARTED = klog('03:29:25.000000', 'Version: v1.28.13');
const during = (isHit, changes) => (request) => (isDuring(request) && isHit(request) ? changes : {});
const anyone = () => true;
const isPerson = ({ user }) => !user.startsWith('system:');
const isAdmitted = ({ verb, resource }) => verb === 'update' && resource !== 'leases' && resource !== 'widgets';
const allLogs = (models, options) => ({
  'api.log': STARTED + serverLogOf(models),
  'audit.log': auditLogOf(models, options),
});
const auditOnly = (models, options) => ({ 'audit.log': auditLogOf(models, options) });

const SLOW_ETCD = traffic(during(anyone, { etcdMs: 900 }));
const SLOW_WEBHOOK = traffic(during(isAdmitted, { webhookMs: 800 }));
const slowFor = (wait) => traffic(during(isPerson, { waits: { [wait]: 1200 } }));
const worker = (index) => ({ agent: 'sync', user: 'sync', pause: 5 + index, from: FAULT.from, to: FAULT.to });
const FLOOD = traffic(
  during(({ user }) => user === 'sync' || user === 'bob', { waits: { queue: 1000 } }),
  withClients(...[0, 1, 2, 3, 4, 5].map(worker)),
);
const lister = { agent: 'backup', user: 'backup', verb: 'get', path: '/api/v1/configmaps', pause: 300 };
const LISTS = traffic(
  during(({ user }) => user === 'backup', { etcdMs: 1100 }),
  withClients(lister),
);
const CONVERSION = traffic(during(({ resource }) => resource === 'widgets', { etcdMs: 900 }));

test.each([
  ['blocks in etcd', allLogs(SLOW_ETCD), { id: 'etcd', basis: 'measured' }],
  ['slow leases and everyone else', auditOnly(SLOW_ETCD), { id: 'etcd', basis: 'inferred' }],
  ['blocks in a webhook', allLogs(SLOW_WEBHOOK), { id: 'admission-webhook', culprit: WEBHOOK, basis: 'measured' }],
  ['only writes being slow', auditOnly(SLOW_WEBHOOK), { id: 'admission-webhook', basis: 'inferred' }],
  ['a measured queue', auditOnly(FLOOD, { measures: true }), { id: 'queueing', culprit: 'sync', basis: 'measured' }],
  ["one user's many requests without a block", allLogs(FLOOD), { id: 'queueing', culprit: 'sync', basis: 'inferred' }],
  [
    'a measured wait',
    auditOnly(slowFor('authorization'), { measures: true }),
    { id: 'authorization', basis: 'measured' },
  ],
  [
    'late first events',
    allLogs(slowFor('authentication'), { requestReceived: true }),
    { id: 'authentication', basis: 'inferred' },
  ],
  [
    'prompt first events',
    allLogs(slowFor('authorization'), { requestReceived: true }),
    { id: 'authorization', basis: 'inferred' },
  ],
  ['no first events', allLogs(slowFor('authorization')), { id: 'before-handler', basis: 'inferred' }],
  ["one user's lists", auditOnly(LISTS), { id: 'client', culprit: 'backup', basis: 'inferred' }],
  [
    'one custom resource',
    auditOnly(CONVERSION),
    { id: 'conversion-webhook', culprit: 'widgets.shop.example', basis: 'inferred' },
  ],
  ['no fault', allLogs(traffic()), { id: 'none', basis: 'measured' }],
])('the cause, from %s', async (_evidence, files, cause) => {
  const findings = await findingsOf(files);
  expect(findings.cause).toEqual(cause);
  expect(findings.verdict.startsWith('Probably')).toBe(cause.basis === 'inferred');
});

test('an audit policy without leases does not let etcd be guessed, and the advice names the flag', async () => {
  const { cause, next } = await findingsOf(auditOnly(SLOW_ETCD.filter(({ resource }) => resource !== 'leases')));
  expect(cause.id).toBe('unknown');
  expect(next[0]).toContain('start the API server with --v=2');
});

test.each([
  ['a silent server', { 'api.log': '{"ts":1720582165000.1,"msg":"Version: v1.34.3","v":0}\n' }, 'with --v=2'],
  ['a wait before the handler', allLogs(slowFor('authorization')), 'with --v=3'],
  ['a webhook without a name', auditOnly(SLOW_WEBHOOK), 'with --v=2'],
  ['a queue', allLogs(FLOOD), "'/debug/api_priority_and_fairness/dump_requests?includeRequestDetails=1'"],
  ['lists', auditOnly(LISTS), 'with a limit, and without resourceVersion=0'],
])('the advice for %s works as given, also on a server that logs JSON', async (_name, files, advice) => {
  const next = (await findingsOf(files)).next.join(' ');
  expect(next).toContain(advice);
  expect(next).not.toContain('vmodule');
});

test("the queue's culprit is not the victim who got the 429s", async () => {
  const refused = FLOOD.map((model) => (model.user === 'carol' && isDuring(model) ? { ...model, status: 429 } : model));
  const throttled = refused.filter(({ status }) => status === 429).length;
  const findings = await findingsOf(allLogs(refused));
  expect(findings).toMatchObject({ cause: { culprit: 'sync' }, harm: 'failures' });
  expect(findings.users).toContainEqual(expect.objectContaining({ name: 'carol', operations: 0, throttled }));
  expect(findings.evidence).toContainEqual(expect.stringMatching(/^Hit: carol \(\d+ failed\)/));
});

test('a queue that fills behind slow calls takes their cause', async () => {
  const models = traffic(during(anyone, { etcdMs: 700, waits: { queue: 1500 } }));
  const [{ conditions }] = (await findingsOf(allLogs(models, { measures: true }))).incidents;
  expect(conditions.map(({ id }) => id)).toEqual(['etcd-slow', 'queue-full']);
});

test('each stall has its own cause, and each incident its own victims', async () => {
  const models = traffic((request) => {
    if (request.at >= 3000 && request.at < 4500) return { etcdMs: 900 };
    return isDuring(request) && isAdmitted(request) ? { webhookMs: 2500 } : {};
  });
  const { stalls, cause, incidents } = await findingsOf(allLogs(models));
  expect([stalls[0].cause.id, stalls.at(-1).cause.culprit, cause.culprit]).toEqual(['etcd', WEBHOOK, WEBHOOK]);
  expect(incidents).toMatchObject([
    { rank: 2, cause: { id: 'etcd' } },
    { rank: 1, impact: { slow: 6 } },
  ]);
  expect(incidents[1].impact.users.map(({ name }) => name).join()).not.toMatch(/node|scheduler/);
});

test('in an audit log alone, writes that were slow before the leases were are not put down to etcd', async () => {
  const models = traffic((request) => {
    if (request.at >= 14_000 && request.at < 20_000) return { etcdMs: 900 };
    return request.at >= 4000 && request.at < 13_000 && isAdmitted(request) ? { webhookMs: 800 } : {};
  });
  const { incidents } = await findingsOf(auditOnly(models));
  expect(incidents.map(({ cause }) => cause.id)).toEqual(['admission-webhook', 'etcd']);
});

test('a dropped user is still the culprit, under a number', async () => {
  const findings = await findingsOf(allLogs(FLOOD), { dropField: ['user,user-agent'] });
  expect(findings.cause).toMatchObject({ id: 'queueing', culprit: expect.stringMatching(/^\(dropped \d+\)$/) });
  expect(JSON.stringify(findings)).not.toMatch(/sync|bob/);
});

test("a resource's name from a log does not reach a command", async () => {
  const { cause, next } = await findingsOf({ 'audit.log': auditLogOf(CONVERSION).replaceAll('widgets', 'w;reboot') });
  expect(cause.id).toBe('conversion-webhook');
  expect(next[0]).toContain('kubectl get crd NAME ');
});

describe('the API server standing still', () => {
  const WAKES = FAULT.from + 3000;
  /** Those who ask meanwhile are let in as it wakes, and one write is caught in its webhook. */
  const frozen = (request) => {
    if (request.agent === 'caught') return { webhookMs: WAKES - request.at };
    return request.at >= FAULT.from && request.at < WAKES ? { at: WAKES + 1 } : {};
  };
  const caught = { agent: 'caught', user: 'dave', pause: 1, from: FAULT.from - 5, to: FAULT.from };

  test('is not blamed on the webhook that a request was in', async () => {
    const findings = await findingsOf(allLogs(traffic(frozen, withClients(caught))));
    expect(findings).toMatchObject({ cause: { id: 'apiserver' }, freezes: [{ durationMs: expect.closeTo(3000, -3) }] });
    expect(findings.evidence.join()).not.toContain(WEBHOOK);
  });

  test('shows though it caught no request', async () => {
    expect(await findingsOf(allLogs(traffic(frozen)))).toMatchObject({ operations: 0, cause: { id: 'apiserver' } });
  });

  test('begins with the first of a series, though only the next caught a request', async () => {
    const earlier = { from: FAULT.from - 1500, wakes: FAULT.from - 20 };
    const twice = (request) =>
      request.at >= earlier.from && request.at < earlier.wakes ? { at: earlier.wakes - 10 } : frozen(request);
    const { freezes } = await findingsOf(allLogs(traffic(twice, withClients(caught))));
    expect(freezes.map(({ durationMs }) => Math.round(durationMs / 500) * 500)).toEqual([1500, 3000]);
  });

  test('is called a restart when its log has one then', async () => {
    const files = { ...allLogs(traffic(frozen)), 'api.log': klog('03:29:37.000000', 'Version: v1.28.13') };
    expect((await findingsOf(files)).verdict).toMatch(/^The API server \(api.log\) was down/);
  });

  const timers = ['a', 'b', 'c', 'd', 'e'].map((agent) => ({ agent, user: agent, pause: 4000, from: 0 }));
  const pausedEtcd = ({ at }) => (at >= FAULT.from && at < WAKES ? { etcdMs: WAKES - at } : {});
  test.each([
    ['a missing rotation', traffic().filter((model) => !isDuring(model)), 'none'],
    ['timers that fire together in an idle cluster', traffic(undefined, timers), 'none'],
    ['a paused etcd', traffic(pausedEtcd), 'etcd'],
  ])('is not seen in %s', async (_name, models, id) => {
    expect(await findingsOf(allLogs(models))).toMatchObject({ freezes: [], cause: { id } });
  });
});

test("a leader's lease is not guessed to be lost, however slow its renewals", async () => {
  const fields = { url: '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler' };
  const log = print(...[0, 1, 2].map((index) => at(index, 5000 * index, 4998, 'kube-scheduler', { fields })));
  expect((await findingsOf({ 'api.log': log })).incidents).toMatchObject([
    { harm: 'delays', conditions: [{ id: 'etcd-slow' }] },
  ]);
});

test('a silent server is named only among several', async () => {
  const silent = { 'new.log': klog('03:29:25.000000', 'Version: v1.34.3') };
  expect((await findingsOf(silent)).next[0]).toMatch(/^The API server's log is of Kubernetes v1\.34\.3/);
  expect((await findingsOf({ 'old.log': STARTED, ...silent })).next[0]).toMatch(/^new\.log is of/);
});
