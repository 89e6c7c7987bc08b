import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/commands.ts';
import { call } from '../support/call.js';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { spansOfLines } from '../support/otlp.js';
import { EXAMPLE, klogtrace, scratch, startCli } from '../support/processes.js';

const BLOCK = printBlock(request(0));

test('a file and a pipe give the same bytes, in any zone of the reader', async () => {
  const fromFile = await call(['convert', EXAMPLE]);
  const fromPipe = await klogtrace(['convert', '-'], { input: readFileSync(EXAMPLE), env: { TZ: 'America/St_Johns' } });
  expect(fromFile.code).toBe(0);
  expect(fromFile.stderr.split('\n')).toEqual([
    'klogtrace: 183 blocks, 762 spans; zone assumed UTC (set it with --timezone)',
    '',
  ]);
  expect(spansOfLines(fromFile.stdout)).toHaveLength(762);
  expect(fromPipe.stdout).toBe(fromFile.stdout);
});

test('flags take negative values, repeat, and leave the paths after them alone', async () => {
  const cwd = scratch({ 10: BLOCK + printBlock(request(1, { ms: 2000 })) });
  const flags = [
    '--timezone',
    '+01:00',
    '--timezone',
    '-05:00',
    '--min-duration',
    '1s',
    '--drop-field',
    'client',
    '--resource',
    'a=b=c',
    '10',
  ];
  const { stdout } = await call(['convert', ...flags], { cwd });
  const spans = spansOfLines(stdout);
  expect(spans).toHaveLength(3);
  expect([spans[0].resource.a, spans[0].attributes.client]).toEqual(['b=c', undefined]);
  expect(Number(spans[0].startTimeUnixNano.slice(0, 13))).toBe(request(1).startMs + 5 * 3_600_000);
});

test('--drop-field takes a list, and warns of a key that matches nothing', async () => {
  const { stdout, stderr } = await call(['convert', '--drop-field', 'url,client,useragent,url.path'], {
    input: BLOCK,
  });
  expect(stdout).not.toMatch(/192\.0\.2|\/apis\//);
  expect(stderr.match(/no block has a field \S+/g)).toEqual(['no block has a field "useragent"']);
});

test('a flag beats a variable', async () => {
  const env = { OTEL_SERVICE_NAME: 'variable', OTEL_RESOURCE_ATTRIBUTES: 'service.name=last,te%61m=a%20b,zone=x' };
  const resourceWith = async (...flags) =>
    spansOfLines((await call(['convert', ...flags], { input: BLOCK, env })).stdout)[0].resource;
  expect(await resourceWith()).toEqual({ 'service.name': 'variable', team: 'a b', zone: 'x' });
  expect(await resourceWith('--service-name', 'flag', '--resource', 'zone=y')).toEqual({
    'service.name': 'flag',
    team: 'a b',
    zone: 'y',
  });
});

test.each([
  [['covert'], /"covert" is not a command/],
  [['convert', '--nope'], /Unknown argument: nope/],
  [['convert', '--timezone'], /timezone/],
  [['convert', '--timezone', 'Mars/Base'], /not a time zone/],
  [['convert', '--timezone', 'BST'], /abbreviation/],
  [['convert', '--since', 'yesterday'], /--since .* not a time/],
  [['convert', '--since', '1h', '--until', '2h'], /later than --until/],
  [['convert', '--min-duration', '500'], /Give a unit/],
  [['convert', '--resource', 'novalue'], /KEY=VALUE/],
  [['follow', 'x.log'], /--state-dir/],
  [['follow', 'x.log', '--state-dir', 's', '--listen', 'nowhere'], /HOST:PORT/],
  [['report', '--trace', 'abc'], /--trace is "abc"/],
])('%j is wrong usage', async (args, message) => {
  expect(await call(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('no command is wrong usage, which exits 2 and prints nothing to stdout', async () => {
  expect(await klogtrace([])).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(/No command/) });
});

test("the summary names a zone that a wrapper's time gave", async () => {
  const input = BLOCK.replace(/^(?=.)/gm, '2024-07-10T04:29:26Z ') + printBlock(request(1));
  expect((await call(['convert'], { input })).stderr).toContain(
    "zone UTC-01:00 for 1 by the wrapper's times; zone assumed UTC for 1",
  );
});

test('with no block it says why that happens', async () => {
  const { code, stdout, stderr } = await call(['convert'], { input: 'I0101 00:00:00.000000 1 a.go:1] fine\n' });
  expect([code, stdout]).toEqual([0, '']);
  expect(stderr).toMatch(/nothing was slow.*1\.31.*--v=2/);
});

test('-o replaces its file on success only, and never an input', async () => {
  const cwd = scratch({ 'in.log': BLOCK, 'out.jsonl': 'old' });
  const content = (name) => readFileSync(join(cwd, name), 'utf8');
  expect((await call(['convert', 'in.log', '-o', './in.log'], { cwd })).code).toBe(2);
  expect((await call(['convert', 'missing.log', '-o', 'out.jsonl'], { cwd })).code).toBe(1);
  expect([content('in.log'), content('out.jsonl'), readdirSync(cwd)]).toEqual([BLOCK, 'old', ['in.log', 'out.jsonl']]);

  const partly = await call(['convert', 'missing.log', 'in.log', '-o', 'out.jsonl'], { cwd });
  expect([partly.code, content('out.jsonl'), spansOfLines(content('out.jsonl.partial')).length]).toEqual([1, 'old', 3]);
  expect((await call(['convert', 'in.log', '-o', 'out.jsonl'], { cwd })).code).toBe(0);
  expect(spansOfLines(content('out.jsonl'))).toHaveLength(3);
});

test('a closed pipe ends quietly', async () => {
  const { child, done } = startCli(['convert', EXAMPLE]);
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 0, stderr: '' });
});

test('damaged lines warn with file and line, the first few only, and without escape sequences', async () => {
  const input = BLOCK + 'I0710 03:29:27.000000 1 a.go:1] Trace[1 \x1b]0;title\x07\n'.repeat(9);
  const { code, stderr } = await call(['convert'], { input });
  expect(code).toBe(0);
  expect(stderr.match(/in\.log:\d+/g)).toEqual(['in.log:5', 'in.log:6', 'in.log:7', 'in.log:8', 'in.log:9']);
  expect(stderr).toContain('9 Trace lines could not be used');
  expect(stderr).not.toContain('\x1b');
});

test('--help shows the examples that every command has', async () => {
  const { code, stdout } = await klogtrace(['send', '--help']);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Examples:\s+klogtrace send /)]);
  const exemplified = COMMANDS.map(({ examples: [[commandLine]] }) => commandLine.split(' ')[0]);
  expect(exemplified).toEqual(['convert', 'send', 'follow', 'view', 'report', 'collect', 'top', 'compare']);
});

test('completion offers commands and flags', async () => {
  const complete = async (...words) =>
    (await klogtrace(['--get-yargs-completions', 'klogtrace', ...words], { env: { SHELL: '/bin/bash' } })).stdout.split(
      '\n',
    );
  expect((await klogtrace(['completion'], { env: { SHELL: '/bin/bash' } })).stdout).toMatch(/complete .* klogtrace/);
  expect(await complete('')).toEqual(expect.arrayContaining(['convert', 'view']));
  expect(await complete('send', '--')).toEqual(expect.arrayContaining(['--endpoint', '--shift-to-now']));
});

test('convert loads no exporter, and neither the diagnosis nor what top needs', async () => {
  const loadedBy = async (command) =>
    (await klogtrace([command], { input: BLOCK, env: { NODE_DEBUG: 'module,esm' } })).stderr;
  expect(await loadedBy('report')).toContain('/explain-');
  expect(await loadedBy('top')).toContain('sketches-js');
  expect(await loadedBy('convert')).not.toMatch(/exporter-trace-otlp|grpc-js|prom-client|sketches-js|\/explain-/);
});
