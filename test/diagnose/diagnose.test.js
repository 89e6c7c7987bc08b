import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sum } from '../../src/common/collections.ts';
import { renderText } from '../../src/report/text.ts';
import { printBlock } from '../support/go-printer.js';
import { at, findingsOf, klog, LONE, print, STALL } from '../support/incident.js';
import { nested, request, step } from '../support/models.js';
import { EXAMPLE, fixture, ROOT } from '../support/processes.js';
import { joined } from '../support/read.js';

const shareOf = ({ time }, name) => time.find((entry) => entry.name === name);

/** The milliseconds of a request in which a step, a call or a read without steps was running, by sampling each. */
function coveredMs({ lead, parts, unplaced = [] }) {
  const covered = new Set();
  for (const { root, start } of [lead, ...unplaced, ...parts.map(({ trace }) => trace)]) {
    const visit = ({ kind, name, children, start: from, end }) => {
      const isLeafCall = children.length === 0 && /^(Get|List)| etcd3/.test(name);
      if (kind === 'step' || isLeafCall || /^Call |^(Get|List).* etcd3/.test(name)) {
        const [first, last] = [from, end].map((nanos) => Math.round(start.ms + (start.nanos + nanos) / 1e6));
        for (let ms = first; ms < last; ms++) covered.add(ms);
      }
      children.forEach(visit);
    };
    visit(root);
  }
  return covered.size;
}

test('finds a stall, its shared cause, its clients and their leases', async () => {
  const findings = await findingsOf({
    'api.log': `${klog('03:29:00.000000', 'start')}${STALL}${LONE}${klog('03:30:00.000000', 'end')}`,
  });
  expect(findings).toMatchObject({
    verdict: 'etcd was slow to answer from 03:29:25 to 03:29:56 on 10 Jul 2024.',
    blocks: 4,
    stalls: [
      {
        blocks: 3,
        start: '2024-07-10T03:29:25.421Z',
        finishedTogether: { operations: 3, clients: 3 },
        hasSharedCause: true,
      },
    ],
    clients: [
      { name: 'kubelet', blocks: 2, leases: [{ kind: 'node heartbeat' }, { kind: 'node heartbeat' }] },
      { name: 'helm', blocks: 1 },
      { name: 'kube-scheduler', blocks: 1, leases: [{ name: 'kube-scheduler', kind: 'leader election' }] },
    ],
  });
  expect(findings.slowest[0]).toMatchObject({ name: 'Update leases/node-0', file: 'api.log', line: 2 });
});

test("each server's log has its own stalls, in two files or in one", async () => {
  const [a, b] = [print(at(0, 0, 1000)), print(at(1, 500, 1000))];
  const inPod = (pod, text) => text.replace(/^(?=.)/gm, `[pod/${pod}/api] `);
  expect((await findingsOf({ 'a.log': a, 'b.log': b })).stalls).toEqual([]);
  expect((await findingsOf({ 'api-10.0.0.1': a, 'api-10.0.0.2': b })).stalls).toEqual([]);
  expect((await findingsOf({ 'all.log': inPod('a', a) + inPod('b', b) })).stalls).toEqual([]);
  expect((await findingsOf({ 'a.log.1': a, 'a.log': b })).stalls).toHaveLength(1);
});

test.each([
  [{ url: '/api/v1/namespaces/a/pods/b/log' }, 1],
  [{ url: '/api/v1/nodes/a/proxy/metrics' }, 1],
  [{ verb: 'WATCH' }, 1],
  [{ url: '/api/v1/namespaces/a/configmaps/log' }, 0],
])('%j is long by design: %i', async (fields, longRunning) => {
  const files = { 'api.log': print(at(0, 0, 600_000, 'kubectl', { name: 'Get', fields, items: [] })) + LONE };
  for (const findings of [await findingsOf(files), await findingsOf(files, { dropField: ['url,verb'] })]) {
    expect([findings.longRunning, findings.stalls.length, findings.slowest.length]).toEqual([
      longRunning,
      1 - longRunning,
      2 - longRunning,
    ]);
  }
});

describe('time', () => {
  test('in overlapping spans counts once, for the webhook', async () => {
    const hook = (name, from, to) =>
      nested('Call validating webhook', from, to, [step('Request completed', from, to)], { webhook: name });
    const items = [
      hook('a.example', 0, 800),
      hook('b.example', 1, 600),
      step('Write to database call succeeded', 0, 900),
    ];
    const findings = await findingsOf({ 'api.log': print(at(0, 0, 1000, 'x', { items })) });
    expect(findings.time.map(({ name, ms }) => [name, Math.round(ms)])).toEqual([
      ['webhooks', 800],
      ['unexplained', 100],
      ['storage writes and admission', 100],
    ]);
    expect(findings.webhooks.map(({ webhook, slowCalls }) => [webhook, slowCalls])).toEqual([
      ['a.example', 1],
      ['b.example', 1],
    ]);
    expect(findings.verdict).toMatch(/^The webhook a.example was slow/);
  });

  test('before "About to write a response" is an inferred read, not a slow client', async () => {
    const findings = await findingsOf({
      'api.log': print(at(0, 0, 900, 'x', { name: 'Get', items: [step('About to write a response', 0, 900)] })),
    });
    expect(shareOf(findings, 'storage reads')).toMatchObject({ measuredMs: 0, inferredMs: expect.closeTo(900, 0) });
    expect(findings.verdict).toMatch(/^Probably etcd was slow/);
  });

  test('in the watch cache is not blamed on etcd, though the wait for it to be fresh is', async () => {
    const steps = [
      step('watchCache fresh enough', 0, 200),
      step('Listed items from cache', 200, 400),
      step('Filtered items', 400, 900),
    ];
    const items = [nested('cacher list', 0, 900, steps)];
    const findings = await findingsOf({ 'api.log': print(at(0, 0, 900, 'x', { name: 'List', items })) });
    expect(findings.verdict).toMatch(/^x kept the API server busy with lists/);
    expect(shareOf(findings, 'storage reads').ms).toBeCloseTo(200, 0);
  });

  test("of another component does not drown the API server's", async () => {
    const waiting = {
      ...at(5, 0, 30_000, 'x', { name: 'Reflector ListAndWatch', items: [step('Objects listed', 0, 30_000)] }),
      fields: [],
    };
    const findings = await findingsOf({ 'api.log': STALL, 'controller.log': print(waiting) });
    expect(findings).toMatchObject({
      operations: 4,
      timedOperations: 3,
      verdict: expect.stringMatching(/^etcd was slow/),
    });
    expect(findings.slowest[0].file).toBe('controller.log');
  });

  test('that no step covers is not blamed on anything', async () => {
    const { cause, evidence } = await findingsOf({ 'api.log': print(at(0, 0, 900, 'x', { items: [] })) });
    expect([cause.id, evidence.at(-1)]).toEqual(['unknown', expect.stringContaining('The logs do not say')]);
  });

  test.each([
    ['by audit id', 'SerializeObject', request(0).fields.filter(([key]) => key === 'audit-id'), 1],
    ['by time and type', 'GuaranteedUpdate etcd3', [['type', '*coordination.Lease']], 1],
    ['but not of another type', 'GuaranteedUpdate etcd3', [['type', '*core.Pod']], 2],
    [
      'nor with an empty audit id',
      'GuaranteedUpdate etcd3',
      [
        ['audit-id', ''],
        ['type', '*coordination.Lease'],
      ],
      2,
    ],
  ])("in a request's several blocks counts once, %s", async (_how, name, fields, operations) => {
    const part = { ...at(1, 100, 800, 'x', { name, items: [] }), fields };
    const files = { 'api.log': print(part, at(0, 0, 1000, 'x', { items: [] })) };
    const findings = await findingsOf(files);
    expect((await findingsOf(files, { dropField: ['audit-id'] })).operations).toBe(operations);
    expect([findings.blocks, findings.operations, findings.stalls.length]).toEqual([2, operations, operations - 1]);
  });
});

test('a webhook that fails open counts once, though it is logged twice', async () => {
  const failure = (clock) =>
    klog(
      `${clock}1`,
      'Failed calling webhook, failing open a.example: failed calling webhook "a.example": connect: connection refused',
    ) + klog(`${clock}2`, 'failed calling webhook "a.example": connect: connection refused');
  const filler = klog('03:29:27.000000', 'ordinary').repeat(200);
  const { webhookFailures } = await findingsOf({
    'api.log': failure('03:29:26.00000') + STALL + filler + failure('03:29:40.00000') + filler,
  });
  expect(webhookFailures).toMatchObject([
    { webhook: 'a.example', count: 2, failedOpen: 2, duringStalls: 1, reasons: [{ name: 'connection refused' }] },
  ]);
});

test('a webhook that fails just after a stall did not fail in it', async () => {
  const failures = ['26.900000', '26.950000'].map((clock) =>
    klog(`03:29:${clock}`, 'Failed calling webhook, failing open a: no'),
  );
  const { webhookFailures } = await findingsOf({ 'api.log': STALL + failures.join('') });
  expect(webhookFailures).toMatchObject([{ count: 2, duringStalls: 1 }]);
});

test('what a filter took out is not said to be missing from the log', async () => {
  const { evidence, next } = await findingsOf([fixture('kube-apiserver-1.25.3.log')], { minDuration: '1s' });
  expect([...evidence, ...next].join()).not.toMatch(/No webhook call|does not say/);
});

test("etcd's log alone is not called quiet", async () => {
  const line = '2024-07-10 03:29:26.900000 W | wal: sync duration of 1.4s, expected less than 1s\n';
  expect(await findingsOf({ 'etcd.log': line })).toMatchObject({
    etcdWarnings: [{ name: 'slow fsync', count: 1 }],
    cause: { id: 'etcd', culprit: 'disk' },
  });
  const blocks = [0, 1].map((index) => printBlock(at(index, 0, 900, 'x', { items: [step('s', 0, 900)] }), 'G'));
  const findings = await findingsOf({ 'etcd.log': blocks.join('') + line.replace(':26.', ':40.') });
  expect(renderText(findings, 120, true)).toContain('etcd logged: no warning besides');
});

test.each([
  ['zap', '{"level":"warn","ts":"2024-07-10T05:29:26.900+0200","msg":"slow fdatasync","took":"1.4s"}\n'],
  ['capnslog', '2024-07-10 03:29:26.900000 W | wal: sync duration of 1.4s, expected less than 1s\n'],
])('shows what etcd logged during a stall, as %s', async (_form, line) => {
  const { stalls } = await findingsOf({ 'api.log': STALL, 'etcd.log': line + line.replace(':29:26', ':29:50') });
  expect(stalls[0].etcd).toEqual([{ name: 'slow fsync', count: 1, worstMs: 1400 }]);
});

test("etcd's log of another time is not taken for its silence", async () => {
  const { stalls, evidence, next } = await findingsOf({
    'api.log': STALL,
    'etcd.log': '{"ts":"2024-07-10T09:00:00Z","msg":"slow fdatasync"}\n',
  });
  expect(stalls[0].etcdLogCovers).toBe(false);
  expect([...evidence, ...next].join()).toMatch(/does not cover.*--timezone/);
});

test('filters apply to webhook failures too, and an emptied log is not called quiet', async () => {
  const files = { 'api.log': STALL + klog('03:29:40.000000', 'Failed calling webhook, failing open a.example: no') };
  expect((await findingsOf(files, { until: '2024-07-10T03:29:30Z' })).webhookFailures).toEqual([]);
  const dropped = await findingsOf(files, { dropField: ['webhook', 'err'] });
  expect(dropped.webhookFailures).toMatchObject([{ webhook: '(dropped 1)', reasons: [{ name: '(dropped 2)' }] }]);
  expect(await findingsOf(files, { minDuration: '1m' })).toMatchObject({
    filtered: 3,
    verdict: expect.stringContaining('--min-duration'),
  });
});

test('a request that calls a webhook twice is one of its operations', async () => {
  const call = (from, to) =>
    nested('Call mutating webhook', from, to, [step('Request completed', from, to)], { webhook: 'm.example' });
  const log = print(at(0, 0, 900, 'a', { items: [call(0, 400), call(400, 900)] }), at(1, 100, 600));
  const { webhooks, stalls } = await findingsOf({ 'api.log': log });
  expect(webhooks).toMatchObject([{ operations: 1, calls: 2 }]);
  expect(stalls[0].waitedMs).toBeCloseTo(1500, 0);
});

test('a real log under load names its slow webhooks, and claims no shared cause', async () => {
  const findings = await findingsOf([EXAMPLE, join(ROOT, 'examples/etcd.log')]);
  expect(findings).toMatchObject({
    blocks: 203,
    stalls: [],
    sustainedLoad: [{ hasSharedCause: false }],
  });
  const blamed = findings.incidents.flatMap(({ cause }) => (cause.id === 'admission-webhook' ? cause.culprit : []));
  expect(blamed.sort()).toEqual(['m1', 'm2', 'v1', 'v2'].map((name) => `${name}.example.com`));
  expect(findings.sustainedLoad[0].etcd).toContainEqual({ name: 'late heartbeat', count: 10, worstMs: 1060.379 });
});

test.each([
  ['kube-apiserver-1.17.5.log', 'webhooks'],
  ['kube-apiserver-1.25.3.log', 'webhooks'],
  ['kube-scheduler-1.29.4.log', 'step "Prioritizing done"'],
])('%s spent most on %s, and its shares add up', async (name, cause) => {
  const { time } = await findingsOf([fixture(name)]);
  expect(time[0].name).toBe(cause);

  // Counted another way: an operation is slow for as long as its lead, and explained wherever a step or call runs.
  const requests = (await joined(readFileSync(fixture(name), 'utf8'))).requests.filter(
    ({ lead, isUnplaced }) => !lead.longRunning && !isUnplaced,
  );
  const slowMs = sum(requests, ({ lead }) => lead.root.end / 1e6);
  const unexplainedMs = shareOf({ time }, 'unexplained')?.ms ?? 0;
  expect(Math.abs(slowMs - sum(requests, coveredMs) - unexplainedMs)).toBeLessThan(0.001 * slowMs);
  for (const { ms, share } of time) expect(share).toBeCloseTo(ms / slowMs, 3);
  expect(time.reduce((sum, { share }) => sum + share, 0)).toBeCloseTo(1, 2);
});

test.each(['endpoints', 'configmaps'])("an election's lock in %s counts as its lease", async (resource) => {
  const url = `/api/v1/namespaces/shop/${resource}/lock`;
  const fields = { url, resource, 'user-agent': 'operator/v1 (linux/amd64) kubernetes/0/leader-election' };
  const { clients } = await findingsOf({ 'api.log': print(at(0, 0, 700, 'operator', { fields })) });
  expect(clients[0].leases).toMatchObject([{ name: 'lock', kind: 'leader election' }]);
});
