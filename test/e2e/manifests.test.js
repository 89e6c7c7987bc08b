import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, startReceiver } from '../support/otlp.js';
import { ROOT, run, scratch, start } from '../support/processes.js';
import { BASE, besideCheckout, COMPONENTS, createOverlay, ofKind, render } from './kustomize.js';
import { EXAMPLE_SPANS, exampleAsPodLog, POD_LOG } from './pod.js';
import { needs, program } from './programs.js';
import { startCluster } from './servers.js';

needs('apiServer', 'etcd', 'kubectl', 'prometheusCrds');

const subsetsOf = ([first, ...rest]) => (first ? subsetsOf(rest).flatMap((set) => [set, [first, ...set]]) : [[]]);
const COMBINATIONS = subsetsOf(COMPONENTS);

/** Starts an API server that has the Prometheus Operator's CRDs, and returns its dry run of a directory. */
async function startDryRuns() {
  const { kubectlFlags } = await startCluster();
  async function kubectl(...args) {
    const { code, stdout, stderr } = await run(program('kubectl'), [...kubectlFlags, ...args]);
    expect([code, stderr]).toEqual([0, '']);
    return stdout;
  }
  for (const name of ['podmonitors', 'prometheusrules']) {
    const path = join(program('prometheusCrds'), `monitoring.coreos.com_${name}.yaml`);
    await kubectl('create', '-f', path);
    await kubectl('wait', '--for=condition=Established', '-f', path);
  }
  return async (directory) =>
    JSON.parse(await kubectl('apply', '--dry-run=server', '--validate=strict', '-k', directory, '-o', 'json')).items;
}

/** What a dry run does not check: that the pod could start, and has no more rights than it needs. */
function expectSound(objects, isAudited) {
  const { spec } = ofKind(objects, 'DaemonSet').spec.template;
  const containers = [...spec.initContainers, ...spec.containers];
  expect(new Set(objects.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['kube-system']));
  expect(containers.map(({ name }) => name)).toEqual(['prepare-state', 'collector', 'klogtrace']);
  expect(spec.automountServiceAccountToken).toBe(false);
  const users = containers.map(({ securityContext }) => securityContext.runAsUser ?? spec.securityContext.runAsUser);
  expect(users).toEqual([0, 65532, isAudited ? 0 : 65532]);
  for (const { name, securityContext, volumeMounts } of containers) {
    expect(securityContext.capabilities).toEqual({ drop: ['ALL'] });
    expect(securityContext.runAsNonRoot === false).toBe(securityContext.runAsUser === 0);
    const writable = volumeMounts.filter(({ readOnly }) => !readOnly);
    expect(writable).toMatchObject(name === 'collector' ? [] : [{ name: 'state' }]);
  }
  const { configMap } = spec.volumes.find(({ name }) => name === 'collector-config');
  const { data } = objects.find(({ metadata }) => metadata.name === configMap.name);
  expect(data['otel-collector.yaml']).toBe(readFileSync(join(ROOT, 'otel-collector.yaml'), 'utf8'));
  const dashboards = objects.filter(({ metadata }) => metadata.labels?.grafana_dashboard === '1');
  expect(dashboards.map((dashboard) => JSON.parse(dashboard.data['klogtrace.json']).uid)).toEqual(
    ofKind(objects, 'PodMonitor') ? ['klogtrace'] : [],
  );
}

test('the API server accepts the manifests alone, with every combination of components, and as documented', async () => {
  const dryRun = await startDryRuns();
  expectSound(await dryRun(BASE), false);
  expect(COMBINATIONS).toHaveLength(8);
  for (const components of COMBINATIONS)
    expectSound(await dryRun(createOverlay(components)), components.includes('audit'));

  const [, documented] = readFileSync(join(ROOT, 'docs/guides/run-the-sidecar.md'), 'utf8').match(/```yaml\n(.*?)```/s);
  const objects = await dryRun(besideCheckout({ 'kustomization.yaml': documented }));
  expectSound(objects, true);
  expect(JSON.stringify(objects)).not.toMatch(/registry\.example\.com|my-cluster/);
});

test('the components work in any order, in another namespace, and from the base itself', () => {
  const expected = render(createOverlay(COMPONENTS));
  const podOf = (objects) => ofKind(objects, 'DaemonSet').spec.template.spec;
  expect(podOf(render(createOverlay(COMPONENTS.toReversed())))).toEqual(podOf(expected));

  const moved = render(createOverlay(COMPONENTS, { namespace: 'other' }));
  expect(moved.map(({ metadata }) => metadata.namespace)).toEqual(expected.map(() => 'other'));

  const copy = scratch();
  cpSync(BASE, copy, { recursive: true });
  const paths = COMPONENTS.map((name) => `components/${name}`);
  appendFileSync(join(copy, 'kustomization.yaml'), `components: ${JSON.stringify(paths)}\n`);
  expect(render(copy)).toEqual(expected);
});

// Only root can become another user.
test.runIf(process.getuid?.() === 0)(
  "the containers' own command lines work as their users, on a node's layout",
  async () => {
    const pod = ofKind(render(BASE), 'DaemonSet').spec.template.spec;
    const root = scratch({ [POD_LOG]: exampleAsPodLog(), 'state/.keep': '' });
    chmodSync(root, 0o755);
    for (const [path, mode] of [
      ['var/log/pods', 0o750],
      [POD_LOG, 0o640],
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

    const spansOf = (service) => receiver.accepted.filter(({ resource }) => resource['service.name'] === service);
    await eventually(() => expect(spansOf('kube-apiserver'), follower.stderr).toHaveLength(EXAMPLE_SPANS));
    await eventually(() => expect(spansOf('incidents')).not.toEqual([]));
    expect(spansOf('kube-apiserver')[0].resource).toMatchObject({
      'k8s.pod.name': 'kube-apiserver-a',
      'k8s.node.name': 'the-NODE_NAME',
    });
    expect((await follower.stop('SIGTERM')).code).toBe(0);
    expect(JSON.parse(readFileSync(join(root, 'state/follow/state.json'))).logs).toHaveLength(1);
  },
);
