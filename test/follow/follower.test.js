import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request, step } from '../support/models.js';
import { spansOfLines } from '../support/otlp.js';
import { scratch } from '../support/processes.js';
import { Harness } from './harness.js';
import { block, DOWN, setUp, TINY_SPOOL, UP, withoutEnd } from './set-up.js';

describe('a block', () => {
  test('whose END is late is not cut short', async () => {
    const { harness, live } = setUp(withoutEnd(0));
    expect(await harness.run(120)).toBe('');
    appendFileSync(live, block(0).slice(withoutEnd(0).length));
    expect(await harness.run(1)).toBe('0');
  });

  test('whose writer went on without it, or stays silent, is sent as incomplete', async () => {
    const { harness } = setUp(withoutEnd(0) + block(1) + withoutEnd(2));
    expect(await harness.run(7)).toBe('1 0?');
    expect(await harness.run(300)).toBe('1 0? 2?');
  });

  test('whose container was replaced is sent as incomplete', async () => {
    const { harness, live } = setUp(withoutEnd(0), '0.log');
    await harness.run();
    writeFileSync(live.replace('0.log', '1.log'), block(1));
    expect(await harness.run(3)).toBe('1 0?');
  });

  test('of a dialect without END is sent when the log goes quiet', async () => {
    const { harness } = setUp(printBlock(request(0, { items: [step('s', 0, 600)] }), 'C'));
    expect(await harness.run(2)).toBe('0');
  });
});

describe('rotation', () => {
  test('lines added to the old file after the new one began are read', async () => {
    const { harness, live } = setUp(block(0));
    await harness.run();
    renameSync(live, `${live}.1`);
    writeFileSync(live, block(1));
    await harness.run();
    appendFileSync(`${live}.1`, block(2));
    expect(await harness.run()).toBe('0 1 2');
  });

  test('a copy that is not yet truncated, and a gzip that is half written, are left alone', async () => {
    const { harness, live } = setUp(block(0) + withoutEnd(1));
    await harness.run();
    copyFileSync(live, `${live}.1`);
    await harness.run();
    truncateSync(live);
    writeFileSync(`${live}.1.gz`, gzipSync(readFileSync(`${live}.1`)).subarray(0, 200));
    appendFileSync(live, block(1).slice(withoutEnd(1).length));
    expect([await harness.run(), harness.messages]).toEqual(['0 1', []]);
  });

  test('files that begin with the same banner are told apart', async () => {
    const banner = 'the same banner\n'.repeat(100);
    const { harness, live } = setUp(banner + block(0));
    await harness.run();
    renameSync(live, `${live}.1`);
    writeFileSync(live, banner + block(1) + block(2));
    expect([await harness.run(), harness.messages]).toEqual(['0 1 2', []]);
  });

  test.each([
    ['shorter than the saved offset', block(0) + block(1)],
    ['as long, with other lines', block(0) + block(1) + block(4) + block(5)],
  ])('a file that is now %s is read again, with a warning', async (_name, content) => {
    const { harness, live } = setUp(block(0) + block(1) + block(2));
    await harness.run();
    writeFileSync(live, content);
    await harness.run();
    appendFileSync(live, block(3));
    expect(await harness.run()).toMatch(/^0 1 2 (4 5 )?3$/);
    expect(harness.messages).toEqual([expect.stringContaining('truncated or rewritten')]);
  });

  test('a writer that does not append leaves a hole after truncation, which is skipped', async () => {
    const { harness, live } = setUp(block(0));
    await harness.run();
    copyFileSync(live, `${live}.1`);
    writeFileSync(live, '\0'.repeat(50_000) + block(1));
    await harness.run();
    writeFileSync(`${live}.1.gz`, gzipSync(readFileSync(live) + block(2)));
    renameSync(`${live}.1`, `${live}.2`);
    writeFileSync(live, '\0'.repeat(90_000) + block(3));
    harness.restart();
    expect([await harness.run(), harness.messages]).toEqual(['0 1 2 3', []]);
  });

  test('gzips that begin with the same banner lose nothing', async () => {
    const file = (index) => 'the same banner\n'.repeat(100) + block(index);
    const { harness, live } = setUp(file(0));
    await harness.run();
    harness.follower.save();
    for (const index of [0, 1]) writeFileSync(`${live}.${2 - index}.gz`, gzipSync(file(index)));
    writeFileSync(live, file(2));
    harness.restart();
    expect(await harness.run()).toBe('0 1 2');
  });

  test('a named file, and a link to it, bring their rotations along', async () => {
    const directory = scratch({
      'real/0.log.20240101-000000.gz': gzipSync(block(0)),
      'real/0.log': block(1),
      'real/other.log': block(2),
    });
    symlinkSync(join(directory, 'real/0.log'), join(directory, 'link.log'));
    expect(await new Harness(directory, [join(directory, 'link.log')]).run()).toBe('0 1');
  });

  test('a glob finds files that appear later', async () => {
    const directory = scratch();
    const harness = new Harness(directory, [join(directory, 'pods/*_api-*/*/*.log')]);
    await harness.run();
    mkdirSync(join(directory, 'pods/ns_api-a_1/api'), { recursive: true });
    writeFileSync(join(directory, 'pods/ns_api-a_1/api/0.log'), block(0));
    expect(await harness.run()).toBe('0');
  });
});

describe('files that are deleted unread are reported and counted', () => {
  test('during an outage that has filled the spool', async () => {
    const { harness, live } = setUp(block(0), 'api.log', TINY_SPOOL);
    harness.answer = DOWN;
    await harness.run();
    appendFileSync(live, block(1));
    await harness.run();
    expect(harness.counts.bytesBehind).toBe(harness.counts.spoolBytes + block(1).length);
    writeFileSync(live, block(2));
    harness.answer = UP;
    expect([await harness.run(8), harness.counts.filesLost]).toEqual(['0 2', 1]);
    expect(harness.messages.join()).toContain(`${block(1).length} bytes unread`);
  });

  test('after a stop during such an outage', async () => {
    const { harness, live } = setUp(block(0), '0.log', TINY_SPOOL);
    harness.answer = DOWN;
    await harness.run();
    writeFileSync(live.replace('0.log', '1.log'), block(1));
    await harness.run();
    harness.follower.save();
    rmSync(live.replace('0.log', '1.log'));
    harness.answer = UP;
    harness.restart();
    expect([await harness.run(), harness.counts.filesLost]).toEqual(['0', 1]);
  });

  test('while stopped', async () => {
    const { harness, live } = setUp(block(0));
    await harness.run();
    harness.follower.save();
    writeFileSync(live, block(2));
    harness.restart();
    expect([await harness.run(), harness.counts.filesLost]).toEqual(['0 2', 1]);
  });
});

describe('a refusal', () => {
  test.each(['other', 'content', 'size'])('that an empty request gets too (%s) keeps the spans', async (about) => {
    const { harness } = setUp(block(0));
    harness.answer = () => ({ kind: 'refused', about, cause: 'no' });
    await harness.run(30);
    expect([harness.status.troubles, harness.counts.spansRejected]).toEqual([
      [expect.stringContaining('refuses: no')],
      0,
    ]);
    harness.follower.save();
    harness.answer = UP;
    harness.restart();
    expect(await harness.run()).toBe('0');
  });

  test('of one span sets that span aside, and stops nothing', async () => {
    const { harness } = setUp(block(0) + printBlock(request(1, { items: [step('bad', 0, 1)] })) + block(2));
    harness.answer = (spans) =>
      spans.some(({ name }) => name === 'bad') ? { kind: 'refused', about: 'content', cause: 'no' } : undefined;
    expect(await harness.run(1)).toBe('0 1 2');
    expect(harness.counts).toMatchObject({ spansSent: 7, spansRejected: 1 });
    expect(spansOfLines(readFileSync(join(harness.stateDirectory, 'rejected.jsonl'), 'utf8'))).toMatchObject([
      { name: 'bad' },
    ]);
  });

  test('is only counted while the span cannot be set aside, or the file is at its cap', async () => {
    const { harness, live } = setUp(block(0));
    const rejects = join(harness.stateDirectory, 'rejected.jsonl');
    harness.answer = (spans) => (spans.length > 0 ? { kind: 'refused', about: 'content', cause: 'no' } : undefined);
    mkdirSync(rejects);
    await harness.run();
    expect([harness.counts.spansRejected, harness.status.troubles.length]).toEqual([3, 0]);
    expect(harness.messages).toEqual([expect.stringMatching(/cannot write .* only counted/)]);
    appendFileSync(live, block(1));
    rmSync(rejects, { recursive: true });
    writeFileSync(rejects, Buffer.alloc(32 * 1024 * 1024));
    await harness.run(6);
    expect([harness.counts.spansRejected, harness.messages.join().includes('is full')]).toEqual([6, true]);
  });

  test('of part of a batch is counted and not sent again', async () => {
    const { harness } = setUp(block(0));
    let requests = 0;
    harness.answer = () => ++requests && { kind: 'partial', rejected: 1, cause: 'old' };
    await harness.run(10);
    expect([requests, harness.counts.spansSent, harness.counts.spansRejected]).toEqual([1, 2, 1]);
  });
});

describe('state', () => {
  test('spares a restart from sending anything again', async () => {
    const { harness, live } = setUp(block(0));
    await harness.run();
    harness.restart();
    appendFileSync(live, block(1));
    expect(await harness.run()).toBe('0 1');
  });

  test('keeps the banner that a dump stands under, as of the block that is unfinished', async () => {
    const banner = (name) => `==== START logs for container ${name} of pod monitoring/${name}-1 ====\n`;
    const { harness, live } = setUp(banner('first') + block(0));
    for (const more of [withoutEnd(1), block(1).slice(withoutEnd(1).length) + banner('second'), block(2), '']) {
      await harness.run(1);
      harness.follower.save();
      harness.restart();
      appendFileSync(live, more);
    }
    const roots = harness.delivered.filter((span) => !span.parentSpanContext);
    expect(roots.map(({ resource }) => resource.attributes['k8s.pod.name'])).toEqual([
      'first-1',
      'first-1',
      'second-1',
    ]);
  });

  test.each(['', '{"version":1,"paths":[],"logs":[{"path":7}]}', '[]'])(
    'that is damaged (%j) is set aside',
    async (content) => {
      const { harness, statePath } = setUp(block(0));
      writeFileSync(statePath, content);
      harness.restart();
      expect([await harness.run(), readFileSync(`${statePath}.damaged`, 'utf8')]).toEqual(['0', content]);
      expect(harness.messages).toEqual([expect.stringContaining('damaged')]);
    },
  );

  test('that cannot be saved is reported, and saved when it can be', async () => {
    const { harness, statePath } = setUp(block(0));
    mkdirSync(`${statePath}.tmp`);
    expect([await harness.run(), harness.status.troubles]).toEqual(['0', [expect.stringContaining('cannot save')]]);
    rmSync(`${statePath}.tmp`, { recursive: true });
    await harness.run();
    harness.restart();
    expect([await harness.run(), harness.status.troubles]).toEqual(['0', []]);
  });

  test('moves past ordinary lines, whatever they look like', async () => {
    const { harness } = setUp('Starting up\nname, value\nready\n{\n  "a": 1\n}\n');
    await harness.run();
    expect(harness.counts.bytesBehind).toBe(0);
  });

  test('forgets files that are gone', async () => {
    const { harness, live, statePath } = setUp();
    for (let index = 0; index < 20; index++) {
      writeFileSync(`${live}-${index}`, block(index));
      await harness.run();
      rmSync(`${live}-${index}`);
    }
    await harness.run(11);
    expect([harness.counts.blocksRead, harness.counts.filesLost, JSON.parse(readFileSync(statePath)).logs]).toEqual([
      20,
      0,
      [],
    ]);
  });
});

test.each([true, false])(
  "a block in local time gets the zone that its file's time shows (--join: %s)",
  async (joins) => {
    const { harness, live } = setUp(block(0), 'api.log', { join: joins });
    const writtenMs = request(0).startMs + 1000 - 2 * 3_600_000;
    utimesSync(live, new Date(writtenMs), new Date(writtenMs));
    await harness.run(5);
    expect(harness.delivered[0].startTime[0]).toBe(Math.floor(request(0).startMs / 1000) - 7200);
  },
);
