import { expect, test } from 'vitest';
import { call } from '../support/call.js';
import { at, klog, print } from '../support/incident.js';
import { scratch, startCli } from '../support/processes.js';

/** A log of that many minutes, with requests of a second each. */
function runOf(slow, { minutes = 1, client = 'kubelet', version = 'v1.28.13' } = {}) {
  const blocks = Array.from({ length: slow }, (_, index) => at(index, 2000 * index, 1000, client));
  return (
    klog('03:29:00.000000', `Version: ${version}`) + print(...blocks) + klog(`03:${29 + minutes}:00.000000`, 'end')
  );
}

function compare(runs, ...flags) {
  const files = Object.fromEntries(runs.map((text, index) => [`${index}.log`, text]));
  return call(['compare', ...Object.keys(files), ...flags], { cwd: scratch(files) });
}

test('has a row for each run, and the worst is that with most slow time a minute', async () => {
  const { stdout } = await compare([runOf(2), runOf(6, { client: 'helm' }), runOf(10, { minutes: 10 })], '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    worst: '1.log',
    isRegression: false,
    runs: [
      { name: '0.log', operations: 2, slowMs: expect.closeTo(2000, -1), durationMs: 60_000, cause: { id: 'etcd' } },
      { name: '1.log' },
      { name: '2.log', slowMsPerMinute: expect.closeTo(1000, -1) },
    ],
    differences: [
      { by: 'cause', name: 'etcd', msPerMinute: expect.closeTo(6000, -1), usualMsPerMinute: expect.closeTo(1500, -1) },
      { by: 'client', name: 'helm', usualMsPerMinute: 0 },
      { by: 'resource', name: 'leases' },
    ],
  });
});

test('a short paste of one request is not the worst', async () => {
  const { stdout } = await compare([print(at(0, 0, 600)), runOf(5)]);
  expect(stdout).toMatch(/^1\.log is the worst, leaving aside 0\.log/);
});

test.each([
  ['over the factor', [runOf(2), runOf(2), runOf(5)], 3],
  ['under it', [runOf(2), runOf(2), runOf(3)], 0],
  ['over the median, whatever one earlier run did', [runOf(2), runOf(15), runOf(2), runOf(5)], 3],
  ['only longer', [runOf(2), runOf(10, { minutes: 5 })], 0],
  ['one stray request against a clean baseline', [runOf(0), runOf(0), runOf(1)], 0],
  ['several against it', [runOf(0), runOf(0), runOf(3)], 3],
  ['clean', [runOf(2), runOf(0)], 0],
])('--fail-above, when the last run is %s', async (_name, runs, code) => {
  expect((await compare(runs, '--fail-above', '2')).code).toBe(code);
  expect((await compare(runs)).code).toBe(0);
});

test.each([
  ['empty', ''],
  ['of a server that logs no blocks', runOf(0, { version: 'v1.34.3' })],
])('a last run that is %s does not pass the gate', async (_name, last) => {
  await expect(compare([runOf(2), last], '--fail-above', '2')).rejects.toThrow('cannot judge 1.log');
});

test('nor does one that is outside --since', async () => {
  await expect(compare([runOf(2), runOf(9)], '--fail-above', '2', '--since', '1h')).rejects.toThrow('cannot judge');
});

test.each([
  [[runOf(1)], [], 'two runs or more'],
  [[runOf(1), runOf(1)], ['--fail-above', '2x'], 'not a factor'],
  [[runOf(1), runOf(1)], ['--fail-above', '0'], 'not a factor'],
  [[], ['-', '-'], 'Only one run'],
])('wrong usage %# is exit 2', async (runs, flags, message) => {
  expect(await compare(runs, ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('log text cannot act', async () => {
  const { stdout } = await compare([runOf(1), runOf(5, { client: 'a\x1b]0;x' })]);
  expect(stdout).toContain('a\\u001b]0');
});

test('a regression is exit 3 also when nobody reads the output', async () => {
  const cwd = scratch({ 'a.log': runOf(2), 'b.log': runOf(20) });
  const { child, done } = startCli(['compare', 'a.log', 'b.log', '--fail-above', '2'], { cwd });
  child.stdout.destroy();
  expect((await done).code).toBe(3);
});
