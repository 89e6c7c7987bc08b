import { expect, test } from 'vitest';
import { FailedRequests } from '../../src/evidence/failed-requests.ts';

const FULL = { signal: 'audited-failure', fault: 'etcd-full' };
const WEBHOOK = { signal: 'audited-failure', fault: 'webhook' };

function add(store, topic, ms, durationMs = 1) {
  const access = { identity: String(ms), durationMs, fields: { err: 'x'.repeat(1000) } };
  store.add({ event: { ...topic, access }, writer: 'a', origin: {}, position: {}, time: { ms } }, topic);
}
const timesOf = (store, topic, loggedMs, last) =>
  [...store.of([{ ...topic, loggedMs, last }])].map(({ time }) => time.ms);

test('it gives the requests of an event, slowest first, and none of another topic or time', () => {
  const store = new FailedRequests();
  add(store, FULL, 10, 1);
  add(store, WEBHOOK, 11, 9);
  add(store, FULL, 12, 5);
  add(store, FULL, 13, 7);
  expect(timesOf(store, FULL, 10, 12)).toEqual([12, 10]);
});

test('a flood is thinned out, and does not crowd out a failure before it or within it', () => {
  const store = new FailedRequests();
  add(store, FULL, 0);
  for (let ms = 60_000; ms < 660_000; ms += 10) add(store, ms === 100_000 ? WEBHOOK : FULL, ms);
  const flood = timesOf(store, FULL, 60_000, 660_000);
  expect(flood.length).toBeLessThan(8000);
  expect(flood.filter((ms) => ms < 120_000).length).toBeGreaterThan(20);
  expect([timesOf(store, FULL, 0, 0), timesOf(store, WEBHOOK, 0, 660_000)]).toEqual([[0], [100_000]]);
});
