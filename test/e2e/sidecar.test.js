import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, cpSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { eventually, startReceiver } from '../support/otlp.js';
import { EXAMPLE, ROOT, run, scratch, start, startCli } from '../support/processes.js';
import { program } from './programs.js';
import { createCollector, createJaeger, startCluster } from './servers.js';

const POD_LOG = 'kube-system_kube-apiserver-a_0a1b/kube-apiserver/0.log';

test('slow requests to a real API server reach Jaeger, across a kill, a rotation, and a Collector restart in an outage', async () => {
  const cwd = scratch({ 'apiserver.log': '' });
  const log = join(cwd, 'apiserver.log');
  const cluster = await startCluster((text) => appendFileSync(log, text));
  const jaeger = await (await createJaeger({ isDurable: true })).start();
  const collector = await (await createCollector(jaeger.http)).start();
  const follow = () =>
    startCli(['follow', log, '--state-dir', 'state', '--endpoint', collector.http, '--listen', '127.0.0.1:0'], { cwd });

  const auditIds = [];
  /** Now and then the API server logs no block for one, which leaves nothing to follow, so it is made again. */
  async function slowRequest(triesLeft = 2) {
    cluster.etcd.child.kill('SIGSTOP');
    const answer = cluster.call('/api/v1/namespaces/kube-system/configmaps', { metadata: { generateName: 'slow-' } });
    await sleep(1200);
    cluster.etcd.child.kill('SIGCONT');
    const auditId = (await answer).headers['audit-id'];
    try {
      await vi.waitFor(() => expect(readFileSync(log, 'utf8')).toContain(`audit-id:${auditId}`), { timeout: 10_000 });
      auditIds.push(auditId);
    } catch (error) {
      if (triesLeft === 0) throw error;
      await slowRequest(triesLeft - 1);
    }
  }
  const expectAllInJaeger = () =>
    eventually(async () => {
      for (const auditId of auditIds) {
        const spans = await jaeger.spansOfTrace(auditId.replaceAll('-', ''));
        const request = spans.find(({ name }) => name === 'Create configmaps');
        expect(request.attributes['klogtrace.incomplete']).toBeUndefined();
        expect(spans.filter(({ name }) => name === 'Create etcd3')).toMatchObject([{ parentSpanId: request.spanId }]);
      }
    });

  let follower = follow();
  await slowRequest();
  await expectAllInJaeger();

  await follower.stop('SIGKILL');
  await slowRequest();
  renameSync(log, `${log}.1`);
  await slowRequest();
  follower = follow();
  await expectAllInJaeger();

  await jaeger.process.stop('SIGTERM');
  await slowRequest();
  // Once the follower has saved this progress, only the Collector's queue has the request.
  const loggedBytes = readFileSync(log).length;
  await eventually(() =>
    expect(JSON.parse(readFileSync(join(cwd, 'state/state.json'))).logs[0].files.at(-1).offset).toBeGreaterThanOrEqual(
      loggedBytes,
    ),
  );
  await collector.process.stop('SIGKILL');
  await slowRequest();
  await collector.start();
  await jaeger.start();
  await expectAllInJaeger();
  expect((await follower.stop('SIGTERM')).code).toBe(0);
});

async function applyManifests() {
  const { kubectlFlags } = await startCluster();
  const args = [
    'apply',
    '--dry-run=server',
    '--validate=strict',
    '-k',
    join(ROOT, 'examples/kubernetes'),
    '-o',
    'json',
  ];
  const { code, stdout, stderr } = await run(program('kubectl'), [...kubectlFlags, ...args]);
  expect([code, stderr]).toEqual([0, '']);
  return JSON.parse(stdout).items;
}

test("the API server accepts the manifests, which have the project's Collector config", async () => {
  const items = await applyManifests();
  const configs = items.flatMap(({ data }) => data?.['otel-collector.yaml'] ?? []);
  expect(configs).toEqual([readFileSync(join(ROOT, 'otel-collector.yaml'), 'utf8')]);
  expect(items.find(({ kind }) => kind === 'DaemonSet').spec.template.spec.automountServiceAccountToken).toBe(false);
});

// Only root can become another user.
test.runIf(process.getuid?.() === 0)(
  "the containers' own command lines work as their users, on a node's layout",
  async () => {
    const pod = (await applyManifests()).find(({ kind }) => kind === 'DaemonSet').spec.template.spec;
    const cri = readFileSync(EXAMPLE, 'utf8').replace(/^(?!$(?!\n))/gm, '2026-12-25T08:48:00Z stderr F ');
    const root = scratch({ [`var/log/pods/${POD_LOG}`]: cri, 'state/.keep': '' });
    chmodSync(root, 0o755);
    for (const [path, mode] of [
      ['var/log/pods', 0o750],
      [`var/log/pods/${POD_LOG}`, 0o640],
      ['state', 0o755],
    ])
      chmodSync(join(root, path), mode);

    // What the Dockerfile's two stages do.
    const dockerfile = readFileSync(join(ROOT, 'Dockerfile'), 'utf8');
    const app = join(root, 'app');
    for (const name of ['package.json', 'package-lock.json', 'tsconfig.json', 'build.js', 'src'])
      cpSync(join(ROOT, name), join(app, name), { recursive: true });
    execFileSync('sh', ['-c', dockerfile.match(/^RUN (npm .*)/m)[1]], { cwd: app, stdio: 'ignore' });
    cpSync(process.execPath, join(root, 'node'));

    const receiver = await startReceiver();
    const relocate = (arg) =>
      arg
        .replace(/(?<=^|=)(?=\/(?:app|state|var)\/)/, root)
        .replace('http://127.0.0.1:4318', receiver.url)
        .replace('=:9464', '=127.0.0.1:0')
        .replace(/\$\((\w+)\)/, 'the-$1');
    const [prepare, ...prepareArgs] = pod.initContainers[0].command.map(relocate);
    execFileSync(prepare, prepareArgs);
    const [, ...entrypoint] = JSON.parse(dockerfile.match(/^ENTRYPOINT (.*)/m)[1]);
    const { runAsUser: uid, runAsGroup: gid } = pod.securityContext;
    expect(dockerfile).toContain(`USER ${uid}:${gid}`);
    const follower = start(join(root, 'node'), [...entrypoint, ...pod.containers[0].args].map(relocate), {
      uid,
      gid,
      cwd: app,
    });

    await eventually(() => expect(receiver.accepted, follower.stderr).toHaveLength(762));
    expect(receiver.accepted[0].resource).toMatchObject({
      'service.name': 'kube-apiserver',
      'k8s.pod.name': 'kube-apiserver-a',
      'k8s.node.name': 'the-NODE_NAME',
    });
    expect((await follower.stop('SIGTERM')).code).toBe(0);
    expect(JSON.parse(readFileSync(join(root, 'state/follow/state.json'))).logs).toHaveLength(1);
  },
);

test.each(['jaeger', 'tempo'])('compose accepts %s.yaml', async (name) => {
  const { code, stdout } = await run(program('compose'), [
    '-f',
    join(ROOT, `examples/compose/${name}.yaml`),
    'config',
    '--services',
  ]);
  expect(code).toBe(0);
  expect(stdout.split('\n')).toEqual(expect.arrayContaining(['klogtrace', 'collector', 'backend']));
});
