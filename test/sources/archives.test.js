import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toOtlpJson } from '../../src/index.ts';
import { EntryAllowance } from '../../src/sources/archives/archive.ts';
import { openTar } from '../../src/sources/archives/tar.ts';
import { tar, tarGz, zip } from '../support/archives.js';
import { call } from '../support/call.js';
import { printBlock } from '../support/go-printer.js';
import { inChunks, request } from '../support/models.js';
import { scratch } from '../support/processes.js';
import { read } from '../support/read.js';

const blocks = (...indexes) => indexes.map((index) => printBlock(request(index))).join('');
const readAs = (name, bytes) => read({ paths: [join(scratch({ [name]: bytes }), name)] });
const kindsOf = ({ problems }) => problems.map(({ kind }) => kind);

const API = 'var/log/pods/kube-system_api-a_0a1b/api';
const LINK = `var/log/containers/api-a_kube-system_api-${'f'.repeat(64)}.log`;
const [OLDEST, OLDER, LIVE] = inChunks(blocks(0, 1, 2), [900]);
const TREE = [
  [`${API}/0.log`, LIVE],
  [`${API}/0.log.20240101-000000.gz`, gzipSync(OLDEST)],
  [`${API}/0.log.20240102-000000`, OLDER],
  ['var/log/pods/kube-system_api-b_0c1d/api/0.log', blocks(3)],
  ['var/log/empty.log', ''],
  ['var/log/kubelet.log', blocks(4)],
];

describe.each(Object.entries({ tar, tarGz, zip }))('%s', (_name, pack) => {
  test('gives the bytes that its tree does, in whatever order it lists it', async () => {
    const expected = toOtlpJson((await read({ paths: [scratch(Object.fromEntries(TREE))] })).spans);
    expect(expected).toContain('"k8s.pod.uid"');
    const orders = fc.shuffledSubarray(TREE, { minLength: TREE.length });
    const property = fc.asyncProperty(orders, async (entries) => {
      const { spans, problems } = await readAs('bundle', pack(entries));
      expect([toOtlpJson(spans), problems]).toEqual([expected, []]);
    });
    await fc.assert(property, { seed: 1, numRuns: 8 });
  });

  test('is found in a directory, in a pipe and in other archives', async () => {
    const inner = pack([['./api.log', blocks(0)]]);
    const directory = scratch({
      'a/one': inner,
      'b.zip': zip([['two', tarGz([['three', pack([['x', blocks(1)]])]])]]),
    });
    const { traces, problems } = await read({ paths: [directory] });
    const files = traces.map(({ position }) => position.file.slice(directory.length));
    expect([files, problems]).toEqual([['/a/one/api.log', '/b.zip/two/three/x'], []]);
    expect((await read(inChunks(gzipSync(inner), [700]))).traces).toHaveLength(1);
  });

  test('has links that stay inside it, and a file is read once', async () => {
    const secret = join(scratch({ secret: blocks(9) }), 'secret');
    const links = [
      [LINK, { link: `/${API}/0.log` }],
      ['up', { link: 'var/log' }],
      ['out', { link: secret }],
      ['../self', { link: 'self' }],
    ];
    const result = await readAs('bundle', pack([...links, ...TREE]));
    expect(result.traces.map(({ origin }) => origin.podUid)).toEqual(['0a1b', '0a1b', '0a1b', '0c1d', undefined]);
    expect(kindsOf(result)).toEqual(['dead-link', 'dead-link']);
  });
});

test.each(['PK\x07\x08', 'PK00'])('a split zip of one part, which begins with %j, is read', async (lead) => {
  const { traces, problems } = await readAs('bundle', zip([['api.log', blocks(0)]], { lead }));
  expect([traces.length, problems]).toEqual([1, []]);
});

test("a tar's hard link gives its file a second name", async () => {
  const entries = [
    ['z.log', blocks(0)],
    [`${API}/0.log`, { hardLink: 'z.log' }],
  ];
  expect((await readAs('a.tar', tar(entries))).traces).toMatchObject([{ origin: { pod: 'api-a' } }]);
});

test.each([1, 301, 512, 4000])('tars that follow each other are all read, in chunks of %i', async (size) => {
  const tars = [0, 1, 2].map((index) => tar([[`${index}.txt`, blocks(index)]]));
  const { traces, problems } = await read(
    inChunks(Buffer.concat([tars[0], tars[1], Buffer.alloc(5120), tars[2]]), [size]),
  );
  expect([traces.length, problems]).toEqual([3, []]);
});

test('a tar is read again only for a file that there was no room to hold', async () => {
  const large = Buffer.alloc(33 * 1024 * 1024, 'b');
  const contents = [large, large, Buffer.from('c'), Buffer.from('d')];
  const bytes = tar(contents.map((content, index) => [`${index}`, content]));
  let passes = 0;
  async function* open() {
    passes++;
    for (let at = 0; at < bytes.length; at += 2 ** 20) yield bytes.subarray(at, at + 2 ** 20);
  }
  const { members, needsOwnOrder, close } = await openTar(open, new EntryAllowance());
  const passesAfter = [];
  for (const index of [3, 2, 0, 1]) {
    const chunks = [];
    for await (const chunk of members[index].open()) chunks.push(chunk);
    expect(Buffer.concat(chunks).equals(contents[index])).toBe(true);
    passesAfter.push(passes);
  }
  await close();
  expect([needsOwnOrder, passesAfter]).toEqual([true, [2, 2, 2, 3]]);
});

describe('damage is named, and what came before it is read', () => {
  const entries = [0, 1, 2].map((index) => [`${index}.txt`, blocks(index)]);
  const changed = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);
  const third = tar(entries.slice(0, 2)).length - 1024;
  const checksumAt = zip(entries).lastIndexOf('PK\x01\x02') + 16;
  test.each([
    ['a tar cut between files', tar(entries).subarray(0, third), 2, 'cut short'],
    ['a tar cut in a file', tar(entries).subarray(0, third + 530), 2, 'cut short'],
    ['a cut tar.gz', tarGz(entries).subarray(0, -6), 3, 'cut short'],
    ['a bad tar header', changed(tar(entries), third + 1), 2, 'damaged'],
    ['a cut zip', zip(entries).subarray(0, -30), 0, 'zip -FF'],
    ['a wrong checksum', changed(zip(entries), checksumAt), 3, 'checksum'],
    ['an encrypted zip', zip(entries, { flags: 1 }), 0, 'encrypted'],
    ['a spreadsheet', zip([['[Content_Types].xml', '<a/>'], ...entries]), 0, 'save it as CSV'],
  ])('%s', async (_name, bytes, count, message) => {
    const { traces, problems } = await readAs('bundle', bytes);
    expect(traces).toHaveLength(count);
    expect(problems[0]).toMatchObject({ kind: 'unreadable', message: expect.stringContaining(message) });
  });
});

test('an archive past the limit of nesting is refused, and those around it are read', async () => {
  const nest = (inner, index) =>
    zip([
      ['a.log', blocks(index)],
      ['inner', inner],
    ]);
  const { traces, problems } = await readAs('a.zip', [1, 2, 3].reduce(nest, tar([['a.log', blocks(0)]])));
  expect(traces).toHaveLength(3);
  expect(problems).toMatchObject([{ kind: 'limit', message: expect.stringContaining('limit of 3 archives') }]);
});

test('entries count across nested archives, and a zip is refused by the number that it states', async () => {
  const claiming = (count) => {
    const bytes = zip([['a.log', 'text']]);
    bytes.writeUInt16LE(count, bytes.length - 12);
    return bytes;
  };
  const { problems } = await readAs('a.tar', tar(['a', 'b'].map((name) => [name, claiming(60_000)])));
  expect(problems).toMatchObject([
    { kind: 'unreadable' },
    { kind: 'limit', message: expect.stringContaining('100,000') },
  ]);
});

test('text that has "ustar" where a tar does is text', async () => {
  const { traces, problems } = await readAs('a.log', `${'m'.padStart(257)}ustard\n${blocks(0)}`);
  expect([traces.length, problems]).toEqual([1, []]);
});

describe('where nothing could be read, the report does not say that nothing was slow', () => {
  const xz = Buffer.from('\xfd7zXZ\0\0', 'latin1');
  test.each([
    ['a directory', { 'api.log.xz': xz }],
    ['an archive', { 'a.tar': tar([['api.log.xz', xz]]) }],
  ])('%s of files in another compression', async (_name, files) => {
    const directory = scratch(files);
    await expect(call(['report', directory])).rejects.toThrow('not all could be read');
    const { code, stderr } = await call(['convert', directory]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/api\.log\.xz: .*xzcat\n.*nothing could be read/)]);
  });

  test('such files beside others that are no logs', async () => {
    const { stdout } = await call(['report', scratch({ 'api.log.xz': xz, 'pods.yaml': 'items: []' })]);
    expect(stdout).toMatch(/^Nothing is wrong in what could be read, but 1 packed file/);
  });

  test('an empty directory', async () => {
    expect((await call(['report', scratch()])).stdout).toMatch(/^There was nothing to read/);
  });
});
