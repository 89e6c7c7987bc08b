import { describe, expect, test } from 'vitest';
import { call } from '../support/call.js';
import { printBlock } from '../support/go-printer.js';
import { findingsOf, klog } from '../support/incident.js';
import { request } from '../support/models.js';
import { spansOfLines, startReceiver } from '../support/otlp.js';
import { pageDataOf } from '../support/page-data.js';
import { fixture, scratch } from '../support/processes.js';
import { eventOf, logsOf, served } from '../support/request-logs.js';

const LOGS = logsOf(
  [served(0, { waits: { queue: 300 }, webhookMs: 2000, fails: 'open' }), served(1, { status: 500 })],
  22,
);
const run = (args, files = LOGS) => call([...args, ...Object.keys(files)], { cwd: scratch(files) });
const shapeOf = (stdout) =>
  spansOfLines(stdout).map((span) => [span.traceId, span.spanId, span.parentSpanId, span.status.code]);

test('logs are joined by default, and --no-join gives each block alone and names no user', async () => {
  const [plain, joined, alone] = [
    await run(['convert']),
    await run(['convert', '--join']),
    await run(['convert', '--no-join']),
  ];
  expect([plain.stdout, plain.stdout.includes('alice')]).toEqual([joined.stdout, true]);
  expect([alone.stdout.includes('alice'), shapeOf(alone.stdout).filter(([, , parent]) => !parent).length]).toEqual([
    false,
    7,
  ]);
});

test('send delivers what convert writes', async () => {
  const receiver = await startReceiver();
  const { stdout, stderr } = await run(['convert']);
  expect(stderr).toBe('klogtrace: 7 blocks, 2 slow requests, 12 spans\n');
  expect((await run(['send', '--endpoint', receiver.url])).code).toBe(0);
  expect(receiver.accepted.map(({ spanId }) => spanId).sort()).toEqual(
    shapeOf(stdout)
      .map(([, spanId]) => spanId)
      .sort(),
  );
});

test('--trace draws a request that has no block, by its audit id', async () => {
  const { stdout } = await run(['report', '--trace', served(0).id], { 'audit.log': LOGS['audit.log'] });
  expect(stdout).toMatch(/user=alice[\s\S]*\nPUT configmaps .*\n {2}queue /);
});

describe('fields are dropped last', () => {
  test.each([
    ['user', 'alice'],
    ['user.name', 'alice'],
    ['url,name', 'o0"'],
    ['audit-id', '-aada-'],
    ['err', 'deadline'],
  ])('so dropping %s changes no tree or id, and leaves no trace of it', async (keys, text) => {
    const [whole, dropped] = [await run(['convert', '--join']), await run(['convert', '--join', '--drop-field', keys])];
    expect([whole.stdout.includes(text), dropped.stdout.includes(text)]).toEqual([true, false]);
    expect([shapeOf(dropped.stdout), dropped.stderr]).toEqual([shapeOf(whole.stdout), whole.stderr]);
  });

  test('nor a verdict', async () => {
    const paths = [fixture('kube-apiserver-1.25.3.log')];
    const essence = ({ cause, time, stalls }) => [cause.id, time, stalls.map((stall) => stall.finishedTogether)];
    const dropField = ['url,type,key,resource,audit-id,user-agent,client,err,webhook'];
    expect(essence(await findingsOf(paths, { dropField }))).toEqual(essence(await findingsOf(paths)));
  });

  test.each(['user', 'user.name'])(
    'and dropping %s keeps users out of the findings, the page and a drawing',
    async (key) => {
      const cwd = scratch(LOGS);
      const report = async (...flags) =>
        (await call(['report', ...flags, '--drop-field', key, 'audit.log'], { cwd })).stdout;
      const shown = [await report('--json'), await report('--trace', served(0).id)];
      const page = JSON.stringify(await pageDataOf({ 'audit.log': LOGS['audit.log'] }, ['--drop-field', key]));
      for (const text of [...shown, page]) {
        expect([text.includes('configmaps'), text.includes('alice')]).toEqual([true, false]);
      }
    },
  );

  test.each(['a (b,c:SECRET)', 'a,verb:SECRET', 'a,client:SECRET,d:SECRET'])(
    'the whole of the user agent %s goes',
    async (agent) => {
      const input = printBlock(request(0, { fields: { 'user-agent': agent } }));
      const { stdout } = await call(['convert', '--drop-field', 'user-agent'], { input });
      expect([stdout.includes('SECRET'), spansOfLines(stdout)[0].attributes.verb]).toEqual([false, 'PUT']);
    },
  );
});

describe('a log of 1.31 or later that has no block', () => {
  const started = (version, flag = '') => flag + klog('03:29:00.000000', `Version: ${version}`);
  const WAYS_OUT = /v1\.34\.3 and has no block.*audit log.*with --v=2.*--profiling=false.*replica.*debug\/flags\/v/s;

  test('is said to be silent, with the ways out', async () => {
    const input = started('v1.34.3');
    expect((await call(['convert'], { input })).stderr).toMatch(WAYS_OUT);
    expect(await findingsOf({ 'api.log': input })).toMatchObject({
      verdict: expect.stringContaining('cannot say'),
      next: [expect.stringMatching(WAYS_OUT)],
    });
  });

  test.each([
    ['an older one', started('v1.30.9')],
    ['one that was told to log them', started('v1.34.3', klog('03:29:00.000000', 'FLAG: --v="2"'))],
    ['one with a line of --v=2', started('v1.34.3') + klog('03:29:10.000000', '"Update CurrentCL" plName="exempt"')],
  ])('but not %s', async (_name, text) => {
    expect((await findingsOf({ 'api.log': text })).verdict).toBe('No slow or failed request is logged.');
  });
});

test("requests without a block are their server's operations, and their wait is the verdict", async () => {
  const queued = [1, 2, 3].map((index) => served(index, { at: 50 * index, waits: { queue: 900 }, etcdMs: 5 }));
  expect(await findingsOf(logsOf([served(0), ...queued]))).toMatchObject({
    verdict: expect.stringMatching(/^alice filled the API server's queue/),
    blocks: 2,
    servers: [{ name: 'api.log', blocks: 1, requests: 4 }, { name: 'etcd.log' }],
  });
});

test.each([
  ['etcd', 'get', 'etcd was slow'],
  ['etcd', 'update', 'Probably etcd was slow'],
  ['validating-webhook', 'update', 'An admission webhook was slow'],
  ['decode-response-object', 'get', 'alice asked for large responses'],
])("in an audit log alone, the amount for %s of a %s is its time's cause", async (amount, verb, verdict) => {
  const text = logsOf([served(0, { verb })])['audit.log'].replace(
    '"annotations":{',
    `$&"apiserver.latency.k8s.io/${amount}":"590ms",`,
  );
  const findings = await findingsOf({ 'audit.log': text });
  expect(findings.verdict.slice(0, verdict.length)).toBe(verdict);
  expect(findings.next[0]).toMatch(amount === 'etcd' ? /^Add etcd's log/ : /with --v=2|list in pages/);
});

test('an audit log of 2017 is said to have no end times', async () => {
  const { requestReceivedTimestamp: timestamp, stageTimestamp, ...event } = eventOf(served(0));
  const { stderr } = await call(['convert'], { input: `${JSON.stringify({ ...event, timestamp })}\n` });
  expect(stderr).toContain('has no end times');
});
