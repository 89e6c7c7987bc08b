import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { generateSchemas } from '../schemas/generate.js';
import { call } from './support/call.js';
import { ROOT } from './support/processes.js';

const cwd = join(ROOT, 'examples');
const RUNS = ['incidents', 'chains'].flatMap((kind) => readdirSync(join(cwd, kind)).map((name) => `${kind}/${name}`));

test('the schemas are those of the types. If not, run: npm run schemas', () => {
  for (const [command, schema] of Object.entries(generateSchemas({ additionalProperties: true })))
    expect(JSON.parse(readFileSync(join(ROOT, `schemas/${command}.json`), 'utf8'))).toEqual(schema);
});

test('the JSON of every example fits them, with no key besides', async () => {
  const ajv = new Ajv({ schemas: generateSchemas({ additionalProperties: false }), allowUnionTypes: true });
  const lines = [
    ...[...RUNS, 'kube-apiserver.log', 'etcd.log'].flatMap((path) => [
      ['report', path],
      ['top', path, '--by', 'user,verb,resource,namespace,status,user-agent'],
    ]),
    ['compare', ...RUNS],
  ];
  for (const [command, ...args] of lines) {
    const printed = JSON.parse((await call([command, ...args, '--json'], { cwd })).stdout);
    ajv.validate(command, printed);
    expect([printed.schemaVersion, ajv.errors], `${command} ${args[0]}`).toEqual([1, null]);
  }
});
