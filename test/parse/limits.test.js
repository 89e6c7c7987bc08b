import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { inChunks, nested, request, step } from '../support/models.js';
import { read } from '../support/read.js';

const MIB = 1024 * 1024;
const GOOD = printBlock(request(1));
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const withItems = (items) => printBlock(request(0, { items }));
const deep = (levels) => times(levels, String).reduce((items) => [nested('level', 0, 1, items)], []);
const withField = (bytes) => printBlock(request(0, { items: [step('big', 0, 1, { text: 'x'.repeat(bytes) })] }));

test.each([
  ['64 levels', withItems(deep(64)), 65],
  ['10,000 items', withItems(times(10_000, () => step('s', 0, 1))), 10_001],
  ['a line of nearly 16 MiB', withField(16 * MIB - 100), 2],
])('%s is within the limits', async (_name, text, spanCount) => {
  const { spans, problems } = await read(inChunks(text, [65_536]));
  expect([spans.length, problems]).toEqual([spanCount, []]);
});

test.each([
  ['65 levels', withItems(deep(65)), 66, /64 levels/],
  ['10,001 items', withItems(times(10_001, () => step('s', 0, 1))), 10_002, /10,000 items/],
])('a block of %s is refused, and the rest converted', async (_name, text, line, message) => {
  const { traces, problems } = await read(text + GOOD);
  expect(traces.map(({ number }) => number)).toEqual([request(1).number]);
  expect(problems).toMatchObject([{ kind: 'limit', line, message: expect.stringMatching(message) }]);
});

/** A pattern for a whole line overflows V8's stack at this size, once a long-lived worker stops optimising them. */
const eachLine = (text, change) =>
  text
    .split('\n')
    .map((line) => line && change(line))
    .join('\n');

test.each([
  ['plain', (text) => text],
  [
    'in CRI pieces',
    (text) =>
      eachLine(text, (line) =>
        line
          .match(/.{1,16384}/g)
          .map((piece, index, all) => `2024-07-10T03:29:26Z stderr ${index < all.length - 1 ? 'P' : 'F'} ${piece}`)
          .join('\n'),
      ),
  ],
  ['as JSON Lines', (text) => eachLine(text, (line) => JSON.stringify({ log: `${line}\n` }))],
])('a line past 16 MiB is refused, %s, and its block is incomplete', async (_name, wrap) => {
  const { traces, problems } = await read(inChunks(wrap(withField(16 * MIB + 70_000) + GOOD), [65_536]));
  expect(traces.map(({ incomplete }) => incomplete)).toEqual([true, false]);
  expect(problems[0]).toMatchObject({ kind: 'limit', line: 2, message: expect.stringContaining('16 MiB') });
});

test('a JSON document may be one line past the limit', async () => {
  const filler = times(170, () => ({ message: 'x'.repeat(100_000) }));
  const events = [
    ...filler,
    ...GOOD.trimEnd()
      .split('\n')
      .map((message) => ({ message })),
  ];
  const { traces, problems } = await read(inChunks(JSON.stringify({ events }), [65_536]));
  expect([traces.map(({ incomplete }) => incomplete), problems]).toEqual([[false], []]);
});

test('past 10,000 unfinished blocks the oldest are taken as they are, and that is reported', async () => {
  const headers = times(10_005, (index) => `${printBlock(request(index)).split('\n')[0]}\n`).join('');
  const { traces, problems } = await read(headers);
  expect(traces).toHaveLength(10_005);
  expect(problems).toMatchObject([{ kind: 'limit', line: 10_001 }]);
});

test('blocks of a dialect without END are not unfinished', async () => {
  const { traces, problems } = await read(
    times(10_005, (index) => printBlock(request(index, { items: [step('s', 0, 600)] }), 'C')).join(''),
  );
  expect([traces.length, problems]).toEqual([10_005, []]);
});
