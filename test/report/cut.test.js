import { expect, test } from 'vitest';
import { cutRequests } from '../../src/report/html/cut.ts';
import { PackedList } from '../../src/report/html/packed-list.ts';

const many = (count, durationMs, facts, length = 100) =>
  Array.from({ length: count }, () => ({ durationMs, facts, length }));
const cut = (requests, ...links) =>
  cutRequests(requests, [links.map(([fact, value]) => ({ [fact]: value }))], ({ facts }) => facts);

test('a log within the limits has no cut', () => {
  const { listed, withSpans, sentences } = cut(
    [...many(9000, 900, {}), ...many(1000, 100, { kind: 'etcd' })],
    ['kind', 'etcd'],
  );
  expect([listed.size, withSpans.size, sentences]).toEqual([10_000, 10_000, []]);
});

test('a small stall stays whole beside a larger, slower one, and the slowest stay too', () => {
  const [slowest, small] = [many(100, 5000, {}), many(12, 650, { stall: '2' })];
  const all = [...many(60_000, 900, { stall: '1' }), ...small, ...slowest];
  const { listed, withSpans, sentences } = cut(all, ['stall', '1'], ['stall', '2']);
  expect([...small, ...slowest].every((request) => listed.has(request) && withSpans.has(request))).toBe(true);
  expect(sentences).toEqual([
    expect.stringMatching(/lists 50,000 of 60,112 requests: all that took over 900ms/),
    expect.stringMatching(/spans and fields of 10,000 of 60,112/),
  ]);
});

test('an outage of quick failures stays whole beside 30,000 stalls', () => {
  const stalls = Array.from({ length: 30_000 }, (_, index) => ({ stall: String(index) }));
  const outage = many(1500, 2, { condition: ['1.1'] });
  const all = [...stalls.flatMap((facts) => many(2, 900, facts)), ...outage];
  const { withSpans } = cutRequests(all, [[{ condition: '1.1' }], stalls], ({ facts }) => facts);
  expect(outage.filter((request) => withSpans.has(request))).toHaveLength(1500);
});

test('huge requests reach the cut sooner', () => {
  const { listed, withSpans, sentences } = cut(many(80, 900, {}, 1_000_000));
  expect([listed.size, withSpans.size, sentences.length]).toEqual([80, 50, 1]);
});

test('a packed list gives back what is asked for, across its batches', () => {
  const list = new PackedList();
  const valueAt = (index) => ({ text: `${index}\n${'é'.repeat(1000)}` });
  for (let index = 0; index < 3000; index++) list.add(valueAt(index));
  const tickets = [0, 985, 986, 2999].map((index) => ({ index }));
  expect([...list.pick(tickets)]).toEqual(tickets.map((ticket) => [ticket, valueAt(ticket.index)]));
  expect([...list]).toEqual(Array.from({ length: 3000 }, (_, index) => valueAt(index)));
});
