/** An alerting rule, as Prometheus reads it. */
export interface Rule {
  alert: string;
  expr: string;
  for?: string;
  keep_firing_for?: string;
  labels: { severity: Severity };
  annotations: { summary: string; description: string };
}

/** A critical alert wakes someone. A warning can wait for the morning. */
export type Severity = 'critical' | 'warning';

/** The PodMonitor adds `node`. Another way of scraping may not. */
export const NODE = '{{ or $labels.node $labels.instance }}';
