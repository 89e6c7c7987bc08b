import { join } from 'node:path';
import { expect, test } from 'vitest';
import { auditLogOf, isDuring, serverLogOf, traffic } from '../support/cluster.js';
import { dayOfThreeServers } from '../support/day.js';
import { at, LONE, print, STALL } from '../support/incident.js';
import { request, step } from '../support/models.js';
import { ROOT } from '../support/processes.js';
import { needs } from './programs.js';
import {
  chipsOf,
  countOf,
  detailOf,
  example,
  expectLinksToListWhatTheyCount,
  listLengthOf,
  openReport,
  search,
  titleOf,
} from './report-page.js';

needs('chromium');

const EXAMPLE = ['kube-apiserver.log', 'etcd.log'].map((name) => join(ROOT, 'examples', name));
const failing = (err, ms) => ({ items: [step('Write to database call failed', 0, ms, { err })] });

test("every link of a real log's tables lists as many requests as its row counts", async () => {
  const page = await openReport(EXAMPLE);
  expect(await expectLinksToListWhatTheyCount(page)).toEqual({
    load: 1,
    clients: 6,
    webhooks: 4,
    failures: 8,
    slowest: 10,
  });
  expect(page.problems).toEqual([]);
});

test('so do those of users, and of stalls that span servers', async () => {
  const models = traffic((each) => isDuring(each) && { etcdMs: 900, status: each.user === 'bob' ? 500 : 200 });
  const audited = await openReport({ 'api.log': serverLogOf(models), 'audit.log': auditLogOf(models) });
  expect(await expectLinksToListWhatTheyCount(audited)).toMatchObject({ users: 9, clients: 8, failures: 1 });
  expect(await expectLinksToListWhatTheyCount(await openReport(example('flood')))).toMatchObject({ users: 8 });
  const day = await openReport(dayOfThreeServers());
  expect(await expectLinksToListWhatTheyCount(day)).toMatchObject({ stalls: 5, clients: 5, webhooks: 1 });
});

test("so do those of dropped names, and of etcd's log alone", async () => {
  const models = traffic((each) => isDuring(each) && { etcdMs: 900 });
  const dropped = await openReport({ 'audit.log': auditLogOf(models) }, { flags: ['--drop-field', 'user'] });
  expect(await expectLinksToListWhatTheyCount(dropped)).toMatchObject({ users: 8 });
  expect(await dropped.content()).not.toContain('carol');
  const etcd = await openReport(EXAMPLE.slice(1));
  expect(await countOf(etcd)).toBe('20 of 20 etcd records');
  expect((await expectLinksToListWhatTheyCount(etcd)).stalls).toBeGreaterThan(1);
});

test("the list has the report's requests, and etcd's records only on demand", async () => {
  const page = await openReport(EXAMPLE);
  expect(await page.locator('h1').innerText()).toContain('etcd was slow to answer');
  expect(await countOf(page)).toBe('183 of 183 requests');
  await page.getByRole('button', { name: '14 etcd records' }).click();
  expect([await countOf(page), await chipsOf(page)]).toEqual(['14 of 14 etcd records', ['etcd records']]);
});

test('filters combine, and each chip removes its own', async () => {
  const log = STALL + LONE + print(at(4, 60_000, 800, 'kubelet', failing('kube-scheduler is not why', 800)));
  const page = await openReport({ 'kubelet.log': log });
  await page.locator('#clients').getByRole('link', { name: 'kube-scheduler' }).click();
  await page.getByLabel('Failed only').check();
  expect([await countOf(page), await detailOf(page)]).toEqual(['0 of 5 requests', 'No request passes the filters.']);
  await page.getByLabel('Add to the filters: client: kubelet').click();
  expect([await chipsOf(page), await listLengthOf(page)]).toEqual([['client: kubelet', 'failed'], 1]);

  await page.getByLabel('Remove the filter failed').click();
  await search(page, 'leases');
  await page.getByLabel('Stall', { exact: true }).selectOption('1');
  expect(await chipsOf(page)).toEqual(['Stall 1: etcd', 'client: kubelet', '"leases"']);
  expect([await countOf(page), await titleOf(page)]).toEqual(['1 of 5 requests', expect.stringContaining('node-1')]);

  await search(page, `Trace[${request(3).number}]`);
  expect(await titleOf(page)).toContain('node-3');
  expect(await page.locator('.filters').innerText()).toContain('Found by its id, outside the other filters.');
  await page.getByText('Clear all').click();
  expect([await countOf(page), await chipsOf(page)]).toEqual(['5 of 5 requests', []]);
});

test('#trace= opens a request by its number, audit id or trace id', async () => {
  const { number, fields } = request(3);
  const auditId = Object.fromEntries(fields)['audit-id'];
  const page = await openReport({ 'api.log': STALL + LONE }, { hash: `#trace=${number}` });
  expect(await titleOf(page)).toContain('node-3');
  const goTo = async (hash) => {
    await page.goto(`${page.url().split('#')[0]}#${hash}`);
    await page.reload();
  };
  for (const id of [auditId, auditId.replaceAll('-', '')]) {
    await goTo(`trace=${id}&stall=1`);
    expect(await detailOf(page)).toMatch(/node-3[\s\S]*not in the list/);
  }
  await goTo('trace=42&zoom=9-1&stall=%E0%A4');
  expect([await detailOf(page), page.problems]).toEqual([expect.stringContaining('No request has the id 42.'), []]);
});

test('a reload keeps the filters, the zoom and the open request, and Back undoes a step', async () => {
  const page = await openReport(dayOfThreeServers());
  await page.locator('#stalls').getByRole('link', { name: 'Stall 3' }).click();
  await page.getByLabel('Order').selectOption('time');
  await page.getByLabel('Exact ms').check();
  await search(page, 'helm');
  await page.locator('.request').nth(2).click();
  const look = async () => (await page.locator('.timeline, .explorer').allInnerTexts()).join();
  const before = await look();
  expect(before).toMatch(/7\.50s in view[\s\S]*6 of 262 requests/);
  await page.reload();
  await expect.poll(look).toBe(before);
  expect(await page.getByLabel('Search requests').inputValue()).toBe('helm');

  await page.getByText('Clear all').click();
  await page.goBack();
  await expect.poll(look).toBe(before);
});

test('a stall of 12 failed creates outlasts the cut that 10,500 slower reads bring, and the page says where that is', async () => {
  const reads = Array.from({ length: 10_500 }, (_, index) =>
    at(index, 2000 * index, 900, 'reader', { name: 'Get', items: [] }),
  );
  const creates = Array.from({ length: 12 }, (_, index) =>
    at(20_000 + index, 30_000_000 + index, 650, 'writer', { name: 'Create', ...failing('timed out', 650) }),
  );
  const page = await openReport({ 'api.log': print(...reads, ...creates) });
  expect(await page.locator('.cut').innerText()).toMatch(/spans and fields of 10,000 of 10,512 requests: .* 900ms/);
  expect(await page.locator('.request').count()).toBeLessThanOrEqual(600);
  await page.locator('.requests').press('End');
  expect(await page.locator('.request[aria-selected=true]').innerText()).toContain('Create');

  await page.locator('#stalls a').click();
  expect(await countOf(page)).toBe('12 of 10,512 requests');
  expect(await page.locator('.waterfall').innerText()).toContain('timed out');
  await search(page, 'protocol:HTTP/2.0');
  expect(await page.locator('.filters').innerText()).toContain('Of 512 past the cut, only names and tags');
  await search(page, reads.at(-1).number);
  expect(await detailOf(page)).toMatch(/Its spans are past the cut\. .* --trace 00002904aada/);
  expect(await expectLinksToListWhatTheyCount(page)).toMatchObject({ stalls: 1, clients: 2, failures: 1 });
});
