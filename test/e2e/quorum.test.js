import { expect, test } from 'vitest';
import { eventually } from '../support/otlp.js';
import { startControlPlane } from './control-plane.js';
import { startMonitoredPod } from './monitored-pod.js';
import { createNode, NODE_NAME } from './pod.js';
import { needs } from './programs.js';
import { createJaeger } from './servers.js';

needs('apiServer', 'collector', 'controllerManager', 'etcd', 'jaeger', 'kubectl', 'prometheus', 'scheduler');

const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';

test('a quorum that is lost while Jaeger is down is a page at once, and a trace afterwards', {
  timeout: 300_000,
}, async () => {
  const since = new Date();
  const node = createNode({});
  const jaeger = await createJaeger();
  const plane = await startControlPlane(node);
  const pod = await startMonitoredPod(jaeger.http, node);
  const firing = async () => (await pod.alerts()).filter(({ state }) => state === 'firing');
  expect(await firing()).toEqual([]);

  await plane.killOtherMembers();
  const write = await plane.call(CONFIG_MAPS, { metadata: { name: 'during-the-outage' } });
  expect(write.statusCode).toBeGreaterThanOrEqual(500);
  await Promise.all(plane.leaders.map(({ done }) => done));
  for (const program of ['kube-scheduler', 'kube-controller-manager'])
    await pod.untilFound(`max_over_time(klogtrace_condition{condition="lease-lost", subject="${program}"}[5m]) == 1`);
  await eventually(async () =>
    expect(await firing(), pod.follower.stderr).toMatchObject([
      {
        labels: { alertname: 'KlogtraceEtcdNoQuorum', severity: 'critical', node: NODE_NAME },
        annotations: {
          summary: `Seen on ${NODE_NAME} just now: probably etcd had no quorum.`,
          description: expect.stringContaining('Check that most members are running'),
        },
      },
    ]),
  );
  await pod.untilGone('ALERTS{alertname="KlogtraceLeaseLost"}');
  await pod.untilFound('klogtrace_trouble{of="backend"} == 1 and ignoring (of) klogtrace_spool_bytes > 0');

  await plane.restartOtherMembers();
  await pod.untilGone('klogtrace_condition{condition="etcd-no-quorum"} == 1');
  await pod.untilFound('klogtrace_incidents_total{cause="etcd", harm="failures"} > 0');
  expect(await pod.metric('spans_sent_total')).toBe(0);

  await jaeger.start();
  const spans = await eventually(async () => {
    const all = await jaeger.spansOfService('incidents', since);
    const outage = all.find(({ attributes }) => attributes['klogtrace.condition'] === 'etcd-no-quorum');
    const own = all.filter(({ traceId }) => traceId === outage?.traceId);
    expect(
      own.map(({ attributes }) => attributes['klogtrace.condition']),
      pod.follower.stderr,
    ).toEqual(expect.arrayContaining(['etcd-member-down', 'etcd-no-quorum', 'lease-lost']));
    return own;
  });
  const incident = spans.find(({ attributes }) => attributes['klogtrace.kind'] === 'incident');
  expect(incident).toMatchObject({
    attributes: { 'klogtrace.cause': 'etcd', 'klogtrace.harm': 'failures' },
    resource: { 'k8s.node.name': NODE_NAME },
  });
  expect(incident.links.length).toBeGreaterThan(0);
  for (const traceId of [write.headers['audit-id'].replaceAll('-', ''), ...incident.links.map((link) => link.traceId)])
    await eventually(async () => expect(await jaeger.spansOfTrace(traceId), traceId).not.toEqual([]));
  await eventually(async () => expect(await pod.readiness()).toBe('200 ok\n'));
});
