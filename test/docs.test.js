import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { TABLES, withFreshTables } from '../docs/tables.js';
import { klogtrace, ROOT, run } from './support/processes.js';

const DOCS = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .filter((path) => path.endsWith('.md'))
  .map((path) => `docs/${path.replaceAll('\\', '/')}`);
const PAGES = ['README.md', 'CHANGELOG.md', ...DOCS];
const read = (path) => readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n');
const sessions = PAGES.flatMap((page) =>
  [...read(page).matchAll(/```console\n\$ klogtrace (.*)\n([^`]*)```/g)].map(([, line, shown]) => [page, line, shown]),
);

test.each(sessions)('%s shows what klogtrace %s prints', async (_page, line, shown) => {
  const printed = (await klogtrace(line.split(' '), { cwd: ROOT })).stdout.split('\n');
  // An excerpt can leave out lines, and the bars at their ends.
  for (const beginning of shown.split('\n').filter((text) => text && text !== '...')) {
    const index = printed.findIndex((text) => text.startsWith(beginning));
    expect(index, beginning).not.toBe(-1);
    printed.splice(0, index + 1);
  }
});

test('the figures of accuracy are those that its command prints', async () => {
  const { code, stdout } = await run(process.execPath, [join(ROOT, 'bench/accuracy/run.js')]);
  expect(code).toBe(0);
  for (const table of stdout.trim().split('\n\n')) expect(read('docs/reference/testing.md')).toContain(table);
});

test.each(Object.keys(TABLES))('the table of %s is that of the source. If not, run: npm run docs', (name) => {
  const pages = DOCS.map(read).filter((page) => page.includes(`<!-- generated: ${name} -->`));
  expect(pages).toHaveLength(1);
  expect(pages[0]).toBe(withFreshTables(pages[0]));
});

test('the README lists every page', () => {
  expect(DOCS.filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});

test.each(PAGES)('the links and example paths of %s lead somewhere', (page) => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const links = [...read(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const path = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor));
  });
  const missing = (read(page).match(/examples(?:\/[\w.-]*\w)+/g) ?? []).filter((path) => !existsSync(join(ROOT, path)));
  expect([...broken.map(([link]) => link), ...missing]).toEqual([]);
});
