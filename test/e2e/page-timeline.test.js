import { expect, test } from 'vitest';
import { auditLogOf, traffic } from '../support/cluster.js';
import { dayOfThreeServers } from '../support/day.js';
import { at, print } from '../support/incident.js';
import { served } from '../support/request-logs.js';
import { needs } from './programs.js';
import { chipsOf, countOf, detailOf, example, openReport, PHONE, search, titleOf } from './report-page.js';

needs('chromium');

const inView = async (page) => /^\S+/.exec(await page.locator('.in-view').innerText())[0];
const ticksOf = (page) => page.locator('.tick').allInnerTexts();
async function boxOf(page, lane) {
  await page.locator('.plot').scrollIntoViewIfNeeded();
  return page
    .locator('.lane', { has: page.getByTitle(lane, { exact: true }) })
    .locator('canvas')
    .boundingBox();
}

/** The share of a lane that is in the colour of a swatch of the legend. */
const shareIn = (page, swatch) =>
  page
    .locator('.plot > .lane canvas')
    .first()
    .evaluate((canvas, selector) => {
      const colour = getComputedStyle(document.querySelector(selector)).backgroundColor;
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, 1);
      const pixels = Array.from({ length: canvas.width }, (_, x) => `rgb(${data.slice(4 * x, 4 * x + 3).join(', ')})`);
      return pixels.filter((pixel) => pixel === colour).length / pixels.length;
    }, `.timeline > p .swatch.${swatch}`);

const pickWorstStall = (page) => page.getByLabel('Stall', { exact: true }).selectOption({ index: 1 });

test('has a lane for each server and for etcd, dates across midnight, and the stalls worst first', async () => {
  const page = await openReport(dayOfThreeServers());
  expect(await page.locator('.lane-name').allInnerTexts()).toEqual([
    'api-a.log',
    'api-b.log',
    'api-c.log',
    'etcd.log',
    'policy.example.com',
  ]);
  expect(await ticksOf(page)).toEqual(expect.arrayContaining(['06:00\n2024-07-10', '21:00', '00:00\n2024-07-11']));
  const stalls = await page.locator('#stalls a').allInnerTexts();
  expect(stalls.map((text) => text.slice(0, 7))).toEqual(['Stall 3', 'Stall 2', 'Stall 5', 'Stall 4', 'Stall 1']);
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
  await page.keyboard.down('Control');
  await page.mouse.wheel(0, -200);
  await page.keyboard.up('Control');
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

test('a freeze has the colour of the legend, and its times', async () => {
  const page = await openReport(example('frozen'));
  expect(await shareIn(page, 'freeze')).toBeCloseTo(8.5 / 21.8, 1);
  const { x, y, width, height } = await boxOf(page, 'apiserver.log');
  await page.mouse.move(x + width * 0.35, y + height / 2);
  expect(await page.locator('.tip:visible').innerText()).toContain('15:34:49.597 to 15:34:50.854 (1.26s)');
});

test('thousands of stalls over a day shade nothing, and no bars cover each other', async () => {
  const models = Array.from({ length: 6000 }, (_, index) =>
    at(index, (index >> 1) * 28_800 + (index >> 4) * 61_000, 600),
  );
  const page = await openReport({ 'api.log': print(...models) });
  expect(await shareIn(page, 'band')).toBe(0);
  const boxes = await page.locator('.chain-bar').evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect()));
  boxes.sort((a, b) => a.left - b.left);
  expect(boxes.length).toBeGreaterThan(20);
  for (const [index, box] of boxes.slice(1).entries()) expect(box.left).toBeGreaterThanOrEqual(boxes[index].right);
});

test("the plain wheel is the page's, and a greyed button does nothing", async () => {
  const page = await openReport(dayOfThreeServers(), { hash: '#during=1720582165421-1720582265421' });
  await page.getByText('List this time').click({ force: true });
  expect(await chipsOf(page)).toHaveLength(1);
  const { x, y } = await boxOf(page, 'api-a.log');
  const scrolled = await page.evaluate(() => scrollY);
  await page.getByLabel('Zoom in').click();
  await page.mouse.move(x + 50, y + 10);
  await page.mouse.wheel(0, 100);
  await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(scrolled);
  expect(await inView(page)).toBe('12h11m');
});

test('#stall= zooms, and "Show all" outlasts a reload', async () => {
  const page = await openReport(dayOfThreeServers(), { hash: '#stall=3' });
  expect(await inView(page)).toBe('7.50s');
  await page.getByText('Show all', { exact: true }).click();
  await page.reload();
  expect(await inView(page)).toBe('24h21m');
});

test('on a phone, fingers that spread zoom in, one pans, and a pinch zooms out', async () => {
  const page = await openReport(dayOfThreeServers(), PHONE);
  const { x, y } = await boxOf(page, 'api-a.log');
  const session = await page.context().newCDPSession(page);
  const touch = (type, xs) =>
    session.send('Input.dispatchTouchEvent', { type, touchPoints: xs.map((at, id) => ({ x: x + at, y: y + 10, id })) });
  async function slide(from, to) {
    await touch('touchStart', from);
    for (const share of [0.5, 1])
      await touch(
        'touchMove',
        from.map((at, index) => at + share * (to[index] - at)),
      );
    await touch('touchEnd', []);
  }
  await slide([125, 175], [50, 250]);
  await expect.poll(() => inView(page)).toBe('6h05m');
  const ticks = await ticksOf(page);
  await slide([250], [50]);
  await expect.poll(() => ticksOf(page)).not.toEqual(ticks);
  await slide([50, 250], [100, 200]);
  await expect.poll(() => inView(page)).toBe('12h11m');
});
