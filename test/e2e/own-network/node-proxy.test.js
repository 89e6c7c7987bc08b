import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { klogtrace, ROOT } from '../../support/processes.js';
import {
  ALL_TIME,
  BRIEFLY,
  example,
  namesIn,
  reportOf,
  startReachableCluster,
  storyOf,
  textOf,
} from '../collecting.js';
import { addNode, stamped } from '../kubelet.js';
import { needs } from '../programs.js';

needs('apiServer', 'etcd', 'kubectl');

/** As ./run sets it up. */
const address = '192.0.2.10';
const OUTAGE = 'chains/etcd-full';
const AUDITING = {
  container: {
    command: ['kube-apiserver', '--audit-log-path=/audit/events.log'],
    volumeMounts: [{ name: 'audit', mountPath: '/audit' }],
  },
  volumes: [{ name: 'audit', hostPath: { path: '/var/log/kubernetes' } }],
};

const hangUp = (response) => response.socket.destroy();

function thirdsOf(log) {
  const lines = log.split(/(?<=\n)/);
  const third = Math.ceil(lines.length / 3);
  return [0, 1, 2].map((index) => lines.slice(index * third, (index + 1) * third).join(''));
}

function rotatedAuditLog(log = example(`${OUTAGE}/audit.log`)) {
  const [oldest, older, live] = thirdsOf(log);
  return {
    'kubernetes/events-2025-01-01T00-00-00.000.log': 'too old to be asked for',
    'kubernetes/events-2026-12-29T13-34-40.000.log.gz': gzipSync(oldest),
    'kubernetes/events-2026-12-29T13-34-50.000.log': older,
    'kubernetes/events.log': live,
    'kubernetes/other.log': 'not ours',
  };
}

test("the audit log and a pod's log come whole, through their rotations, and without bodies", async () => {
  const cluster = await startReachableCluster();
  const [oldest, older, live] = thirdsOf(example(`${OUTAGE}/kube-apiserver.log`));
  const pod = 'pods/kube-system_kube-apiserver-a_c0ffee/kube-apiserver';
  const withBodies = example(`${OUTAGE}/audit.log`).replace(/\}$/gm, ',"requestObject":{"spec":{"a":"hunter2"}}}');
  const files = {
    ...rotatedAuditLog(withBodies),
    [`${pod}/0.log.20261229-133430.gz`]: gzipSync(stamped(oldest, 'stderr F ')),
    [`${pod}/0.log.20261229-133440`]: stamped(older, 'stderr F '),
  };
  const node = await addNode(cluster, 'a', { address, files });
  await node.addPod('kube-apiserver', { log: live, isRotated: true, ...AUDITING });
  await cluster.kubectl('apply', '-f', join(ROOT, 'examples/kubernetes/collect-roles.yaml'));
  for (const role of ['klogtrace-collect', 'klogtrace-collect-node-logs'])
    await cluster.kubectl('create', 'clusterrolebinding', role, `--clusterrole=${role}`, '--user=dev');

  const flags = ['--context', 'dev', ALL_TIME, BRIEFLY].flat();
  await cluster.klogtrace('collect', flags, '-o', 'b.tgz');
  expect(textOf(cluster.path('b.tgz'))).not.toContain('hunter2');
  expect(node.asked.join()).not.toMatch(/2025|other\.log/);
  const paths = ['kube-apiserver.log', 'audit.log'].map((name) => join(ROOT, 'examples', OUTAGE, name));
  const findings = await cluster.report('b.tgz');
  expect(storyOf(findings)).toEqual(storyOf(await reportOf(paths)));
  expect(findings.incidents.find(({ rank }) => rank === 1).impact).toMatchObject({
    isAudited: true,
    serverErrors: 137,
  });

  const rowsOf = ({ stdout }) => JSON.parse(stdout).rows;
  expect(rowsOf(await cluster.klogtrace('top', '--json', flags))).toEqual(
    rowsOf(await klogtrace(['top', '--json', ...paths])),
  );
});

test('--since leaves out older lines, and the rotations that have only those', async () => {
  const cluster = await startReachableCluster();
  const files = rotatedAuditLog();
  const node = await addNode(cluster, 'a', { address, files });
  await node.addPod('kube-apiserver', AUDITING);
  const timesIn = (text) => [...text.matchAll(/"stageTimestamp":"([^"]+)"/g)].map(([, time]) => time);
  const since = `${timesIn(files['kubernetes/events-2026-12-29T13-34-50.000.log']).at(-20).slice(0, 19)}Z`;
  await cluster.klogtrace('collect', '--since', since, BRIEFLY, '-o', 'b.tgz');
  const wanted = timesIn(example(`${OUTAGE}/audit.log`)).filter((time) => Date.parse(time) >= Date.parse(since));
  expect(timesIn(textOf(cluster.path('b.tgz'))).sort()).toEqual(wanted.sort());
  expect(node.asked.join()).not.toContain('.gz');
});

test('a rotation that is cut short leaves no hole in the audit log, and one out of reach gets its command', async () => {
  const cluster = await startReachableCluster();
  const files = rotatedAuditLog();
  const cut = 'kubernetes/events-2026-12-29T13-34-50.000.log';
  const half = files[cut].slice(0, files[cut].length / 2);
  files[cut] = (response) => response.write(half);
  await (await addNode(cluster, 'a', { address, files })).addPod('kube-apiserver', AUDITING);
  const container = { command: ['kube-apiserver', '--audit-log-path=/var/lib/rancher/rke2/server/logs/audit.log'] };
  await (await addNode(cluster, 'b', { address })).addPod('kube-apiserver', { container });

  const { stderr } = await cluster.klogtrace('collect', ALL_TIME, BRIEFLY, '--request-timeout', '2s', '-o', 'b.tgz');
  expect(namesIn(cluster.path('b.tgz')).slice(0, 2)).toEqual(['audit-logs/a/audit.log', 'audit-logs/a/cut-short.log']);
  expect(stderr).toContain('ssh a sudo tar -cz /var/log/kubernetes > audit-a.tar.gz');
  expect(stderr).toContain('ssh b sudo cat /var/lib/rancher/rke2/server/logs/audit.log > audit-b.log');
  expect(new Set((await cluster.report('b.tgz')).incidents.map(({ cause }) => cause.id))).toEqual(new Set(['etcd']));
});

test.each([0.2, 0.5, 0.9])('with room for %d of an audit log, the newest lines stay, with no hole', async (share) => {
  const cluster = await startReachableCluster();
  await (await addNode(cluster, 'a', { address, files: rotatedAuditLog() })).addPod('kube-apiserver', AUDITING);
  const log = example(`${OUTAGE}/audit.log`);
  const size = `${Math.round((share * log.length) / 1024)}KiB`;
  const { stderr } = await cluster.klogtrace('collect', ALL_TIME, BRIEFLY, '--max-size', size, '-o', 'b.tgz');
  const timesIn = (text) => [...text.matchAll(/"stageTimestamp":"([^"]+)"/g)].map(([, time]) => time);
  const kept = timesIn(textOf(cluster.path('b.tgz')));
  expect(kept.length / timesIn(log).length).toBeCloseTo(share, 1);
  expect(kept.sort()).toEqual(timesIn(log).slice(-kept.length).sort());
  expect(stderr).toMatch(/The bundle reached --max-size, so the oldest lines went, up to 2026-12-29T13:3/);
});

test("the calls that a dead kubelet fails are no incident, in the API server's own logs", async () => {
  const cluster = await startReachableCluster();
  const node = await addNode(cluster, 'a', { address, files: { 'kubernetes/events.log': hangUp } });
  for (const program of ['kube-apiserver', 'etcd', 'kube-scheduler', 'kube-controller-manager'])
    await node.addPod(program, { log: hangUp, ...AUDITING });
  for (const name of ['a.tgz', 'b.tgz']) await cluster.klogtrace('collect', ALL_TIME, BRIEFLY, '-o', name);
  writeFileSync(cluster.path('kube-apiserver.log'), cluster.server.stderr);
  expect(cluster.server.stderr).toContain('url.Error');
  for (const logs of [['kube-apiserver.log'], ['kube-apiserver.log', 'own-audit.log']]) {
    const { incidents } = await cluster.report(logs);
    expect(incidents.map(({ cause }) => cause.condition)).not.toContain('requests-failing');
  }
});
