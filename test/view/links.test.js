import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Analysis } from '../../src/analyze.ts';
import { traceIdOf } from '../../src/model/ids.ts';
import { findSources } from '../../src/sources/sources.ts';
import { Links } from '../../src/view/links.ts';
import { audited, STARTED, series } from '../support/plane.js';
import { ROOT, scratch } from '../support/processes.js';

const UI = new URL('http://127.0.0.1:16686');

async function linksOf(path, whose) {
  const [links, traceIds] = [new Links(), []];
  const analysis = new Analysis({ onProblem() {}, onNotice() {} });
  for await (const read of analysis.traceables(findSources([path], analysis.pipeline.onProblem), { incidents: true })) {
    links.add(read);
    traceIds.push(...read.requests.map((request) => traceIdOf(request)));
  }
  const shown = links.into(UI, whose);
  return {
    titles: shown.map(({ title }) => title),
    queries: shown.map(({ url }) => new URL(url).searchParams),
    traceIds,
  };
}
const logOf = (...entries) =>
  scratch({
    'kube-apiserver.log': entries
      .flat()
      .map(({ text }) => text)
      .join(''),
  });

test('the worst incident comes first, though it is not the first and no request was slow', async () => {
  const failing = (from, count, message) => series(from, count, 1, (at) => audited(at, { status: 500, message }));
  const path = logOf(
    failing(0, 4, 'etcdserver: no leader'),
    failing(600, 9, 'etcdserver: mvcc: database space exceeded'),
  );
  expect((await linksOf(path, 'own')).titles).toEqual([
    "Worst incident (etcd's database was full: 9 requests failed)",
    'A request that failed in it',
    'Traces of incidents',
  ]);
});

test('an incident that did no harm comes after the requests', async () => {
  const { titles } = await linksOf(logOf(STARTED(0), audited(2.5, { etcdMs: 700 })), 'own');
  expect(titles).toEqual([
    'Traces of kube-apiserver',
    expect.stringMatching(/^Slowest/),
    'Incident (the API server started: no harm seen)',
  ]);
});

test("in a Jaeger that may have other traces, a search names this run's", async () => {
  const { titles, queries, traceIds } = await linksOf(join(ROOT, 'examples/incidents/flood'), 'shared');
  expect(titles[2]).toBe(`The 20 slowest of ${traceIds.length} traces`);
  expect(queries[2].getAll('traceID')).toHaveLength(20);
  expect(traceIds).toEqual(expect.arrayContaining(queries[2].getAll('traceID')));
});
