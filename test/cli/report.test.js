import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Inputs } from '../../src/cli/inputs.ts';
import { diagnose } from '../../src/index.ts';
import { call } from '../support/call.js';
import { at, LONE, print } from '../support/incident.js';
import { nested, request, step } from '../support/models.js';
import { EXAMPLE, klogtrace, ROOT, scratch } from '../support/processes.js';

const HOSTILE = print(
  at(0, 0, 900, 'a\x1b]0;x\x07\x9b', {
    items: [nested('Create etcd3', 0, 300), step('failed', 300, 900, { err: 'no\x1b]8;;\x07\u202e' })],
  }),
);

test.each(['kube-apiserver.log', 'chains/etcd-full', 'chains/leader-killed'])(
  'each incident of %s fits one screen',
  async (path) => {
    const { stdout } = await klogtrace(['report', path], { cwd: join(ROOT, 'examples') });
    expect(Math.max(...stdout.split(/^INCIDENT/m).map((part) => part.split('\n').length))).toBeLessThanOrEqual(40);
    expect(Math.max(...stdout.split('\n').map(({ length }) => length))).toBeLessThanOrEqual(120);
  },
);

test.each([[['--details']], [['--json']], [['--trace', request(0).number]]])(
  'log text cannot act, with %j',
  async (flags) => {
    const { stdout } = await call(['report', ...flags], { input: HOSTILE });
    expect(stdout).toContain('no\\u001b');
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  },
);

test('--trace exits 1 for a block that is not there', async () => {
  expect((await call(['report', '--trace', '5'], { input: LONE })).code).toBe(1);
});

test.each([
  ['a.log', 'anything', true],
  ['a.log.1.gz', 'anything', true],
  ['paste.txt', LONE, true],
  ['a.json', '{"kind":"Event","level":"Metadata","auditID":"1"}', true],
  ['a.json', '{"level":"info","ts":"2024-07-10T03:29:25.421Z","msg":"ready"}', true],
  ['page.html', 'anything', false],
  ['page.log', '<!doctype html> Trace[1]', false],
])('%s, which is no input, may be a log', async (name, content, isLog) => {
  const directory = scratch({ [name]: content, 'b.log': LONE });
  const inputs = await Inputs.open({ paths: [join(directory, 'b.log')] });
  const overwrite = () => inputs.refuseToOverwrite('--html', join(directory, name));
  if (isLog) expect(overwrite).toThrow(/would overwrite a log/);
  else expect(overwrite).not.toThrow();
});

test.each([
  ['api.log', 2],
  ['other.log', 2],
  ['page.html', 0],
])('--html %s exits %i, and overwrites neither an input nor another log', async (name, code) => {
  const cwd = scratch({ 'api.log': LONE, 'other.log': LONE, 'page.html': 'old' });
  expect((await (code === 0 ? klogtrace : call)(['report', 'api.log', '--html', name], { cwd })).code).toBe(code);
  expect(readFileSync(join(cwd, name), 'utf8')).toEqual(code === 2 ? LONE : expect.stringContaining('<!doctype html>'));
});

test.each([
  [[], {}],
  [['--min-duration', '2s', '--drop-field', 'user-agent'], { minDurationMs: 2000, dropFields: ['user-agent'] }],
])("the library's diagnose gives what report --json prints, with %j", async (flags, options) => {
  const paths = [EXAMPLE, join(ROOT, 'examples/etcd.log')];
  const { stdout } = await call(['report', '--json', ...paths, ...flags]);
  expect(await diagnose(paths, options)).toStrictEqual(JSON.parse(stdout));
});

test('an incident and the summary count the same slow requests, and a call that is in none of them apart', async () => {
  const { stdout, stderr } = await call(['report', join(ROOT, 'examples/incidents/frozen')]);
  expect(stderr).toContain('19 slow requests');
  expect(stdout).toContain('19 of 55 requests and 1 internal call were slow');
});

test("a stall in an audit log is its API server's, and is not said to be on a server where there is only one", async () => {
  const flood = join(ROOT, 'examples/incidents/flood');
  const { stalls } = JSON.parse((await call(['report', '--json', flood])).stdout);
  expect(stalls).toMatchObject([{ servers: [join(flood, 'apiserver.log')] }]);
  expect((await call(['report', '--details', flood])).stdout).toMatch(/^1 +15:41:26/m);
});
