import { expect, test } from 'vitest';
import { call } from '../support/call.js';
import { at, klog, print } from '../support/incident.js';
import { scratch, startCli } from '../support/processes.js';
import { logsOf, served } from '../support/request-logs.js';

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

const MINUTE = klog('03:29:00.000000', 'begin') + klog('03:30:00.000000', 'end');
const VERBOSE = klog('03:29:00.000000', 'FLAG: --v="2"') + MINUTE;
const SILENT = runOf(0, { version: 'v1.34.3' });
const CONTROLLER = print(at(0, 0, 12_000, 'app', { name: 'Reflector ListAndWatch', items: [] }));
const QUIET_ETCD = '{"level":"info","ts":"2024-07-10T03:29:00.000Z","caller":"mvcc/index.go:214","msg":"compacted"}\n';
const etcdOf = (slow) =>
  QUIET_ETCD +
  logsOf(Array.from({ length: slow }, (_, index) => served(index, { at: 1000 * index })))['etcd.log'] +
  QUIET_ETCD.replace('03:29', '03:30');
const QUICK_AUDIT = logsOf([0, 1].map((index) => served(index, { etcdMs: 5 })))['audit.log'];

/** Each run is a directory of the given files. */
function gate(runs, ...flags) {
  const files = runs.flatMap((run, index) => Object.entries(run).map(([name, text]) => [`${index}/${name}`, text]));
  const names = runs.map((_run, index) => `${index}`);
  return call(['compare', ...names, '--fail-above', '2', ...flags], { cwd: scratch(Object.fromEntries(files)) });
}
const api = (text) => ({ 'api.log': text });
const NO_SIGN = /cannot judge 1: nothing shows that a slow or failed request would be in its logs.*audit log.*--v=2/;

test.each([
  ['is empty', api(''), /cannot judge 1: .*the input is empty.*audit log/],
  ['is of a server that logs no blocks', api(SILENT), /cannot judge 1: .*v1\.34\.3 and has no block.*--v=2/],
  ['is no log', { 'notes.log': 'Permission is granted to anyone.\n' }, NO_SIGN],
  ['has lost its start', api(MINUTE), NO_SIGN],
  ["has only etcd's quiet log", { 'etcd.log': QUIET_ETCD }, NO_SIGN],
  ["has slow time only in etcd's log", { ...api(SILENT), 'etcd.log': etcdOf(1) }, NO_SIGN],
  [
    "has slow time only in a controller's log",
    { 'app.log': CONTROLLER + runOf(0, { minutes: 30, version: '' }) },
    NO_SIGN,
  ],
  ['shows --v=2 only for a kubelet', { ...api(MINUTE), 'kubelet.log': VERBOSE }, NO_SIGN],
  ["shows only another pod's version", { ...api(MINUTE), 'shop_web-0_0a1b/web/0.log': runOf(0) }, NO_SIGN],
])('a last run that %s does not pass the gate', async (_name, last, message) => {
  await expect(gate([api(runOf(2)), last])).rejects.toThrow(message);
});

test.each([
  ['blocks', api(runOf(9))],
  ['a quiet log', api(runOf(0))],
  ['a quiet audit log', { 'audit.log': QUICK_AUDIT }],
])('nor does one with %s from before --since', async (_name, last) => {
  await expect(gate([api(runOf(2)), last], '--since', '2024-07-11T00:00:00Z')).rejects.toThrow(NO_SIGN);
});

test.each([
  ['a version that logs blocks', { 'run.log': runOf(0) }],
  ['its flags', api(VERBOSE + SILENT)],
  ['a line of --v=2 but no start', { 'run.log': klog('03:29:00.000000', '"Update CurrentCL" plName="exempt"') }],
  ["a watch's block", api(print(at(0, 0, 9000, 'app', { name: 'Get', fields: { verb: 'WATCH' } })) + MINUTE)],
  ['an audit log', { ...api(SILENT), 'audit.log': QUICK_AUDIT }],
])('a healthy run passes when it has %s', async (_name, last) => {
  expect((await gate([api(runOf(2)), last])).code).toBe(0);
});

test('blind earlier runs are left out of the baseline, and do not make it zero', async () => {
  const { code, stdout } = await gate([api(MINUTE), api(''), api(runOf(4)), api(runOf(5))], '--json');
  const { runs, evidence, baselineMsPerMinute } = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(baselineMsPerMinute).toBeCloseTo(4000, -1);
  expect(runs.map(({ canBeJudged }) => canBeJudged)).toEqual([false, false, true, true]);
  expect(evidence[1]).toMatch(/^0 is left out of the baseline: nothing shows/);
});

test('with no baseline, only a run without slow time passes', async () => {
  expect((await gate([api(MINUTE), api(runOf(0))])).code).toBe(0);
  for (const earlier of [api(MINUTE), { 'etcd.log': etcdOf(20) }])
    await expect(gate([earlier, api(runOf(3))])).rejects.toThrow('no earlier run can be its baseline');
});

test("a regression in etcd's logs alone is still one", async () => {
  expect((await gate([{ 'etcd.log': etcdOf(2) }, { 'etcd.log': etcdOf(20) }])).code).toBe(3);
});

test('without the gate a blind run is exit 0, but does not read as healthy', async () => {
  const { code, stdout } = await compare([runOf(2), MINUTE]);
  expect(code).toBe(0);
  expect(stdout).toContain('The last run, 1.log, cannot be judged');
  expect(stdout).toMatch(/^1\.log .* unknown +unknown$/m);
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
