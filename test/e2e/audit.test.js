import { appendFileSync, chmodSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually } from '../support/otlp.js';
import { run, scratch } from '../support/processes.js';
import { freeze } from './freeze.js';
import { manifestsFor, ofKind } from './kustomize.js';
import { createNode, POD_LOG, startPod } from './pod.js';
import { needs } from './programs.js';
import { startCluster, startJaeger } from './servers.js';

needs('apiServer', 'collector', 'etcd', 'jaeger', 'kubectl');

const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';
const POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  rules: [{ level: 'Request', verbs: ['create'], resources: [{ resources: ['configmaps'] }] }, { level: 'Metadata' }],
};

/** What a runtime makes of a securityContext. It sets no ambient capabilities, so only root keeps those that are added. */
function setpriv(uid, added = []) {
  const capabilities = ['-all', ...added.map((name) => `+${name.toLowerCase()}`)].join();
  const ids = [`--reuid=${uid}`, '--regid=0', '--clear-groups'];
  return ['setpriv', ...ids, '--no-new-privs', '--inh-caps=-all', `--bounding-set=${capabilities}`];
}

// Only root can become another user.
test.runIf(process.getuid?.() === 0)(
  "a real API server's 0600 audit log is read and joined without capabilities, across a rotation",
  async () => {
    const node = createNode({ [POD_LOG]: '' });
    const directory = join(node, 'var/log/kubernetes/audit');
    mkdirSync(directory, { recursive: true });
    const cluster = await startCluster((text) => appendFileSync(join(node, POD_LOG), text), {
      'audit-policy-file': join(scratch({ policy: JSON.stringify(POLICY) }), 'policy'),
      'audit-log-path': join(directory, 'audit.log'),
      'audit-log-maxsize': 1,
      'audit-log-compress': true,
    });
    const jaeger = await startJaeger();
    const objects = manifestsFor(['audit'], { backend: jaeger.http });
    const { runAsUser, capabilities } = ofKind(objects, 'DaemonSet').spec.template.spec.containers[0].securityContext;
    const pod = await startPod(objects, node, { prefix: setpriv(runAsUser, capabilities.add) });

    async function expectSlowRequestInJaeger() {
      await freeze(cluster.etcd);
      const { headers } = await cluster.call(CONFIG_MAPS, { metadata: { generateName: 'slow-' } });
      const traceId = headers['audit-id'].replaceAll('-', '');
      await eventually(async () => {
        const request = (await jaeger.spansOfTrace(traceId)).find(({ name }) => name === 'POST configmaps');
        expect(request?.attributes['user.name'], pod.follower.stderr).toBe('admin');
      });
    }

    await expectSlowRequestInJaeger();
    for (let count = 0; count < 3; count++)
      await cluster.call(CONFIG_MAPS, { metadata: { generateName: 'large-' }, data: { text: 'x'.repeat(400_000) } });
    await eventually(() => expect(readdirSync(directory).join(' ')).toMatch(/^(audit-\S+\.gz )+audit\.log$/));
    await expectSlowRequestInJaeger();
    expect([await pod.readiness(), await pod.metric('files_lost_total')]).toEqual(['200 ok\n', 0]);
    expect(readFileSync(`/proc/${pod.follower.child.pid}/status`, 'utf8')).toMatch(/^CapEff:\s0+$/m);

    // Why it is root: the base's user can list the files but read none, even with a capability added.
    chmodSync(node, 0o755);
    const [command, ...asBaseUser] = setpriv(65532, ['DAC_READ_SEARCH']);
    const { stdout } = await run(command, [...asBaseUser, 'ls', directory]);
    expect(stdout).toContain('audit.log');
    for (const path of readdirSync(directory).map((name) => join(directory, name))) {
      expect(statSync(path)).toMatchObject({ uid: 0, mode: 0o100600 });
      expect((await run(command, [...asBaseUser, 'head', '-c1', path])).code).toBe(1);
    }
  },
);
