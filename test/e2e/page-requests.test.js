import { expect, test } from 'vitest';
import { at, print } from '../support/incident.js';
import { nested, step } from '../support/models.js';
import { logsOf, served } from '../support/request-logs.js';
import { needs } from './programs.js';
import { countOf, detailOf, example, openReport, PHONE, search, titleOf } from './report-page.js';

needs('chromium');

const MARKUP = '</script><img src=x onerror=document.title=1337><b>&amp;';
const INCIDENT = {
  'api.log': print(
    at(0, 0, 2000),
    at(1, 500, 1500, 'kubelet', {
      items: [nested('Create etcd3', 0, 700), step('Write failed', 700, 1500, { err: 'it exists' })],
    }),
    at(2, 30_000, 900, 'helm'),
  ),
};
const styleOf = (locator, property) => locator.evaluate((node, name) => getComputedStyle(node)[name], property);
const press = async (page, ...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};

/** The texts that reach out of their own box, or out of the window. */
const overflowsOf = (page) =>
  page
    .locator('h1, h3, td, dd, .span .name, .tag, .chip, .card')
    .evaluateAll((nodes) =>
      nodes
        .filter((node) => node.scrollWidth > node.clientWidth + 1 || node.getBoundingClientRect().right > innerWidth)
        .map(({ textContent }) => textContent),
    );

test('works by keyboard alone', async () => {
  const page = await openReport(INCIDENT);
  expect(await titleOf(page)).toContain('node-0');
  await press(page, 'Tab', 'Enter');
  expect(await page.locator('.evidence:focus').innerText()).toContain('api.log:');
  await page.locator('.chip').press('Enter');
  await page.getByRole('combobox', { name: 'Stall' }).press('ArrowDown');
  expect(await countOf(page)).toBe('2 of 3 requests');
  await press(page, 'ArrowUp', '/');
  await page.keyboard.type('helm');
  expect([await countOf(page), await titleOf(page)]).toEqual(['1 of 3 requests', expect.stringContaining('node-2')]);
  await press(page, 'Control+a', 'Backspace', 'ArrowDown', 'ArrowDown');
  expect(await titleOf(page)).toContain('node-1');
  await page.locator('.span summary').first().press('Enter');
  expect(await page.locator('details[open] dl').first().innerText()).toContain('192.0.2.94');
  expect(page.problems).toEqual([]);
});

test("a request shows its user, status, waits and etcd's record, and what else etcd did meanwhile", async () => {
  const waits = { authentication: 300, queue: 700 };
  const page = await openReport(
    logsOf([
      served(1, { at: 0, waits, status: 409 }),
      served(2, { at: 1100, etcdMs: 150, verb: 'get' }),
      served(3, { at: 20_000 }),
      served(4, { at: 900_000, etcdMs: 1, webhookMs: 700 }),
    ]),
  );
  expect(await page.locator('.tag').allInnerTexts()).toEqual(expect.arrayContaining(['user: alice', 'status: 409']));
  expect(await page.locator('.waterfall').innerText()).toMatch(/authentication\s+300ms[\s\S]*700ms[\s\S]*etcd: trans/);
  expect(await page.locator('.meanwhile .span').allInnerTexts()).toEqual([expect.stringMatching(/range .*o2\s+150ms/)]);
  await page.locator('summary', { hasText: 'etcd: transaction' }).click();
  expect(await page.locator('.waterfall details[open]').innerText()).toMatch(/joined by\s+its key and time/);

  await search(page, 'o3');
  expect(await detailOf(page)).toContain('It logged nothing besides the record above.');
  await search(page, 'o4');
  expect(await detailOf(page)).toContain('Its log does not cover this time.');
});

test("gives exact milliseconds on demand, and says why a nested call's differ from the log's", async () => {
  const items = [nested('Call mutating webhook', 0, 700, [step('Request completed', 0, 700)]), step('Done', 700, 1860)];
  const page = await openReport({ 'api.log': print(at(0, 0, 1860, 'helm', { items })) });
  expect(await titleOf(page)).toContain('1.86s');
  await page.getByLabel('Exact ms').check();
  expect(await titleOf(page)).toContain('1,860.123ms');
  await page.locator('summary', { hasText: /(699|700)[.\d]*ms\*/ }).click();
  expect(await detailOf(page)).toMatch(/printed\s+1860ms\. A nested call prints the time until its whole block/);
  await page.getByLabel('Exact ms').uncheck();
  expect(await page.locator('details[open]').count()).toBe(1);
});

test('the focus stays in sight when its control goes', async () => {
  const page = await openReport(INCIDENT);
  const names = [
    'Stall 1: etcd',
    'Show all',
    'verb: PUT',
    'Clear all',
    'client: kubelet',
    /^Remove the filter/,
    /^Close/,
  ];
  for (const name of names) {
    await page.getByRole('button', { name, exact: true }).press('Enter');
    expect(await styleOf(page.locator('main :focus'), 'outlineStyle'), String(name)).toBe('solid');
  }
});

test('Escape closes a request and leaves the reader at its row', async () => {
  const page = await openReport(INCIDENT);
  await page.locator('.request').nth(1).click();
  await press(page, 'Escape');
  expect(await page.locator('.detail').isVisible()).toBe(false);
  await press(page, 'Enter');
  expect(await titleOf(page)).toContain('node-1');
});

test('a request says what it is part of, and that a freeze made its webhooks look slow', async () => {
  const page = await openReport(example('frozen'));
  expect(await detailOf(page)).toMatch(
    /Part of Incident 1: probably the API server .* stood still\s+Time: 99% with its server standing still/,
  );
  expect(await detailOf(page)).not.toContain('(measured)');
});

test("a failed request's error is at its top, and on the span that failed", async () => {
  const page = await openReport(example('webhook'));
  expect(await page.locator('.detail h3 + .error').innerText()).toContain('context deadline exceeded');
  expect(await page.locator('.span summary', { hasText: 'Call validating' }).innerText()).toContain('context deadline');
});

test('a warning that has no duration shows none', async () => {
  const lost = {
    level: 'info',
    ts: '2024-07-10T03:29:26.000Z',
    logger: 'raft',
    msg: 'raft.node: a lost leader b at term 3',
  };
  const page = await openReport({ ...INCIDENT, 'etcd.log': `${JSON.stringify(lost)}\n` });
  expect((await page.locator('.meanwhile summary').innerText()).trim()).toBe('leader lost');
});

test('a name that fits a line is not broken, and one that is cut keeps its end', async () => {
  const page = await openReport(example('flood'), PHONE);
  const heights = await page
    .locator('header .whole')
    .evaluateAll((names) =>
      names.filter(({ textContent }) => textContent.length < 36).map(({ offsetHeight }) => offsetHeight),
    );
  expect(Math.max(...heights)).toBeLessThan(30);
  expect(await page.locator('.request .note').first().innerText()).toMatch(/\sbatch:sync-operator$/);
});

test("a call that only its time joins says so, and an empty log of etcd's clears nobody", async () => {
  const page = await openReport({ ...logsOf([served(1)], 21), 'etcd.log': '' });
  expect(await page.locator('.waterfall').innerText()).toMatch(/GuaranteedUpdate etcd3\s*probably its own/);
  expect(await detailOf(page)).toContain('Its log is empty.');
});

test("in etcd's log alone, a record has the others meanwhile", async () => {
  const page = await openReport({ 'etcd.log': logsOf([served(1), served(2, { at: 10_100 })])['etcd.log'] });
  expect(await page.locator('.meanwhile').innerText()).toContain('slow operation (600ms)');
});

test('errors and estimated ends look different, in light and in dark', async () => {
  const page = await openReport(INCIDENT);
  await page.getByLabel('Failed only').check();
  const [estimated, failed, plain] = ['.span .estimated', '.span .step.failed', '.swatch.nested'].map((selector) =>
    page.locator(selector),
  );
  const backgrounds = [];
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    expect(await styleOf(estimated, 'backgroundImage')).toContain('repeating-linear-gradient');
    expect(await styleOf(failed, 'backgroundColor')).not.toBe(await styleOf(plain, 'backgroundColor'));
    backgrounds.push(await styleOf(page.locator('body'), 'backgroundColor'));
  }
  expect(backgrounds[0]).not.toBe(backgrounds[1]);
  expect(await page.locator('.waterfall').innerText()).toMatch(/~700ms[\s\S]*it exists/);
});

test('each request opens at its top', async () => {
  const items = Array.from({ length: 60 }, (_, index) => step(`Step ${index}`, 10 * index, 10 * index + 10));
  const page = await openReport({ 'api.log': print(at(0, 0, 700, 'a', { items }), at(1, 9000, 600, 'a', { items })) });
  await page.getByText('Step 59').scrollIntoViewIfNeeded();
  await page.locator('.request').last().click();
  expect(await page.locator('.detail').evaluate(({ scrollTop }) => scrollTop)).toBe(0);
});

test('on a phone, a tapped request comes into sight, and no table is taller than the screen', async () => {
  const models = Array.from({ length: 80 }, (_, index) => at(index, 5000 * (index >> 1), 600, `client-${index}`));
  const page = await openReport({ 'api.log': print(...models) }, PHONE);
  const topOf = async (selector) => (await page.locator(selector).boundingBox()).y;
  await page.locator('.request').nth(1).tap();
  expect(await topOf('.detail h3')).toBeLessThan(100);
  await page.getByText('Close').tap();
  expect(await topOf('.requests')).toBeCloseTo(12, -1);
  const heights = await page.locator('.findings .card').evaluateAll((cards) => cards.map((card) => card.offsetHeight));
  expect(Math.max(...heights)).toBeLessThan(PHONE.viewport.height);
});

test.for([{ viewport: { width: 1280, height: 800 } }, PHONE])(
  'a name of 253 characters is whole and in its place at $viewport.width px',
  async (options) => {
    const name = 'n'.repeat(253);
    const items = [nested('Call mutating webhook', 0, 600, [step(name, 0, 600, { err: name })], { webhook: name })];
    const more = { items, fields: { url: `/api/v1/namespaces/shop/leases/${name}` } };
    const page = await openReport({ 'api.log': print(at(0, 0, 700, name, more), at(1, 5, 700, 'b', more)) }, options);
    await page.locator('#webhooks a').click();
    expect(await page.locator('.waterfall').innerText()).toContain(name);
    expect(await overflowsOf(page)).toEqual([]);
  },
);

test('markup and marks of direction in a log stay text', async () => {
  const items = [
    nested('Call mutating webhook', 0, 600, [], { webhook: MARKUP }),
    step(MARKUP, 600, 700, { err: MARKUP }),
  ];
  const log = print(at(0, 0, 700, 'evil\u202eclient', { items, fields: { resource: MARKUP } }));
  const page = await openReport({ 'api.log': log });
  await page.locator('#webhooks a').click();
  await page.locator('#clients .add').click();
  expect([await titleOf(page), await countOf(page)]).toEqual([expect.stringContaining(MARKUP), '1 of 1 request']);
  expect(await page.locator('#clients a').innerText()).toBe('evil\\u202eclient');
  expect(await page.locator('main').evaluate(({ outerHTML }) => outerHTML)).not.toContain('\u202e');
  expect([await page.locator('img, b').count(), page.problems]).toEqual([0, []]);
  expect(await page.title()).toMatch(/^klogtrace/);
});

test.for([
  ['an empty', ''],
  ['a quiet', 'I0710 03:29:25.421000       1 server.go:1] Version: v1.31.4\n'],
])('the page of %s log names the file, and says what the terminal says', async ([, log]) => {
  const page = await openReport({ 'node-7.log': log });
  const words = (text) => text.replace(/^NEXT|, report written to report.html/gm, '').match(/[\w.]+/g);
  const text = await page.locator('main').innerText();
  expect(words(text)).toEqual(
    expect.arrayContaining(words(`node-7.log\n${page.terminal.stdout}${page.terminal.stderr}`)),
  );
  expect([await page.locator('.explorer').count(), page.problems]).toEqual([0, []]);
});
