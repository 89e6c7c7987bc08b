import fc from 'fast-check';
import { expect, test } from 'vitest';
import { traceBlocks } from '../../src/parse/segments.ts';
import { LineScanner } from '../../src/read/line-scanner.ts';
import { MarkerSearch } from '../../src/read/marker-search.ts';
import { SEED } from '../support/models.js';

function linesOf(chunks, search, skim = () => false) {
  const lines = [];
  const scanner = new LineScanner(
    { early: search, later: search },
    { needsEveryLine: () => false, skim, onLine: (text, { line }) => lines.push([line, text]) },
  );
  for (const chunk of chunks) scanner.write(Buffer.from(chunk));
  return lines;
}

test('passes on the lines with a marker and no others, wherever a chunk ends', () => {
  const log = '{"level":"wa\nTrace[1]: END\nan ordinary line\ntrace.go:236] T\n';
  const search = new MarkerSearch(['Trace[', '] T\n']);
  for (let cut = 1; cut < log.length; cut++)
    expect(linesOf([log.slice(0, cut), log.slice(cut)], search)).toEqual([
      [2, 'Trace[1]: END'],
      [4, 'trace.go:236] T'],
    ]);
});

test('passes on no line that is skimmed, wherever a chunk ends', () => {
  const log = 'a fast URI\na slow URI\n';
  const skim = ({ text }) => text === 'a fast URI';
  for (let cut = 1; cut < log.length; cut++)
    expect(linesOf([log.slice(0, cut), log.slice(cut)], new MarkerSearch(['URI']), skim)).toEqual([[2, 'a slow URI']]);
});

test('finds the lines that a plain search does, however it is tuned', () => {
  const textOf = (letters, lengths) => fc.string({ unit: fc.constantFrom(...letters), ...lengths });
  const marker = fc.oneof(
    textOf('abcµ', { minLength: 1, maxLength: 6 }),
    textOf('abc', { minLength: 1, maxLength: 4 }).map((text) => `${text}\n`),
  );
  const logs = textOf('abcµxxx\n', { maxLength: 200, size: 'max' });
  const markerLists = fc.array(marker, { minLength: 1, maxLength: 4 });
  const property = fc.property(markerLists, logs, logs, fc.nat(200), (markers, text, sample, cut) => {
    const search = new MarkerSearch(markers);
    if (sample.length % 2 === 1) search.tune(Buffer.alloc(300_000, sample));
    const log = Buffer.from(`${text}\n`);
    const numbered = text.split('\n').map((line, index) => [index + 1, line]);
    const marked = numbered.filter(([, line]) => markers.some((each) => `${line}\n`.includes(each)));
    expect(linesOf([log.subarray(0, cut), log.subarray(cut)], search)).toEqual(marked);
  });
  fc.assert(property, { seed: SEED, numRuns: 400 });
});

test('reads a line with any start of the word Trace, and none for another word', () => {
  const starts = ['a Tr', 'a Tra\r', '│ Trac │', '{"log":"Tra\\n"}', 'Tr\x1b[0mace[1]', 'True Trace'];
  const log = [...starts, 'status="True"', 'createTransport failed', ''].join('\n');
  expect(linesOf([log], new MarkerSearch(traceBlocks.markers)).map(([line]) => line)).toEqual([1, 2, 3, 4, 5, 6]);
});
