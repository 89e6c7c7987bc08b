import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { klogtrace, ROOT, scratch } from '../support/processes.js';
import { openPage } from './servers.js';

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };

/** The page of a list of paths, or of files by name and content. `page.terminal` is what the command printed. */
export async function openReport(files, { hash = '', flags = [], ...options } = {}) {
  const cwd = scratch(Array.isArray(files) ? {} : files);
  const paths = Array.isArray(files) ? files : Object.keys(files);
  const terminal = await klogtrace(['report', ...paths, ...flags, '--html', 'report.html'], { cwd });
  expect(terminal.code, terminal.stderr).toBe(0);
  const page = await openPage({ offline: true, ...options });
  await page.goto(pathToFileURL(join(cwd, 'report.html')).href + hash);
  await page.locator('main').waitFor();
  return Object.assign(page, { terminal });
}

export const example = (name) => [join(ROOT, 'examples/incidents', name)];
export const countOf = (page) => page.getByRole('status').innerText();
export const titleOf = (page) => page.locator('.detail h3').innerText();
export const detailOf = (page) => page.locator('.detail').innerText();
export const chipsOf = (page) => page.locator('.chip > span').allInnerTexts();
export const search = (page, text) => page.getByLabel('Search requests').fill(text);

/** How many rows the list has, in sight or not. */
export async function listLengthOf(page) {
  const rows = page.locator('.request');
  return (await rows.count()) === 0 ? 0 : Number(await rows.first().getAttribute('aria-setsize'));
}

/** Follows every link of every table, and returns how many each table has. */
export async function expectLinksToListWhatTheyCount(page) {
  const more = page.getByRole('button', { name: /^Show \d+ more/ });
  while ((await more.count()) > 0) await more.first().click();
  const followed = {};
  for (const link of await page.locator('.findings a').all()) {
    const { table, text, count } = await link.evaluate((anchor) => {
      const counts = '[data-title=Slow], [data-title=Requests], [data-title=Count]';
      const counter = anchor.closest('.numeric') ?? anchor.closest('tr').querySelector(counts);
      return { table: anchor.closest('.card').id, text: anchor.textContent, count: Number(counter?.textContent ?? 1) };
    });
    await link.click();
    expect(await listLengthOf(page), `${table}: ${text}`).toBe(count);
    followed[table] = (followed[table] ?? 0) + 1;
  }
  return followed;
}
