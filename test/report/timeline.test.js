import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Catalogue } from '../../src/report/page/catalogue.ts';
import { listRequests } from '../../src/report/page/listing.ts';
import { remarksOn } from '../../src/report/page/remarks.ts';
import { Search } from '../../src/report/page/search.ts';
import { fromHash, toHash } from '../../src/report/page/state.ts';
import { ticksOf } from '../../src/report/page/timeline/ticks.ts';
import { tracksOf } from '../../src/report/page/timeline/tracks.ts';
import { scaled, timeAt, within } from '../../src/report/page/timeline/zoom.ts';
import { dayOfThreeServers } from '../support/day.js';
import { at, print } from '../support/incident.js';
import { SEED, START_MS } from '../support/models.js';
import { pageDataOf } from '../support/page-data.js';

const HOUR = 3_600_000;
const periods = fc
  .tuple(fc.integer({ min: 0, max: 1e9 }), fc.integer({ min: 100, max: 2e9 }))
  .map(([from, length]) => ({ first: START_MS + from, last: START_MS + from + length }));

test("ticks fall on round times of the logs' clock, and each day has its date", () => {
  const view = { first: START_MS + 12 * HOUR, last: START_MS + 17 * HOUR };
  expect(ticksOf(view, 3, 5.5 * HOUR).map(({ date, clock }) => [date, clock])).toEqual([
    ['2024-07-10', '22:00'],
    ['2024-07-11', '00:00'],
  ]);
  const clocks = ticksOf({ first: START_MS, last: START_MS + 500 }, 3, 0).map(({ clock }) => clock);
  expect(clocks).toEqual(['03:29:25.600', '03:29:25.800']);
});

test('any view has ticks, but no more than there is room for', () => {
  const property = fc.property(periods, fc.integer({ min: 3, max: 14 }), (view, most) => {
    const { length } = ticksOf(view, most, 0);
    return length > 0 && length <= most + 1;
  });
  fc.assert(property, { seed: SEED });
});

test('zooming keeps the time under the pointer, and never leaves the logs', () => {
  const share = fc.double({ min: 0, max: 1, noNaN: true });
  const property = fc.property(periods, periods, share, (extent, view, anchor) => {
    expect(timeAt(scaled(view, 0.5, anchor), anchor)).toBeCloseTo(timeAt(view, anchor), 1);
    const { first, last } = within(extent, view);
    expect(extent.first <= first && first < last && last <= extent.last).toBe(true);
  });
  fc.assert(property, { seed: SEED });
});

test('any state comes back from its address', () => {
  const text = fc.string({ unit: 'grapheme', minLength: 1 });
  const states = fc.record({
    trace: fc.option(text, { nil: undefined }),
    facts: fc.dictionary(fc.constantFrom('client', 'user', 'stall'), text),
    search: text,
    during: fc.option(periods, { nil: undefined }),
    zoom: fc.option(periods, { nil: undefined }),
    isInTimeOrder: fc.boolean(),
    isExact: fc.boolean(),
    isClosed: fc.boolean(),
    isSplit: fc.boolean(),
  });
  fc.assert(
    fc.property(states, (state) => expect(fromHash(toHash(state))).toEqual(state) && undefined),
    { seed: SEED },
  );
});

test('a stall is shaded only on its own servers', async () => {
  const tracks = tracksOf(new Catalogue(await pageDataOf(dayOfThreeServers())));
  const shaded = tracks.filter(({ stalls }) => stalls.some(({ key }) => key === '2'));
  expect(shaded.map(({ label }) => label)).toEqual(['api-b.log']);
});

test('past eight servers the least busy share a lane, and no request is left out', async () => {
  const files = Array.from({ length: 12 }, (_, index) => [`api-${index}.log`, print(at(index, 9000 * index, 600))]);
  const tracks = tracksOf(new Catalogue(await pageDataOf(Object.fromEntries(files))));
  expect(tracks.map(({ items }) => items.length)).toEqual([1, 1, 1, 1, 1, 1, 1, 5, 0]);
  expect(tracks.at(-2).label).toBe('5 more');
});

test('a file whose lines name their own writer has no lane of its own, nor has an empty one', async () => {
  const wrapped = print(at(0, 0, 600)).replace(/^(?=.)/gm, '[pod/kube-apiserver-a/kube-apiserver] ');
  const { lanes } = await pageDataOf({ 'kube-apiserver.log': wrapped, 'etcd.log': '' });
  expect(lanes.map(({ label }) => label)).toEqual([expect.stringContaining('kube-apiserver'), 'etcd']);
  expect(lanes[0].label).not.toContain('.log');
});

test('the list of a stall that no table has says how many of it are past the cut', async () => {
  const models = Array.from({ length: 240 }, (_, index) => at(index, 60_000 * (index >> 2), 600 + index));
  const data = await pageDataOf({ 'api.log': print(...models) });
  const catalogue = new Catalogue({ ...data, requests: data.requests.slice(0, -3), cuts: ['It is cut.'] });
  const filters = { facts: { stall: '1' }, search: '' };
  const listing = listRequests(catalogue, new Search(catalogue), filters);
  expect(remarksOn(listing, filters, catalogue)).toEqual(['3 more are past the cut.']);
});
