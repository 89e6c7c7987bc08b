import { expect, test } from 'vitest';
import { compareSamples, isWanted } from '../../src/collect/counters.ts';
import { Sample } from '../../src/collect/sample.ts';

const sampleOf = (lines, atMs) => new Sample(lines.filter(isWanted), { first: atMs, last: atMs });
const compared = (before, after) =>
  compareSamples(sampleOf(before, 0), sampleOf(after, 10_000)).map(({ observed, name, count, outOf }) =>
    [observed, name, count, outOf].filter((part) => part !== undefined).join(' '),
  );
const histogram = (metric, labels, buckets, count) => [
  `# TYPE ${metric} histogram`,
  ...Object.entries({ ...buckets, '+Inf': count }).map(
    ([le, value]) => `${metric}_bucket{${labels},le="${le}"} ${value}`,
  ),
  `${metric}_sum{${labels}} 1.5`,
  `${metric}_count{${labels}} ${count}`,
];
const calls = (name, quick, all) =>
  histogram('apiserver_admission_webhook_admission_duration_seconds', `name="${name}"`, { 0.1: 0, 0.5: quick }, all);
const rejections = (name, type, count) =>
  `apiserver_admission_webhook_rejection_count{error_type="${type}",name="${name}"} ${count}`;
const requests = (code, resource, subresource, count) =>
  `apiserver_request_total{code="${code}",resource="${resource}",subresource="${subresource}"} ${count}`;

test('only what rose counts, for each webhook apart', () => {
  const before = [...calls('a', 5, 900), ...calls('b', 7, 7), rejections('a', 'calling_webhook_error', 800)];
  const after = [...calls('a', 15, 910), ...calls('b', 8, 11), rejections('a', 'calling_webhook_error', 800)];
  expect(compared(before, after)).toEqual(['sample 0', 'webhook-slow b 3 4']);
});

test('a denial is no failure, and a 5xx of a failed webhook is not counted again', () => {
  const after = [
    ...calls('dead', 4, 4),
    ...calls('strict', 6, 6),
    rejections('dead', 'calling_webhook_error', 4),
    rejections('strict', 'no_error', 6),
    requests(500, 'pods', '', 5),
    requests(200, 'pods', '', '1.2e+06'),
  ];
  expect(compared([requests(200, 'pods', '', '1.19999e+06')], after)).toEqual([
    'sample 15',
    'webhook-failed dead 4 4',
    'requests-failed 1 15',
  ]);
});

test("probes and the collection's own calls for logs are no failures", () => {
  const after = [requests(500, '', '/readyz', 9), requests(500, 'pods', 'log', 9), requests(503, 'nodes', 'proxy', 9)];
  expect(compared([], after)).toEqual(['sample 0']);
});

test("etcd's lists are not slow for being large", () => {
  const etcd = (operation, quick) =>
    histogram('etcd_request_duration_seconds', `operation="${operation}"`, { 0.4: 0, 0.6: quick, 1: 10 }, 10);
  expect(compared([], [...etcd('list', 0), ...etcd('update', 4)])).toEqual(['sample 0', 'etcd-slow 6 10']);
});
