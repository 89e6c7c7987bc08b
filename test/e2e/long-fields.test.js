import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { read } from '../support/read.js';

const GOOD = printBlock(request(1));

// A pattern that backtracked on these would not finish.
test.each([
  ',a',
  ',a:',
  ' ',
  '"',
  '\\',
  '(',
  ' 1ms (',
  ']',
  '9',
  'Trace[',
  'Trace[1]: ',
  'Trace "',
  '[1s] [',
  'a=b ',
  '\n',
  ' err:\n',
  'Trace\n',
  '\x1b[;',
])('a field of a million times %j is read', async (piece) => {
  const { traces } = await read(printBlock(request(0, { fields: { long: piece.repeat(1_000_000) } })) + GOOD);
  expect(traces.find(({ number }) => number === request(1).number).incomplete).toBe(false);
});
