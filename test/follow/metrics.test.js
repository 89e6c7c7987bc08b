import { expect, test } from 'vitest';
import { at, print } from '../support/incident.js';
import { logsOf, served, serverLines, WEBHOOK } from '../support/request-logs.js';
import { follow } from './set-up.js';

async function metricsOf(files, joins, dropped = [], selection = {}) {
  const { harness } = follow(files, { join: joins, hasMetrics: true, selection, droppedFields: new Set(dropped) });
  await harness.run(10);
  return harness.metrics();
}
const INCIDENT = logsOf([
  served(0, { waits: { queue: 1500 }, etcdMs: 1 }),
  served(1, { waits: { authentication: 900 }, etcdMs: 1, at: 100_000 }),
  served(2, { webhookMs: 2000, fails: 'open', etcdMs: 1, at: 200_000 }),
]);
const requests = (cause) => `slow_requests_total{verb="PUT",resource="configmaps",cause="${cause}"}`;
const FAILURES = { [`webhook_failures_total{webhook="${WEBHOOK}"}`]: 1 };

test('a joined request and its seconds count under its cause', async () => {
  expect(await metricsOf(INCIDENT, true)).toMatchObject({
    [requests('queueing')]: 1,
    [requests('authentication')]: 1,
    [requests('admission-webhook')]: 1,
    'slow_seconds_total{cause="queueing"}': expect.closeTo(1.5, 1),
    'slow_seconds_total{cause="authentication"}': expect.closeTo(0.9, 1),
    'slow_seconds_total{cause="admission-webhook"}': expect.closeTo(2, 1),
    ...FAILURES,
  });
});

test('--no-join changes no metric', async () => {
  expect(await metricsOf(INCIDENT, false)).toEqual(await metricsOf(INCIDENT, true));
});

test.each([[[]], [['webhook', 'url']]])(
  'the cause is known with --no-join when a call is logged apart from its request, dropping %j',
  async (dropped) => {
    const apart = serverLines(served(0, { webhookMs: 2000, etcdMs: 1 }), 22).map(({ text }) => text);
    expect(apart.join('').match(/END\n/g).length).toBeGreaterThan(1);
    const counted = Object.keys(await metricsOf({ 'api.log': apart.join('') }, false, dropped));
    expect(new Set(counted.map((key) => key.match(/cause="(.*?)"/)[1]))).toEqual(new Set(['admission-webhook']));
  },
);

test.each([true, false])('nothing counts from before --since (--join: %s)', async (joins) => {
  expect(await metricsOf(INCIDENT, joins, [], { since: new Date('2030-01-01') })).toEqual({});
});

test('leases are timed by their kind', async () => {
  expect(await metricsOf({ 'api.log': print(at(0, 0, 1500)) }, false)).toMatchObject({
    'lease_wait_seconds_bucket{le="2",kind="node heartbeat"}': 1,
    'lease_wait_seconds_sum{kind="node heartbeat"}': expect.closeTo(1.5, 2),
  });
});

test('a label has only so many values', async () => {
  const blocks = Array.from({ length: 80 }, (_, index) =>
    at(index, 0, 600, 'a', { fields: { resource: `r${index}` } }),
  );
  const values = await metricsOf({ 'api.log': print(...blocks) }, false);
  expect(values['slow_requests_total{verb="PUT",resource="other",cause="etcd"}']).toBe(30);
});

test('no label shows a dropped field', async () => {
  const labels = Object.keys(await metricsOf(INCIDENT, true, ['webhook', 'resource'])).join();
  expect(labels).not.toMatch(/example|configmaps/);
});
