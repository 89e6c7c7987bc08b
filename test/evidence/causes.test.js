import fc from 'fast-check';
import { expect, test } from 'vitest';
import { causeTimesOf } from '../../src/evidence/causes.ts';
import { SEED } from '../support/models.js';

const LENGTH_MS = 60;
/** In the order in which they claim a moment. */
const SPANS = [
  ['nested', 'Call mutating webhook', 'webhook', false],
  ['step', 'Txn call succeeded', 'transaction', false],
  ['nested', 'SerializeObject', 'response', false],
  ['step', 'Filtered items', 'cache', false],
  ['nested', 'List(recursive=true) etcd3', 'read', false],
  ['step', 'Listing from storage done', 'read', true],
  ['step', 'Object stored in database', 'write', true],
  ['step', 'Sorted 12 things', 'step "Sorted # things"', false],
];
const node = (kind, name, from, to, children = []) => ({ kind, name, start: from * 1e6, end: to * 1e6, children });
const blockOf = (name, spans) => ({
  start: { ms: 1.7e12, nanos: 0 },
  root: node(
    'block',
    name,
    0,
    LENGTH_MS,
    spans.map(({ span: [kind, name], from, to }) => node(kind, name, from, to)),
  ),
});

test('each moment counts once, for the first cause that claims it, in whichever block', () => {
  const placed = fc
    .tuple(fc.constantFrom(...SPANS), fc.nat(LENGTH_MS), fc.nat(LENGTH_MS))
    .map(([span, a, b]) => ({ span, from: Math.min(a, b), to: Math.max(a, b) }));
  const property = fc.property(fc.array(placed), fc.array(placed), (own, apart) => {
    const expected = {};
    for (let ms = 0; ms < LENGTH_MS; ms++) {
      const running = [...own, ...apart].filter(({ from, to }) => from <= ms && ms < to).map(({ span }) => span);
      const [, , cause, isInferred] = SPANS.find((span) => running.includes(span)) ?? [];
      if (!cause) continue;
      expected[cause] ??= { measuredMs: 0, inferredMs: 0 };
      expected[cause][isInferred ? 'inferredMs' : 'measuredMs']++;
    }
    const times = causeTimesOf({ lead: blockOf('Update', own), parts: [{ trace: blockOf('Other', apart) }] });
    const amounts = [...times].flatMap(([cause, { measuredMs, inferredMs }]) =>
      measuredMs + inferredMs > 0 ? [[cause, { measuredMs, inferredMs }]] : [],
    );
    expect(Object.fromEntries(amounts)).toEqual(expected);
  });
  fc.assert(property, { seed: SEED, numRuns: 500 });
});

test('steps that overlap share their time as printed, or in the order given', () => {
  const steps = ['a', 'b'].map((name) => ({ span: ['step', name], from: 0, to: 10 }));
  const request = { lead: blockOf('Update', steps), parts: [] };
  expect(causeTimesOf(request).get('step "a"').measuredMs).toBe(10);
  expect(causeTimesOf(request, new Map([['step "b"', 0]])).get('step "a"').measuredMs).toBe(0);
});

test.each([
  ['no block', undefined, { read: [10, 0], decode: [40, 0] }],
  ['a storage call', ['nested', 'List(recursive=true) etcd3'], { read: [15, 0], decode: [40, 0] }],
  ['a step that suggests one', ['step', 'Listing from storage done'], { read: [0, 15], decode: [40, 0] }],
])("the time spent decoding a list is not etcd's, in a request with %s", (_name, span, expected) => {
  const fields = new Map([
    ['latency.etcd_ms', '10'],
    ['latency.decode_response_object_ms', '40'],
  ]);
  const { start, root } = blockOf('GET pods', []);
  const lead = { start, root: { ...root, kind: 'request', fields }, request: { method: 'GET' } };
  const parts = span ? [{ trace: blockOf('Other', [{ span, from: 0, to: 55 }]) }] : [];
  const times = [...causeTimesOf({ lead, parts })].map(([cause, time]) => [cause, [time.measuredMs, time.inferredMs]]);
  expect(Object.fromEntries(times)).toEqual(expected);
});
