import { expect, test } from 'vitest';
import { LineScanner } from '../../src/read/line-scanner.ts';

function linesOf(chunks) {
  const lines = [];
  const scanner = new LineScanner(
    { markers: ['Trace[', '] T\n'], earlyMarkers: [], tailBytes: 0 },
    { needsEveryLine: () => false, skim: () => false, onLine: (text, { line }) => lines.push([line, text]) },
  );
  for (const chunk of chunks) scanner.write(Buffer.from(chunk));
  return lines;
}

test('passes on the lines with a marker and no others, wherever a chunk ends', () => {
  const log = '{"level":"wa\nTrace[1]: END\nan ordinary line\ntrace.go:236] T\n';
  for (let cut = 1; cut < log.length; cut++)
    expect(linesOf([log.slice(0, cut), log.slice(cut)])).toEqual([
      [2, 'Trace[1]: END'],
      [4, 'trace.go:236] T'],
    ]);
});
