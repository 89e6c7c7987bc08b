// What rose between two samples of one API server's /metrics.

import { sum } from '../common/collections.ts';
import { spanning } from '../common/periods.ts';
import { isoTime, SECOND_MS } from '../common/time.ts';
import { goesToNode } from '../kubernetes/requests.ts';
import type { Observation } from '../model/snapshot.ts';
import type { Counter, Labels, Sample } from './sample.ts';

type Kind = Observation['observed'];

const WEBHOOK_TIME = 'apiserver_admission_webhook_admission_duration_seconds';
const QUEUE_TIME = 'apiserver_flowcontrol_request_wait_duration_seconds';
const ETCD_TIME = 'etcd_request_duration_seconds';
const REQUEST_TIME = 'apiserver_request_duration_seconds';
const UNAVAILABLE = 'aggregator_unavailable_apiservice';

/** Probes are no user's requests, and those into a pod or a node fail with that node. Our own for logs are among them. */
const isOfApi = ({ resource, subresource }: Labels): boolean => Boolean(resource) && !goesToNode({ subresource });

const REQUESTS: Counter = { metric: 'apiserver_request_total', where: isOfApi };
const SERVER_ERRORS: Counter = { ...REQUESTS, where: (labels) => isOfApi(labels) && Number(labels.code) >= 500 };
const WEBHOOK_CALLS: Counter = { metric: `${WEBHOOK_TIME}_count`, by: 'name' };
/** A webhook that denies a request has answered. */
const WEBHOOK_ERRORS: Counter = {
  metric: 'apiserver_admission_webhook_rejection_count',
  by: 'name',
  where: ({ error_type }) => error_type === 'calling_webhook_error',
};
const REFUSALS: Counter = {
  metric: 'apiserver_flowcontrol_rejected_requests_total',
  by: 'priority_level',
  where: ({ reason }) => reason !== 'cancelled',
};

/** What failed, and the counters that add up to all the calls. */
const FAILURES: [Kind, Counter, Counter[]][] = [
  ['webhook-failed', WEBHOOK_ERRORS, [WEBHOOK_CALLS]],
  ['webhook-failed-open', { metric: 'apiserver_admission_webhook_fail_open_count', by: 'name' }, [WEBHOOK_CALLS]],
  [
    'queue-refused',
    REFUSALS,
    [REFUSALS, { metric: 'apiserver_flowcontrol_dispatched_requests_total', by: 'priority_level' }],
  ],
  ['etcd-failed', { metric: 'etcd_request_errors_total' }, [{ metric: `${ETCD_TIME}_count` }]],
];

/** Each histogram, and the seconds past which a call is slow. A list takes as long as it is large. */
const DELAYS: [Kind, Counter, number][] = [
  ['webhook-slow', { metric: WEBHOOK_TIME, by: 'name' }, 0.5],
  ['queue-slow', { metric: QUEUE_TIME, by: 'priority_level' }, 0.5],
  ['etcd-slow', { metric: ETCD_TIME, where: ({ operation = '' }) => !operation.startsWith('list') }, 0.5],
  [
    'requests-slow',
    {
      metric: REQUEST_TIME,
      where: (labels) => isOfApi(labels) && /^(?:GET|POST|PUT|PATCH|APPLY|DELETE)$/.test(labels.verb ?? ''),
    },
    1,
  ],
];

const WANTED = [
  ...FAILURES.flatMap(([, failed, all]) => [failed, ...all]),
  ...DELAYS.map(([, histogram]) => histogram),
  REQUESTS,
].map(({ metric }) => metric);
const WANTED_LINE = new RegExp(
  `^(?:${[...WANTED, UNAVAILABLE, 'process_start_time_seconds'].join('|')})(?:_bucket|_count)?[{ ]`,
);

/** A large cluster has megabytes of others. */
export function isWanted(line: string): boolean {
  return WANTED_LINE.test(line);
}

export function compareSamples(before: Sample, after: Sample): Observation[] {
  const times = { start: isoTime(before.taken.first), end: isoTime(after.taken.last) };
  const rises = (counter: Counter): Map<string, number> => {
    const earlier = before.totals(counter);
    // A series appears with its first count.
    return new Map([...after.totals(counter)].map(([key, total]) => [key, total - (earlier.get(key) ?? 0)]));
  };
  const riseOf = (counter: Counter): number => sum(rises(counter).values(), (rise) => rise);

  const failures = FAILURES.flatMap(([observed, failed, all]) => {
    const calls = all.map(rises);
    return [...rises(failed)].map(([name, count]) => {
      return { observed, name, count, outOf: sum(calls, (each) => each.get(name) ?? 0), detail: failed.metric };
    });
  });
  const delays = DELAYS.flatMap(([observed, { metric, by, where }, seconds]) => {
    const bound = after.boundFrom(metric, seconds);
    const isQuick = (labels: Labels): boolean => Number(labels.le) === bound && where?.(labels) !== false;
    const quick = rises({ metric: `${metric}_bucket`, by, where: isQuick });
    return [...rises({ metric: `${metric}_count`, by, where })].map(([name, outOf]) => {
      return {
        observed,
        name,
        count: outOf - (quick.get(name) ?? outOf),
        outOf,
        overMs: bound * SECOND_MS,
        detail: metric,
      };
    });
  });
  const requests = riseOf(REQUESTS);
  const otherErrors = {
    observed: 'requests-failed' as const,
    name: '',
    count: riseOf(SERVER_ERRORS) - riseOf(WEBHOOK_ERRORS),
    outOf: requests,
    detail: REQUESTS.metric,
  };
  const counted = [...failures, ...delays, otherErrors].filter(({ count }) => count > 0);
  return [
    { observed: 'sample', ...times, count: Math.max(0, requests) },
    ...counted.map((each) => ({ ...each, name: each.name || undefined, ...times })),
  ];
}

/** A webhook that is seldom called can be dead, and not be called between two samples. These are each of one replica. */
export function failuresSinceStart(samples: Sample[]): Observation[] {
  const totalOf = (counter: Counter, name: string): number =>
    sum(samples, (sample) => sample.totals(counter).get(name) ?? 0);
  const { first, last } = spanning(samples.map(({ taken, startMs = taken.first }) => ({ ...taken, first: startMs })));
  const names = new Set(samples.flatMap((sample) => [...sample.totals(WEBHOOK_ERRORS).keys()]));
  return [...names].map((name) => {
    const [count, outOf] = [totalOf(WEBHOOK_ERRORS, name), totalOf(WEBHOOK_CALLS, name)];
    return { observed: 'webhook-failed-earlier', name, start: isoTime(first), end: isoTime(last), count, outOf };
  });
}

/** For a user who may not list them. */
export function unavailableApiServices(sample: Sample): Observation[] {
  const [start, end] = [isoTime(sample.taken.first), isoTime(sample.taken.last)];
  return [...sample.totals({ metric: UNAVAILABLE, by: 'name' })]
    .filter(([, value]) => value > 0)
    .map(([name]) => ({ observed: 'apiservice-unavailable', name, start, end, detail: UNAVAILABLE }));
}
