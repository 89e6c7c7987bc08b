import {
  appendFileSync,
  copyFileSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { tarGz } from '../support/archives.js';
import { printEntry } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { WRAPPERS } from '../support/wrappers.js';
import { block, blocks, DOWN, setUp, TINY_SPOOL, UP } from './set-up.js';

/** Root can read any file, but cannot follow a link to itself. */
const makeUnreadable = (path) => symlinkSync(path, path);
const inJson = (index) => WRAPPERS['klog json'].wrap([printEntry(request(index), 'F')]);

test('a gzip is not skipped when a tiny one takes its name just before it is read', async () => {
  const { harness, live } = setUp(block(205));
  writeFileSync(`${live}.2.gz`, gzipSync(blocks(0, 200)));
  writeFileSync(`${live}.1.gz`, gzipSync(blocks(200, 5)));
  harness.afterLook = () => {
    renameSync(`${live}.2.gz`, `${live}.3.gz`);
    renameSync(`${live}.1.gz`, `${live}.2.gz`);
    writeFileSync(`${live}.1.gz`, gzipSync(readFileSync(live)));
    writeFileSync(live, block(206));
  };
  await harness.run(5);
  expect([harness.counts.blocksRead, harness.counts.spansSent, harness.messages]).toEqual([207, 621, []]);
});

describe.each([
  ['damaged', (path) => writeFileSync(path, gzipSync(block(9)).fill(0xff, 2, 20))],
  ['damaged in its first bytes', (path) => writeFileSync(path, gzipSync(block(9)).fill(0, 0, 16))],
  ['all zeros', (path) => writeFileSync(path, Buffer.alloc(4096))],
  ['empty', (path) => writeFileSync(path, '')],
  ['unreadable', makeUnreadable],
])('an old rotation that is %s', (_name, spoil) => {
  test('is counted once, and leaves the follower ready', async () => {
    const { harness, live } = setUp(block(0));
    spoil(`${live}.1.gz`);
    expect([await harness.run(5), harness.counts.filesLost, harness.status.troubles]).toEqual(['0', 1, []]);
    expect(harness.messages).toEqual([expect.stringContaining('api.log.1.gz')]);
  });

  test('does not hide that the live file was deleted unread', async () => {
    const { harness, live } = setUp(block(0), 'api.log', TINY_SPOOL);
    spoil(`${live}.1.gz`);
    harness.answer = DOWN;
    await harness.run();
    appendFileSync(live, block(1));
    await harness.run();
    rmSync(live);
    await harness.run();
    expect(harness.messages.join()).toContain(`${block(1).length} bytes unread`);
    expect(harness.counts.filesLost).toBe(2);
  });

  test('costs no block of the files on either side of it', async () => {
    const { harness, live } = setUp(inJson(2));
    writeFileSync(`${live}.2`, inJson(0) + inJson(1).slice(0, -50));
    spoil(`${live}.1.gz`);
    expect(await harness.run()).toBe('0 2');
  });
});

test('a rotation that can be read again is read, and spoils no line of a newer file', async () => {
  const { harness, live } = setUp(block(1) + block(2).slice(0, 300));
  makeUnreadable(`${live}.1`);
  await harness.run();
  rmSync(`${live}.1`);
  writeFileSync(`${live}.1`, block(0));
  await harness.run();
  appendFileSync(live, block(2).slice(300));
  expect(await harness.run()).toBe('1 0 2');
});

test('a live file that cannot be read makes the follower unready, and is counted when it is replaced', async () => {
  const { harness, live } = setUp(block(0));
  await harness.run();
  renameSync(live, `${live}.1`);
  makeUnreadable(live);
  await harness.run();
  expect(harness.status.troubles).toEqual([expect.stringMatching(/cannot read .*api\.log/)]);
  writeFileSync(`${live}.tmp`, block(1));
  renameSync(`${live}.tmp`, live);
  expect([await harness.run(), harness.status.troubles, harness.counts.filesLost]).toEqual(['0 1', [], 1]);
});

test('a copy and truncation just before a read is no loss, though the file begins as before', async () => {
  const banner = 'the same banner\n'.repeat(100);
  const { harness, live } = setUp(banner + blocks(0, 2));
  await harness.run(1);
  appendFileSync(live, block(2));
  harness.afterLook = () => {
    copyFileSync(live, `${live}.1`);
    writeFileSync(live, banner + blocks(3, 4));
  };
  expect([await harness.run(5), harness.counts.filesLost]).toEqual(['0 1 2 3 4 5 6', 0]);
});

describe('a copy that lacks what was written just before the truncation', () => {
  async function copyAndTruncate(isBackendUp) {
    const { harness, live } = setUp(blocks(0, 3), 'api.log', TINY_SPOOL);
    harness.answer = isBackendUp ? UP : DOWN;
    await harness.run();
    copyFileSync(live, `${live}.1`);
    appendFileSync(live, block(3));
    await harness.run();
    truncateSync(live);
    appendFileSync(live, block(4));
    harness.answer = UP;
    return [await harness.run(8), harness.counts.filesLost];
  }

  test('is no loss when that was read', async () => {
    expect(await copyAndTruncate(true)).toEqual(['0 1 2 3 4', 0]);
  });

  test('is a loss when it was not', async () => {
    expect(await copyAndTruncate(false)).toEqual(['0 1 2 4', 1]);
  });
});

test('a UTF-16 log is not sent again after a restart', async () => {
  const { harness, live } = setUp(Buffer.from(`\ufeff${blocks(0, 2)}`, 'utf16le'));
  await harness.run();
  harness.follower.save();
  harness.restart();
  appendFileSync(live, block(2), 'utf16le');
  expect([await harness.run(), harness.counts.bytesBehind]).toEqual(['0 1 2', 0]);
});

describe('a block that began in a rotation that was read and deleted', () => {
  async function deleteBeginning() {
    const { harness, live } = setUp(block(0).slice(0, 300));
    await harness.run();
    renameSync(live, `${live}.1`);
    writeFileSync(live, '');
    await harness.run();
    rmSync(`${live}.1`);
    await harness.run();
    appendFileSync(live, block(0).slice(300));
    return harness;
  }

  test('is whole when its rest comes', async () => {
    const harness = await deleteBeginning();
    expect([await harness.run(), harness.counts.filesLost]).toEqual(['0', 0]);
  });

  test('is counted as a loss after a restart', async () => {
    const harness = await deleteBeginning();
    harness.follower.save();
    harness.restart();
    await harness.run();
    expect(harness.counts.filesLost).toBe(1);
  });
});

describe('a gzip beside a plain file of its name', () => {
  test('is read first when it has other text', async () => {
    const { harness, live } = setUp(block(2));
    writeFileSync(`${live}.1`, block(1));
    writeFileSync(`${live}.1.gz`, gzipSync(block(0)));
    expect([await harness.run(), harness.messages]).toEqual(['0 1 2', []]);
  });

  test.each([0, 10, 300])('is left alone while %i bytes of it are written', async (length) => {
    const { harness, live } = setUp(block(1));
    writeFileSync(`${live}.1`, block(0));
    writeFileSync(`${live}.1.gz`, gzipSync(block(0)).subarray(0, length));
    expect([await harness.run(), harness.messages]).toEqual(['0 1', []]);
  });
});

test('a damaged rotation that takes the place of another is counted too', async () => {
  const { harness, live } = setUp(block(0));
  for (const seconds of [1, 2]) {
    writeFileSync(`${live}.1.gz`, gzipSync(block(9)).subarray(0, 12));
    utimesSync(`${live}.1.gz`, seconds, seconds);
    await harness.run();
  }
  expect(harness.counts.filesLost).toBe(2);
});

test('a binary log and its rotations are no loss', async () => {
  const { harness, live } = setUp(Buffer.from([1, 0, 2, 0, 0, 3]), 'wtmp');
  copyFileSync(live, `${live}.1`);
  await harness.run();
  expect([harness.counts.filesLost, harness.messages.length]).toEqual([0, 2]);
});

test('an archive is left alone, and that is said', async () => {
  const { harness } = setUp(tarGz([['api.log', block(0)]]), 'bundle.tgz');
  expect([await harness.run(), harness.counts.filesLost]).toEqual(['', 0]);
  expect(harness.messages).toEqual([
    expect.stringMatching(/bundle\.tgz: it is a tar archive; follow leaves those alone/),
  ]);
});
