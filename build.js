// Runs after tsc, which builds the library.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** Most runs need these, and Node takes longer to find their 150 files than to convert a small log. */
const BUNDLED = ['yargs', '@opentelemetry/api', '@opentelemetry/resources'];
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// The report's page inlines these two files.
await build({
  entryPoints: ['src/report/page/main.ts', 'src/report/page/style.css'],
  bundle: true,
  outdir: 'dist/report/page',
});

// Each command stays a file of its own, so that only the one that runs is loaded.
rmSync('dist/cli', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['src/cli/main.ts'],
  bundle: true,
  splitting: true,
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  platform: 'node',
  mainFields: ['module', 'main'],
  conditions: ['module'],
  target: 'node20',
  format: 'esm',
  outdir: 'dist/cli',
  metafile: true,
});

const packages = Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
const licences = [...new Set(packages)].sort().map((directory) => {
  const file = readdirSync(directory).find((name) => /^licen[cs]e/i.test(name));
  return `${directory.split('node_modules/').at(-1)}\n\n${readFileSync(`${directory}/${file}`, 'utf8')}`;
});
writeFileSync('dist/cli/LICENSES.txt', licences.join('\n\n'));
