// npm run schemas: writes the JSON Schema of each command's output, from the types in src/model.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createGenerator } from 'ts-json-schema-generator';

const TYPES = { report: 'Findings', top: 'Top', compare: 'Comparison' };
const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** By command. The published ones allow other keys, since a later release may add some. */
export function generateSchemas({ additionalProperties }) {
  const generator = createGenerator({ path: pathOf('../src/model/*.ts'), skipTypeCheck: true, additionalProperties });
  return Object.fromEntries(Object.entries(TYPES).map(([command, type]) => [command, generator.createSchema(type)]));
}

if (process.argv[1] === pathOf('generate.js')) {
  for (const [command, schema] of Object.entries(generateSchemas({ additionalProperties: true })))
    writeFileSync(pathOf(`${command}.json`), `${JSON.stringify(schema, undefined, 2)}\n`);
}
