import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request, step } from '../support/models.js';
import { log, read } from '../support/read.js';

const ERROR = 'one two three\nfour five';
const failed = step('Txn call failed', 0, 600, { err: ERROR });
const BLOCK = printBlock(request(0, { items: [failed] }));

/** In CRI's form, newest first, with a split before each of these words. */
function exported(words, nanosApart) {
  const pieces = BLOCK.trimEnd()
    .split('\n')
    .flatMap((line) =>
      line.split(new RegExp(`(?=${words})`)).map((text, at, all) => `${at < all.length - 1 ? 'P' : 'F'} ${text}`),
    );
  const stamp = (index) => `2024-07-10T03:29:26.${100_000_000 + index * nanosApart}Z`;
  return log(...pieces.map((piece, index) => `${stamp(index)} stderr ${piece}`).reverse());
}

const essence = ({ spans }) => spans.map(({ name, attributes, status }) => [name, attributes, status]);

test.each(['two', 'two|three', 'five', 'two|five', 'verb:', 'verb:|total time: 600ms\\):'])(
  'newest first, a line that CRI split before %s is whole',
  async (words) => {
    const whole = await read(exported('nowhere', 1000));
    expect(whole.spans.at(-1).status.message).toBe(ERROR);
    expect(essence(await read(exported(words, 1000)))).toEqual(essence(whole));
  },
);

test('where the times do not show the order of its pieces, the block is marked', async () => {
  const { spans } = await read(exported('two', 0));
  expect(spans[0].attributes['klogtrace.incomplete']).toBe(true);
});
