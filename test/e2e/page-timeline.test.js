import { expect, test } from 'vitest';
import { auditLogOf, traffic } from '../support/cluster.js';
import { dayOfThreeServers } from '../support/day.js';
import { at, print } from '../support/incident.js';
import { served } from '../support/request-logs.js';
import { chipsOf, countOf, detailOf, openReport, PHONE, search, titleOf } from './report-page.js';

const inView = async (page) => /^\S+/.exec(await page.locator('.timeline .controls .note').innerText())[0];
const ticksOf = (page) => page.locator('.tick').allInnerTexts();
const boxOf = (page, lane) => page.locator('.lane', { hasText: lane }).locator('canvas').boundingBox();
const pickWorstStall = (page) => page.getByLabel('Stall', { exact: true }).selectOption({ index: 1 });

test('has a lane for each server and for etcd, dates across midnight, and the stalls worst first', async () => {
  const page = await openReport(dayOfThreeServers());
  expect(await page.locator('.lane-name').allInnerTexts()).toEqual(['api-a.log', 'api-b.log', 'api-c.log', 'etcd.log']);
  expect(await ticksOf(page)).toEqual(expect.arrayContaining(['04:00\n2024-07-10', '22:00', '00:00\n2024-07-11']));
  const stalls = await page.locator('#stalls a').allInnerTexts();
  expect(stalls.map((text) => text.slice(0, 7))).toEqual(['Stall 3', 'Stall 2', 'Stall 5', 'Stall 4', 'Stall 1']);
  expect(await page.locator('.stall-tab').allInnerTexts()).toContain('Stall 2: admission-webhook (policy.example.com)');
  await page.locator('.lane-name').getByText('api-b.log').click();
  expect(await countOf(page)).toBe('93 of 262 requests');
});

test("picking a stall fills the timeline with it, where etcd's warning is a mark at its time", async () => {
  const page = await openReport(dayOfThreeServers());
  await pickWorstStall(page);
  expect([await inView(page), await chipsOf(page)]).toEqual(['7.50s', ['Stall 3: etcd (disk)']]);

  // The stall has the middle two thirds, and the longest of a lane is at its top.
  const etcd = await boxOf(page, 'etcd.log');
  await page.mouse.move(etcd.x + (etcd.width * 5) / 6, etcd.y + 6);
  expect(await page.locator('.tip:visible').innerText()).toBe('07-10 18:29:30.416  4.98s  slow fsync');
  const server = await boxOf(page, 'api-b.log');
  await page.mouse.click(server.x + server.width / 2, server.y + 6);
  expect(await titleOf(page)).toContain('4.85s');
  expect(await detailOf(page)).toMatch(/etcd meanwhile\s+slow fsync \(4\.98s\)/);
});

test('zooms by drag, wheel and keys, and lists the time in view', async () => {
  const page = await openReport(dayOfThreeServers());
  const { x, y, width } = await boxOf(page, 'api-a.log');
  const drag = async (from, to) => {
    await page.mouse.move(x + width * from, y + 10);
    await page.mouse.down();
    await page.mouse.move(x + width * to, y + 10, { steps: 4 });
    await page.mouse.up();
  };
  expect(await inView(page)).toBe('24h21m');
  await drag(0.75, 0.5);
  expect(await inView(page)).toBe('6h05m');
  await page.mouse.wheel(0, -200);
  await expect.poll(() => inView(page)).toBe('3h03m');
  await page.keyboard.press('+');
  expect(await inView(page)).toBe('1h31m');

  const ticks = await ticksOf(page);
  await page.keyboard.press('ArrowRight');
  expect(await ticksOf(page)).not.toEqual(ticks);
  await page.keyboard.down('Shift');
  await drag(0.25, 0.5);
  await page.keyboard.up('Shift');
  expect([await inView(page), await ticksOf(page)]).toEqual(['1h31m', ticks]);

  await page.getByText('List this time').click();
  // One every 7.2 minutes, and the worst stall's 30.
  expect(await countOf(page)).toBe('43 of 262 requests');
  await page.locator('.plot').press('0');
  expect([await inView(page), page.problems]).toEqual(['24h21m', []]);
});

test('Back undoes a whole gesture, and the timeline follows a pasted id', async () => {
  const page = await openReport(dayOfThreeServers(), { viewport: { width: 1280, height: 800 } });
  await pickWorstStall(page);
  for (const key of '--+-') await page.locator('.plot').press(key);
  expect(await inView(page)).toBe('30.0s');
  await page.goBack();
  await expect.poll(() => inView(page)).toBe('7.50s');
  await search(page, 'Trace[1000000000]');
  expect(await inView(page)).toBe('780ms');
  expect((await page.locator('.detail h3').boundingBox()).y).toBeLessThan(700);
});

test('a freeze that caught no request still has its timeline', async () => {
  const models = traffic().filter(({ at }) => at < 10_000 || at > 16_000);
  const crowd = ['a', 'b', 'c', 'd'].map((user, index) => ({
    ...served(900 + index, { at: 16_000 + index, etcdMs: 4, user }),
    agent: user,
  }));
  const page = await openReport({ 'audit.log': auditLogOf([...models, ...crowd]) });
  expect(await page.locator('.timeline').innerText()).toMatch(/audit\.log[\s\S]*the server stood still/);
});

test.for([{}, PHONE])('the tabs of 200 stalls do not cover each other, or the way to the search', async (options) => {
  const models = Array.from({ length: 400 }, (_, index) => at(index, Math.floor(index / 2) * 60_000, 600 + index));
  const page = await openReport({ 'api.log': print(...models) }, options);
  const boxes = await page.locator('.stall-tab').evaluateAll((tabs) => tabs.map((tab) => tab.getBoundingClientRect()));
  boxes.sort((a, b) => a.left - b.left);
  expect(boxes.length).toBeGreaterThan(2);
  for (const [index, box] of boxes.slice(1).entries()) expect(box.left).toBeGreaterThan(boxes[index].right);
  expect(await page.locator('.stall-tab').first().innerText()).toBe('Stall 200: etcd');

  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').getAttribute('type')).toBe('search');
});
