import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LogParser } from '../../src/read/log-parser.ts';
import { asShownBy, printBlock } from '../support/go-printer.js';
import { modelsFor, nested, request, SEED, step } from '../support/models.js';
import { idOf, log, outline, parse } from '../support/read.js';

const linesOf = (text) => text.trimEnd().split('\n');
const row = (second) => (line) => `"7/10/2024, 3:29:${second}.000 AM","${line.replaceAll('"', '""')}",api-a`;
const table = (rows) => log('TimeGenerated [UTC],Message,PodName', ...rows);
const orders = (rows) => fc.shuffledSubarray(rows, { minLength: rows.length });
const essence = ({ spans, problems }) => [
  spans.map((span) => [idOf(span), span.startTime, span.endTime]).sort(),
  problems,
];

const ITEMS = [
  step('decoded', 0, 20),
  nested('Call mutating webhook', 21, 90),
  nested('GuaranteedUpdate etcd3', 100, 590, [step('prepared', 101, 200), step('Txn call completed', 200, 590)]),
  step('written', 590, 600),
];
const WARNING = 'W0710 03:29:26.000000       1 a.go:1] something else';

describe('an export whose times tie', () => {
  test.each(['C', 'E', 'F'])('gives the blocks of dialect %s, in any order of its rows', (dialect) => {
    const text = [0, 1].map((index) => printBlock(asShownBy(request(index, { items: ITEMS }), dialect), dialect));
    const rows = [...linesOf(text.join('')), WARNING].map(row(26));
    const expected = essence(parse([table(rows)]));
    const property = fc.property(orders(rows), (shuffled) => {
      expect(essence(parse([table(shuffled)]))).toEqual(expected);
    });
    fc.assert(property, { seed: SEED, numRuns: 150 });
  });

  test('gives a block that was written across two seconds, oldest or newest first', () => {
    const lines = linesOf(printBlock(request(0, { items: ITEMS })));
    const [early, late] = [lines.slice(0, 3).map(row(25)), lines.slice(3).map(row(26))];
    const expected = essence(parse([table([...early, ...late])]));
    const property = fc.property(orders(early), orders(late), (a, b) => {
      expect(essence(parse([table([...a, ...b])]))).toEqual(expected);
      expect(essence(parse([table([...b, ...a])]))).toEqual(expected);
    });
    fc.assert(property, { seed: SEED, numRuns: 100 });
  });

  test.each(['D', 'F'])('leaves any block of dialect %s as it is when its rows are in order', (dialect) => {
    const property = fc.property(modelsFor(dialect), (models) => {
      const text = models.map((model) => printBlock(asShownBy(model, dialect), dialect)).join('');
      expect(essence(parse([table(linesOf(text).map(row(26)))]))).toEqual(essence(parse([text])));
    });
    fc.assert(property, { seed: SEED, numRuns: 60 });
  });

  test('marks a block in which a step could be of either of two calls', () => {
    const call = (name, from, to) => nested(name, from, to, [step('Request completed', from, to)]);
    const text = printBlock(request(0, { items: [call('a', 10, 500), call('b', 20, 300)] }));
    const [header, a, aDone, b, bDone, end] = linesOf(text);
    const { traces } = parse([table([header, end, bDone, a, b, aDone].map(row(26)))]);
    expect(traces.map(({ root, incomplete }) => [outline(root), incomplete])).toEqual([
      [outline(parse([text]).traces[0].root), true],
    ]);
  });

  test('counts a block that it lists twice once', () => {
    const rows = linesOf(printBlock(request(0, { items: ITEMS }))).map(row(26));
    expect(essence(parse([table([...rows, ...rows])]))).toEqual(essence(parse([table(rows)])));
  });

  test('holds a live block for a second, and a restart would read it again', () => {
    const records = [];
    const parser = new LogParser({ name: 'log' }, { onProblem() {} }, (record) => records.push(record));
    const record = (message) => JSON.stringify({ timestamp: 1720582166021, message });
    parser.beginFile('log');
    parser.write(Buffer.from(log(...linesOf(printBlock(request(0))).map(record))));
    parser.expire(0);
    expect([records.length, parser.resumePoint.line]).toEqual([0, 1]);
    parser.expire(1000);
    expect([records.length, parser.resumePoint.line]).toEqual([1, 5]);
  });
});

describe('each server is a writer of its own', () => {
  const [a, b] = [0, 1].map((index) => linesOf(printBlock({ ...request(index), number: '7' })));
  const interleaved = (write) => a.flatMap((line, index) => [write('aaaaaaaa', line), write('bbbbbbbb', b[index])]);
  const envelope = (id, message) =>
    JSON.stringify({ logStream: `kube-apiserver-${id}`, logEvents: [{ id: '1', message }] });
  test.each([
    ["Firehose's envelopes", interleaved(envelope).join('')],
    ['one envelope on each line', log(...interleaved(envelope))],
    ['talosctl', log(...interleaved((id, line) => `node-${id}: ${line}`))],
  ])('in %s', (_name, text) => {
    const { traces } = parse([text]);
    expect(traces.map(({ writer, incomplete }) => [/a{8}|b{8}/.exec(writer)?.[0], incomplete])).toEqual([
      ['aaaaaaaa', false],
      ['bbbbbbbb', false],
    ]);
  });
});

test("a Log Analytics table in JSON gives its rows' blocks, by the names of its columns", () => {
  const text = printBlock(request(0, { items: ITEMS }));
  const columns = ['TimeGenerated', 'Message'].map((name) => ({ name, type: 'string' }));
  const rows = linesOf(text).map((line) => ['2024-07-10T03:29:26Z', line]);
  const exported = parse([JSON.stringify({ tables: [{ name: 'PrimaryResult', columns, rows }] })]);
  expect(exported.spans).toHaveLength(7);
  expect(essence(exported)).toEqual(essence(parse([text])));
});
