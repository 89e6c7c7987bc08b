import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { tarGz } from '../support/archives.js';
import { EXAMPLE, klogtrace, scratch } from '../support/processes.js';

/** Too long for a tar header's own field. */
const POD = `log/pods/kube-system_kube-apiserver-${'n'.repeat(90)}_0a1b/kube-apiserver`;
const LINK = `log/containers/kube-apiserver-${'n'.repeat(90)}_kube-system_kube-apiserver-${'f'.repeat(64)}.log`;

test.each(['tar -cf', 'tar --format=pax -czf', 'tar --dereference -czf', 'zip -qr', 'zip -qr --symlinks -fz'])(
  'what %s makes of a pod-log tree gives the spans of the tree',
  async (command) => {
    const [program, ...flags] = command.split(' ');
    const text = readFileSync(EXAMPLE);
    const cwd = scratch({
      [`${POD}/0.log.20240101-000000.gz`]: gzipSync(text.subarray(0, 30_000)),
      [`${POD}/0.log`]: text.subarray(30_000),
    });
    mkdirSync(join(cwd, 'log/containers'));
    symlinkSync(`../../${POD}/0.log`, join(cwd, LINK));
    execFileSync(program, [...flags, 'bundle.out', 'log'], { cwd });
    const tree = await klogtrace(['convert', 'log'], { cwd });
    expect(tree.stderr).toContain('183 blocks');
    expect(await klogtrace(['convert', 'bundle.out'], { cwd })).toMatchObject({ code: 0, stdout: tree.stdout });
  },
);

test('a tar past the limit of entries is refused before any of it is converted', async () => {
  const empty = Array.from({ length: 100_000 }, (_, index) => [`${index}`, '']);
  const cwd = scratch({ 'many.tgz': tarGz([['api.log', readFileSync(EXAMPLE)], ...empty]) });
  expect(await klogtrace(['convert', 'many.tgz'], { cwd })).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('limit of 100,000 entries'),
  });
});
