import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { printBlock, printEntry } from '../support/go-printer.js';
import { request, step } from '../support/models.js';
import { scratch } from '../support/processes.js';
import { WRAPPERS } from '../support/wrappers.js';
import { Harness } from './harness.js';
import { block, blocks, setUp, TINY_SPOOL } from './set-up.js';

const wrapped = (wrapper) => WRAPPERS[wrapper].wrap([printEntry(request(0), 'F')]);

describe('a last line without a newline', () => {
  test.each(['plain', 'cri', 'klog json', 'docker'])('is sent once the log is quiet, when whole: %s', async (name) => {
    expect(await setUp(wrapped(name).trimEnd()).harness.run(3)).toBe('0');
  });

  test('is sent when it is a whole export', async () => {
    const events = block(0)
      .trimEnd()
      .split('\n')
      .map((message) => ({ message }));
    expect(await setUp(JSON.stringify({ events })).harness.run(3)).toBe('0');
  });

  test.each(['plain', 'cri', 'klog json', 'docker'])('waits for its rest, wherever it is cut: %s', async (name) => {
    const text = wrapped(name);
    for (const missing of [2, 3, 5, 20, 100]) {
      const { harness, live } = setUp(text.slice(0, -missing));
      expect(await harness.run(10)).toBe('');
      appendFileSync(live, text.slice(-missing));
      expect([await harness.run(1), harness.counts.linesUnused]).toEqual(['0', 0]);
    }
  });
});

test("a busy log and a slow backend do not hold back another log's block that has no END", async () => {
  const quiet = printBlock(request(9000, { items: [step('s', 0, 600)] }), 'C');
  const directory = scratch({ 'logs/busy.log': '', 'logs/quiet.log': quiet });
  const harness = new Harness(directory);
  harness.answer = () => {
    harness.nowMs += 600;
  };
  for (let round = 0; round < 4; round++) {
    appendFileSync(join(directory, 'logs/busy.log'), blocks(400 * round, 400));
    await harness.run(1);
  }
  expect(harness.blocks.split(' ')).toContain('9000');
});

test('logs share a request', async () => {
  const logs = Array.from({ length: 100 }, (_, index) => [`logs/pod${index}.log`, block(index)]);
  const harness = new Harness(scratch(Object.fromEntries(logs)));
  const sizes = [];
  harness.answer = (spans) => {
    sizes.push(spans.length);
  };
  await harness.run();
  expect(sizes).toEqual([300]);
});

test.runIf(existsSync('/proc/self/io'))('a gzip is read once, however often the backend says to wait', async () => {
  const bytesRead = () => Number(readFileSync('/proc/self/io', 'utf8').match(/rchar: (\d+)/)[1]);
  const filler = () => `${randomBytes(100_000).toString('base64')}\n`;
  const backlog = gzipSync(Array.from({ length: 15 }, (_, index) => blocks(180 * index, 180) + filler()).join(''));
  const { harness, live } = setUp('', 'api.log', TINY_SPOOL);
  writeFileSync(`${live}.1.gz`, backlog);
  let requests = 0;
  harness.answer = () => (requests++ % 2 ? undefined : { kind: 'retry', cause: '429' });
  const before = bytesRead();
  await harness.run(400);
  expect(harness.counts.spansSent).toBe(15 * 180 * 3);
  const spooledBytes = statSync(harness.spoolFiles[0]).size;
  expect(bytesRead() - before - spooledBytes).toBeLessThan(2 * backlog.length);
});

test.runIf(existsSync('/proc/self/io'))('a write to the live file reads none of its finished rotations', async () => {
  const reads = () => Number(readFileSync('/proc/self/io', 'utf8').match(/syscr: (\d+)/)[1]);
  const { harness, live } = setUp(block(300));
  const banner = 'the same banner\n'.repeat(100);
  for (let index = 0; index < 300; index++) writeFileSync(`${live}.${300 - index}`, banner + block(index));
  await harness.run();
  const before = reads();
  appendFileSync(live, block(301));
  await harness.run(1);
  expect([harness.counts.blocksRead, reads() - before < 100]).toEqual([302, true]);
});
