import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { asShownBy, DIALECTS, printEntry } from '../support/go-printer.js';
import { chunkSizes, inChunks, modelsFor, SEED } from '../support/models.js';
import { idOf, parse } from '../support/read.js';
import { WRAPPERS } from '../support/wrappers.js';

const MS = 1e6;
const ZONES = fc.constantFrom(['UTC', 0], ['+05:45', 20_700_000], ['-08:00', -28_800_000]);
const ORDINARY = {
  klog: 'I0102 03:04:05.000006       1 controller.go:624] ',
  text: 'quota admission added evaluator',
  instant: '2024-01-02T03:04:05Z',
};

function entriesOf(models, dialect, offsetMs) {
  return [ORDINARY, ...models.flatMap((model) => [printEntry(asShownBy(model, dialect), dialect, offsetMs), ORDINARY])];
}

function expectItems(nodes, items, startError) {
  expect(nodes.map(({ kind, name, fields }) => [kind, name, [...fields]])).toEqual(
    items.map(({ kind, name, fields }) => [kind, name, fields]),
  );
  for (const [index, node] of nodes.entries()) {
    const item = items[index];
    if (!node.estimated) {
      expect(Math.abs(node.start + startError - item.start)).toBeLessThan(2 * MS);
      expect(Math.abs(node.end + startError - item.end)).toBeLessThan(2 * MS);
    }
    if (item.kind === 'nested') expect(node.estimated).toBe(item.items.at(-1)?.name !== 'Request completed');
    expectItems(node.children, item.items, startError);
  }
}

describe.each(DIALECTS)('dialect %s', (dialect) => {
  test('gives back the tree that was printed, in any chunks', () => {
    const property = fc.property(modelsFor(dialect), ZONES, chunkSizes, (models, [timezone, offsetMs], sizes) => {
      const { traces, problems } = parse(inChunks(WRAPPERS.plain.wrap(entriesOf(models, dialect, offsetMs)), sizes), {
        timezone,
      });
      expect(problems).toEqual([]);
      expect(traces).toHaveLength(models.length);
      for (const [index, { root, start, incomplete }] of traces.entries()) {
        const model = asShownBy(models[index], dialect);
        const startError = (start.ms - model.startMs) * MS + start.nanos - model.startNanos;
        expect([root.name, [...root.fields], root.end, root.estimated, incomplete]).toEqual([
          model.name,
          model.fields,
          model.duration,
          false,
          false,
        ]);
        expect(Math.abs(startError)).toBeLessThan(0.1 * MS);
        expectItems(root.children, model.items, startError);
        if ('ABCE'.includes(dialect)) expect(root.children.some(({ estimated }) => estimated)).toBe(false);
      }
    });
    fc.assert(property, { seed: SEED, numRuns: 150 });
  });

  test.each(Object.entries(WRAPPERS))(
    'in %s gives the spans of the clean log',
    (_name, { wrap, showsZone, origin = {} }) => {
      const property = fc.property(modelsFor(dialect), ZONES, chunkSizes, (models, [timezone, offsetMs], sizes) => {
        const entries = entriesOf(models, dialect, offsetMs);
        const clean = parse([WRAPPERS.plain.wrap(entries)], { timezone });
        const wrapped = parse(inChunks(wrap(entries), sizes), showsZone ? {} : { timezone });
        // Some wrappers replace the klog header, which alone has the start's microseconds.
        const essence = ({ spans, traces }) => ({
          spans: spans.map((span) => [idOf(span), span.name, span.attributes, span.status]).sort(),
          starts: traces.map(({ start }) => start.ms).sort(),
        });
        expect(wrapped.problems).toEqual([]);
        expect(essence(wrapped)).toEqual(essence(clean));
        for (const trace of wrapped.traces) expect(trace.origin).toMatchObject(origin);
      });
      fc.assert(property, { seed: SEED, numRuns: 12 });
    },
  );
});
