import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/processes.js';

const architecture = readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8');
const FOLDERS = [...architecture.matchAll(/^\| `(\w+)\/` +\|/gm)]
  .map(([, name]) => name)
  .filter((name) => name !== 'src');
const MAY_DO_IO = ['sources', 'export', 'collect', 'follow', 'view', 'cli'];

const allImports = readdirSync(join(ROOT, 'src'), { recursive: true })
  .map((path) => path.replaceAll('\\', '/'))
  .filter((path) => path.endsWith('.ts'))
  .flatMap((path) => {
    const found = readFileSync(join(ROOT, 'src', path), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g);
    return [...found].map(([, target]) => ({ path, folder: path.split('/')[0], target }));
  });
const imports = allImports.filter(({ path }) => path.includes('/'));

test('a folder imports only from those that the architecture lists above it', () => {
  expect(new Set(imports.map(({ folder }) => folder))).toEqual(new Set(FOLDERS));
  const upwards = imports.filter(({ path, folder, target }) => {
    const [imported] = posix
      .join(path, '..', target)
      .replace(/(pipeline|analyze|explain)\.ts/, 'follow')
      .split('/');
    return target.startsWith('.') && FOLDERS.indexOf(imported) > FOLDERS.indexOf(folder);
  });
  expect(upwards).toEqual([]);
});

test('no file imports itself through others, even for a type', () => {
  const targetsOf = (file) =>
    allImports
      .filter(({ path, target }) => path === file && target.startsWith('.'))
      .map(({ target }) => posix.join(file, '..', target));
  const cycles = [];
  const visited = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' > '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const target of targetsOf(file)) visit(target, [...trail, file]);
  };
  for (const { path } of allImports) visit(path, []);
  expect(cycles).toEqual([]);
});

test('only the edges do I/O', () => {
  const io = imports.filter(({ target }) => /^node:(fs|net|http|child_process)/.test(target));
  expect(new Set(io.map(({ folder }) => folder))).toEqual(new Set(MAY_DO_IO));
});
