// The alerts about klogtrace itself. None is a page: the cluster runs on without it.

import { ABOUT_ANY_SILENCE } from '../report/advice.ts';
import { NODE, type Rule } from './rule.ts';

const labels = { severity: 'warning' } as const;

/** A loss may come before a new pod's first scrape, which increase() misses. */
function hasRisen(counter: string): string {
  return `increase(${counter}[15m]) > 0\nor (${counter} > 0 unless last_over_time(${counter}[6h] offset 15m))`;
}

function byTrouble(backend: string, logs: string, state: string): string {
  return `{{ if eq $labels.of "backend" }}${backend}{{ else if eq $labels.of "logs" }}${logs}{{ else }}${state}{{ end }}`;
}

export const HEALTH_RULES: Rule[] = [
  {
    alert: 'KlogtraceDown',
    expr: 'up{job="klogtrace"} == 0 or absent(up{job="klogtrace"})',
    for: '10m',
    labels,
    annotations: {
      summary:
        '{{ with or $labels.node $labels.instance }}Prometheus cannot scrape {{ or $labels.container "klogtrace" }} on {{ . }}.{{ else }}Prometheus finds no klogtrace pod.{{ end }}',
      description:
        "Run kubectl describe pods -A -l app.kubernetes.io/name=klogtrace. If they run, check the network policies and Prometheus's podMonitorSelector.",
    },
  },
  {
    alert: 'KlogtraceInTrouble',
    expr: 'klogtrace_trouble == 1',
    for: '10m',
    labels,
    annotations: {
      summary: `klogtrace on ${NODE} cannot ${byTrouble('deliver spans', 'read a log', 'save its progress')}.`,
      description: `${byTrouble(
        "Check the backend's address, credentials and CA. Spans wait in the spool meanwhile.",
        "Check the file's owner and mode before it rotates away.",
        'Check the space and permissions of its state directory.',
      )} Its log and /readyz have the error.`,
    },
  },
  {
    alert: 'KlogtraceSpoolNearlyFull',
    expr: 'klogtrace_spool_bytes / klogtrace_spool_limit_bytes > 0.8',
    for: '5m',
    labels,
    annotations: {
      summary: `klogtrace's spool on ${NODE} is {{ humanizePercentage $value }} full.`,
      description:
        'Once it is full, spans wait in the logs, and are lost when those rotate away. Restore the backend, or raise --spool-size.',
    },
  },
  {
    alert: 'KlogtraceFallingBehind',
    // A busy log is never at 0, since its newest records wait to be joined, and a first start is far behind.
    // So this asks whether the least grows.
    expr: `min_over_time(klogtrace_bytes_behind[5m]) - min_over_time(klogtrace_bytes_behind[5m] offset 15m) > 5e6
unless ignoring (of) klogtrace_trouble{of="backend"} == 1`,
    for: '30m',
    labels,
    annotations: {
      summary: `The logs on ${NODE} grow faster than klogtrace delivers them.`,
      description: 'Raise its CPU limit if it is throttled, or check how fast the backend answers.',
    },
  },
  {
    alert: 'KlogtraceSilentServer',
    expr: 'klogtrace_silent_servers > 0',
    for: '15m',
    labels,
    annotations: {
      summary: `klogtrace cannot see the slow requests of the API server on ${NODE}.`,
      description: ABOUT_ANY_SILENCE,
    },
  },
  {
    alert: 'KlogtraceLogsLost',
    expr: hasRisen('klogtrace_files_lost_total'),
    labels,
    annotations: {
      summary: `A log on ${NODE} was deleted or damaged before klogtrace had read it.`,
      description:
        "klogtrace's log names the file. If an outage came first, raise --spool-size, or keep logs longer with the kubelet's containerLogMaxFiles.",
    },
  },
  {
    alert: 'KlogtraceSpansLost',
    expr: hasRisen('klogtrace_spans_rejected_total'),
    labels,
    annotations: {
      summary: `The backend refused spans from ${NODE}.`,
      description:
        "klogtrace's log says why, and rejected.jsonl in its state directory keeps those that were refused singly.",
    },
  },
];
