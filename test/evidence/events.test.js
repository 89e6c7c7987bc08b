import { expect, test } from 'vitest';
import { countOf, Events } from '../../src/evidence/events.ts';
import { reportOn } from '../support/diagnosis.js';
import { failedRequest, klog, series } from '../support/plane.js';

const add = (events, line, ms) =>
  events.add({ quote: '', phrase: '', ...line }, 'a.log', { file: 'a.log', line: ms }, ms);

test('past its limit the store keeps every count, its first and last time, and a rare line to the millisecond', () => {
  const events = new Events(100);
  add(events, { signal: 'lease-lost' }, 1234);
  for (let ms = 0; ms < 5_000_000; ms += 100) add(events, { signal: 'slow-read' }, ms);
  const { all } = events.of('slow-read');
  expect(all.length).toBeLessThanOrEqual(100);
  expect([countOf(all), all[0].first, all.at(-1).last]).toEqual([50_000, 0, 4_999_900]);
  expect(events.of('lease-lost').all).toMatchObject([{ first: 1234, last: 1234 }]);
});

test('ever new names are counted as others, and keep the cause that they name', () => {
  const events = new Events(20_000);
  for (let index = 0; index < 30_000; index++)
    add(events, { signal: 'audited-failure', subject: `user-${index}`, fault: 'webhook', culprit: 'a' }, 0);
  const { all } = events.naming('webhook');
  expect([all.length, countOf(all), all.every(({ culprit }) => culprit === 'a')]).toEqual([5001, 30_000, true]);
});

test('a flood of one line is counted in full, and kept as a few events', async () => {
  const flood = series(0, 3000, 0.001, (second) => klog(second, 'watch chan error: etcdserver: no leader'));
  const { events } = (await reportOn({ 'api.log': [flood, failedRequest(1, 'etcdserver: no leader')] })).evidence;
  const { all } = events.of('etcd-watch-failed');
  expect([countOf(all), events.of('request-error').all.length]).toEqual([3000, 1]);
  expect(all.length).toBeLessThan(100);
});
