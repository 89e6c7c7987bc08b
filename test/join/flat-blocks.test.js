import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FlatBlocks } from '../../src/join/flat-blocks.ts';
import { LogParser } from '../../src/read/log-parser.ts';
import { asShownBy, DIALECTS, printEntry } from '../support/go-printer.js';
import { request, step } from '../support/models.js';
import { ROOT } from '../support/processes.js';

function blocksIn(text) {
  const records = [];
  const parser = new LogParser({ name: 'a.log' }, { onProblem() {} }, (record) => records.push(record));
  parser.beginFile('a.log');
  parser.write(Buffer.from(text));
  parser.end();
  return records;
}

const printed = (model, dialect) => {
  const { klog, text } = printEntry(asShownBy(model, dialect), dialect);
  return `${klog}${text}\n`;
};

test('a block is restored as it was, in every dialect, and past the names that are numbered', () => {
  const named = (index) => request(index, { items: [step(`step ${index} of µ`, 0, 600, { err: 'a "b"' })] });
  const blocks = [
    ...blocksIn(readFileSync(join(ROOT, 'examples/kube-apiserver.log'))),
    ...Array.from({ length: 1500 }, (_, index) => printed(named(index), DIALECTS[index % DIALECTS.length])).flatMap(
      blocksIn,
    ),
  ];
  blocks[0].trace.run = 0;
  const flatBlocks = new FlatBlocks();
  const flat = blocks.map((block) => flatBlocks.flatten(block));
  expect(blocks.length).toBeGreaterThan(1500);
  expect(flat.map((text) => flatBlocks.restore(text))).toEqual(blocks);
});
