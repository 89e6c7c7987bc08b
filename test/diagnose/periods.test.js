import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sumDuring, timelineOf } from '../../src/common/periods.ts';
import { SEED } from '../support/models.js';

const periods = fc.tuple(fc.nat(1000), fc.nat(100)).map(([first, length]) => ({ first, last: first + length }));
const bursts = fc
  .tuple(periods, fc.nat(5), fc.nat(900))
  .map(([period, count, worstMs]) => ({ ...period, count, worstMs }));

test('a timeline sums what a walk through its bursts would', () => {
  const lists = fc.array(bursts, { maxLength: 200, size: 'max' });
  const property = fc.property(lists, periods, fc.integer({ min: -1, max: 500 }), (list, period, after) => {
    const during = list.filter(({ first, last }) => first > after && first <= period.last && last >= period.first);
    const { count, worstMs = 0 } = sumDuring(timelineOf(list), period, after);
    expect(count).toBe(during.reduce((total, burst) => total + burst.count, 0));
    expect(worstMs).toBe(Math.max(0, ...during.map((burst) => burst.worstMs)));
  });
  fc.assert(property, { seed: SEED });
});

test('thousands of bursts that lie within a stall are summed without a visit to each', () => {
  let visits = 0;
  const watched = (first) => ({
    first,
    last: first + 600,
    get count() {
      visits++;
      return 1;
    },
  });
  const timeline = timelineOf(Array.from({ length: 4000 }, (_, index) => watched(index % 300)));
  visits = 0;
  expect(sumDuring(timeline, { first: 100, last: 200 }).count).toBe(2713);
  expect(visits).toBeLessThan(50);
});
