import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { SpanKind } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { readRequests, toSpans } from '../../src/index.ts';
import { START_MS } from '../support/models.js';
import { auditLine, logOf, logsOf, served, serverLines } from '../support/request-logs.js';
import { byId } from './harness.js';
import { follow, namesOf, rootsOf } from './set-up.js';

const LOGS = logsOf([served(0)]);
const TRACE_ID = served(0).id.replaceAll('-', '');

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
  const { harness, append } = follow({ ...LOGS, [late]: '' }, { join: true, hasMetrics: true, epochMs: () => 0 });
  await harness.run(seconds);
  append(late, LOGS[late]);
  await harness.run(4);
  const [, alone] = rootsOf(harness);
  expect([alone.name, alone.spanContext().traceId === TRACE_ID]).toEqual([name, hasId]);
  expect([harness.counts.piecesLate, harness.messages]).toEqual([1, [expect.stringContaining('stand alone')]]);
  expect(alone.kind).not.toBe(SpanKind.SERVER);
  await harness.run(10);
  const counted = Object.entries(await harness.metrics()).filter(([name]) => name.startsWith('slow_requests'));
  expect(counted.map(([, count]) => count)).toEqual([1]);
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
  await harness.follower.deliver();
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
