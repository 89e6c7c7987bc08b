import { expect, test } from 'vitest';
import { eventually } from '../support/otlp.js';
import { needs } from './programs.js';
import { HEALTH_RULES, startPrometheus } from './prometheus.js';
import { always, during, expectAlerts } from './promtool.js';

needs('prometheus', 'promtool');

const MINUTES = 90;
const TROUBLE = 'klogtrace_trouble{of="backend"}';
const BEHIND = 'klogtrace_bytes_behind{}';
const SPOOL = 'klogtrace_spool_bytes{}';
const SPOOL_LIMIT = 'klogtrace_spool_limit_bytes{}';
const SILENT = 'klogtrace_silent_servers{}';
const FILES_LOST = 'klogtrace_files_lost_total{}';
const REJECTED = 'klogtrace_spans_rejected_total{}';

const from = (first, value, before) => during(first, MINUTES, value, before);
const rising =
  (step, first = 0, last = MINUTES) =>
  (minute) =>
    step * Math.max(0, Math.min(minute, last) - first);

const HEALTHY = {
  'up{}': always(1),
  [SPOOL]: always(0),
  [SPOOL_LIMIT]: always(100),
  [SILENT]: always(0),
  [TROUBLE]: always(0),
  [BEHIND]: (minute) => 40e6 + (minute % 3) * 20e6,
  [FILES_LOST]: always(0),
  [REJECTED]: always(0),
};

/** What differs from HEALTHY, then the only alert that fires, with its first and last minute. */
const STORIES = {
  'a healthy cluster': [{}],
  'a restart': [{ 'up{}': during(20, 22, 0, 1) }],
  'a follower that stays down': [{ 'up{}': from(20, 0, 1) }, 'Down', 30, MINUTES],
  'no follower at all': [{ 'up{}': always(undefined) }, 'Down', 10, MINUTES],
  'a short outage': [
    { [TROUBLE]: during(20, 25, 1, 0), [BEHIND]: (minute) => during(20, 25, minute * 1e7, 0)(minute) },
  ],
  'a long outage': [{ [TROUBLE]: from(20, 1, 0), [BEHIND]: rising(1e6, 20) }, 'InTrouble', 30, MINUTES],
  'a spool that fills': [{ [SPOOL]: rising(2, 0, 50) }, 'SpoolNearlyFull', 46, MINUTES],
  'a spool that is drained in time': [{ [SPOOL]: during(20, 23, 95, 80) }],
  'a follower with no spool': [{ [SPOOL_LIMIT]: always(0) }],
  'a silent API server': [{ [SILENT]: during(20, 60, 1, 0) }, 'SilentServer', 35, 60],
  'a server that is silent until its audit log is found': [{ [SILENT]: during(0, 5, 1, 0) }],
  'a first start that catches up': [{ [BEHIND]: (minute) => 1e10 - minute * 1e8 }],
  'an audit log that gets busier': [{ [BEHIND]: from(30, 2e8, 4e7) }],
  'a follower that cannot keep up': [{ [BEHIND]: rising(1e6, 20) }, 'FallingBehind', 61, MINUTES],
  'a lost file': [{ [FILES_LOST]: from(20, 1, 0) }, 'LogsLost', 20, 34],
  'a file lost before the first scrape, and a later gap in scrapes': [
    { [FILES_LOST]: (minute) => (minute < 20 ? undefined : during(45, 55, undefined, 1)(minute)) },
    'LogsLost',
    20,
    34,
  ],
  'a rejected span': [{ [REJECTED]: from(20, 1, 0) }, 'SpansLost', 20, 34],
  'a span rejected before the first scrape': [{ [REJECTED]: from(20, 1) }, 'SpansLost', 20, 34],
};

test('each alert about klogtrace has a story here', () => {
  const told = Object.values(STORIES).flatMap(([, name]) => (name ? `Klogtrace${name}` : []));
  expect(new Set(told)).toEqual(new Set(HEALTH_RULES.map(({ alert }) => alert)));
});

test.each(Object.entries(STORIES))('the alerts for %s', async (_, [changes, name, first, last]) => {
  const alerts = name ? [[name, 'warning', first, last]] : [];
  await expectAlerts({ ...HEALTHY, ...changes }, alerts, { rules: HEALTH_RULES, minutes: MINUTES, stepSeconds: 60 });
});

test('each alert says where, why and what to do', async () => {
  const cases = [
    ['Down', { container: 'collector' }, /^Prometheus cannot scrape collector on node-a\. Run kubectl/],
    ['Down', { node: '' }, /^Prometheus finds no klogtrace pod\. Run kubectl/],
    ['InTrouble', { of: 'backend' }, /node-a cannot deliver spans\. Check .* credentials/],
    ['InTrouble', { of: 'logs' }, /node-a cannot read a log\. Check the file's owner/],
    ['InTrouble', { of: 'state' }, /node-a cannot save its progress\. Check the space/],
    ['SpoolNearlyFull', {}, /on node-a is 90% full\. .* raise --spool-size/],
    ['SilentServer', {}, /API server on node-a\. .* Add its audit log.* start the API server with --v=2/],
    ['FallingBehind', { node: '', instance: 'host:9464' }, /on host:9464 grow .* Raise its CPU limit/],
    ['LogsLost', {}, /on node-a was deleted .* log names the file/],
    ['SpansLost', {}, /from node-a\. .* rejected\.jsonl/],
  ];
  const withLabel = (expr, [name, value]) => `label_replace(${expr}, "${name}", "${value}", "", "")`;
  const prometheus = await startPrometheus(
    cases.map(([name, labels], index) => ({
      ...HEALTH_RULES.find(({ alert }) => alert === `Klogtrace${name}`),
      expr: Object.entries({ node: 'node-a', index, ...labels }).reduce(withLabel, 'vector(0.9)'),
    })),
  );
  await eventually(async () => expect(await prometheus.alerts()).toHaveLength(cases.length));
  for (const { labels, annotations } of await prometheus.alerts())
    expect(`${annotations.summary} ${annotations.description}`).toMatch(cases[labels.index][2]);
});
