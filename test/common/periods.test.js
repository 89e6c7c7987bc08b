import fc from 'fast-check';
import { expect, test } from 'vitest';
import { overlaps, runsOf, Timeline } from '../../src/common/periods.ts';
import { SEED } from '../support/models.js';

const period = fc.tuple(fc.nat(1000), fc.nat(100)).map(([first, length]) => ({ first, last: first + length }));
const periods = fc.array(period, { maxLength: 200, size: 'max' });

test('a timeline finds what a walk through it would', () => {
  const property = fc.property(periods, period, (list, asked) => {
    const timeline = new Timeline(list);
    expect(timeline.during(asked)).toEqual(timeline.all.filter((item) => overlaps(item, asked)));
  });
  fc.assert(property, { seed: SEED });
});

test('and visits few of thousands, though one of them lasts throughout', () => {
  let visits = 0;
  const watched = (first, last) => ({
    last,
    get first() {
      visits++;
      return first;
    },
  });
  const timeline = new Timeline([watched(0, 4000), ...Array.from({ length: 4000 }, (_, ms) => watched(ms, ms))]);
  visits = 0;
  expect(timeline.during({ first: 3000, last: 3001 })).toHaveLength(3);
  expect(visits).toBeLessThan(100);
});

test('a run ends at a pause longer than the gap, counted from its latest end', () => {
  const [long, inside, atGap, past] = [
    { first: 0, last: 50 },
    { first: 1, last: 2 },
    { first: 60, last: 60 },
    { first: 71, last: 71 },
  ];
  expect(runsOf([past, inside, atGap, long], 10)).toEqual([[long, inside, atGap], [past]]);
});
