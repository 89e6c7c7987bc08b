import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { eventually, startReceiver } from '../support/otlp.js';
import { manifestsFor, ofKind } from './kustomize.js';
import { createNode, EXAMPLE_SPANS, exampleAsPodLog, NODE_NAME, POD_LOG, startPod } from './pod.js';
import { RULES, startPrometheus } from './prometheus.js';

/** What the operator and discovery make of the PodMonitor. Debian's Prometheus is built without Kubernetes discovery. */
function scrapeConfigsOf(objects, ports) {
  const { selector, jobLabel, podMetricsEndpoints } = ofKind(objects, 'PodMonitor').spec;
  const { metadata, spec } = ofKind(objects, 'DaemonSet').spec.template;
  expect(metadata.labels).toMatchObject(selector.matchLabels);
  return podMetricsEndpoints.map(({ port, relabelings }) => {
    const { name } = [...spec.initContainers, ...spec.containers].find((container) =>
      container.ports?.some((declared) => declared.name === port),
    );
    const labels = { job: metadata.labels[jobLabel], container: name, __meta_kubernetes_pod_node_name: NODE_NAME };
    return {
      job_name: port,
      static_configs: [{ targets: [`127.0.0.1:${ports[port]}`], labels }],
      relabel_configs: relabelings.map((rule) => ({
        source_labels: rule.sourceLabels,
        target_label: rule.targetLabel,
      })),
    };
  });
}

async function startMonitoredPod(receiver, node) {
  const objects = manifestsFor(['monitoring'], { backend: receiver.url });
  const pod = await startPod(objects, node);
  const prometheus = await startPrometheus(RULES, scrapeConfigsOf(objects, pod.ports));
  await eventually(async () => expect(await prometheus.query('up{job="klogtrace"} == 1')).toHaveLength(2));
  return {
    query: prometheus.query,
    untilFound: (query) => eventually(async () => expect(await prometheus.query(query), query).not.toEqual([])),
    untilGone: (query) => eventually(async () => expect(await prometheus.query(query), query).toEqual([])),
  };
}

test('Prometheus scrapes all that the rules ask for, and a 401 is an alert of trouble, not of loss', async () => {
  const receiver = await startReceiver(() => [401]);
  const node = createNode({ [POD_LOG]: '' });
  const { query, untilFound, untilGone } = await startMonitoredPod(receiver, node);
  await untilGone('ALERTS');

  appendFileSync(join(node, POD_LOG), exampleAsPodLog());
  await untilFound('otelcol_exporter_send_failed_spans > 0');
  await untilFound(`ALERTS{alertname="KlogtraceInTrouble", of="backend", node="${NODE_NAME}"}`);

  receiver.answer = () => [200];
  await untilFound(`klogtrace_spans_sent_total >= ${EXAMPLE_SPANS}`);
  await untilGone('ALERTS{alertname="KlogtraceInTrouble"}');
  expect(await query('last_over_time(ALERTS{alertname=~".*Lost"}[1h])')).toEqual([]);

  const selectors = RULES.flatMap(({ expr }) => expr.match(/klogtrace_\w+(?:\{.*?\})?/g) ?? []);
  for (const selector of new Set(selectors)) await untilFound(selector);

  const advice = RULES.find(({ alert }) => alert === 'KlogtraceSlowRequests').annotations.description;
  const causes = (await query('klogtrace_slow_seconds_total')).map(({ metric }) => metric.cause);
  expect([...advice.match(/(?<=eq \$cause ")[\w-]+/g), 'unknown'].sort()).toEqual(causes.sort());
});

test("a leader's try that times out just under 5 s raises an alert, and one of 1.9 s does not", async () => {
  const node = createNode({ [POD_LOG]: '' });
  const { query, untilFound } = await startMonitoredPod(await startReceiver(() => [200]), node);
  const url = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler?timeout=5s';
  const renew = (index, ms) => appendFileSync(join(node, POD_LOG), printBlock(request(index, { ms, fields: { url } })));
  const { expr } = RULES.find(({ alert }) => alert === 'KlogtraceLeaderLeaseSlow');

  renew(0, 1900);
  await untilFound('increase(klogtrace_lease_wait_seconds_count{kind="leader election"}[10m]) > 0');
  expect(await query(expr)).toEqual([]);

  renew(10, 4997);
  await untilFound('ALERTS{alertname="KlogtraceLeaderLeaseSlow", alertstate="firing"}');
});
