import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { klogtrace, scratch } from '../support/processes.js';

/** With no kubectl to run, nothing here can reach a cluster. */
const withoutKubectl = (args, cwd = scratch()) => klogtrace(args, { cwd, env: { PATH: cwd } });

test.each(['collect', 'report', 'top', 'convert', 'send'])('%s says that kubectl is missing', async (command) => {
  const cwd = scratch();
  const stderr = expect.stringMatching(/^klogtrace: kubectl is not on PATH\. Install it/);
  expect(await withoutKubectl([command, '--context', 'prod'], cwd)).toEqual({ code: 1, stdout: '', stderr });
  expect(readdirSync(cwd)).toEqual([]);
});

test.each([
  ['report --context prod a.log', 2, 'in place of PATHs'],
  ['collect bundle.tar.gz', 2, 'To name the bundle: -o bundle.tar.gz'],
  ['collect -o -', 2, 'needs the name of a file'],
  ['collect -o a.log', 2, 'would overwrite a log'],
  ['collect -o nowhere/b.tar.gz', 1, 'cannot write nowhere/b.tar.gz: no such file'],
  ['collect --pods Shop', 2, 'Give NAMESPACE, NAMESPACE/NAME or'],
  ['collect --max-size 10', 2, 'Give a size above zero with its unit'],
  ['collect --sample-for 0s', 2, 'Give a time above zero'],
  ['collect --since 2099-01-01', 2, '--since is in the future'],
])('%s is refused before any call', async (line, code, words) => {
  const result = await withoutKubectl(line.split(' '), scratch({ 'a.log': 'a' }));
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(words) });
});
