import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { EXAMPLE, ROOT, run, scratch } from '../support/processes.js';
import { needs, program } from './programs.js';

needs('kubectl');

const PROGRAM = `
import * as library from 'klogtrace';
import { readTraces, toSpans, type Trace } from 'klogtrace';
const traces: Trace[] = [];
for await (const trace of readTraces(${JSON.stringify(EXAMPLE)})) traces.push(trace);
console.log(traces.flatMap((trace) => toSpans(trace)).length, Object.keys(library).join());
`;

const shell = (cwd, command) => execFileSync('sh', ['-c', command], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

/** What git would publish of the working tree, with no build in it. */
function copyOfProject() {
  const directory = scratch();
  const names = shell(ROOT, 'git ls-files --cached --others --exclude-standard').split('\n');
  for (const name of names) cpSync(join(ROOT, name), join(directory, name));
  return directory;
}

function gitUrlOf(project) {
  shell(project, 'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test');
  return `git+file://${project}`;
}

async function expectToReport(cli) {
  const result = await run(cli, ['report', EXAMPLE, '--html', 'report.html'], { cwd: scratch() });
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('etcd was slow to answer') });
}

test("the README's command installs the CLI globally from a git URL, without the tools that built it", async () => {
  const [command] = readFileSync(join(ROOT, 'README.md'), 'utf8').match(/^npm install -g .*git\+URL/m);
  const prefix = scratch();
  shell(scratch(), `${command.replace('git+URL', gitUrlOf(copyOfProject()))} --prefix ${prefix}`);
  await expectToReport(join(prefix, 'bin/klogtrace'));
  const env = { PATH: `${join(prefix, 'bin')}:${process.env.PATH}` };
  const { stdout } = await run(program('kubectl'), ['klogtrace', 'collect', '--help'], { env });
  expect(stdout).toContain('Usage: kubectl klogtrace collect');
  expect(readdirSync(join(prefix, 'lib/node_modules'))).toEqual(['klogtrace']);
  expect(readdirSync(join(prefix, 'lib/node_modules/klogtrace/node_modules'))).not.toContain('typescript');
});

test.each([
  ['npm pack', (project) => join(project, shell(project, 'npm ci && npm pack --silent').split('\n').at(-1))],
  ['a git URL', gitUrlOf],
])('installed from %s, the CLI and the typed library work', async (_source, publish) => {
  const cwd = scratch({ 'package.json': '{"type":"module"}', 'main.ts': PROGRAM });
  shell(cwd, `npm install ${publish(copyOfProject())}`);
  await expectToReport(join(cwd, 'node_modules/.bin/klogtrace'));
  shell(cwd, `${ROOT}/node_modules/.bin/tsc --strict --module nodenext --target es2023 main.ts`);
  // These exports are promised.
  expect(shell(cwd, 'node main.js')).toBe(
    '762 diagnose,readRequests,readSpans,readTraces,sendSpans,toOtlpJson,toSpans,top',
  );
  expect(shell(cwd, `node -p "require('klogtrace/schemas/top.json').\\$ref"`)).toBe('#/definitions/Top');
});
