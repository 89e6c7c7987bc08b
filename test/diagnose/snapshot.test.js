import { describe, expect, test } from 'vitest';
import { diagnose } from '../../src/index.ts';
import { failedRequest, failedWebhook, klog, REFUSED, STARTED, series, zap } from '../support/plane.js';
import { bundleOf, SAMPLE, sampled, timeAt } from '../support/snapshots.js';

const HOOK = 'policy.example.com';
const API_LOG = 'logs-by-pod/kube-system/kube-apiserver-a/kube-apiserver.log';
const some = (observed, count, outOf, name) => sampled(observed, { count, outOf, name, overMs: 500 });
const findingsOf = (entries, options, reading) => diagnose(bundleOf([SAMPLE, ...entries], options), reading);
const chainsIn = ({ incidents }) => incidents.map(({ conditions }) => conditions.map(({ id }) => id).join(' > '));

describe('a snapshot alone', () => {
  test.each([
    [some('webhook-failed', 1, 1, HOOK), 'webhook-failing', 'failures', HOOK],
    [some('webhook-failed-open', 9, 9, HOOK), 'webhook-failing', 'none', HOOK],
    [some('webhook-slow', 2, 3, HOOK), 'webhook-slow', 'delays', HOOK],
    [some('queue-refused', 40, 90, 'workload-low'), 'queue-full', 'failures'],
    [some('queue-slow', 40, 90, 'workload-low'), 'queue-full', 'delays'],
    [some('etcd-failed', 30, 900), 'etcd-failing', 'failures'],
    [some('etcd-slow', 30, 900), 'etcd-slow', 'delays'],
    [some('requests-failed', 30, 900), 'requests-failing', 'failures'],
    [some('requests-slow', 30, 900), 'slow-unexplained', 'delays'],
    [sampled('apiservice-unavailable', { name: 'v1.a.example' }), 'apiservice-unavailable', 'failures', 'v1.a.example'],
    [sampled('check-failed', { name: 'etcd' }), 'etcd-failing', 'failures'],
    [sampled('check-failed', { name: 'informer-sync' }), 'probes-failing', 'unknown'],
    [sampled('lease-expired', { name: 'kube-system/kube-scheduler' }), 'lease-lost', 'failures'],
  ])('%j is %s, and of now', async (observation, condition, harm, culprit) => {
    const { incidents } = await findingsOf([observation]);
    expect(incidents).toMatchObject([{ harm, mayGoOn: true, cause: { condition }, conditions: [{ isOfNow: true }] }]);
    expect(incidents[0].cause.culprit).toBe(culprit);
    expect(incidents[0].summary.join()).toContain('This is of now, not of the past');
    expect(incidents[0].conditions[0].lines).toMatchObject([{ line: 3 }]);
  });

  test.each([
    some('webhook-slow', 2, 300, HOOK),
    some('queue-refused', 3, 900, 'workload-low'),
    some('etcd-failed', 2, 900),
    some('etcd-slow', 20, 90_000),
    some('etcd-slow', 4, 100),
    some('etcd-slow', 20, 2100),
    some('requests-failed', 2, 900),
    sampled('lease-expired', { name: 'shop/operator' }),
    sampled('leader-elected', { name: 'kube-system/kube-scheduler' }),
    sampled('node-not-ready', { name: 'node-a' }),
  ])('%j is no incident, and clears no past', async (observation) => {
    const verdict = expect.stringContaining('says nothing of the past');
    expect(await findingsOf([observation])).toMatchObject({ incidents: [], harm: 'unknown', verdict });
  });

  test.each([
    [sampled('lease-expired', { name: 'kube-system/kube-scheduler' }), /^Nobody leads now/],
    [some('requests-failed', 30, 900), /^Calls to the API server failed. To see why, add the API server's log/],
  ])('%j has advice of its own', async (observation, advice) => {
    const { incidents } = await findingsOf([observation]);
    expect(incidents[0].next[0]).toMatch(advice);
  });

  test('a webhook that failed before the sample is named, and is no finding of now', async () => {
    const { incidents, verdict, snapshot } = await findingsOf([some('webhook-failed-earlier', 4, 4, HOOK)]);
    expect([incidents, verdict]).toEqual([[], expect.stringContaining('may still be down')]);
    expect(snapshot.notes[0]).toContain(`4 of 4 calls to the webhook ${HOOK} failed at some time since`);
  });

  test('an etcd that is slow and fails its check does not answer', async () => {
    const findings = await findingsOf([some('etcd-slow', 8, 8), sampled('check-failed', { name: 'etcd' })]);
    expect([chainsIn(findings), findings.verdict]).toEqual([
      ['etcd-failing'],
      expect.stringMatching(/^etcd could not/),
    ]);
  });

  test('requests that fail while etcd does are its impact', async () => {
    const entries = [some('etcd-failed', 30, 90), some('etcd-slow', 30, 90), some('requests-failed', 25, 90)];
    const findings = await findingsOf(entries);
    expect(chainsIn(findings)).toEqual(['etcd-slow > etcd-failing']);
    expect(findings.incidents[0].impact.serverErrors).toBe(25);
  });

  test('it says nothing of an earlier time that was asked for', async () => {
    const findings = await findingsOf([some('webhook-failed', 9, 9, HOOK)], {}, { until: new Date(timeAt(50)) });
    expect(findings).toMatchObject({ incidents: [], verdict: expect.stringContaining('nothing is cleared') });
  });

  test('a dropped webhook is named nowhere', async () => {
    const entries = ['failed', 'slow', 'failed-earlier'].map((how) => some(`webhook-${how}`, 9, 9, `${how}.${HOOK}`));
    const findings = await findingsOf(entries, {}, { dropFields: ['webhook'], onNotice() {} });
    expect(findings.incidents).toHaveLength(2);
    expect(JSON.stringify(findings)).not.toContain(HOOK);
  });
});

describe('beside logs', () => {
  const refusals = (from) => series(from, 20, 1, (second) => failedWebhook(second, HOOK, REFUSED('192.0.2.1:443')));

  test('it continues their incident, and no failure counts twice', async () => {
    const { incidents } = await findingsOf([some('webhook-failed', 5, 5, HOOK)], {
      logs: { 'kube-apiserver': refusals(85) },
    });
    expect(incidents).toMatchObject([{ start: timeAt(85), end: timeAt(110), impact: { serverErrors: 20 } }]);
    expect(incidents[0].conditions[0].isOfNow).toBeUndefined();
    expect(incidents[0].summary).toContain('It was not over when the cluster was asked.');
  });

  test('an outage that is over stays apart from one of now', async () => {
    const { incidents } = await findingsOf([some('webhook-failed', 5, 5, HOOK)], {
      logs: { 'kube-apiserver': refusals(-900) },
    });
    expect(incidents.map(({ conditions }) => conditions[0].isOfNow)).toEqual([undefined, true]);
  });

  test('the errors that it counts are no second incident beside a cause that a log names', async () => {
    const full = series(70, 30, 1, (second) => failedRequest(second, 'etcdserver: mvcc: database space exceeded'));
    const entries = [some('etcd-failed', 10, 90), some('requests-failed', 10, 90)];
    expect(chainsIn(await findingsOf(entries, { logs: { 'kube-apiserver': full } }))).toEqual(['etcd-full']);
  });

  test.each([
    [{ version: 'v1.34.3', verbosity: 0 }, [], 'unknown', 'cannot say whether anything was slow'],
    [{ version: 'v1.34.3', verbosity: 2 }, [], 'none', 'No slow or failed request'],
    [{ version: 'v1.30.1', verbosity: 0 }, [], 'none', 'No slow or failed request'],
    [
      { verbosity: 2 },
      [{ unseen: 'pod-log', reason: 'timeout', name: 'b', node: 'b' }],
      'unknown',
      'some logs are missing',
    ],
    [{ verbosity: 2 }, [{ unseen: 'pod-rotations', reason: 'failed', node: 'a' }], 'none', 'No slow or failed request'],
  ])('a quiet server of %j, with the gaps %j, has the harm %s', async (settings, gaps, harm, words) => {
    const logs = { 'kube-apiserver': [klog(1, 'quiet'), klog(90, 'quiet')] };
    const findings = await findingsOf([{ log: API_LOG, ...settings }, ...gaps], { logs });
    expect(findings).toMatchObject({ harm, verdict: expect.stringContaining(words) });
  });

  const exit = (name, second, reason) =>
    sampled('container-restarted', {
      name,
      start: timeAt(second),
      end: timeAt(second),
      detail: `${reason}, exit code 137`,
    });
  const RESTARTS = {
    'kube-apiserver': [...STARTED(0), ...STARTED(60)],
    etcd: [0, 60].map((second) => zap(second, 'starting an etcd server', { name: 'a' })),
  };

  test.each([
    ['kube-apiserver', exit('kube-apiserver-a', 50, 'OOMKilled'), true],
    ['etcd', exit('etcd-a', 50, 'OOMKilled'), true],
    ['kube-apiserver', exit('kube-apiserver-a', 50, 'Error'), false],
    ['kube-apiserver', exit('kube-apiserver-b', 50, 'OOMKilled'), false],
    ['kube-apiserver', exit('kube-apiserver-a', 90, 'OOMKilled'), false],
    ['kube-apiserver', exit('kube-apiserver-a', -400, 'OOMKilled'), false],
  ])('for a restart of %s, with %j, the advice is more memory: %s', async (program, observation, isAdvised) => {
    const { incidents } = await findingsOf([observation], { logs: { [program]: RESTARTS[program] } });
    const { next } = incidents.find(({ cause }) => cause.condition.endsWith('-down'));
    expect(next[0].includes('more memory')).toBe(isAdvised);
  });

  test("a pod's log cannot pass for a snapshot", async () => {
    const text = `${JSON.stringify(some('webhook-failed', 9, 9, HOOK))}\n`;
    expect((await findingsOf([], { logs: { operator: [{ second: 1, text }] } })).incidents).toEqual([]);
  });
});

test.each([
  [{ format: 2 }, [], 1],
  [{}, [sampled('sample', { end: 'soon' })], 2],
])('a snapshot that is not understood is refused', async (header, entries, line) => {
  await expect(diagnose(bundleOf(entries, header))).rejects.toThrow(
    `jsonl:${line}: this is damaged, or was written by a later`,
  );
});
