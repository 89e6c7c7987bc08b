import { readTraces } from '../../dist/index.js';
import { collect, errorMs, examplePath, nativeOf, spansOf, tally } from './recordings.js';

/** Holds each of the server's own spans against the one that was rebuilt from its log. */
export async function measureBlocks() {
  const traces = await collect(readTraces(examplePath('kube-apiserver.log')));
  const byNumber = new Map(traces.map((trace) => [trace.number, spansOf(trace)]));
  const pairs = nativeOf('blocks').flatMap(({ traceNumber, spans }) => pairUp(spans, byNumber.get(traceNumber) ?? []));
  const row = (label, boundMs, isCounted) =>
    tally(
      `${label}, within ${boundMs} ms`,
      pairs.filter(isCounted).map(({ offMs }) => offMs <= boundMs),
    );
  return [
    row('Blocks', 0.5, ({ kind }) => kind === 'root'),
    row('Steps', 2, ({ kind }) => kind === 'step'),
    row('Nested traces', 2, ({ kind }) => kind === 'nested'),
    row('Those not marked estimated', 2, ({ kind, isEstimated }) => kind === 'nested' && !isEstimated),
  ];
}

/** Siblings can share a name, so each takes the nearest that is still free. One with no partner is infinitely far off. */
function pairUp(nativeSpans, rebuilt) {
  const free = new Set(rebuilt);
  return nativeSpans.map(({ kind, path, startUnixNano: start, endUnixNano: end }) => {
    const offMsOf = (span) => (span ? errorMs(span, { start, end }) : Infinity);
    const namesakes = [...free].filter((span) => String(span.path) === String(path));
    const [partner] = namesakes.sort((a, b) => offMsOf(a) - offMsOf(b));
    free.delete(partner);
    return { kind, offMs: offMsOf(partner), isEstimated: partner?.estimated };
  });
}
