import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startReceiver } from '../support/otlp.js';
import { startMonitoredPod } from './monitored-pod.js';
import { addOldOutage, ETCD_IS_FULL, klogLineNow } from './outages.js';
import { createNode, EXAMPLE_SPANS, exampleAsPodLog, NODE_NAME, POD_LOG, podLogOf } from './pod.js';
import { needs } from './programs.js';
import { HEALTH_RULES } from './prometheus.js';

needs('collector', 'kubectl', 'prometheus');

test('Prometheus scrapes all that the rules ask for, and a 401 is an alert of trouble, not of loss', async () => {
  const receiver = await startReceiver(() => [401]);
  const node = createNode({ [POD_LOG]: '' });
  const { query, untilFound, untilGone } = await startMonitoredPod(receiver.url, node);
  await untilGone('ALERTS');

  appendFileSync(join(node, POD_LOG), exampleAsPodLog());
  await untilFound('otelcol_exporter_send_failed_spans > 0');
  await untilFound(`ALERTS{alertname="KlogtraceInTrouble", of="backend", node="${NODE_NAME}"}`);

  receiver.answer = () => [200];
  await untilFound(`klogtrace_spans_sent_total >= ${EXAMPLE_SPANS}`);
  await untilGone('ALERTS{alertname="KlogtraceInTrouble"}');
  expect(await query('last_over_time(ALERTS{alertname=~".*Lost"}[1h])')).toEqual([]);

  const selectors = HEALTH_RULES.flatMap(({ expr }) => expr.match(/klogtrace_\w+(?:\{.*?\})?/g) ?? []);
  for (const selector of new Set(selectors)) await untilFound(selector);
});

test('an outage in the backlog of a first start raises no alert, and the same one now does', async () => {
  const node = createNode({});
  addOldOutage(node);
  const { query, untilFound } = await startMonitoredPod((await startReceiver(() => [200])).url, node);
  await untilFound('klogtrace_incidents_total{condition="etcd-full", harm="failures"} == 1');
  expect(await query('max_over_time(klogtrace_condition[1h]) > 0')).toEqual([]);
  // KlogtraceDown waits until the first scrape.
  expect(await query('last_over_time(ALERTS{alertname!="KlogtraceDown"}[1h])')).toEqual([]);

  podLogOf(node, 'kube-apiserver')(klogLineNow(ETCD_IS_FULL));
  await untilFound(`ALERTS{alertname="KlogtraceEtcdFull", alertstate="firing", node="${NODE_NAME}"}`);
});
