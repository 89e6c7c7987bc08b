import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Analysis } from '../../src/analyze.ts';
import { top } from '../../src/index.ts';
import { PageStore, toPageData } from '../../src/report/html/page-data.ts';
import { toTraffic } from '../../src/report/html/traffic.ts';
import { cellOf, latencyOf, outcomeIn } from '../../src/report/page/cells.ts';
import { chartColumnsOf, sendersDuring, stepsIn } from '../../src/report/page/traffic-sums.ts';
import { findSources } from '../../src/sources/sources.ts';
import { auditLogOf, isDuring, traffic } from '../support/cluster.js';
import { START_MS } from '../support/models.js';
import { pageDataOf } from '../support/page-data.js';
import { ROOT, scratch } from '../support/processes.js';
import { eventOf, httplogLine, logOf, served, serverLines } from '../support/request-logs.js';

const EXAMPLES = ['incidents', 'chains'].flatMap((group) =>
  readdirSync(join(ROOT, 'examples', group)).map((name) => `${group}/${name}`),
);
const MODELS = traffic((each) => isDuring(each) && { etcdMs: 700, status: each.user === 'bob' ? 500 : 200 });
const FIGURES = ['requests', 'clientErrors', 'throttled', 'serverErrors'];

async function expectToAgreeWithTop(path) {
  const reportOn = (store) => new Analysis({ onProblem() {}, onNotice() {} }).report(findSources([path]), {}, store);
  const store = new PageStore();
  const report = await reportOn(store);
  expect(report.findings).toEqual((await reportOn()).findings);

  const { traffic: own, extent } = toPageData(report, store, []);
  const rows = new Map(sendersDuring(own, extent).rows.map((row) => [own.senders[row.sender], row]));
  const expected = await top(path);
  expect([rows.size, own.by]).toEqual([expected.rows.length, expected.by[0]]);
  for (const row of expected.rows) {
    const shown = rows.get(row[own.by]);
    expect(FIGURES.map((key) => shown[key])).toEqual(FIGURES.map((key) => row[key]));
    for (const key of ['p50Ms', 'p99Ms']) expect(Math.abs((shown[key] ?? 1) / (row[key] ?? 1) - 1)).toBeLessThan(0.035);
  }
}

test.each(EXAMPLES)("the traffic of %s is top's, and counting it changes no finding", (path) =>
  expectToAgreeWithTop(join(ROOT, 'examples', path)),
);

test('so is that of httplog lines', () =>
  expectToAgreeWithTop(
    scratch({ 'api.log': logOf(MODELS.map((model) => [httplogLine(model), ...serverLines(model, 28)])) }),
  ));

test('httplog lines are on the clock that --timezone gives', async () => {
  const log = logOf(MODELS.map((model) => httplogLine(model, 2 * 3_600_000)));
  const { traffic: own } = await pageDataOf({ 'api.log': log }, ['--timezone', '+02:00']);
  expect(new Date(own.covered[0].first).toISOString().slice(5, 19)).toBe('07-10T03:29:25');
});

test('a dropped user has one alias in the traffic and the list, also one that only watches', async () => {
  const watch = eventOf(served(999, { at: 5, user: 'watcher', verb: 'watch' }), { stage: 'ResponseStarted' });
  const data = await pageDataOf({ 'audit.log': `${JSON.stringify(watch)}\n${auditLogOf(MODELS)}` }, [
    '--drop-field',
    'user',
  ]);
  expect(JSON.stringify(data)).not.toMatch(/watcher|carol|bob/);
  const [failing] = sendersDuring(data.traffic, data.extent).rows.filter(({ serverErrors }) => serverErrors > 0);
  expect(data.requests.find(({ facts }) => facts.failed).facts.user).toBe(data.traffic.senders[failing.sender]);
});

test('a day keeps each second of its outcomes, and of its senders around an incident', () => {
  const firstMs = START_MS - (START_MS % 1000);
  const outage = { first: firstMs + 80_000_000, last: firstMs + 80_003_000 };
  function* batches() {
    for (let second = 0; second < 86_400; second++) {
      const first = firstMs + second * 1000;
      const cells = Array.from({ length: 8 }, (_, index) => cellOf((second + index) % 200, 'succeeded', latencyOf(5)));
      if (first >= outage.first && first < outage.last) cells.push(cellOf(200, 'serverErrors', latencyOf(5)));
      yield { first, last: first + 999, cells };
    }
  }
  const senders = Array.from({ length: 201 }, (_, index) => `user-${index}`);
  const day = toTraffic({ by: 'user', senders, batches }, [outage]);

  const { period, rows } = sendersDuring(day, outage);
  const failing = rows.filter(({ serverErrors }) => serverErrors > 0);
  expect([period, failing.map(({ sender, requests }) => [day.senders[sender], requests])]).toEqual([
    outage,
    [['user-200', 3]],
  ]);
  const all = { first: firstMs, last: firstMs + 86_400_000 };
  expect(sendersDuring(day, all).rows.reduce((total, { requests }) => total + requests, 0)).toBe(86_400 * 8 + 3);
  expect([day.overall.length, day.bySender.length < 60_000]).toEqual([86_400, true]);

  const columns = chartColumnsOf(day, stepsIn(day.overall, all), 100_000, (cell) =>
    Number(outcomeIn(cell) !== 'succeeded'),
  );
  expect(new Set(columns.map(({ counts, seconds }) => Math.round(counts[0] / seconds)))).toEqual(new Set([8]));
  expect(columns.flatMap(({ counts }) => counts[1] ?? [])).toEqual([3]);
});
