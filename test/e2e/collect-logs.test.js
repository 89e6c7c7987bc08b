import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, startReceiver } from '../support/otlp.js';
import { klogtrace, ROOT, scratch, startCli } from '../support/processes.js';
import { storyOf as namelessStoryOf } from '../support/stories.js';
import { ALL_TIME, BRIEFLY, example, namesIn, reportOf, startReachableCluster, storyOf, textOf } from './collecting.js';
import { addNode, stamped } from './kubelet.js';
import { needs } from './programs.js';
import { startJaeger } from './servers.js';

needs('apiServer', 'etcd', 'jaeger', 'kubectl');

const OUTAGE = ['kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'etcd-1', 'etcd-2', 'etcd-3'];
const ofOutage = (name) => example(`chains/etcd-full/${name}.log`);
const line = (text) => `I1229 13:00:00.000000       1 a.go:1] ${text}\n`;

test('the least role gets an outage from three nodes, by reading alone, and a bundle tells the same', async () => {
  const cluster = await startReachableCluster();
  const nodes = await Promise.all(['a', 'b', 'c'].map((name) => addNode(cluster, name)));
  const container = { env: [{ name: 'PASSWORD', value: 'hunter2' }], command: ['a', '--token=hunter2'] };
  for (const name of OUTAGE.slice(0, 3))
    await nodes[0].addPod(name, { log: ofOutage(name), container, isRotated: name === 'kube-scheduler' });
  for (const [index, node] of nodes.entries()) await node.addPod('etcd', { log: ofOutage(`etcd-${index + 1}`) });
  await cluster.kubectl('apply', '-f', join(ROOT, 'examples/kubernetes/collect-roles.yaml'));

  // The command that a 403 ends with is all that is missing.
  const refused = await cluster.klogtrace('report', '--context', 'dev', BRIEFLY);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('this user is forbidden (403)') });
  const [, ...grant] = refused.stdout.trim().split('\n').at(-1).trim().split(' ');
  await cluster.kubectl(...grant);

  const bundle = cluster.path('bundle.tar.gz');
  writeFileSync(bundle, 'an older one', { mode: 0o644 });
  expect((await cluster.klogtrace('collect', '--context', 'dev', ALL_TIME, BRIEFLY, '-o', bundle)).code).toBe(0);
  expect(statSync(bundle).mode & 0o777).toBe(0o600);
  expect(textOf(bundle)).not.toMatch(/hunter2|dev-token|PASSWORD/);
  const requests = cluster.requestsOf('dev');
  expect(new Set(requests.map(({ verb }) => verb))).toEqual(new Set(['get', 'list']));
  expect(requests.filter(({ objectRef }) => /secrets|configmaps/.test(objectRef?.resource))).toEqual([]);

  const live = await cluster.report('--context', 'dev', ALL_TIME, BRIEFLY);
  const expected = await reportOf(OUTAGE.map((name) => join(ROOT, `examples/chains/etcd-full/${name}.log`)));
  expect(live.cause).toEqual({ id: 'etcd', basis: 'measured' });
  expect(storyOf(live)).toEqual(storyOf(expected));
  expect(storyOf(await reportOf([bundle]))).toEqual(storyOf(live));
  expect(live.snapshot.unseen.map(({ what }) => what)).toEqual([
    'The audit log on a',
    'The rotated logs of kube-scheduler-a',
  ]);
});

test('with --redact, neither the bundle nor any message has a name of the cluster, and it tells the same', async () => {
  const cluster = await startReachableCluster();
  const node = await addNode(cluster, 'acme-a');
  for (const name of OUTAGE.slice(0, 3)) await node.addPod(name, { log: ofOutage(name) });
  await node.addPod('etcd', { log: ofOutage('etcd-2') });
  const options = cluster.optionsFor({ acme: {}, 'acme-down': { server: 'https://127.0.0.1:1' } });
  const redacted = (command, context, ...more) =>
    klogtrace([command, '--redact', '--context', context, ...ALL_TIME, ...BRIEFLY, ...more], options);

  const collected = await redacted('collect', 'acme', '--pods', 'acme-shop', '-o', 'bug.tar.gz');
  const bundle = cluster.path('bug.tar.gz');
  expect(collected.code, collected.stderr).toBe(0);
  expect(namesIn(bundle)).toEqual(['cluster-snapshot.jsonl', 'redacted-records.jsonl']);
  const shared = await reportOf([bundle]);
  expect(namelessStoryOf(shared)).toEqual(
    namelessStoryOf(await cluster.report('--context', 'prod', ALL_TIME, BRIEFLY)),
  );
  expect(shared.cause.id).toBe('etcd');
  expect(shared.snapshot.unseen).toContainEqual(expect.objectContaining({ what: expect.stringContaining('on host-') }));

  const others = await Promise.all(
    ['acme', 'acme-down', 'acme-unknown'].map((name) => redacted('report', name, '--markdown')),
  );
  expect(others.map(({ code }) => code)).toEqual([0, 1, 2]);
  expect(others[1].stderr).toContain('was refused');
  expect(JSON.stringify([collected, ...others]) + textOf(bundle)).not.toMatch(/acme|prod|shop/);
});

test('convert, send and view take a context, and give the spans of its bundle', async () => {
  const cluster = await startReachableCluster();
  await (await addNode(cluster, 'a')).addPod('kube-apiserver', { log: example('incidents/webhook/apiserver.log') });
  const context = ['--context', 'prod', ALL_TIME, BRIEFLY].flat();
  await cluster.klogtrace('collect', ALL_TIME, BRIEFLY, '-o', 'b.tar.gz');
  const { stdout } = await cluster.klogtrace('convert', 'b.tar.gz');
  expect(stdout).toContain('"k8s.pod.name","value":{"stringValue":"kube-apiserver-a"');
  expect((await cluster.klogtrace('convert', context)).stdout).toBe(stdout.replaceAll('b.tar.gz/', 'prod/'));

  const receiver = await startReceiver();
  expect((await cluster.klogtrace('send', context, '--endpoint', receiver.url)).code).toBe(0);
  expect(receiver.accepted).toHaveLength(stdout.match(/"spanId"/g).length);

  const jaeger = await startJaeger();
  const viewed = await cluster.klogtrace(
    'view',
    context,
    '--jaeger',
    jaeger.ui,
    '--endpoint',
    jaeger.http,
    '--no-open',
  );
  expect(viewed).toMatchObject({ code: 0, stdout: expect.stringMatching(/webhook.*\n.*\/trace\//) });
});

test("it knows kOps's and OpenShift's pods, restarts, and the pods that it is asked for", async () => {
  const cluster = await startReachableCluster();
  const node = await addNode(cluster, 'a');
  const log = line('up');
  const sidecars = ['healthcheck'];
  await node.addPod('kube-apiserver', {
    log,
    previous: line('dying'),
    sidecars,
    labels: { 'k8s-app': 'kube-apiserver' },
  });
  await node.addPod('etcd-manager', { log, labels: { 'k8s-app': 'etcd-manager-main' } });
  await node.addPod('kube-scheduler', { log, previous: log, exitedAt: '2025-01-01T00:00:00Z' });
  for (const name of ['kube-apiserver', 'etcd', 'kube-scheduler', 'kube-controller-manager']) {
    const namespace = `openshift-${name}`;
    const app = /apiserver|scheduler/.test(name) ? namespace : name;
    await node.addPod(name, { log, namespace, sidecars, labels: { app } });
    await node.addPod('guard', { log, namespace, labels: { app: 'guard' } });
  }
  for (const name of ['operator', 'named', 'unasked'])
    await node.addPod(name, { log, namespace: 'shop', labels: { 'a.example/is': name } });

  const pods = ['shop/a.example/is=operator', 'shop/nam', 'shop/named-a', 'typo'].flatMap((choice) => [
    '--pods',
    choice,
  ]);
  const { stderr } = await cluster.klogtrace('collect', ALL_TIME, BRIEFLY, pods, '-o', 'b.tgz');
  expect(namesIn(cluster.path('b.tgz')).map((name) => name.replace('logs-by-pod/', ''))).toEqual([
    'cluster-snapshot.jsonl',
    'kube-system/etcd-manager-a/etcd-manager.log',
    'kube-system/kube-apiserver-a/kube-apiserver-previous.log',
    'kube-system/kube-apiserver-a/kube-apiserver.log',
    'kube-system/kube-scheduler-a/kube-scheduler.log',
    'openshift-etcd/etcd-a/etcd.log',
    'openshift-kube-apiserver/kube-apiserver-a/kube-apiserver.log',
    'openshift-kube-controller-manager/kube-controller-manager-a/kube-controller-manager.log',
    'openshift-kube-scheduler/kube-scheduler-a/kube-scheduler.log',
    'shop/named-a/named.log',
    'shop/operator-a/operator.log',
  ]);
  expect(stderr).toContain('not seen: The pods typo. No pod matches.');
  expect((await cluster.report('b.tgz')).snapshot.notes[0]).toMatch(
    /^kube-apiserver-a exited at .*\(OOMKilled, exit code 137\)/,
  );
});

test('a call that fails, hangs or never ends costs only its own part, and few run at once', async () => {
  const cluster = await startReachableCluster();
  const node = await addNode(cluster, 'a');
  const slowly = (response) => setTimeout(() => response.end(stamped(line('late'))), 300);
  await node.addPod('kube-apiserver', { log: ofOutage('kube-apiserver') });
  await node.addPod('etcd', {
    log: (response) => response.write(stamped(line('before the silence')).repeat(1001).slice(0, -9)),
  });
  await node.addPod('kube-scheduler', { log: (response) => response.writeHead(500).end('the runtime is down') });
  for (const name of 'abcdef') await node.addPod(name, { namespace: 'shop', log: slowly });
  const flags = [ALL_TIME, BRIEFLY, '--request-timeout', '2s', '--pods', 'shop'].flat();

  const { code, stderr } = await cluster.klogtrace('collect', flags, '-o', 'b.tgz');
  expect(code).toBe(0);
  expect(stderr).toMatch(/The log of etcd-a\. The call timed out.*\n.*ssh a sudo tar/);
  expect(stderr).toMatch(/The log of kube-scheduler-a\. The call failed: .*the runtime is down/);
  expect(namesIn(cluster.path('b.tgz'))).toHaveLength(9);
  expect(textOf(cluster.path('b.tgz'))).toMatch(/before the silence\n\0/);
  expect(node.mostAtOnce).toBe(3);
  expect((await cluster.report('b.tgz')).incidents[0].cause.condition).toBe('etcd-full');

  await node.addPod('huge', { namespace: 'shop', log: line('again').repeat(200_000) + line('the newest') });
  const limited = await cluster.klogtrace('collect', flags, '--max-size', '5MiB', '-o', 'b.tgz');
  expect(limited.stderr).toMatch(/The log of huge-a\. The bundle reached --max-size.* up to 2026.*\n.*--pods=shop/);
  expect(textOf(cluster.path('b.tgz')).length / 2 ** 20).toBeCloseTo(5, 0);
  expect(textOf(cluster.path('b.tgz'))).toContain('the newest');
  expect((await cluster.report('b.tgz')).incidents[0].cause.condition).toBe('etcd-full');
});

test('Ctrl-C keeps what has come, and leaves nothing else behind', async () => {
  const cluster = await startReachableCluster();
  const node = await addNode(cluster, 'a');
  await node.addPod('kube-apiserver', { log: (response) => response.write(stamped(ofOutage('kube-apiserver'))) });
  const TMPDIR = scratch();
  async function interrupt(...args) {
    node.asked.length = 0;
    const running = startCli([...args, ...ALL_TIME], {
      ...cluster.options,
      env: { ...cluster.options.env, TMPDIR },
      detached: true,
    });
    await eventually(() => expect(node.asked).not.toEqual([]));
    await new Promise((resolve) => setTimeout(resolve, 1000));
    // As a terminal does: to kubectl too.
    process.kill(-running.child.pid, 'SIGINT');
    return running.done;
  }

  const collected = await interrupt('collect', '-o', 'b.tgz');
  expect(collected).toMatchObject({ code: 1, stderr: expect.stringContaining('The collection was interrupted') });
  expect((await cluster.report('b.tgz')).incidents[0].cause.condition).toBe('etcd-full');
  const first = readFileSync(cluster.path('b.tgz'));
  expect((await interrupt('collect', '-o', 'b.tgz')).stderr).toContain('b.tgz.partial has 1 log file');
  expect(readFileSync(cluster.path('b.tgz'))).toEqual(first);
  expect(await interrupt('report', '--context', 'prod')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('database was full'),
  });
  expect(readdirSync(TMPDIR)).toEqual([]);
  expect(readdirSync(cluster.path('')).filter((name) => name.startsWith('b.'))).toEqual(['b.tgz', 'b.tgz.partial']);
});
