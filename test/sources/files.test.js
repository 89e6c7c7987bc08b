import { linkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readTraces, toOtlpJson } from '../../src/index.ts';
import { printBlock, printEntry } from '../support/go-printer.js';
import { inChunks, request, step } from '../support/models.js';
import { scratch } from '../support/processes.js';
import { read } from '../support/read.js';
import { WRAPPERS } from '../support/wrappers.js';

const block = (index) => printBlock(request(index));
const blocks = (count) => Array.from({ length: count }, (_, index) => block(index)).join('');
const numbersOf = ({ traces }) => traces.map(({ number }) => (number - 1e9) / 7919);
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe.each(['plain', 'cri', 'docker', 'eks document', 'gke csv'])(
  'a %s log gives the clean result when saved',
  (wrapper) => {
    const entries = [printEntry(request(0)), printEntry(request(1, { items: [step('µ é', 0, 0.04)] }), 'C')];
    const text = WRAPPERS[wrapper].wrap(entries).replaceAll('\r', '');
    test.each([
      ['with CRLF', text.replaceAll('\n', '\r\n')],
      ['with a BOM', `\ufeff${text}`],
      ['by PowerShell', utf16(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
      ['as UTF-16 without a BOM', utf16(text)],
      ['as big-endian UTF-16', utf16(`\ufeff${text}`).swap16()],
      ['gzipped', gzipSync(text)],
      ['gzipped in two members', Buffer.concat([gzipSync(text.slice(0, 700)), gzipSync(text.slice(700))])],
      ['after the hole that truncation left', Buffer.concat([Buffer.alloc(9000), Buffer.from(text)])],
      ['under a title', `$ kubectl logs api, from Tuesday\n\n${text}`],
      ['with blank lines', text.replaceAll('\n', '\n\n')],
      ['without its last newline', text.trimEnd()],
      ['after invalid UTF-8', Buffer.concat([Buffer.from('caf\xe9 \xff\xc3\n', 'latin1'), Buffer.from(text)])],
    ])('%s', async (_name, bytes) => {
      const saved = await read(inChunks(bytes, [1, 2, 301]));
      expect(saved.problems).toEqual([]);
      expect(saved.spans).toHaveLength(5);
      expect(toOtlpJson(saved.spans)).toBe(toOtlpJson((await read(text)).spans));
    });
  },
);

test.each([
  ['UTF-16, as PowerShell appends it', utf16(block(1).replaceAll('\n', '\r\n'))],
  ['a file with a BOM', Buffer.from(`\ufeff${block(1)}`)],
  ['lines in colour', Buffer.from(block(1).replace(/^.+$/gm, '\x1b[1;31m$&\x1b[0m\x1b[K'))],
])('a log may go on with %s', async (_name, bytes) => {
  const { spans } = await read(Buffer.concat([Buffer.from(block(0) + 'filler\n'.repeat(1000)), bytes]));
  expect(toOtlpJson(spans)).toBe(toOtlpJson((await read(blocks(2))).spans));
});

test('a micro sign survives being re-encoded', async () => {
  const text = printBlock(request(0, { items: [step('s', 0, 0.04)] }), 'C');
  for (const bytes of [Buffer.from(text, 'latin1'), text.replaceAll('µ', 'Âµ')]) {
    expect((await read(bytes)).traces[0].root.children[0].end).toBe(40_000);
  }
});

test.each([
  [['0.log.20240101-000000.gz', '0.log.20240102-000000', '0.log']],
  [['api.log.10.gz', 'api.log.2', 'api.log']],
  [['api-20240101-000000.log', 'api-20240102-000000.log', 'api.log']],
])('rotations %j are one stream, even when cut in the middle of a line', async (names) => {
  const parts = inChunks(blocks(3), [900]);
  const directory = scratch(
    Object.fromEntries(
      names.map((name, index) => [name, name.endsWith('.gz') ? gzipSync(parts[index]) : parts[index]]),
    ),
  );
  const result = await read({ paths: names.toReversed().map((name) => join(directory, name)) });
  expect(parts).toHaveLength(3);
  expect([numbersOf(result), result.traces.some(({ incomplete }) => incomplete)]).toEqual([[0, 1, 2], false]);
});

test("a must-gather's rotations, which are still in CRI, run on into its current log", async () => {
  const lines = WRAPPERS.cri.wrap([0, 1, 2, 3].map((index) => printEntry(request(index)))).split(/(?<=\n)/);
  const logs = 'namespaces/openshift/pods/api-a/api/api/logs';
  const directory = scratch({
    [`${logs}/rotated/0.log.20240101-000000.gz`]: gzipSync(lines.slice(0, 6).join('')),
    [`${logs}/rotated/0.log.20240102-000000`]: lines.slice(6, 10).join(''),
    [`${logs}/current.log`]: lines.slice(10).join('').replaceAll(' stderr F', ''),
  });
  const result = await read({ paths: [directory] });
  expect([numbersOf(result), result.traces.some(({ incomplete }) => incomplete)]).toEqual([[0, 1, 2, 3], false]);
});

test('a directory is walked once, whatever its links, and binary files are passed over', async () => {
  const directory = scratch({
    'a/one.log': `${block(0)}Trace[9\n`,
    'b/two.log': block(1),
    'b/core': Buffer.from([1, 0, 2, 0, 0, 3]),
  });
  symlinkSync(directory, join(directory, 'a/up'));
  symlinkSync(join(directory, 'a/one.log'), join(directory, 'link.log'));
  symlinkSync('self', join(directory, 'self'));
  symlinkSync('gone', join(directory, 'dead'));
  linkSync(join(directory, 'a/one.log'), join(directory, 'hard.log'));
  const result = await read({ paths: [directory, join(directory, '*/t*.log')] });
  expect(numbersOf(result)).toEqual([0, 1]);
  expect(result.problems.map(({ kind }) => kind)).toEqual(['dead-link', 'unused-line', 'binary']);
});

test.each([
  [
    'pods/kube-system_api-a_0a1b/api/0.log.20240101-000000',
    { service: 'api', namespace: 'kube-system', pod: 'api-a', podUid: '0a1b' },
  ],
  [
    `containers/api-a_kube-system_api-${'f'.repeat(64)}.log`,
    { service: 'api', namespace: 'kube-system', pod: 'api-a' },
  ],
  [
    'namespaces/openshift/pods/api-a/api/api/logs/current.log',
    { service: 'api', namespace: 'openshift', pod: 'api-a' },
  ],
  ['coredns.log.2', { service: 'coredns' }],
])('the path %s names the writer', async (path, origin) => {
  const text = printBlock(request(0, { name: 'Reflector ListAndWatch' }));
  const { traces } = await read({ paths: [scratch({ [path]: text })] });
  expect(traces[0].origin).toMatchObject(origin);
});

test.each([
  ['zstd', Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 1])],
  ['a binary file', Buffer.from([1, 0, 2, 0, 0, 3])],
])('%s that is named is called what it is', async (description, content) => {
  const { problems } = await read({ paths: [join(scratch({ file: content }), 'file')] });
  expect(problems).toMatchObject([{ kind: 'unreadable', message: expect.stringContaining(description) }]);
});

test('a cut gzip gives what came before the cut', async () => {
  const whole = gzipSync(blocks(300));
  const { traces, problems } = await read(whole.subarray(0, -30));
  expect(traces.length).toBeGreaterThan(295);
  expect(problems.find(({ kind }) => kind === 'unreadable').message).toContain('cut short');
});

test('a Loki answer too long to hold at once keeps its blocks whole, newest first', async () => {
  // Three lines each, so that one lies across the 10,000th.
  const models = Array.from({ length: 3400 }, (_, index) => request(index, { items: [step('s', 0, 600)] }));
  const { traces, spans } = await read(WRAPPERS['loki document'].wrap(models.map((model) => printEntry(model))));
  expect([traces.length, spans.length]).toEqual([3400, 6800]);
});

test('a cut JSON document gives the records before the cut', async () => {
  const text = WRAPPERS['eks document'].wrap([0, 1].map((index) => printEntry(request(index))));
  const { traces } = await read(text.slice(0, text.lastIndexOf('Txn call')));
  expect(traces.map(({ incomplete }) => incomplete)).toEqual([false, true]);
});

test('without a handler, the library gives the rest and then throws', async () => {
  const directory = scratch({ 'a.log': block(0) });
  const traces = readTraces([join(directory, 'missing.log'), join(directory, 'a.log')]);
  expect((await traces.next()).value.number).toBe(request(0).number);
  await expect(traces.next()).rejects.toThrow(/missing\.log: no such file/);
});

test('the library takes bytes as they are, and refuses a filter that could keep nothing', async () => {
  const bytes = Buffer.from(block(0));
  expect((await readTraces(bytes).next()).value.number).toBe(request(0).number);
  await expect(readTraces(bytes, { since: new Date('soon') }).next()).rejects.toThrow(/since is not valid/);
  await expect(readTraces(bytes, { minDurationMs: Number.NaN }).next()).rejects.toThrow(/minDurationMs/);
});

test('since and until keep the blocks that were running', async () => {
  const at = (index, ms) => new Date(request(index).startMs + ms);
  expect(numbersOf(await read(blocks(5), { since: at(1, 500), until: at(3, 1) }))).toEqual([1, 2, 3]);
});
