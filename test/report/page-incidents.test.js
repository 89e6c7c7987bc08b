import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Catalogue } from '../../src/report/page/catalogue.ts';
import { listRequests } from '../../src/report/page/listing.ts';
import { describeAbsence } from '../../src/report/page/remarks.ts';
import { Search } from '../../src/report/page/search.ts';
import { call } from '../support/call.js';
import { auditLogOf, FAULT, traffic } from '../support/cluster.js';
import { pageDataOf } from '../support/page-data.js';
import { audited, klog, series } from '../support/plane.js';
import { ROOT } from '../support/processes.js';
import { bundleOf, SAMPLE, sampled } from '../support/snapshots.js';

const example = (path) => pageDataOf([join(ROOT, 'examples', path)]);
const textOf = (lines) => lines.map(({ text }) => text).join('');
const barsOf = ({ incidents, lanes }) =>
  incidents.flatMap(({ conditions }) =>
    conditions.map(({ id, lanes: own }) => `${id}: ${own.map((at) => lanes[at].label)}`),
  );

function listingOf(data, facts, search = '') {
  const catalogue = new Catalogue(data);
  const listing = listRequests(catalogue, new Search(catalogue), { facts, search });
  return { ...listing, absence: describeAbsence(listing, { facts, search }, catalogue) };
}

test.each([
  ['incidents/flood', ['queue-full: apiserver.log']],
  ['incidents/frozen', ['apiserver-frozen: apiserver.log']],
  ['incidents/huge-list', ['heavy-lists: system:serviceaccount:audit:inventory']],
  [
    'chains/etcd-full',
    ['etcd-full: etcd', 'lease-lost: kube-controller-manager.log', 'lease-lost: kube-scheduler.log'],
  ],
])('each condition of %s is on the lane that it concerns', async (path, bars) => {
  expect(barsOf(await example(path))).toEqual(bars);
});

test('every condition of every example has a lane and lines, and lies in the timeline', async () => {
  for (const name of readdirSync(join(ROOT, 'examples/incidents'))) {
    const { incidents, extent } = await example(`incidents/${name}`);
    for (const { lanes, lines, first, last } of incidents.flatMap(({ conditions }) => conditions))
      expect([lanes.length > 0, lines.length > 0, first >= extent.first && last <= extent.last], name).toEqual([
        true,
        true,
        true,
      ]);
  }
});

test("a server's two logs are one lane, and its 429s are listed with their incident", async () => {
  const data = await example('incidents/flood');
  expect(data.lanes).toMatchObject([{ label: 'apiserver.log', logs: ['apiserver.log', 'audit.log'] }]);
  const refused = listingOf(data, { status: '429', incident: '1', failed: 'yes' }).requests;
  expect([refused.length, data.totals.request, data.cuts]).toEqual([8, 88, []]);
  expect(data.tables.find(({ id }) => id === 'webhooks').about).toContain('differs from the 5.10s');
});

test("every freeze is marked, and the timeline has all the logs' time", async () => {
  const { incidents, extent } = await example('incidents/frozen');
  const { freezes } = incidents[0].conditions[0];
  expect([freezes.length, new Date(freezes[0].first).toISOString()]).toEqual([7, '2026-12-25T15:34:49.597Z']);
  expect(extent.last - extent.first).toBeGreaterThan(21_000);
});

test("a freeze is not on a healthy server's lane", async () => {
  const wakes = FAULT.from + 3000;
  const data = await pageDataOf({
    'audit-1.log': auditLogOf(traffic()).replaceAll('-aada-', '-bbbb-'),
    'audit-2.log': auditLogOf(traffic(({ at }) => (at >= FAULT.from && at < wakes ? { at: wakes + 1 } : {}))),
    'kube-apiserver-1.log': klog(1, 'one').text,
    'kube-apiserver-2.log': klog(1, 'two').text,
  });
  const marked = data.lanes.map(({ label }, lane) => [label, new Catalogue(data).freezesOn(lane).length]);
  expect(marked).toEqual([
    ['kube-apiserver-1.log', 0],
    ['kube-apiserver-2.log', 1],
  ]);
});

test('a root has all the requests of its incident, and a lost lease its renewals', async () => {
  const data = await example('chains/etcd-full');
  expect(listingOf(data, { condition: '1.1' }).requests).toHaveLength(137);
  const renewals = listingOf(data, { condition: '1.3' }).requests;
  expect(new Set(renewals.map(({ name }) => name))).toEqual(new Set(['Update leases/kube-scheduler']));
});

test('an inferred share says what it is inferred from', async () => {
  const { requests, tables } = await example('incidents/huge-list');
  const basis = expect.stringMatching(/^inferred from a list that logged no storage read/);
  expect([requests[0].time[0].basis, tables.find(({ id }) => id === 'time').rows[0].cells[3]]).toEqual([basis, basis]);
});

test('of a flood of quick failures the page has samples, and says of how many', async () => {
  const flood = series(0, 12_000, 0.005, (second) => audited(second, { status: 500, message: 'etcdserver: no space' }));
  const { requests, totals, cuts } = await pageDataOf({ 'audit.log': textOf(flood) });
  const seconds = new Set(requests.map(({ start }) => Math.floor(start / 1000)));
  expect([totals.request, seconds.size >= 60, requests.length < 2000]).toEqual([12_000, true, true]);
  expect(cuts).toEqual([expect.stringMatching(/quick failures are samples: [\d,]+ of 12,000/)]);
});

test('an empty list says why it is', async () => {
  const data = await example('incidents/huge-list');
  expect(listingOf(data, { verb: 'DELETE' }).absence).toBe('No request passes the filters.');
  expect(listingOf(data, {}, 'Trace[12]').absence).toMatch(/^No request has the id 12\./);
  expect(listingOf({ ...data, requests: [] }, { condition: '1.1' }).absence).toContain('Its lines are its evidence');
});

test("a request is part of the incident of the webhook that failed it, under the terminal's number", async () => {
  const paths = ['kube-apiserver.log', 'etcd.log'].map((name) => join(ROOT, 'examples', name));
  const data = await pageDataOf(paths);
  const { facts } = data.requests.find(({ number }) => number === '799227360');
  expect(new Catalogue(data).incident(facts.incident[0]).title).toContain('m1.example.com');
  expect(data.lanes.filter(({ label }) => label.includes('etcd'))).toHaveLength(1);

  const { stdout } = await call(['report', ...paths]);
  const printed = [...stdout.matchAll(/^INCIDENT (\d)\n(.{40})/gm)].map(([, key, start]) => [key, start]);
  expect(printed.map(([key]) => [key, new Catalogue(data).incident(key).verdict.slice(0, 40)])).toEqual(printed);
  expect(printed).toHaveLength(3);
});

test('a step lists the requests that it quotes, and is found by some words of its title', async () => {
  const data = await example('incidents/webhook');
  expect(['1.1', '1.2'].map((condition) => listingOf(data, { condition }).requests.length)).toEqual([8, 8]);
  expect(listingOf(data, {}, 'did not answer').requests).toHaveLength(8);
});

test('what only a snapshot shows has a lane too, and the page has what was not seen', async () => {
  const entries = [
    SAMPLE,
    sampled('webhook-failed', { name: 'a.example.com', count: 3, outOf: 3 }),
    sampled('queue-refused', { name: 'workload-low', count: 40, outOf: 90 }),
    sampled('lease-expired', { name: 'kube-system/kube-scheduler' }),
    { unseen: 'control-plane', reason: 'absent' },
  ];
  const data = await pageDataOf([bundleOf(entries)]);
  expect(barsOf(data).sort()).toEqual([
    'lease-lost: kube-scheduler',
    'queue-full: API server',
    'webhook-failing: a.example.com',
  ]);
  expect(data.snapshot.unseen).toMatchObject([{ command: expect.stringContaining('journalctl') }]);
});
