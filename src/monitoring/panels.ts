// What the dashboard shows, and the query for each.

export interface Panel {
  title: string;
  description: string;
  /** A timeline has a lane for each series. Bars are counts, and lines are levels. */
  look: 'timeline' | 'bars' | 'lines';
  /** One of Grafana's. */
  unit?: 's' | 'bytes' | 'percentunit';
  /** By legend. */
  queries: Record<string, string>;
}

const ON_NODES = 'node=~"$node"';

/**
 * What a counter gained in one bar. increase() would miss the count that a series starts with, which is all that a rare
 * incident has. The hour bridges a gap in scrapes, and a counter that is new or has fallen counts whole.
 */
function gained(counter: string, by: string): string {
  const now = `${counter}{${ON_NODES}}`;
  return `sum by (${by}) (${now} - last_over_time(${now}[1h] offset $__interval) >= 0 or ${now}) > 0`;
}

/** A moment would otherwise fall between two points of a long range. */
function heldInStep(gauge: string, by: string, more = ''): string {
  return `max by (${by}) (max_over_time(${gauge}{${ON_NODES}${more}}[$__interval])) > 0`;
}

/** By row. */
export const PANELS: Record<string, Panel[]> = {
  Incidents: [
    {
      title: 'Conditions',
      description: "What held, by each node's logs. A backlog never shows here.",
      look: 'timeline',
      queries: {
        '{{condition}} {{subject}} ({{node}})': heldInStep('klogtrace_condition', 'condition, subject, node'),
      },
    },
    {
      title: 'Alerts',
      description: "klogtrace's alerts that fired.",
      look: 'timeline',
      queries: {
        '{{alertname}} {{severity}} {{subject}} ({{node}})': heldInStep(
          'ALERTS',
          'alertname, severity, subject, node',
          ', alertname=~"Klogtrace.+", alertstate="firing"',
        ),
      },
    },
    {
      title: 'Incidents that ended',
      description: 'By root and harm. Each node that saw an incident counts it, and a backlog counts when it is read.',
      look: 'bars',
      queries: { '{{condition}}: {{harm}} ({{node}})': gained('klogtrace_incidents_total', 'condition, harm, node') },
    },
    {
      title: 'Failed requests',
      description: "5xx and the queue's 429s. Only an audit log shows them all.",
      look: 'bars',
      queries: { '{{code}} {{cause}}': gained('klogtrace_failed_requests_total', 'code, cause') },
    },
  ],
  Requests: [
    {
      title: 'Slow time by cause',
      description: 'The time of requests that took 500 ms or more, by the cause of their incident.',
      look: 'bars',
      unit: 's',
      queries: { '{{cause}}': gained('klogtrace_slow_seconds_total', 'cause') },
    },
    {
      title: 'Slow requests',
      description: 'By verb and resource.',
      look: 'bars',
      queries: { '{{verb}} {{resource}}': gained('klogtrace_slow_requests_total', 'verb, resource') },
    },
    {
      title: 'Failed webhook calls',
      description: 'Whether the webhook fails open or closed.',
      look: 'bars',
      queries: { '{{webhook}}': gained('klogtrace_webhook_failures_total', 'webhook') },
    },
    {
      title: 'Slow requests for leases',
      description: 'A slow renewal is no loss. A loss is the condition lease-lost.',
      look: 'bars',
      queries: { '{{kind}}': gained('klogtrace_lease_wait_seconds_count', 'kind') },
    },
  ],
  'klogtrace itself': [
    {
      title: 'Trouble',
      description: 'What fails /readyz, and API servers whose slow requests cannot be seen.',
      look: 'timeline',
      queries: {
        '{{of}} ({{node}})': heldInStep('klogtrace_trouble', 'of, node'),
        'silent API server ({{node}})': heldInStep('klogtrace_silent_servers', 'node'),
      },
    },
    {
      title: 'Spans sent',
      description: 'Those that the backend took, and those that it refused for good.',
      look: 'bars',
      queries: {
        'taken ({{node}})': gained('klogtrace_spans_sent_total', 'node'),
        'refused ({{node}})': gained('klogtrace_spans_rejected_total', 'node'),
      },
    },
    {
      title: 'Not yet delivered',
      description: 'Unread log, and the spool.',
      look: 'lines',
      unit: 'bytes',
      queries: { '{{node}}': `klogtrace_bytes_behind{${ON_NODES}}` },
    },
    {
      title: 'Spool in use',
      description: 'It fills while the backend is down. Once it is full, spans wait in the logs.',
      look: 'lines',
      unit: 'percentunit',
      queries: { '{{node}}': `klogtrace_spool_bytes{${ON_NODES}} / klogtrace_spool_limit_bytes{${ON_NODES}}` },
    },
  ],
};
