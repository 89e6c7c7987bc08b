// npm run docs: rewrites the generated tables of the reference. esbuild bundles it first, since it imports TypeScript.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { withFreshTables } from './tables.js';

for (const name of readdirSync('docs/reference')) {
  const path = `docs/reference/${name}`;
  writeFileSync(path, withFreshTables(readFileSync(path, 'utf8')));
}
