// The pod with the component `monitoring`, and a Prometheus that scrapes it and has the shipped rules.
import { expect } from 'vitest';
import { eventually } from '../support/otlp.js';
import { manifestsFor, ofKind } from './kustomize.js';
import { NODE_NAME, startPod } from './pod.js';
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

export async function startMonitoredPod(backend, node) {
  const objects = manifestsFor(['monitoring'], { backend });
  const pod = await startPod(objects, node);
  const prometheus = await startPrometheus(RULES, scrapeConfigsOf(objects, pod.ports));
  await eventually(async () => expect(await prometheus.query('up{job="klogtrace"} == 1')).toHaveLength(2));
  return {
    ...pod,
    ...prometheus,
    untilFound: (query) => eventually(async () => expect(await prometheus.query(query), query).not.toEqual([])),
    untilGone: (query) => eventually(async () => expect(await prometheus.query(query), query).toEqual([])),
  };
}
