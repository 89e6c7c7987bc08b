import { once } from 'node:events';
import { createServer } from 'node:http';
import { Gauge, Registry } from 'prom-client';
import { expect, onTestFinished, test } from 'vitest';
import { CONDITIONS } from '../../src/model/incident.ts';
import { eventually } from '../support/otlp.js';
import { needs } from './programs.js';
import { CONDITION_RULES, RULE_FILE, RULES, startPrometheus } from './prometheus.js';
import { during, expectAlerts, promtool } from './promtool.js';

needs('prometheus', 'promtool');

const IDS = Object.keys(CONDITIONS);
const SETTINGS = { rules: CONDITION_RULES, minutes: 36, stepSeconds: 15 };
const nameOf = (id) => id.replace(/(?:^|-)(\w)/g, (_, initial) => initial.toUpperCase());
const between = (first, last) => during(first, last, true, false);
/** For 20 s, which is two scrapes at most. */
const every = (minutes, first, last) => (minute) => between(first, last)(minute) && (minute - first) % minutes < 0.3;

/** The two series that follow gives for a condition. A `harm` of null leaves out the second. */
function condition(id, holdsAt, { harm = 'failures', ...more } = {}) {
  const labels = Object.entries({ condition: id, ...more }).map(([name, value]) => `${name}="${value}"`);
  const gauge = { [`klogtrace_condition{${labels}}`]: (minute) => Number(holdsAt(minute)) };
  const info = `klogtrace_condition_info{${labels},basis="measured",harm="${harm}"}`;
  return harm ? { ...gauge, [info]: (minute) => (holdsAt(minute) ? 1 : undefined) } : gauge;
}

const expectOf = (series, alerts) => expectAlerts(Object.assign({}, ...series), alerts, SETTINGS);

/** In a cluster of its own, no condition keeps another quiet. */
const eachCondition = (holdsAt, harm) => IDS.map((id) => condition(id, holdsAt, { harm, cluster: id }));

/** The conditions that raise an alert when they hold from minute 2 to 22, with its first and last minute. */
const FAILING = ['etcd-failing', 'datastore-failing', 'webhook-failing', 'conversion-failing', 'authorization-failing'];
const SYMPTOMS = ['apiserver-unreachable', 'requests-hanging', 'probes-failing'];
const TIMES = [
  [['etcd-full', 'etcd-corrupt'], 'critical', 2, 32],
  [['etcd-no-quorum'], 'critical', 2.25, 27],
  [FAILING, 'critical', 7, 23],
  [SYMPTOMS, 'critical', 9, 23],
  [['apiserver-down', 'lease-lost'], 'warning', 3, 32],
  [
    [
      ...FAILING,
      ...SYMPTOMS,
      ...['etcd-slow-disk', 'etcd-elections', 'etcd-defragmenting', 'etcd-unreachable', 'apiserver-frozen'],
      ...['watch-cache-failing', 'certificate-invalid', 'authentication-failing', 'apiservice-unavailable'],
      ...['peer-unreachable', 'requests-failing'],
    ],
    'warning',
    17,
    27,
  ],
];
const OTHERS = IDS.filter((id) => id !== 'start-up' && !TIMES.some(([ids]) => ids.includes(id)));
const ALL_ALERTS = [...TIMES, [OTHERS, 'warning', 12, 24]].flatMap(([ids, ...when]) =>
  ids.map((id) => [nameOf(id), ...when]),
);

test('promtool accepts the rules', async () => {
  const printed = await promtool(['check', 'rules', '--lint-fatal', 'rules.yaml'], {
    'rules.yaml': JSON.stringify(RULE_FILE),
  });
  expect(printed).toContain(`${RULES.length} rules found`);
});

test.each(['failures', null])('each rule fires for its condition, with a harm of %s', async (harm) => {
  expect(ALL_ALERTS).toHaveLength(CONDITION_RULES.length);
  await expectOf(eachCondition(between(2, 22), harm), ALL_ALERTS);
});

test("what does no harm raises only etcd's alarms, and warnings of a risk", async () => {
  await expectOf(eachCondition(between(2, 22), 'none'), [
    ['EtcdFull', 'critical', 2, 32],
    ['EtcdCorrupt', 'critical', 2, 32],
    ['EtcdMemberDown', 'warning', 12, 24],
    ['EtcdSlowDisk', 'warning', 17, 27],
    ['WebhookFailing', 'warning', 17, 27],
  ]);
});

test('three minutes of anything raise only what cannot wait, and what is a moment', async () => {
  await expectOf(eachCondition(between(2, 5), 'failures'), [
    ['EtcdFull', 'critical', 2, 15],
    ['EtcdCorrupt', 'critical', 2, 15],
    ['EtcdNoQuorum', 'critical', 2.25, 10],
    ['ApiserverDown', 'warning', 3, 15],
    ['LeaseLost', 'warning', 3, 15],
  ]);
});

/** The conditions, and then all the alerts that fire. */
const STORIES = {
  'a lease that is lost, and shows in one scrape': [
    [condition('lease-lost', between(2, 2))],
    [['LeaseLost', 'warning', 3, 12]],
  ],
  'a quorum that is back by the next scrape': [[condition('etcd-no-quorum', between(2, 2))], []],
  'a slow request every four minutes': [[condition('etcd-slow', every(4, 2, 34), { harm: 'delays' })], []],
  'a webhook that fails every four minutes': [
    [condition('webhook-failing', every(4, 2, 23))],
    [['WebhookFailing', 'warning', 17, 27.25]],
  ],
  'a webhook that fails every minute': [
    [condition('webhook-failing', every(1, 2, 10))],
    [['WebhookFailing', 'critical', 7, 11]],
  ],
  'calls to etcd that time out, while no request fails': [
    [condition('etcd-failing', between(2, 22), { harm: 'delays' })],
    [['EtcdFailing', 'warning', 17, 27]],
  ],
  'a harm that grows': [
    [
      condition('queue-full', between(2, 8), { harm: 'delays' }),
      condition('queue-full', between(8.25, 22)),
      condition('queue-full', between(2, 22), { harm: null }),
    ],
    [['QueueFull', 'warning', 12, 24]],
  ],
  'a lost quorum, with all that follows from it on two nodes': [
    [
      condition('etcd-member-down', between(2, 20)),
      condition('etcd-no-quorum', between(2.25, 20)),
      condition('lease-lost', between(2.25, 2.5)),
      ...['etcd-slow', 'etcd-failing', 'etcd-elections', 'probes-failing', 'requests-hanging'].flatMap((id) =>
        ['a', 'b'].map((instance) => condition(id, between(2, 20.5), { instance })),
      ),
    ],
    [
      ['EtcdNoQuorum', 'critical', 2.5, 25],
      ['EtcdMemberDown', 'warning', 12, 22],
    ],
  ],
  'an etcd that fails, and its symptom that shows first': [
    [condition('probes-failing', between(2, 12)), condition('etcd-failing', between(3, 11))],
    [['EtcdFailing', 'critical', 8, 12]],
  ],
  'a failing etcd that outlasts the lost quorum': [
    [condition('etcd-no-quorum', between(2, 3)), condition('etcd-failing', between(2, 16))],
    [
      ['EtcdNoQuorum', 'critical', 2.25, 8],
      ['EtcdFailing', 'critical', 14.25, 17],
    ],
  ],
  'two faults that have no link': [
    [condition('etcd-no-quorum', between(2, 10)), condition('webhook-failing', between(2, 10))],
    [
      ['EtcdNoQuorum', 'critical', 2.25, 15],
      ['WebhookFailing', 'critical', 7, 11],
    ],
  ],
  "another cluster's lost quorum": [
    [condition('etcd-no-quorum', between(2, 3), { cluster: 'other' }), condition('lease-lost', between(2, 2))],
    [
      ['EtcdNoQuorum', 'critical', 2.25, 8],
      ['LeaseLost', 'warning', 3, 12],
    ],
  ],
};

test.each(Object.entries(STORIES))('the alerts for %s', (_, [series, alerts]) => expectOf(series, alerts));

/** Serves these conditions as follow does, each in a cluster of its own, and resolves to a scrape config. */
async function serve(conditions) {
  const registry = new Registry();
  const gaugeOf = (name, ...more) =>
    new Gauge({ name, help: name, labelNames: ['cluster', 'condition', 'subject', ...more], registers: [registry] });
  const [gauge, info] = [gaugeOf('klogtrace_condition'), gaugeOf('klogtrace_condition_info', 'basis', 'harm')];
  for (const { basis, ...labels } of conditions) {
    gauge.set({ ...labels, cluster: labels.condition }, 1);
    info.set({ ...labels, cluster: labels.condition, basis, harm: 'failures' }, 1);
  }
  const server = createServer(async (_, response) =>
    response.writeHead(200, { 'content-type': registry.contentType }).end(await registry.metrics()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const targets = [`127.0.0.1:${server.address().port}`];
  return { job_name: 'klogtrace', static_configs: [{ targets, labels: { node: 'node-a' } }] };
}

test('each alert names the node and the subject, says "probably" of a guess, and keeps a subject as text', async () => {
  const odd = '"} or `{{ $value }}` %s \\ $(id); <b>';
  const kinds = [
    { subject: 'cp-2', basis: 'measured' },
    { subject: '', basis: 'measured' },
    { subject: odd, basis: 'inferred' },
  ];
  const scrape = await serve(IDS.flatMap((id) => kinds.map((kind) => ({ condition: id, ...kind }))));
  const prometheus = await startPrometheus(CONDITION_RULES, [scrape]);
  await eventually(async () => expect(await prometheus.alerts()).toHaveLength(CONDITION_RULES.length * kinds.length));

  const alerts = await prometheus.alerts();
  for (const { labels, annotations } of alerts) {
    const text = `${annotations.summary} ${annotations.description}`.replaceAll(odd, 'ODD');
    expect(text).toMatch(/^Seen on node-a [\w ]+: \S.*\. [A-Z].*\. For the chain .* on that node's logs\.$/);
    expect(text).not.toMatch(/\{\{|<no value>|error expanding|undefined| {2}|,\.|kubectl[^.]*ODD/);
    const isAnswer = !['unknown', 'mixed'].includes(CONDITIONS[labels.condition].cause);
    expect(text.includes(': probably '), text).toBe(isAnswer && labels.subject === odd);
  }
  const summaryOf = (id, subject) =>
    alerts.find(({ labels }) => labels.condition === id && labels.subject === subject).annotations.summary;
  expect([
    summaryOf('etcd-member-down', 'cp-2'),
    summaryOf('etcd-member-down', undefined),
    summaryOf('etcd-slow-disk', undefined),
    summaryOf('retry-loop', odd),
  ]).toEqual([
    'Seen on node-a for over 7 minutes: etcd member cp-2 was down.',
    'Seen on node-a for over 7 minutes: an etcd member was down.',
    'Seen on node-a for over 9 minutes: etcd member (unnamed) had a slow disk.',
    `Seen on node-a for over 7 minutes: probably ${odd} was in a retry loop.`,
  ]);
});
