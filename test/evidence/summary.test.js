import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Analysis } from '../../src/analyze.ts';
import { PageStore, toPageData } from '../../src/report/html/page-data.ts';
import { caveatsOf } from '../../src/report/scope.ts';
import { findSources } from '../../src/sources/sources.ts';
import { printBlock } from '../support/go-printer.js';
import { request, START_MS, step } from '../support/models.js';
import { ROOT, scratch } from '../support/processes.js';
import { logOf, logsOf, served, serverLines } from '../support/request-logs.js';

const EXAMPLES = join(ROOT, 'examples/incidents');

async function reportOn(path, holding, store) {
  const notices = [];
  const analysis = new Analysis({ holding, onProblem() {}, onNotice: (notice) => notices.push(notice) });
  const report = await analysis.report(findSources([path]), {}, store);
  const held = report.evidence.servers.flatMap(({ operations }) => operations).length;
  return { ...report, notices, held };
}

/** What a summary must not change. */
function totalsOf({ findings }) {
  const { blocks, operations, slowMs, harm, cause, incidents, clients, users, time } = findings;
  const rows = (list) =>
    list.map((row) => [row.name, row.operations, Math.round(row.waitedMs / 100), row.worstMs]).sort();
  return {
    ...{ blocks, operations, slowSeconds: Math.round(slowMs / 1000), harm, cause: [cause.id, cause.culprit] },
    incidents: incidents.map(({ cause, impact }) => [cause.condition, cause.culprit, impact.slow, impact.worstMs]),
    clients: rows(clients),
    users: rows(users),
    shares: time.map(({ name, share }) => [name, share]),
  };
}

const logsIn = (count, modelOf) =>
  scratch(logsOf(Array.from({ length: count }, (_, index) => served(index, modelOf(index)))));
/** etcd is slow for 20 s, and ten minutes later a webhook is. Each of two users sends 25 requests a second. */
const crowded = () =>
  logsIn(2000, (index) => ({
    user: index % 2 === 0 ? 'alice' : 'bob',
    ...(index < 1000
      ? { at: 20 * index, etcdMs: 600 + (index % 97) }
      : { at: 600_000 + 20 * index, etcdMs: 2, webhookMs: 700 + (index % 89) }),
  }));

test.each([
  ['crowds', { crowdedOperations: 200 }, 1000, 'measured'],
  ['all', { operations: 60 }, 16_000, 'inferred'],
])('a summary of %s has the same totals and incidents, and says what it is', async (_, holding, withinMs, basis) => {
  const path = crowded();
  const [whole, summary] = [await reportOn(path), await reportOn(path, holding)];
  expect(whole.findings.incidents.map(({ impact }) => impact.slow)).toEqual([1000, 1000]);
  expect([whole.findings.summarisedWithinMs, whole.notices]).toEqual([undefined, []]);
  expect(totalsOf(summary)).toEqual(totalsOf(whole));
  expect(summary.findings.stalls.map(({ operations }) => operations)).toEqual([1000, 1000]);
  expect(summary.held).toBeLessThan(whole.held / 2);
  expect(summary.findings.summarisedWithinMs).toEqual(withinMs);
  expect(summary.findings.cause.basis).toBe(basis);
  expect(caveatsOf(summary.findings).join()).toContain('Summarised');
  expect(summary.notices).toEqual([expect.stringContaining('from a summary')]);
});

test('below the limit, operations that are no crowd stand by themselves', async () => {
  const { findings } = await reportOn(
    logsIn(300, (index) => ({ at: 200 * index })),
    { crowdedOperations: 50 },
  );
  expect([findings.operations, findings.summarisedWithinMs]).toEqual([300, undefined]);
});

test('requests that are each of another user fit too, and those users are not taken for one', async () => {
  const path = logsIn(4000, (index) => ({ at: 20 * index, user: `user-${index}`, waits: { queue: 700 }, etcdMs: 2 }));
  const [whole, summary] = [await reportOn(path), await reportOn(path, { operations: 2500 })];
  expect(summary.held).toBeLessThanOrEqual(2500);
  expect(totalsOf(summary).incidents).toEqual(totalsOf(whole).incidents);
  expect(summary.findings.users[0].name).toBe('others');
});

test.each(readdirSync(EXAMPLES).filter((name) => name !== 'healthy'))(
  'the %s example keeps its cause and counts in a third of its operations',
  async (name) => {
    const whole = await reportOn(join(EXAMPLES, name));
    const summary = await reportOn(join(EXAMPLES, name), { operations: Math.ceil(whole.held / 3) });
    const { incidents, ...totals } = totalsOf(whole);
    expect(totalsOf(summary)).toMatchObject(totals);
  },
);

test('past the limit, a page says which requests it lacks, and those that it has are in their stall', async () => {
  const store = new PageStore();
  const page = toPageData(await reportOn(crowded(), { operations: 500 }, store), store, []);
  expect(page.cuts[0]).toContain('none of the last 1,500 requests');
  expect(page.totals.request).toBe(2000);
  expect(page.requests.filter(({ facts }) => facts.stall && facts.incident)).toHaveLength(500);
});

test('a freeze that only the blocks show is still one when its crowds are grouped', async () => {
  const modelOf = (index) =>
    served(index, {
      at: 2100 * Math.floor(index / 48) + (index % 10),
      ...(index % 2 === 0 ? { etcdMs: 2, webhookMs: 2000 } : { etcdMs: 2000 }),
    });
  const lines = Array.from({ length: 144 }, (_, index) =>
    serverLines(modelOf(index), 28).map((line) => ({ ...line, text: line.text.replace('app/', `app-${index % 4}/`) })),
  );
  const path = scratch({ 'apiserver.log': logOf(lines) });
  const [whole, summary] = [await reportOn(path), await reportOn(path, { crowdedOperations: 100 })];
  expect([whole.findings.incidents[0].cause.condition, summary.held]).toEqual([
    'slow-in-step',
    expect.toSatisfy((n) => n < 72),
  ]);
  expect(totalsOf(summary)).toEqual(totalsOf(whole));
  expect(summary.findings.stalls).toEqual(
    whole.findings.stalls.map((stall) => ({ ...stall, waitedMs: expect.closeTo(stall.waitedMs, 0) })),
  );
});

test('blocks whose steps all have other names fit too', async () => {
  const nameOf = (index) => String(index).replace(/\d/g, (digit) => 'abcdefghij'[digit]);
  const blockOf = (index) => request(index, { startMs: START_MS + 10 * index, items: [step(nameOf(index), 0, 600)] });
  const path = scratch({ 'a.log': Array.from({ length: 3000 }, (_, index) => printBlock(blockOf(index))).join('') });
  const { held, findings } = await reportOn(path, { operations: 1000 });
  expect([held <= 1000, findings.operations]).toEqual([true, 3000]);
});
