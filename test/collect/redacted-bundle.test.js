import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diagnose, top } from '../../src/index.ts';
import { call } from '../support/call.js';
import { audited, lostLease, REFUSED, STARTED, series } from '../support/plane.js';
import { EXAMPLE, fixture, klogtrace, ROOT, scratch } from '../support/processes.js';
import { httplogLine, logOf, served, serverLines } from '../support/request-logs.js';
import { sampled, timeAt, bundleOf as wholeBundleOf } from '../support/snapshots.js';
import { storyOf } from '../support/stories.js';

const FULL = join(ROOT, 'examples/chains/etcd-full');
const RECORDINGS = ['chains', 'incidents'].flatMap((folder) =>
  readdirSync(join(ROOT, 'examples', folder)).map((name) => `examples/${folder}/${name}`),
);
const env = { KLOGTRACE_REDACT_KEY: 'a key' };
const quietly = { onNotice() {}, onProblem() {} };

async function bundleOf(...args) {
  const path = join(scratch(), 'bug.tar.gz');
  await call(['collect', '--redact', ...args, '-o', path], { env });
  return path;
}

function unpacked(bundle) {
  const directory = scratch();
  execFileSync('tar', ['-xzf', bundle, '-C', directory]);
  return directory;
}

test.each([...RECORDINGS, 'examples/kube-apiserver.log', 'examples/etcd.log'])(
  'that of %s tells the same',
  async (path) => {
    const [real, shared] = [
      await diagnose(join(ROOT, path), quietly),
      await diagnose(await bundleOf(join(ROOT, path))),
    ];
    expect(storyOf(shared)).toEqual(storyOf(real));
    const factsOf = ({ cause, harm, blocks, operations, slowMs, durationMs }) => [
      cause.id,
      harm,
      blocks,
      operations,
      slowMs,
      durationMs,
    ];
    expect(factsOf(shared)).toEqual(factsOf(real));
  },
);

test("it is small and its owner's alone, and quotes the places in the logs", async () => {
  const bundle = await bundleOf(FULL);
  const { size, mode } = statSync(bundle);
  expect(mode & 0o777).toBe(0o600);
  expect(size).toBeLessThan(statSync(join(FULL, 'audit.log')).size / 10);
  const placesIn = ({ incidents }) =>
    incidents[0].conditions[0].lines.map(({ file, line }) => `${file}:${line}`.replace(`${FULL}/`, ''));
  expect(placesIn(await diagnose(bundle))).toEqual(placesIn(await diagnose(FULL)));
});

test('beside its unpacked self, it counts once', async () => {
  const bundle = await bundleOf(FULL);
  expect(storyOf(await diagnose([bundle, unpacked(bundle)]))).toEqual(storyOf(await diagnose(FULL)));
});

test.each([
  ['an audit log', () => FULL],
  [
    'httplog lines',
    () =>
      scratch({
        'api.log': logOf([200, 200, 500].map((status, index) => httplogLine(served(index, { status, etcdMs: 5 })))),
      }),
  ],
])('top counts the requests of %s in it', async (_what, logs) => {
  const [path, by] = [logs(), ['user', 'verb', 'resource', 'namespace', 'status']];
  const countsOf = ({ rows }) =>
    rows.map(({ requests, ...row }) => [...by.map((key) => row[key]), requests].join()).sort();
  const expected = countsOf(await top(path, { by, redactKey: env.KLOGTRACE_REDACT_KEY }));
  expect(expected.length).toBeGreaterThan(1);
  expect(countsOf(await top(await bundleOf(path), { by }))).toEqual(expected);
});

test('two replicas that lose the lease that they are named after are still one incident', async () => {
  const logAt = (second) =>
    lostLease(second, REFUSED('192.0.2.1:443'), 'acme')
      .map(({ text }) => text)
      .at(-1);
  const logs = scratch({ 'acme-0.log': logAt(20), 'acme-1.log': logAt(50) });
  const real = await diagnose(logs);
  expect(real.incidents).toHaveLength(1);
  expect(storyOf(await diagnose(await bundleOf(logs)))).toEqual(storyOf(real));
});

test.each(['etcd-outage.tgz', 'kube-apiserver.tgz'])(
  'an archive called %s is not taken for such a log',
  async (name) => {
    const logs = scratch({ 'audit.log': readFileSync(join(FULL, 'audit.log')) });
    const archive = join(scratch(), name);
    execFileSync('tar', ['-czf', archive, '-C', logs, 'audit.log']);
    const blindSpotsOf = async (path) =>
      /could not see\n\n([^#]*)/.exec((await call(['report', '--markdown', path])).stdout)[1];
    const adviceOf = async (path) => [
      await blindSpotsOf(path),
      (await diagnose(path, { until: new Date('2026-12-29T13:34:30Z') })).evidence,
    ];
    expect(await adviceOf(archive)).toEqual(await adviceOf(logs));
    expect(await adviceOf(await bundleOf(archive))).toEqual(await adviceOf(logs));
  },
);

test('a user that is named like its program is one user throughout', async () => {
  const failure = { status: 500, message: 'etcdserver: no space' };
  const events = series(0, 60, 1, (second) =>
    audited(second, { user: 'app', ...(second >= 40 && second % 2 && failure) }),
  );
  const logs = scratch({
    'api.log': logOf(serverLines(served(99, { at: -500_000 }), 28)),
    'audit.log': events.map(({ text }) => text).join(''),
  });
  const usersIn = ({ incidents, audited }) => [incidents.at(-1).impact.users, audited.users.map(({ name }) => name)];
  const [[hit], all] = usersIn(await diagnose(logs, { redactKey: env.KLOGTRACE_REDACT_KEY }));
  expect([hit, all]).toEqual([
    { name: expect.stringMatching(/^user-/), failed: 10, slow: 0, requests: 19 },
    [hit.name],
  ]);
  expect(usersIn(await diagnose(await bundleOf(logs)))).toEqual([[hit], all]);
});

test('--since and --until leave the rest out', async () => {
  const bundle = await bundleOf(FULL, '--until', '2026-12-29T13:34:30Z');
  expect((await diagnose(bundle)).harm).toBe('none');
});

test('what could not be read is told to whoever reads it, and spares an earlier bundle', async () => {
  const cwd = scratch({ 'bug.tgz': 'an earlier one' });
  const { code, stderr } = await call(['collect', '--redact', EXAMPLE, 'acme.log', '-o', 'bug.tgz'], { cwd });
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('ends in .partial') });
  expect(readFileSync(join(cwd, 'bug.tgz'), 'utf8')).toBe('an earlier one');
  const read = await call(['report', 'bug.tgz.partial'], { cwd });
  expect(read).toMatchObject({ code: 1, stderr: expect.stringMatching(/file-\w+\.log: no such file/) });
});

test.each([
  ['a line that is cut', (text) => text.slice(0, -20)],
  ['a value of another type', (text) => text.replace(/"requests":\d+/, '"requests":"many"')],
  ['a later format', (text) => text.replace('"format":1', '"format":2')],
])('%s is an error that says what to do', async (_what, damage) => {
  const path = join(unpacked(await bundleOf(FULL)), 'redacted-records.jsonl');
  writeFileSync(path, damage(readFileSync(path, 'utf8')));
  const { code, stderr } = await klogtrace(['report', path]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/jsonl:\d+: this is damaged.*Upgrade/) });
});

test('none is written of text that is no log, or over its own input', async () => {
  const cwd = scratch({ 'a.txt': 'hello\n', 'a.tgz': readFileSync(await bundleOf(FULL)) });
  const none = await klogtrace(['collect', '--redact', 'a.txt', '-o', 'bug.tgz'], { cwd });
  expect(none).toMatchObject({ code: 1, stderr: expect.stringContaining('no bundle') });
  expect(existsSync(join(cwd, 'bug.tgz'))).toBe(false);
  expect((await klogtrace(['collect', '--redact', 'a.tgz', '-o', 'a.tgz'], { cwd })).code).toBe(2);
});

test('one of format 1 still tells its incident', async () => {
  const { cause, incidents } = await diagnose(fixture('redacted-1'));
  expect(cause).toEqual({ id: 'admission-webhook', culprit: expect.stringMatching(/^webhook-/), basis: 'measured' });
  expect(incidents[0].impact.serverErrors).toBeGreaterThan(0);
});

test('it keeps which server the kubelet saw run out of memory', async () => {
  const exit = sampled('container-restarted', {
    name: 'kube-apiserver-a',
    end: timeAt(50),
    detail: 'OOMKilled, exit code 137',
  });
  const whole = wholeBundleOf([exit], { logs: { 'kube-apiserver': [...STARTED(0), ...STARTED(60)] } });
  expect((await diagnose(await bundleOf(whole))).next[0]).toContain('more memory');
});
