import { appendFileSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ClusterMetrics } from '../../src/follow/judging/cluster-metrics.ts';
import { readRequests, toSpans } from '../../src/index.ts';
import { at, klog, print } from '../support/incident.js';
import { START_MS } from '../support/models.js';
import { fixture, scratch } from '../support/processes.js';
import { auditLine, logOf, logsOf, served, serverLines, WEBHOOK } from '../support/request-logs.js';
import { byId, Harness } from './harness.js';
import { DOWN, UP } from './set-up.js';

const LOGS = logsOf([served(0)]);
const TRACE_ID = served(0).id.replaceAll('-', '');

function follow(files, settings = { join: true }) {
  const directory = scratch(Object.fromEntries(Object.entries(files).map(([name, text]) => [`logs/${name}`, text])));
  const harness = new Harness(directory, undefined, settings);
  const append = (name, text) => appendFileSync(join(directory, 'logs', name), text);
  return { directory, harness, append, journal: join(harness.stateDirectory, 'joined.jsonl') };
}

const rootsOf = ({ delivered }) => delivered.filter((span) => !span.parentSpanContext);
const namesOf = (spans) => spans.map(({ name }) => name);

test('a request goes within seconds though a log is absent, and progress waits for it', async () => {
  const { harness } = follow({ 'api.log': LOGS['api.log'] });
  await harness.run(2);
  expect([harness.delivered, harness.counts.bytesBehind]).toEqual([[], LOGS['api.log'].length]);
  await harness.run(2);
  expect([namesOf(rootsOf(harness)), harness.counts.bytesBehind]).toEqual([['Update configmaps'], 0]);
});

test.each([
  ['audit.log', 6, 'PUT configmaps', true],
  ['audit.log', 100, 'PUT configmaps', true],
  ['api.log', 6, 'Update configmaps', true],
  ['api.log', 100, 'Update configmaps', true],
  ['etcd.log', 6, 'transaction', false],
])('a piece of %s that is %i s late goes as soon, alone, and counts as late', async (late, seconds, name, hasId) => {
  const metrics = new ClusterMetrics();
  const { harness, append } = follow({ ...LOGS, [late]: '' }, { join: true, metrics, epochMs: () => 0 });
  await harness.run(seconds);
  append(late, LOGS[late]);
  await harness.run(4);
  const [, alone] = rootsOf(harness);
  expect([alone.name, alone.spanContext().traceId === TRACE_ID]).toEqual([name, hasId]);
  expect([harness.counts.piecesLate, harness.messages]).toEqual([1, [expect.stringContaining('stand alone')]]);
  expect((await metrics.registry.metrics()).match(/^klogtrace_slow_requests.*/gm)).toEqual([
    expect.stringMatching(/ 1$/),
  ]);
});

test("etcd's record waits for its request while another log is quiet, and not when its own is the only one", async () => {
  const settings = { join: true, epochMs: () => 0 };
  const only = follow({ 'etcd.log': LOGS['etcd.log'] }, settings);
  await only.harness.run(5);
  expect(namesOf(rootsOf(only.harness))).toEqual(['transaction']);

  const { harness, append } = follow({ 'etcd.log': LOGS['etcd.log'], 'api.log': '' }, settings);
  await harness.run(10);
  append('api.log', LOGS['api.log']);
  await harness.run(5);
  expect(namesOf(rootsOf(harness))).toEqual(['Update configmaps']);
  expect(namesOf(harness.delivered)).toContain('transaction');
});

test.each([
  ['left for the next start', () => {}, []],
  ['sent if its file is gone', (directory) => rmSync(join(directory, 'logs/api.log')), ['Update configmaps']],
])('at a stop, a piece that waits is %s', async (_name, change, sent) => {
  const { harness, directory } = follow({ 'api.log': LOGS['api.log'] });
  await harness.run(1);
  change(directory);
  await harness.follower.finish();
  expect(namesOf(rootsOf(harness))).toEqual(sent);
});

test('a later request that reuses an id is no late piece', async () => {
  const { harness, append } = follow({ 'audit.log': auditLine(served(0)).text });
  await harness.run(100);
  append('audit.log', auditLine(served(0, { at: 100_000 })).text);
  await harness.run(5);
  const hasId = rootsOf(harness).map((span) => span.spanContext().traceId === TRACE_ID);
  expect([hasId, harness.counts.piecesLate]).toEqual([[true, false], 0]);
});

test('a backlog of more than can be held joins as convert does', async () => {
  const { directory, harness } = follow(
    logsOf(Array.from({ length: 2500 }, (_, index) => served(index, { at: 300 * index }))),
  );
  await harness.run(30);
  const converted = [];
  for await (const request of readRequests(join(directory, 'logs'))) converted.push(...toSpans(request));
  expect([harness.delivered.length, harness.messages]).toEqual([converted.length, []]);
  expect(byId(harness.delivered)).toEqual(byId(converted));
}, 60_000);

test.each([
  [8, 0, 0],
  [8, 0, 900],
  [-5, 900, 0],
])(
  'a backlog at UTC%d joins, when the log begins at request %i and the audit log at %i',
  async (hours, logFrom, auditFrom) => {
    const models = Array.from({ length: 1500 }, (_, index) => served(index, { at: 2000 * index }));
    const { harness } = follow({
      'api.log': logOf(models.slice(logFrom).map((model) => serverLines(model, 28, hours * 3_600_000))),
      'audit.log': logOf(models.slice(auditFrom).map((model) => auditLine(model))),
    });
    await harness.run(8);
    const seconds = rootsOf(harness).map(({ startTime }) => startTime[0] - Math.floor(START_MS / 1000));
    expect([seconds.sort((a, b) => a - b), harness.messages]).toEqual([models.map((model) => model.at / 1000), []]);
  },
);

test('a damaged audit event is counted and named', async () => {
  const { harness } = follow({ 'audit.log': `${LOGS['audit.log'].slice(0, -200)}\n${auditLine(served(1)).text}` });
  await harness.run(5);
  expect([harness.counts.linesUnused, harness.messages]).toEqual([1, [expect.stringContaining('audit.log:1')]]);
});

describe('the journal', () => {
  test("begins beside the first release's state", async () => {
    const directory = scratch();
    cpSync(fixture('state-1'), directory, { recursive: true });
    const statePath = join(directory, 'state/state.json');
    writeFileSync(statePath, readFileSync(statePath, 'utf8').replaceAll('/DIRECTORY', directory));
    appendFileSync(join(directory, 'logs/api.log'), print(at(2, 2000, 600)).match(/.*END\n/)[0]);
    const harness = new Harness(directory, undefined, { join: true });
    expect([await harness.run(5), harness.messages]).toEqual(['2', []]);
  });

  // This file is what the first release with a journal wrote. It must open in every later one.
  test('of format 1 opens: only what was not delivered is sent, and as it was', async () => {
    const { harness, journal } = follow(LOGS);
    cpSync(fixture('joined-1.jsonl'), journal);
    harness.restart();
    await harness.run(5);
    expect(namesOf(harness.delivered)).toEqual(['PUT configmaps']);
  });

  test('loses nothing by a last line that a crash cut', async () => {
    const { harness, journal } = follow(LOGS);
    harness.answer = DOWN;
    await harness.run(5);
    writeFileSync(journal, readFileSync(journal).subarray(0, 300));
    harness.answer = UP;
    harness.restart();
    await harness.run(5);
    expect(namesOf(rootsOf(harness))).toEqual(['PUT configmaps']);
  });

  test('is void once a field is dropped, and the field is neither sent nor kept', async () => {
    const { harness, journal } = follow(LOGS);
    harness.answer = DOWN;
    await harness.run(5);
    expect(readFileSync(journal, 'utf8')).toContain('user.name');
    harness.answer = UP;
    harness.settings = { join: true, droppedFields: new Set(['user']) };
    harness.restart();
    await harness.run(5);
    expect(rootsOf(harness).map(({ attributes }) => 'user.name' in attributes)).toEqual([false]);
    expect(readFileSync(journal, 'utf8')).not.toContain('user.name');
  });

  test('is void without the state, so that all is sent again', async () => {
    const { harness } = follow(LOGS);
    await harness.run(5);
    rmSync(join(harness.stateDirectory, 'state.json'));
    harness.restart();
    await harness.run(5);
    expect(namesOf(rootsOf(harness))).toEqual(['PUT configmaps', 'PUT configmaps']);
  });

  test('is sent by a run with --no-join, also when its logs have gone, and no block goes twice', async () => {
    const { harness, directory } = follow(LOGS);
    harness.answer = DOWN;
    await harness.run(5);
    rmSync(join(directory, 'logs/audit.log'));
    harness.answer = UP;
    harness.settings = { join: false };
    harness.restart();
    await harness.run(5);
    expect(namesOf(rootsOf(harness))).toEqual(['PUT configmaps']);
  });

  test("is not needed for a --no-join run's state, which goes on where it was", async () => {
    const { harness, journal, append } = follow({ 'api.log': print(at(0, 0, 600)) }, { join: false });
    await harness.run(3);
    rmSync(journal);
    append('api.log', print(at(1, 5000, 600)));
    harness.settings = { join: true };
    harness.restart();
    expect(await harness.run(5)).toBe('0 1');
  });

  test("gives up the secrets of an earlier release's spans", async () => {
    const { harness, journal } = follow(LOGS);
    const text = readFileSync(fixture('joined-1.jsonl'), 'utf8');
    writeFileSync(journal, text.replaceAll('"attributes":{', '$&"err":"dial postgres://kine:SECRET@db:5432/k3s",'));
    harness.restart();
    await harness.run(5);
    expect(harness.delivered.map(({ attributes }) => attributes.err)).toEqual(['dial postgres://db:5432']);
  });

  test('that cannot be written is reported, and sending goes on', async () => {
    const { harness, journal } = follow(LOGS);
    rmSync(journal);
    mkdirSync(journal);
    await harness.run(6);
    expect([rootsOf(harness).length, harness.status.troubles]).toEqual([1, [expect.stringContaining('cannot save')]]);
    rmSync(journal, { recursive: true });
    await harness.run(2);
    expect(harness.status.troubles).toEqual([]);
  });
});

describe('a server that can log no block', () => {
  const started = klog('03:29:00.000000', 'Version: v1.34.3');
  test.each([
    ['alone', { 'api.log': started }, true, 1],
    ['with an audit log that is not joined', { 'api.log': started, 'audit.log': '' }, false, 1],
    ['with one that is', { 'api.log': started, 'audit.log': '' }, true, 0],
    ['with one under any name', { 'api.log': started, 'b.log': LOGS['audit.log'] }, true, 0],
    ['once it has logged one', { 'api.log': started + LOGS['api.log'] }, false, 0],
  ])('is warned of once, or not at all: %s', async (_name, files, joins, warnings) => {
    const { harness } = follow(files, { join: joins });
    await harness.run(20);
    expect(harness.messages.filter((message) => message.includes('with --v=2'))).toHaveLength(warnings);
  });
});

describe('the metrics', () => {
  async function metricsOf(files, joins, dropped = [], selection = {}) {
    const metrics = new ClusterMetrics();
    await follow(files, { join: joins, metrics, selection, droppedFields: new Set(dropped) }).harness.run(5);
    const lines = (await metrics.registry.metrics()).match(/(?<=^klogtrace_).*(?<! 0)$/gm) ?? [];
    return Object.fromEntries(lines.map((line) => line.split(/ (?=\S+$)/)).map(([key, value]) => [key, Number(value)]));
  }
  const INCIDENT = logsOf([
    served(0, { waits: { queue: 1500 } }),
    served(1, { waits: { authentication: 900 }, etcdMs: 1 }),
    served(2, { webhookMs: 2000, fails: 'open', etcdMs: 1 }),
  ]);
  const requests = (cause) => `slow_requests_total{verb="PUT",resource="configmaps",cause="${cause}"}`;
  const failures = { [`webhook_failures_total{webhook="${WEBHOOK}"}`]: 1 };

  test('count a joined request by most of its time, and its seconds by each part', async () => {
    expect(await metricsOf(INCIDENT, true)).toEqual({
      [requests('queueing')]: 1,
      [requests('authentication')]: 1,
      [requests('admission-webhook')]: 1,
      'slow_seconds_total{cause="queueing"}': expect.closeTo(1.5, 1),
      'slow_seconds_total{cause="etcd"}': expect.closeTo(0.6, 1),
      'slow_seconds_total{cause="authentication"}': expect.closeTo(0.9, 1),
      'slow_seconds_total{cause="admission-webhook"}': expect.closeTo(2, 1),
      ...failures,
    });
  });

  test('count blocks with --no-join', async () => {
    const counted = { [requests('etcd')]: 1, [requests('admission-webhook')]: 1, ...failures };
    expect(await metricsOf({ 'api.log': INCIDENT['api.log'] }, false)).toMatchObject(counted);
  });

  test.each([[[]], [['webhook', 'url']]])(
    'know the cause with --no-join when a call is logged apart from its request, dropping %j',
    async (dropped) => {
      const apart = serverLines(served(0, { webhookMs: 2000, etcdMs: 1 }), 22).map(({ text }) => text);
      expect(apart.join('').match(/END\n/g).length).toBeGreaterThan(1);
      const counted = Object.keys(await metricsOf({ 'api.log': apart.join('') }, false, dropped));
      expect(counted.map((key) => key.match(/cause="(.*)"/)[1])).toEqual(['admission-webhook', 'admission-webhook']);
    },
  );

  test.each([true, false])('count nothing from before --since (--join: %s)', async (joins) => {
    expect(await metricsOf(INCIDENT, joins, [], { since: new Date('2030-01-01') })).toEqual({});
  });

  test('time leases by their kind', async () => {
    expect(await metricsOf({ 'api.log': print(at(0, 0, 1500)) }, false)).toMatchObject({
      'lease_wait_seconds_bucket{le="2",kind="node heartbeat"}': 1,
      'lease_wait_seconds_sum{kind="node heartbeat"}': expect.closeTo(1.5, 2),
    });
  });

  test('have only so many values of a label', async () => {
    const blocks = Array.from({ length: 80 }, (_, index) =>
      at(index, 0, 600, 'a', { fields: { resource: `r${index}` } }),
    );
    const values = await metricsOf({ 'api.log': print(...blocks) }, false);
    expect(values['slow_requests_total{verb="PUT",resource="other",cause="etcd"}']).toBe(30);
  });

  test('do not show a dropped field', async () => {
    expect(Object.keys(await metricsOf(INCIDENT, true, ['webhook', 'resource'])).join()).not.toMatch(
      /example|configmaps/,
    );
  });
});
