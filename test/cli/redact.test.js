import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { call } from '../support/call.js';
import { spansOfLines, startReceiver } from '../support/otlp.js';
import { EXAMPLE, klogtrace, ROOT, scratch } from '../support/processes.js';

const WEBHOOK = join(ROOT, 'examples/incidents/webhook');
const culpritIn = ({ stdout }) => JSON.parse(stdout).cause.culprit;
const entriesOf = (path) => readFileSync(path, 'utf8').trim().split('\n').map(JSON.parse);

test('pseudonyms differ from run to run, unless there is a key', async () => {
  const culpritWith = async (key) =>
    culpritIn(await klogtrace(['report', WEBHOOK, '--json', '--redact'], { env: { KLOGTRACE_REDACT_KEY: key } }));
  const [first, second, ...keyed] = await Promise.all(['', '', 'a', 'a'].map(culpritWith));
  expect(first).toMatch(/^webhook-[\da-f]{10}$/);
  expect(new Set([first, second, ...keyed]).size).toBe(3);
});

test("a request's spans keep their ids, parents and times, and an incident links to them", async () => {
  const spansWith = async (...flags) => spansOfLines((await call(['convert', WEBHOOK, ...flags])).stdout);
  const outline = ({ traceId, spanId, parentSpanId, kind, startTimeUnixNano, endTimeUnixNano, status }) =>
    [traceId, spanId, parentSpanId, kind, startTimeUnixNano, endTimeUnixNano, status?.code].join();
  expect((await spansWith('--redact')).map(outline)).toEqual((await spansWith()).map(outline));
  const [real, redacted] = [await spansWith('--incidents'), await spansWith('--incidents', '--redact')];
  const incidentIn = (spans) => spans.find(({ links }) => links?.length > 0);
  expect(incidentIn(redacted).links).toEqual(incidentIn(real).links);
  // Its id is a hash of the webhook's name, with which a guess at that could be tested.
  expect(incidentIn(redacted).traceId).not.toBe(incidentIn(real).traceId);
});

test.each(['--redact=yes', '--redact=1', '--redact='])('%s is refused, and not taken for no', async (flag) => {
  expect(await call(['convert', WEBHOOK, flag])).toMatchObject({ code: 2, stdout: '' });
});

test('top takes real names in its filters', async () => {
  const rowsWith = async (...flags) =>
    JSON.parse((await call(['top', WEBHOOK, '--json', '--where', 'user=alice*', ...flags])).stdout).rows;
  const [real] = await rowsWith();
  expect(await rowsWith('--redact')).toEqual([{ ...real, user: expect.stringMatching(/^user-/) }]);
});

test('a dropped field stays dropped, and the rest gets pseudonyms', async () => {
  const { stdout } = await call(['report', WEBHOOK, '--json', '--redact', '--drop-field', 'webhook']);
  expect(JSON.parse(stdout).cause.culprit).toBe('(dropped 1)');
  expect(stdout).not.toMatch(/example\.com|"webhook-[\da-f]{10}/);
});

test('send sends pseudonyms', async () => {
  const { url, accepted } = await startReceiver();
  expect((await klogtrace(['send', WEBHOOK, '--redact', '--endpoint', url])).code).toBe(0);
  expect(JSON.stringify(accepted)).toContain('namespace-');
  expect(JSON.stringify(accepted)).not.toMatch(/example\.com|shop/);
});

test.each([
  [['convert', EXAMPLE, '-o', 'acme/out.jsonl'], 'cannot write file-'],
  [['report', 'acme.log'], 'no such file'],
  [
    ['send', EXAMPLE, '--endpoint', 'http://acme.localhost:1', '--proxy', 'http://127.0.0.1:1', '--retry-for', '0s'],
    'http://host-',
  ],
])('a message has no name from the command line: %j', async (args, words) => {
  const { code, stderr } = await klogtrace([...args, '--redact'], { cwd: scratch() });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(words) });
  expect(stderr).not.toContain('acme');
});

test('follow refuses to start without a key, and changes nothing', async () => {
  const cwd = scratch();
  const args = ['follow', EXAMPLE, '--state-dir', 'state', '--no-send', '--listen', '127.0.0.1:0', '--redact'];
  const { code, stderr } = await call(args, { cwd, env: { KLOGTRACE_REDACT_KEY: '' } });
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('KLOGTRACE_REDACT_KEY') });
  expect(existsSync(join(cwd, 'state'))).toBe(false);
});

describe('--redact-map', () => {
  test("is its owner's alone, and keeps the way back from each run", async () => {
    const cwd = scratch();
    const run = (key) =>
      call(['report', WEBHOOK, '--json', '--redact-map', 'map'], { cwd, env: { KLOGTRACE_REDACT_KEY: key } });
    const culprits = [culpritIn(await run('a'))];
    expect(statSync(join(cwd, 'map')).mode & 0o777).toBe(0o600);
    chmodSync(join(cwd, 'map'), 0o644);
    culprits.push(culpritIn(await run('b')), culpritIn(await run('b')));
    expect(statSync(join(cwd, 'map')).mode & 0o777).toBe(0o600);
    const name = culpritIn(await call(['report', WEBHOOK, '--json']));
    const entries = entriesOf(join(cwd, 'map'));
    for (const pseudonym of culprits)
      expect(entries.filter((each) => each.pseudonym === pseudonym)).toEqual([{ pseudonym, name }]);
  });

  test.each([
    [['--redact-map', 'a.log'], 'no such map'],
    [['--redact-map', 'page.html', '--html', './page.html'], 'to be shared'],
    [['--redact-map=-'], 'name of a file'],
  ])('refuses %j', async (flags, words) => {
    const cwd = scratch({ 'a.log': 'a line\n' });
    expect(await call(['report', EXAMPLE, ...flags], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(words),
    });
    expect(readFileSync(join(cwd, 'a.log'), 'utf8')).toBe('a line\n');
  });
});
