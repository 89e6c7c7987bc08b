import { appendFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { beforeEach, expect, test, vi } from 'vitest';
import { Cursor } from '../../src/follow/tailing/cursor.ts';
import { block, blocks, setUp } from './set-up.js';

/** By path: the offset from which reading fails. */
const badSectors = new Map();
beforeEach(() => {
  const { read } = Cursor.prototype;
  const spy = vi.spyOn(Cursor.prototype, 'read').mockImplementation(async function (file) {
    if (this.offset >= badSectors.get(file.path)) throw Object.assign(new Error('i/o error'), { code: 'EIO' });
    return read.call(this, file);
  });
  return () => {
    spy.mockRestore();
    badSectors.clear();
  };
});

const numbersIn = (harness) => new Set(harness.blocks.split(' '));

test.each([
  ['api.log.1', (text) => text, 300_000],
  ['api.log.1.gz', (text) => gzipSync(text, { level: 0 }), 300_000],
])('a disk error in %s holds back no newer file, and its rest comes once it passes', async (name, pack, badFrom) => {
  const { harness, live } = setUp(block(1000));
  const rotation = live.replace('api.log', name);
  writeFileSync(rotation, pack(blocks(0, 1000)));
  badSectors.set(rotation, badFrom);
  await harness.run(5);
  appendFileSync(live, block(1001));
  expect(await harness.run(100)).toMatch(/^0 1 .* 1000 1001$/);
  expect([harness.status.troubles, harness.counts.filesLost]).toEqual([[], 1]);

  badSectors.clear();
  await harness.run(40);
  const whole = [...numbersIn(harness)].filter((number) => /^\d+$/.test(number));
  // The block that the error cut is incomplete.
  expect([whole.length >= 1001, harness.counts.bytesBehind]).toEqual([true, 0]);
});

test('a disk error in the live file fails /readyz until it passes, and loses nothing', async () => {
  const { harness, live } = setUp(blocks(0, 1000));
  badSectors.set(live, 300_000);
  await harness.run(10);
  expect(harness.status.troubles).toEqual([expect.stringMatching(/cannot read .*api\.log/)]);
  badSectors.clear();
  await harness.run(3);
  expect([numbersIn(harness).size, harness.counts.filesLost, harness.status.troubles]).toEqual([1000, 0, []]);
});
