import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findSlowdowns } from '../../src/evidence/slowdowns.ts';
import { SEED } from '../support/models.js';

const operation = fc
  .record({ server: fc.constantFrom('a', 'b', 'c'), start: fc.nat(20_000), ms: fc.integer({ min: 500, max: 1500 }) })
  .map(({ server, start, ms }) => ({ server, run: 0, first: start, last: start + ms }));

test("every operation is in one slowdown, with all of its own server's that it overlaps", () => {
  const property = fc.property(fc.array(operation, { maxLength: 40, size: 'max' }), (operations) => {
    const slowdowns = findSlowdowns(operations, []);
    const slowdownOf = new Map(slowdowns.flatMap((slowdown) => slowdown.operations.map((own) => [own, slowdown])));
    expect([slowdownOf.size, slowdowns.flatMap((slowdown) => slowdown.operations).length]).toEqual([
      operations.length,
      operations.length,
    ]);
    const isSplit = (a, b) =>
      a.server === b.server && a.first < b.last && b.first < a.last && slowdownOf.get(a) !== slowdownOf.get(b);
    expect(operations.filter((a) => operations.some((b) => isSplit(a, b)))).toEqual([]);
  });
  fc.assert(property, { seed: SEED, numRuns: 300 });
});
