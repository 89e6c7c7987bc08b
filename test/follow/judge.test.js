import { mkdirSync, readFileSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toOtlpJson } from '../../src/index.ts';
import { START_MS } from '../support/models.js';
import {
  audited,
  election,
  failedRequest,
  failedWebhook,
  fsync,
  klog,
  REFUSED,
  STARTED,
  series,
  zap,
} from '../support/plane.js';
import { DOWN, follow, rootsOf, UP } from './set-up.js';

const HOOK = 'policy.example.com';
const HOLDS = `condition{condition="webhook-failing",subject="${HOOK}"}`;
const COUNTED = 'incidents_total{cause="admission-webhook",condition="webhook-failing",harm="failures"}';
const failing = (from, count, step = 1) =>
  series(from, count, step, (second) => failedWebhook(second, HOOK, REFUSED('10.0.0.9:443')));

/** Writes each line when its second comes. `lagS` puts the logs' clock behind the calendar. */
function live(logs, { lagS = 0, ...settings } = {}) {
  let second = 0;
  const epochMs = () => START_MS + 1000 * (second + lagS);
  const world = follow({}, { join: true, hasMetrics: true, sendsIncidents: true, epochMs, ...settings });
  const { harness, directory, append } = world;
  const unwritten = Object.entries(logs).map(([name, lines]) => {
    mkdirSync(dirname(join(directory, 'logs', name)), { recursive: true });
    append(name, '');
    return [name, lines.flat(Infinity).sort((a, b) => a.second - b.second)];
  });
  async function until(end, step = 1) {
    while (second < end) {
      second += step;
      harness.nowMs += 1000 * (step - 1);
      for (const [name, lines] of unwritten) {
        const due = lines.splice(0, lines.findLastIndex((line) => line.second <= second) + 1);
        if (due.length === 0) continue;
        append(name, due.map(({ text }) => text).join(''));
        if (lagS === 0) utimesSync(join(directory, 'logs', name), new Date(epochMs()), new Date(epochMs()));
      }
      await harness.run(1);
    }
    return harness.metrics();
  }
  const incidents = () => rootsOf(harness).filter(({ attributes }) => attributes['klogtrace.kind'] === 'incident');
  return { harness, until, incidents };
}

const secondsOf = ({ startTime, endTime }) =>
  [startTime, endTime].map(([seconds]) => seconds - Math.floor(START_MS / 1000));

test.each([0, 7200])(
  'a condition holds while it is logged, and its incident counts once, soon after (logs %i s behind)',
  async (lagS) => {
    const { until, incidents } = live({ 'api.log': failing(5, 40) }, { lagS });
    expect(await until(4)).toEqual({});
    for (const second of [12, 44, 60]) {
      const metrics = await until(second);
      expect([metrics[HOLDS], metrics[COUNTED]]).toEqual([1, undefined]);
    }
    for (const second of [44 + 23, 2000]) {
      const metrics = await until(second, second > 100 ? 10 : 1);
      expect([metrics[HOLDS], metrics[COUNTED], incidents().map(secondsOf)]).toEqual([undefined, 1, [[5, 44]]]);
    }
  },
);

test('a condition says whether it is a guess, and what harm its incident does', async () => {
  const { until } = live({ 'api.log': failing(5, 40) });
  expect(await until(20)).toMatchObject({
    [`condition_info{condition="webhook-failing",subject="${HOOK}",basis="measured",harm="failures"}`]: 1,
  });
});

test('a condition whose end is logged holds no longer', async () => {
  const peer = (second, state) => zap(second, `peer became ${state}`, { 'peer-id': 'b2' });
  const { until } = live({ 'etcd.log': [peer(5, 'inactive'), peer(12, 'active')] });
  const key = 'condition{condition="etcd-member-down",subject="b2"}';
  expect([(await until(10))[key], (await until(14))[key]]).toEqual([1, undefined]);
});

test('a crash that shows only as the server starts again holds long enough to be scraped', async () => {
  const { until } = live({ 'kube-apiserver.log': [STARTED(1), STARTED(100)] });
  await until(90, 10);
  const key = 'condition{condition="apiserver-down",subject="kube-apiserver.log"}';
  expect([(await until(103))[key], (await until(118))[key], (await until(125))[key]]).toEqual([1, 1, undefined]);
});

test('an incident that comes back within a minute is not counted again, and is sent whole under a new id', async () => {
  const { until, incidents } = live({ 'api.log': [failing(5, 10), failing(55, 10), failing(105, 10)] });
  expect((await until(300))[COUNTED]).toBe(1);
  const [first, whole] = incidents();
  expect(incidents().map(secondsOf)).toEqual([
    [5, 14],
    [5, 114],
  ]);
  expect(whole.attributes['klogtrace.earlier_trace_id']).toBe(first.spanContext().traceId);
  expect(whole.spanContext().traceId).not.toBe(first.spanContext().traceId);
});

test('one that comes back with failures, having had none, counts under those too', async () => {
  const slow = series(5, 8, 1, (second) => audited(second, { etcdMs: 900 }));
  const timedOut = series(50, 20, 0.5, (second) =>
    audited(second, { etcdMs: 7000, status: 500, message: 'etcdserver: request timed out' }),
  );
  const { until } = live({
    'audit.log': [slow, timedOut],
    'etcd.log': series(5, 2, 45, (second) => series(second, 8, 2, fsync)),
  });
  const counted = Object.keys(await until(95)).filter((key) => key.startsWith('incidents_total'));
  expect(counted.map((key) => key.match(/harm="(\w+)/)[1])).toEqual(['delays', 'failures']);
});

describe('clocks that differ', () => {
  const HOUR_S = 3600;
  const shifted = (seconds, lines) => lines.map(({ second, text }) => ({ second: second - seconds, text }));

  test('a line far ahead in one log hides nothing in another, also after a restart', async () => {
    const { harness, until } = live({
      'api.log': failing(60, 20),
      'app.log': shifted(4000, [klog(4003, 'hello')]),
    });
    await until(50);
    harness.follower.save();
    harness.restart();
    expect([(await until(70))[HOLDS], (await until(110))[COUNTED]]).toEqual([1, 1]);
  });

  test('a backlog that lies ahead of the calendar is counted, and none of it holds', async () => {
    const { until } = live({ 'api.log': shifted(4000, failing(3970, 20)) });
    for (let second = 1; second < 30; second++) expect((await until(second))[HOLDS]).toBeUndefined();
    expect((await until(30))[COUNTED]).toBe(1);
  });

  test.each([5.5, -8])("a log at UTC%d is put on the others' clock by when its file was written", async (hours) => {
    const local = shifted(hours * HOUR_S, failing(hours * HOUR_S + 5, 20));
    const { harness, until, incidents } = live({ 'api.log': local, 'audit.log': series(1, 60, 1, audited) });
    expect([(await until(15))[HOLDS], (await until(60))[COUNTED], incidents().map(secondsOf)]).toEqual([
      1,
      1,
      [[5, 24]],
    ]);
    expect(harness.messages).toEqual([expect.stringMatching(/api\.log is taken to be at .*[58]:[03]0/)]);
  });
});

test('one that comes back later is another incident', async () => {
  const { until } = live({ 'api.log': [failing(5, 10), failing(100, 10)] });
  expect((await until(150))[COUNTED]).toBe(2);
});

test('one that lasts for hours counts once, holds throughout, and is sent in parts that leave nothing out', async () => {
  const { until, incidents } = live({ 'api.log': failing(10, 900, 10) });
  let gaps = 0;
  for (let second = 100; second < 9000; second += 10) gaps += Number(!(await until(second, 10))[HOLDS]);
  const metrics = await until(9200, 10);
  const sent = incidents().map(({ attributes }) => attributes['klogtrace.impact.server_errors']);
  expect([metrics[COUNTED], metrics['failed_requests_total{code="5xx",cause="admission-webhook"}']]).toEqual([1, 900]);
  expect([sent.length, gaps]).toEqual([3, 0]);
  // Two parts may share the last seconds before a cut.
  expect(sent[0] + sent[1] + sent[2]).toBeOneOf([900, 901, 902]);
});

test('a planned change of leader is no incident, even as its handover is forgotten', async () => {
  const planned = (second) => [zap(second, 'b2 [term 3] starts to transfer leadership to a1'), election(second + 2)];
  const { until, incidents } = live({ 'etcd.log': series(10, 40, 31, planned) });
  expect([await until(2000), incidents()]).toEqual([{}, []]);
});

test("a member keeps its name after its start is forgotten, and its pod's one log is one member's", async () => {
  const log = [zap(1, 'starting an etcd server', { name: 'cp-1' }), series(1500, 10, 2, fsync)];
  const { until } = live({ 'pods/kube-system_etcd-cp-1_0a1b/etcd/0.log': log });
  await until(1490, 10);
  expect(await until(1515)).toMatchObject({
    'condition_info{condition="etcd-slow-disk",subject="cp-1",basis="measured",harm="unknown"}': 1,
  });
});

describe('a restart', () => {
  const full = (second) => audited(second, { status: 500, message: 'etcdserver: mvcc: database space exceeded' });
  const logs = () => ({
    'audit.log': [series(1, 1000, 1, audited), series(800.5, 40, 1, full)],
    'api.log': series(800.5, 40, 1, (second) => failedRequest(second, 'etcdserver: mvcc: database space exceeded')),
  });
  const FAILED = 'failed_requests_total{code="500",cause="etcd"}';

  test.each([820, 850, 900])('at %i s leaves the incident whole, and counts nothing twice', async (second) => {
    const { harness, until, incidents } = live(logs());
    await until(780, 10);
    const before = await until(second);
    harness.follower.save();
    harness.restart();
    const after = await until(1000);
    const total = (key) => (before[key] ?? 0) + (after[key] ?? 0);
    expect([total(FAILED), total('incidents_total{cause="etcd",condition="etcd-full",harm="failures"}')]).toEqual([
      40, 1,
    ]);
    expect(incidents().map(({ attributes }) => attributes['klogtrace.impact.server_errors'])).toEqual([40]);
  });

  test('counts no failed call of a webhook twice', async () => {
    const { harness, until } = live({ 'api.log': failing(5, 40) });
    const key = `webhook_failures_total{webhook="${HOOK}"}`;
    const before = (await until(30))[key];
    harness.follower.save();
    harness.restart();
    expect(before + (await until(70))[key]).toBe(40);
  });

  test('while the backend is down keeps the incident, with its lines and the requests that it links to', async () => {
    const { harness, until, incidents } = live(logs());
    harness.answer = DOWN;
    await until(780, 10);
    await until(900);
    harness.answer = UP;
    harness.cutPower(0);
    await until(910);
    const traceIds = new Set(harness.delivered.map((span) => span.spanContext().traceId));
    expect(incidents()[0].links.filter(({ context }) => traceIds.has(context.traceId))).toHaveLength(20);
    expect(harness.delivered.flatMap(({ events }) => events)).not.toEqual([]);
  });
});

test('a dropped name is in no label, no span and no saved state', async () => {
  const { harness, until } = live({ 'api.log': failing(5, 10) }, { droppedFields: new Set(['webhook']) });
  const metrics = [await until(15), await until(60)];
  const state = readFileSync(join(harness.stateDirectory, 'state.json'), 'utf8');
  expect(Object.keys(metrics[0])).toContainEqual(expect.stringContaining('subject="(dropped 1)"'));
  expect(JSON.stringify(metrics) + toOtlpJson(harness.delivered) + state).not.toContain(HOOK);
});
