// The logs that people bring besides a whole API server's, and several servers' together.
import { describe, expect, test } from 'vitest';
import { renderText } from '../../src/report/text.ts';
import { at, findingsOf, klog, LONE, print, STALL } from '../support/incident.js';
import { nested, step } from '../support/models.js';

const block = (index, offsetMs, ms, name, items = []) => ({
  ...at(index, offsetMs, ms, 'x', { name, items }),
  fields: [],
});
const wordsOf = ({ verdict, evidence, next }) => [verdict, ...evidence, ...next].join('\n');

describe('a controller that cannot reach the API server', () => {
  const error = 'Get "https://192.0.2.1:443/api/v1/pods?limit=500": dial tcp 192.0.2.1:443: i/o timeout';
  const list = (items) => print(block(0, 0, 30_000, 'Reflector ListAndWatch', items));
  const structured = `"Failed to watch" err=${JSON.stringify(`failed to list *v1.Pod: ${error}`)} type="*v1.Pod"`;
  const json = {
    ts: 1720582195421,
    caller: 'cache/reflector.go:200',
    msg: 'Failed to watch',
    err: `failed to list *v1.Pod: ${error}`,
  };

  test.each([
    ['in its block', list([step('Objects listed', 0, 30_000, { error })]), 1],
    [
      'on the next line',
      list() + klog('03:29:55.421300', `Failed to watch *v1.Pod: failed to list *v1.Pod: ${error}`),
      1,
    ],
    ['in a structured line alone', klog('03:29:55.421300', structured), 0],
    ['in its leader election', klog('03:29:55.421300', `error retrieving resource lock a/b: ${error}`), 0],
    [
      'through a proxy',
      list([
        step('Objects listed', 0, 30_000, {
          error: error.replace(/dial tcp \S+/, 'proxyconnect tcp: dial tcp 192.0.2.9:3128:'),
        }),
      ]),
      1,
    ],
    [
      'in more lines than it has blocks',
      print(block(0, 0, 120, 'DeltaFIFO Pop Process')) +
        [1, 2, 3].map((second) => klog(`03:29:5${second}.000000`, structured)).join(''),
      0,
    ],
    ['in a JSON line alone', `${JSON.stringify(json)}\n`, 0],
  ])('says so %s', async (_where, text, failed) => {
    const findings = await findingsOf({ 'controller.log': text });
    expect(findings).toMatchObject({ cause: { id: 'unreachable', culprit: '192.0.2.1:443' }, harm: 'failures' });
    expect(findings.failures).toHaveLength(failed);
    expect(wordsOf(findings)).not.toContain('etcd');
  });

  test("shows the end of its error, and gives no time to the API server's advice", async () => {
    const long = list([step('Objects listed', 0, 30_000, { error: error.replace('limit', 'a'.repeat(600)) })]);
    const findings = await findingsOf({ 'api.log': STALL, 'controller.log': long });
    expect(renderText(findings, 120, true)).toMatch(/….*i\/o timeout\n/);
    expect(findings.incidents.find(({ cause }) => cause.id === 'etcd').next[0]).toContain('03:29:25 to 03:29:27');
  });

  test("is not taken from the server's own failure to reach a webhook", async () => {
    const relayed = `conversion webhook for a/v1, Kind=A failed: ${error.replace('Get', 'Post')}`;
    const findings = await findingsOf({
      'controller.log': list([step('Objects listed', 0, 30_000, { error: relayed })]),
    });
    expect(findings.cause.id).toBe('conversion-webhook');
  });

  test('is not guessed from a slow list with no error', async () => {
    expect((await findingsOf({ 'controller.log': list() })).cause.id).toBe('unknown');
  });
});

describe('the store', () => {
  const dial = (reason) =>
    klog(
      '03:29:26.000000',
      `[core] [Channel #2 SubChannel #3]grpc: addrConn.createTransport failed to connect to {Addr: "etcd:2379"}. Err: connection error: desc = "transport: Error while dialing: dial tcp 192.0.2.7:2379: ${reason}"`,
    );
  const sql =
    'time="2024-07-10T03:29:26Z" level=info msg="Slow SQL (started: 2024-07-10 03:29:25 +0000 UTC) (total time: 1.5s): SELECT SECRET"\n';
  const fsync = '{"level":"warn","ts":"2024-07-10T03:29:26.900Z","msg":"slow fdatasync","took":"1.4s"}\n';

  test.each([
    [
      'is down when dials are refused',
      { 'api.log': STALL + dial('connect: connection refused') },
      'unreachable',
      '192.0.2.7:2379',
    ],
    ['is up when a spare dial is cancelled', { 'api.log': STALL + dial('operation was canceled') }, 'etcd'],
    ['is SQL where kine logs', { 'k3s.log': STALL + sql }, 'datastore'],
    ['is slow by those lines alone', { 'k3s.log': sql }, 'datastore'],
    ['has a slow disk when etcd says so', { 'api.log': STALL, 'etcd.log': fsync }, 'etcd', 'disk'],
    [
      'has none when etcd said so at another time',
      { 'api.log': STALL, 'etcd.log': fsync.replace(':26.', ':50.') },
      'etcd',
    ],
  ])('%s', async (_name, files, id, culprit) => {
    const findings = await findingsOf(files);
    expect([findings.cause.id, findings.cause.culprit]).toEqual([id, culprit]);
    expect(JSON.stringify(findings)).not.toContain('SECRET');
  });

  const quiet =
    '{"level":"info","ts":"2024-07-10T03:29:20.000Z","caller":"mvcc/index.go:214","msg":"compact tree index"}\n';
  test.each([
    ['no log of it is given', { 'api.log': STALL }, true],
    ["only the API server's log is named after it", { 'etcd-outage.log': STALL }, true],
    ['its log is quiet, under any name', { 'api.log': STALL, 'b.log': quiet }, false],
    ['its log is empty', { 'api.log': STALL, 'etcd.log': '' }, false],
  ])("etcd's log is asked for or not when %s", async (_name, files, isAskedFor) => {
    expect(wordsOf(await findingsOf(files)).includes("Add etcd's log")).toBe(isAskedFor);
  });

  test('of a metrics adapter is not etcd', async () => {
    const fields = {
      url: '/apis/custom.metrics.k8s.io/v1beta1/namespaces/a/pods/*/load',
      resource: 'pods',
      verb: 'LIST',
    };
    const list = at(0, 0, 900, 'x', { name: 'List', fields, items: [step('Listing from storage done', 0, 900)] });
    const findings = await findingsOf({ 'a.log': print(list) });
    expect(findings.cause.id).toBe('backend');
    expect(wordsOf(findings)).not.toContain('etcd');
  });
});

test('a block with no step is its own answer', async () => {
  const { cause } = await findingsOf({ 'proxy.log': print(block(0, 0, 4000, 'iptables restore')) });
  expect(cause).toEqual({ id: 'operation', culprit: 'iptables restore', basis: 'measured' });
});

test('unrelated webhooks that are slow in step are not blamed', async () => {
  const call = (name, from) =>
    nested('Call mutating webhook', from, from + 1000, [step('Request completed', from, from + 1000)], {
      webhook: name,
    });
  const writes = ['a', 'b', 'c', 'd'].map((client, index) =>
    at(index, index, 3000, client, { items: [call('x', 0), call('y', 1000), call('z', 2000)] }),
  );
  const findings = await findingsOf({ 'api.log': print(...writes) });
  expect(findings.cause.id).toBe('unknown');
  expect(wordsOf(findings)).toMatch(/API server itself may have stood still.*The audit log would show/s);
});

describe('several servers', () => {
  test('have one stall when it hits them all', async () => {
    const logOf = (pod) => print(at(2 * pod, 100 * pod, 1500, 'helm'), at(2 * pod + 1, 600, 1000));
    const findings = await findingsOf({ 'a.log': logOf(0), 'b.log': logOf(1), 'c.log': logOf(2) });
    expect(findings.stalls).toMatchObject([{ operations: 6, servers: ['a.log', 'b.log', 'c.log'] }]);
    expect(renderText(findings, 120, true)).toContain('on 3 servers');
  });

  test('have one when their lone requests end together', async () => {
    const findings = await findingsOf({ 'a.log': print(at(0, 0, 1000)), 'b.log': print(at(1, 330, 700)) });
    expect(findings.stalls).toMatchObject([{ operations: 2, servers: ['a.log', 'b.log'] }]);
  });

  test('are not under sustained load because their logs are end to end', async () => {
    const logOf = (pod) => Array.from({ length: 20 }, (_, turn) => at(20 * pod + turn, 2400 * turn + 800 * pod, 900));
    const findings = await findingsOf({ 'all.log': print(...[0, 1, 2].flatMap(logOf)) });
    expect(findings).toMatchObject({ operations: 60, stalls: [], sustainedLoad: [] });
  });

  test('count in the total time without a stall, and with their own version', async () => {
    const started = klog('03:29:00.000000', 'Version: v1.29.4');
    const findings = await findingsOf({ 'a.log': STALL, 'b.log': started + LONE + klog('03:31:00.000000', 'end') });
    expect(findings).toMatchObject({ durationMs: 120_000, servers: [{ name: 'a.log' }, { version: 'v1.29.4' }] });
  });
});
