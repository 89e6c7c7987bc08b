import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { advice, code, codeBlock, list, prose, table } from '../../src/report/markdown/syntax.ts';
import { call } from '../support/call.js';
import { htmlOf, nodesIn, rowsOf, sectionsOf, textOf, treeOf } from '../support/markdown.js';
import { audited, failedWebhook, REFUSED, series } from '../support/plane.js';
import { EXAMPLE, ROOT, scratch } from '../support/processes.js';
import { bundleOf } from '../support/snapshots.js';

const FULL = join(ROOT, 'examples/chains/etcd-full');
const markdownOf = async (...args) => (await call(['report', '--markdown', ...args])).stdout;
const logOf = (entries) => entries.map(({ text }) => text).join('');
const wordsUnder = (tree, title) => sectionsOf(tree, title)[0].map(textOf).join('\n');

const HARMLESS_TYPES = 'root heading paragraph text inlineCode code list listItem table tableRow tableCell strong';

function expectOnlyText(markdown) {
  const nodes = nodesIn(treeOf(markdown));
  expect(HARMLESS_TYPES.split(' ')).toEqual(expect.arrayContaining([...new Set(nodes.map(({ type }) => type))]));
  // GitHub finds these in the text that is left once the Markdown is read.
  for (const { value } of nodes.filter(({ type }) => type === 'text'))
    expect(value).not.toMatch(/[@#$]|:[a-z]+:|GH-\d/);
  for (const { children: rows } of nodes.filter(({ type }) => type === 'table'))
    expect(new Set(rows.map(({ children }) => children.length)).size).toBe(1);
  expect(htmlOf(markdown)).not.toMatch(/<(?!\/?(?:h[123]|p|code|pre|ul|li|table|thead|tbody|tr|th|td|strong)\b)/);
}

describe('a postmortem', () => {
  test('has each section, and a summary that says what happened to whom', async () => {
    const tree = treeOf(await markdownOf(FULL));
    expect(tree.children.filter(({ type }) => type === 'heading').map(textOf)).toEqual([
      'Incident report',
      "Incident 1: etcd's database was full",
      'Summary',
      'Timeline',
      'Impact',
      'Chain of events',
      'Measured and inferred',
      'What the logs could not see',
      'Next steps',
      'About the logs',
    ]);
    expect(wordsUnder(tree, 'Summary')).toMatch(/^etcd's database was full from 13:34:33 .* 137 of 142 writes/);
    expect(wordsUnder(tree, 'Measured and inferred')).toMatch(/Measured: step 1.*Inferred: that one step led/);
    const times = rowsOf(sectionsOf(tree, 'Timeline')[0])
      .slice(1)
      .map(([from]) => from);
    expect(times).toEqual(times.toSorted());
    expect(times).toContain('13:34:33.449');
  });

  test('quotes each line with the place that has it', async () => {
    const quotes = nodesIn(treeOf(await markdownOf(FULL))).filter(({ type }) => type === 'code');
    const [, file, line] = /^(\S+):(\d+) {2}failed to renew lease/m.exec(quotes[1].value);
    expect(readFileSync(join(FULL, file), 'utf8').split('\n')[line - 1]).toContain('failed to renew lease');
  });

  test("counts each user's failures out of all its requests of that time", async () => {
    const failure = { status: 500, message: 'etcdserver: mvcc: database space exceeded' };
    const log = series(0, 400, 0.25, (second, isDown = second >= 40 && second < 60) =>
      audited(
        second,
        second % 1 === 0
          ? { user: 'ann', ...(isDown && failure) }
          : { user: 'bob', ...(isDown && second % 2 === 1.75 && failure) },
      ),
    );
    const tree = treeOf(await markdownOf(scratch({ 'audit.log': logOf(log) })));
    // Its 20 s touch 21 seconds of the clock.
    expect(rowsOf(sectionsOf(tree, 'Impact')[0]).slice(1)).toEqual([
      ['ann', '20 of 21', '0'],
      ['bob', '10 of 63', '0'],
      ['All', '30 of 84', '0'],
    ]);
  });

  test('without an audit log gives no total, and says what is missing', async () => {
    const tree = treeOf(await markdownOf(EXAMPLE));
    expect(sectionsOf(tree, 'Summary').length).toBeGreaterThan(1);
    expect(rowsOf(sectionsOf(tree, 'Impact')[0]).at(-1)).toEqual(['All', 'at least 12', '109']);
    expect(wordsUnder(tree, 'What the logs could not see')).toMatch(/No audit log covers.*No log of etcd covers/);
  });

  test('says that --since has cut it, and keeps a command in one piece', async () => {
    const markdown = await markdownOf(join(ROOT, 'examples/incidents/conversion'), '--since', '2026-01-01T00:00:00Z');
    expect(wordsUnder(treeOf(markdown), 'What the logs could not see')).toContain(
      'Nothing before 00:00:00 UTC on 1 Jan',
    );
    expect(markdown).toMatch(/: `kubectl get crd \S+ -o jsonpath='\{.spec.conversion\}'`\./);
  });

  test("leaves a sentence's own brackets outside a name", () => {
    expect(prose('The server (a.log), and f(x).')).toBe('The server (`a.log`), and `f(x)`.');
  });

  test('of a calm time says so', async () => {
    const tree = treeOf(await markdownOf(join(ROOT, 'examples/incidents/healthy')));
    expect(wordsUnder(tree, 'Incident report')).toContain('No incident did harm');
  });

  test('ends with the command for what could not be collected', async () => {
    const tree = treeOf(await markdownOf(bundleOf([{ unseen: 'metrics', reason: 'forbidden', user: 'ann' }])));
    expect(sectionsOf(tree, 'What could not be collected')[0].at(-1).value).toMatch(/^kubectl create .* --user=ann$/);
  });

  test('tells ten incidents in full, and the rest in a line each', async () => {
    const log = series(0, 15, 600, (second) =>
      failedWebhook(second, `hook-${second}.example`, REFUSED('192.0.2.1:443')),
    );
    const tree = treeOf(await markdownOf(scratch({ 'kube-apiserver.log': logOf(log) })));
    expect(sectionsOf(tree, 'Summary')).toHaveLength(10);
    expect(sectionsOf(tree, 'Other incidents')[0][0].children).toHaveLength(5);
  });

  test('keeps its summary to a chat message, however long the names', async () => {
    const message = `failed calling webhook "${'w.'.repeat(120)}example": EOF`;
    const log = series(0, 20, 1, (second) =>
      audited(second, { user: `${second % 5}${'-u1'.repeat(80)}`, status: 500, message }),
    );
    const [, summary] = /### Summary\n\n(.*)/.exec(await markdownOf(scratch({ 'audit.log': logOf(log) })));
    expect(summary.length).toBeLessThanOrEqual(1000);
    expect(summary).toContain('20 of 20');
  });

  test.each([['--json'], ['--trace', '1']])('cannot go with %s', async (...flags) => {
    expect((await call(['report', EXAMPLE, '--markdown', ...flags])).code).toBe(2);
  });
});

describe('log text stays text', () => {
  const PIECES = [
    ...'`|\\*_~[]()<>!#$&@:-+=. \n\r\t',
    ...[
      '```',
      '[a](https://a.example)',
      '![a](b)',
      '<img src=a>',
      '<!--',
      '@octocat',
      '#12',
      'GH-12',
      ':smile:',
      '[^1]',
    ],
    ...[
      'https://a.example',
      'www.a.example',
      'a@b.example',
      'a.com',
      '&lt;',
      '1.',
      '---',
      '\\|',
      'word',
      ': kubectl get',
    ],
  ];
  const hostile = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join(''));

  test('in a sentence, a heading, a list, a table and a quote', () => {
    const property = fc.property(hostile, (text) => {
      const blocks = [
        `## A ${prose(text)}`,
        `${prose(text)} a`,
        table(['A', 'B'], [[code(text), prose(text)]]),
        list([`${advice(`A: kubectl ${text}`)} a`, `${prose(text)} a`]),
        codeBlock([text]),
      ];
      expectOnlyText(blocks.join('\n\n'));
      expect(treeOf(blocks.join('\n\n')).children.map(({ type }) => type)).toEqual([
        'heading',
        'paragraph',
        'table',
        'list',
        'code',
      ]);
      if (!/[\n\r\t]/.test(text)) expect(textOf(treeOf(`a ${prose(text)} a`))).toBe(`a ${text.trim()} a`);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('in a whole report', async () => {
    const property = fc.asyncProperty(hostile, hostile, async (name, words) => {
      const message = `failed calling webhook "w${name}": ${words}`;
      const log = series(0, 8, 1, (second) => audited(second, { user: name, status: 500, message }));
      const markdown = await markdownOf(scratch({ [`${name.replace(/\//g, '')}a.log`]: logOf(log) }));
      expect(markdown).toContain('### Impact');
      expectOnlyText(markdown);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
