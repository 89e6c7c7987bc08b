import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, startReceiver } from '../support/otlp.js';
import { BASE } from './kustomize.js';
import { startMonitoredPod } from './monitored-pod.js';
import { addOldOutage, ETCD_IS_FULL, klogLineNow } from './outages.js';
import { createNode, NODE_NAME, podLogOf } from './pod.js';
import { needs } from './programs.js';
import { during, expectSamples } from './promtool.js';

needs('collector', 'kubectl', 'prometheus', 'promtool');

const DASHBOARD = JSON.parse(readFileSync(join(BASE, 'components/monitoring/dashboard.json'), 'utf8'));
const TARGETS = DASHBOARD.panels.flatMap(({ title, targets = [] }) => targets.map((target) => ({ title, ...target })));

/** What Grafana would send. */
const fillIn = (expr, node, interval) => expr.replaceAll('$node', node).replaceAll('$__interval', interval);

test("each query gives data from the pod's metrics, with its legend's labels, and only for the chosen node", async () => {
  const receiver = await startReceiver(() => [401]);
  const node = createNode();
  addOldOutage(node);
  const { query, untilFound } = await startMonitoredPod(receiver.url, node);
  podLogOf(node, 'kube-apiserver')(klogLineNow('server.go:150] Version: v1.34.3') + klogLineNow(ETCD_IS_FULL));

  await untilFound('klogtrace_trouble{of="backend"} == 1');
  let refusals = 0;
  // Enough to halve a batch down to one span.
  receiver.answer = () => (refusals++ < 12 ? [400] : [200]);

  for (const { title, expr, legendFormat } of TARGETS) {
    const series = await eventually(async () => {
      const found = await query(fillIn(expr, NODE_NAME, '10m'));
      expect(found, `${title}: ${legendFormat}`).not.toEqual([]);
      return found;
    });
    // A condition may have no subject.
    const labels = legendFormat.match(/(?<=\{\{)\w+/g).filter((name) => name !== 'subject');
    expect(
      series.flatMap(({ metric }) => Object.keys(metric)),
      title,
    ).toEqual(expect.arrayContaining(labels));
    expect(await query(fillIn(expr, 'another-node', '10m')), title).toEqual([]);
  }

  const variable = DASHBOARD.templating.list.find(({ name }) => name === 'node');
  const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(variable.query);
  expect((await query(metric)).map((series) => series.metric[label])).toEqual([NODE_NAME]);
});

test('a bar has each incident once: the first of its kind, after a gap in scrapes, and after a restart', async () => {
  const { expr } = TARGETS.find(({ title }) => title === 'Incidents that ended');
  const labels = 'condition="etcd-full",harm="failures",node="a"';
  const counts = [undefined, undefined, 1, 1, 3, undefined, undefined, 3, 4, 1, 1];
  const bars = { 2: 1, 4: 2, 8: 1, 9: 1 };
  await expectSamples(
    { [`klogtrace_incidents_total{${labels}}`]: (minute) => counts[minute] },
    fillIn(expr, '.*', '1m'),
    (minute) => (bars[minute] ? [[`{${labels}}`, bars[minute]]] : []),
    { minutes: counts.length - 1, stepSeconds: 60 },
  );
});

test('a moment shows on the timeline, though it falls between two points', async () => {
  const { expr } = TARGETS.find(({ title }) => title === 'Conditions');
  const labels = 'condition="lease-lost",subject="kube-scheduler",node="a"';
  await expectSamples(
    { [`klogtrace_condition{${labels}}`]: during(2, 2, 1, 0) },
    fillIn(expr, '.*', '270s'),
    during(2, 6, [[`{${labels}}`, 1]], []),
    { minutes: 10, stepSeconds: 60 },
  );
});
