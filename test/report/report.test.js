import { expect, test } from 'vitest';
import { renderText } from '../../src/report/text.ts';
import { TraceFinder } from '../../src/report/trace-finder.ts';
import { toWaterfall } from '../../src/report/waterfall.ts';
import { renderWaterfall } from '../../src/report/waterfall-text.ts';
import { reportOn } from '../support/diagnosis.js';
import { at, findingsOf, LONE, print } from '../support/incident.js';
import { nested, request, START_MS, step } from '../support/models.js';
import { failedRequest, series } from '../support/plane.js';
import { joined } from '../support/read.js';

const FAILED = print(
  at(0, 0, 900, 'a', { items: [nested('Create etcd3', 0, 300), step('failed', 300, 900, { err: 'no' })] }),
);

async function draw(id, log) {
  const finder = new TraceFinder(id);
  for (const found of (await joined(log)).requests) finder.add(found);
  return finder.requests.map((found) => renderWaterfall(toWaterfall(found), 0, 120)).join('');
}

test.each(['1000000000', 'Trace[1000000000]', '00000001-AADA-46a4-a4c2-ecb95242b28a'])(
  '--trace %s draws a waterfall',
  async (id) => {
    expect(await draw(id, FAILED + LONE)).toMatch(
      /Update leases +\+0ms +900ms +\|█+\|\n {2}Create etcd3 +\+0ms +~300ms +\|░+ +\|\n {2}failed +\+300ms +600ms +\| +█+\|\n +error: no/,
    );
  },
);

test.each([0, 1])(
  '--trace draws the blocks that an old version logs apart, by the number of block %i',
  async (index) => {
    const part = {
      ...at(1, 100, 800, 'x', { name: 'GuaranteedUpdate etcd3', items: [] }),
      fields: [['type', '*coordination.Lease']],
    };
    const drawing = await draw(request(index).number, print(part, at(0, 0, 1000, 'x', { items: [] })));
    expect(drawing).toMatch(/\n {2}GuaranteedUpdate etcd3 +\+100ms +800ms/);
  },
);

test('a narrow terminal wraps the verdict', async () => {
  const text = renderText(await findingsOf({ 'api.log': LONE }), 40);
  expect(text).toContain('etcd was slow to answer from 03:29:55 to\n03:29:56 on 10 Jul 2024.\n');
});

test.each([
  [10, true],
  [-59, true],
  [-61, false],
])(
  'with --since at second %i, that an outage from second 0 may have begun earlier is said: %s',
  async (second, isSaid) => {
    const log = series(0, 30, 1, (at) => failedRequest(at, 'etcdserver: mvcc: database space exceeded'));
    const { findings } = await reportOn(
      { 'api.log': log },
      { selection: { since: new Date(START_MS + second * 1000) } },
    );
    expect(renderText(findings, 200).includes('may have begun earlier')).toBe(isSaid);
  },
);

test.each([
  [20, /for 03:29:\d\d to 03:29:\d\d would/, /^03:29:\d\d etcd/],
  [86_400, /for 03:29:\d\d on 10 Jul to 03:29:\d\d on 11 Jul would/, /^03:29:\d\d \(10 Jul\) etcd/],
])('an outage of %i s has the times %s in its advice, and %s in its step', async (seconds, range, stepStart) => {
  const log = series(0, seconds / 5 + 1, 5, (at) => failedRequest(at, 'etcdserver: no leader'));
  const { findings } = await reportOn({ 'api.log': log });
  expect(findings.next[0]).toMatch(range);
  expect(findings.incidents[0].conditions[0].summary).toMatch(stepStart);
});
