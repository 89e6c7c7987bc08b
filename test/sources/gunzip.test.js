import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { constants, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { GzipError, gunzip, gunzipHead } from '../../src/sources/gunzip.ts';
import { EXAMPLE } from '../support/processes.js';

const LOG = readFileSync(EXAMPLE);
const TEXT = Buffer.from('trailing text here\n');
const unfinished = (content) => gzipSync(content, { finishFlush: constants.Z_SYNC_FLUSH });

async function expectAllOf(content, parts) {
  const output = [];
  const read = async () => {
    for await (const bytes of gunzip([Buffer.concat(parts)])) output.push(bytes);
  };
  await expect(read()).rejects.toThrow(GzipError);
  expect(Buffer.concat(output).equals(content)).toBe(true);
}

test.each([
  ['text after its end', [gzipSync(LOG), TEXT]],
  ['text after its second member', [gzipSync(LOG.subarray(0, 999)), gzipSync(LOG.subarray(999)), TEXT]],
  ['a wrong checksum', [gzipSync(LOG).subarray(0, -8), Buffer.alloc(8, 1)]],
  ['a block of no known type', [unfinished(LOG), Buffer.alloc(99, 0xff)]],
  ['a cut', [unfinished(LOG)]],
])('a gzip gives all that precedes %s', (_name, parts) => expectAllOf(LOG, parts));

test('so does one that is too large to keep', async () => {
  const content = randomBytes(8 * 1024 * 1024 + 50_000);
  await expectAllOf(content, [gzipSync(content, { level: 0 }), TEXT]);
});

test('a small gzip shows its head in spite of text after its end', () => {
  expect(String(gunzipHead(Buffer.concat([gzipSync('head'), TEXT])))).toBe('head');
});
