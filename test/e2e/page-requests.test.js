import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { nested, request, START_MS, step } from '../support/models.js';
import { klogtrace, scratch } from '../support/processes.js';
import { openPage } from './servers.js';

const MARKUP = '</script><img src=x onerror=document.title=1337><b>&amp;';

async function openReport(models, options) {
  const path = join(scratch(), 'report.html');
  expect(
    (await klogtrace(['report', '--html', path], { input: models.map((model) => printBlock(model)).join('') })).code,
  ).toBe(0);
  const page = await openPage({ offline: true, ...options });
  await page.goto(pathToFileURL(path).href);
  return page;
}

const INCIDENT = [
  request(0, { startMs: START_MS, ms: 2000 }),
  request(1, {
    startMs: START_MS + 500,
    ms: 1500,
    items: [nested('Create etcd3', 0, 700), step('Write failed', 700, 1500, { err: 'it exists' })],
  }),
  request(2, { startMs: START_MS + 30_000, ms: 900, fields: { 'user-agent': 'helm/3' } }),
];
const titleOf = (page) => page.locator('.waterfall h3').innerText();
const styleOf = (locator, property) => locator.evaluate((node, name) => getComputedStyle(node)[name], property);

test('works by keyboard alone', async () => {
  const page = await openReport(INCIDENT);
  expect(await page.locator('h1').innerText()).toMatch(/2 of them in 1 stall/);
  expect(await titleOf(page)).toContain('node-0');

  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  expect(await page.getByRole('status').innerText()).toBe('2 of 3 requests');
  await page.keyboard.press('Enter');

  await page.keyboard.press('/');
  await page.keyboard.type('helm');
  expect([await page.locator('.request').count(), await titleOf(page)]).toEqual([1, expect.stringContaining('node-2')]);
  for (const key of ['Control+a', 'Backspace', 'ArrowDown', 'ArrowDown', 'Tab', 'Enter'])
    await page.keyboard.press(key);
  expect(await titleOf(page)).toContain('node-1');
  expect(await page.locator('details[open] dl').first().innerText()).toContain('192.0.2.94');
  expect(page.problems).toEqual([]);
});

test('errors and estimated ends look different, in light and in dark', async () => {
  const page = await openReport(INCIDENT);
  await page.getByLabel('Failed only').check();
  const [estimated, failed] = ['.span .bar.estimated', '.span .bar.step.failed'].map((selector) =>
    page.locator(selector),
  );
  const backgrounds = [];
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    expect(await styleOf(estimated, 'backgroundImage')).toContain('repeating-linear-gradient');
    expect(await styleOf(failed, 'backgroundColor')).not.toBe(
      await styleOf(page.locator('.swatch.nested'), 'backgroundColor'),
    );
    backgrounds.push(await styleOf(page.locator('body'), 'backgroundColor'));
  }
  expect(backgrounds[0]).not.toBe(backgrounds[1]);
  expect(await page.locator('.waterfall').innerText()).toMatch(/~700ms[\s\S]*it exists/);
});

test('the findings lead to their requests', async () => {
  const page = await openReport(INCIDENT);
  await page.locator('#slowest').getByText('node-2').click();
  expect(await titleOf(page)).toContain('node-2');
  await page.locator('#clients').getByText('kubelet').click();
  expect(await page.locator('.request').count()).toBe(2);
});

test('markup in a log stays text', async () => {
  const items = [
    nested('Call mutating webhook', 0, 600, [], { webhook: MARKUP }),
    step(MARKUP, 600, 700, { err: MARKUP }),
  ];
  const page = await openReport([
    request(0, { ms: 700, items, fields: { 'user-agent': MARKUP.slice(9), resource: MARKUP } }),
  ]);
  expect(await titleOf(page)).toContain(MARKUP);
  expect(await page.locator('#webhooks').innerText()).toContain(MARKUP);
  expect([await page.locator('img, b').count(), await page.title(), page.problems]).toEqual([
    0,
    expect.stringMatching(/^klogtrace/),
    [],
  ]);
});

test('past 10,000 blocks it keeps the slowest, says so, and draws few rows at a time', async () => {
  const page = await openReport(
    Array.from({ length: 10_500 }, (_, index) => request(index, { ms: 500 + index / 8, items: [] })),
  );
  expect(await page.locator('.omission').innerText()).toContain('slowest 10,000 blocks of 10,500');
  expect(await page.locator('.request').count()).toBeLessThanOrEqual(200);
  for (const [index, count] of [
    [10_499, 1],
    [3, 0],
  ]) {
    await page.getByLabel('Filter requests').fill(request(index).number);
    expect(await page.locator('.request').count()).toBe(count);
  }
});
