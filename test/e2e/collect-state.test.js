// Clusters with no control-plane pods, as a managed one is.
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../support/otlp.js';
import { freePorts, klogtrace, scratch } from '../support/processes.js';
import { BRIEFLY, reportOf, startReachableCluster } from './collecting.js';
import { serveTls } from './kubelet.js';
import { needs, program } from './programs.js';
import { createCertificate, kubeconfigOf, startApiServer } from './servers.js';

needs('apiServer', 'etcd', 'kubectl', 'oldKubectl');

const PROD = ['--context', 'prod', '--sample-for', '4s'];
const CONFIGMAPS = '/api/v1/namespaces/default/configmaps';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';

const write = (cluster, token) => cluster.call(CONFIGMAPS, { metadata: { generateName: 'a-' } }, token);
const rootsOf = ({ incidents }) => incidents.map(({ harm, conditions: [{ id, subject }] }) => [id, subject, harm]);

/** Until the test ends. */
function keepDoing(work, clients = 1) {
  let isOver = false;
  const loops = Array.from({ length: clients }, async () => {
    while (!isOver) await Promise.all([work().catch(() => {}), sleep(50)]);
  });
  onTestFinished(async () => {
    isOver = true;
    await Promise.all(loops);
  });
}

function addWebhook(cluster, name, port, { caBundle, failurePolicy = 'Fail' } = {}) {
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];
  const clientConfig = { url: `https://127.0.0.1:${port}/check`, caBundle };
  const webhook = { name, rules, clientConfig, failurePolicy, sideEffects: 'None', admissionReviewVersions: ['v1'] };
  const configurations = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  return cluster.call(configurations, { metadata: { name }, webhooks: [webhook] });
}

async function addLiveWebhook(cluster, name, { afterMs, allowed }) {
  const certificate = createCertificate();
  const answer = async (asked, response) => {
    const { apiVersion, kind, request: review } = JSON.parse(Buffer.concat(await asked.toArray()));
    await sleep(afterMs);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed } }));
  };
  const port = await serveTls(answer, undefined, certificate);
  await addWebhook(cluster, name, port, { caBundle: readFileSync(certificate.cert, 'base64') });
}

/** A gateway such as Rancher's, or a load balancer. `route` gives each request its server and path. */
async function startGateway(route) {
  const certificate = createCertificate();
  const forward = (asked, response) => {
    const [server, path] = route(asked.url);
    if (!server) return response.writeHead(404).end();
    const options = { ca: readFileSync(server.certificate), headers: { authorization: asked.headers.authorization } };
    request(server.url + path, options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).end();
  };
  return { url: `https://127.0.0.1:${await serveTls(forward, undefined, certificate)}`, certificate: certificate.cert };
}

test('/metrics alone names a dead webhook, as of now, and before that only as a lead', async () => {
  const cluster = await startReachableCluster();
  expect(await cluster.report('--context', 'prod', BRIEFLY)).toMatchObject({ incidents: [], harm: 'unknown' });
  await addLiveWebhook(cluster, 'fine.example.com', { afterMs: 0, allowed: true });
  await addWebhook(cluster, 'dead.example.com', (await freePorts(1))[0]);
  await eventually(async () => expect((await write(cluster)).statusCode).toBe(500));

  const quiet = await cluster.report('--context', 'prod', BRIEFLY);
  expect(quiet.incidents).toEqual([]);
  expect(quiet.snapshot.notes[0]).toMatch(/dead\.example\.com failed .* probably still down/);

  keepDoing(() => write(cluster));
  const findings = await cluster.report(PROD);
  expect(findings).toMatchObject({ harm: 'failures', cause: { id: 'admission-webhook', culprit: 'dead.example.com' } });
  expect(findings.incidents).toMatchObject([{ conditions: [{ id: 'webhook-failing', isOfNow: true }] }]);
  const gate = await cluster.klogtrace('report', PROD, '--fail-on', 'failures');
  expect(gate).toMatchObject({ code: 3, stdout: expect.stringContaining('This is of now, not of the past') });
});

test('a slow webhook is named, and one that only denies is not', async () => {
  const cluster = await startReachableCluster();
  await addLiveWebhook(cluster, 'slow.example.com', { afterMs: 1200, allowed: true });
  await addLiveWebhook(cluster, 'strict.example.com', { afterMs: 0, allowed: false });
  keepDoing(() => write(cluster), 3);
  expect(rootsOf(await cluster.report(PROD))).toEqual([['webhook-slow', 'slow.example.com', 'delays']]);
});

test('a queue that refuses', async () => {
  const cluster = await startReachableCluster();
  const flow = '/apis/flowcontrol.apiserver.k8s.io/v1';
  const limited = { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: { type: 'Reject' } };
  await cluster.call(`${flow}/prioritylevelconfigurations`, {
    metadata: { name: 'tiny' },
    spec: { type: 'Limited', limited },
  });
  const resourceRules = [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'] }];
  const rules = [{ subjects: [{ kind: 'User', user: { name: 'dev' } }], resourceRules }];
  const spec = { priorityLevelConfiguration: { name: 'tiny' }, matchingPrecedence: 100, rules };
  await cluster.call(`${flow}/flowschemas`, { metadata: { name: 'dev' }, spec });
  await cluster.kubectl('create', 'clusterrolebinding', 'dev', '--clusterrole=cluster-admin', '--user=dev');
  keepDoing(() => write(cluster, 'dev-token'), 10);
  const findings = await cluster.report(PROD);
  expect(rootsOf(findings)).toEqual([['queue-full', undefined, 'failures']]);
  expect(findings.incidents[0].conditions[0].lines[0].text).toMatch(/priority level tiny got a 429/);
});

test('etcd that is slow, and then gone', async () => {
  const cluster = await startReachableCluster();
  const { child } = cluster.etcd;
  let isStuttering = true;
  const stutter = (async () => {
    while (isStuttering) {
      child.kill('SIGSTOP');
      await sleep(900);
      child.kill('SIGCONT');
      await sleep(60);
    }
  })();
  keepDoing(() => Promise.race([write(cluster), sleep(2000)]), 3);
  const slow = await cluster.report(PROD);
  isStuttering = false;
  await stutter;
  expect(rootsOf(slow)).toEqual([['etcd-slow', undefined, 'delays']]);

  await cluster.etcd.stop();
  const gone = await cluster.report(PROD, '--request-timeout', '5s');
  expect(rootsOf(gone)).toEqual([['etcd-failing', undefined, 'failures']]);
  expect(gone.snapshot.unseen).toContainEqual(
    expect.objectContaining({ what: 'The events', why: 'The call timed out.' }),
  );
});

test('an APIService, leases and events', async () => {
  const cluster = await startReachableCluster();
  const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString().replace('Z', '000Z');
  const service = { name: 'gone', namespace: 'kube-system' };
  const spec = { group: 'a.example', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1, service };
  await cluster.call('/apis/apiregistration.k8s.io/v1/apiservices', { metadata: { name: 'v1.a.example' }, spec });
  const addLease = (name, acquired, renewed, leaseTransitions = 0) => {
    const times = { acquireTime: ago(acquired), renewTime: ago(renewed), leaseDurationSeconds: 60 };
    return cluster.call(LEASES, { metadata: { name }, spec: { holderIdentity: 'a', leaseTransitions, ...times } });
  };
  await addLease('kube-scheduler', 90_000, 9000);
  await addLease('kube-controller-manager', 300, 0, 2);
  await addLease('removed-long-ago', 90_000, 9000);
  const addEvent = (namespace, reason, involvedObject, message, seconds) => {
    const times = { firstTimestamp: ago(seconds), lastTimestamp: ago(seconds) };
    return cluster.call(`/api/v1/namespaces/${namespace}/events`, {
      metadata: { generateName: 'e' },
      reason,
      involvedObject,
      message,
      ...times,
    });
  };
  const lease = { kind: 'Lease', namespace: 'kube-system', name: 'kube-controller-manager' };
  for (const seconds of [9000, 600, 300])
    await addEvent('kube-system', 'LeaderElection', lease, 'a became leader', seconds);
  await addEvent('default', 'NodeNotReady', { kind: 'Node', name: 'worker-1' }, 'Node is not ready', 200);

  const findings = await cluster.report('--context', 'prod', BRIEFLY);
  expect(rootsOf(findings)).toEqual([
    ['lease-lost', 'kube-scheduler', 'failures'],
    ['apiservice-unavailable', 'v1.a.example', 'failures'],
  ]);
  expect(findings.snapshot.notes).toEqual([
    expect.stringContaining('Nobody holds the lease kube-system/kube-scheduler'),
    expect.stringContaining('A new leader took the lease kube-system/kube-controller-manager 2 times'),
    expect.stringMatching(/^1 node became NotReady .*: worker-1/),
    expect.stringContaining('/metrics were sampled'),
  ]);
});

test('samples of two replicas are not compared with each other', async () => {
  const cluster = await startReachableCluster();
  const other = await startApiServer(cluster.etcdUrl);
  await addWebhook(cluster, 'dead.example.com', (await freePorts(1))[0]);
  for (let failed = 0; failed < 20; ) failed += Number((await write(other)).statusCode === 500);
  let samples = 0;
  const balancer = await startGateway((path) => [path === '/metrics' && samples++ % 2 === 1 ? other : cluster, path]);
  const findings = await reportOf(['--kubeconfig', kubeconfigOf(balancer), ...BRIEFLY], cluster.options);
  expect([samples, findings.incidents]).toEqual([3, []]);
  expect(findings.snapshot.notes[0]).toContain('dead.example.com');
});

test.each(['kubectl', 'oldKubectl'])('%s reaches the right cluster behind a gateway with a path', async (kubectl) => {
  const cluster = await startReachableCluster();
  const root = '/k8s/clusters/c-1';
  const gateway = await startGateway((path) => (path.startsWith(root) ? [cluster, path.slice(root.length)] : []));
  const kubeconfig = kubeconfigOf({ ...gateway, url: gateway.url + root });
  const { snapshot } = await reportOf(
    ['--kubeconfig', kubeconfig, ...BRIEFLY],
    cluster.optionsFor({}, program(kubectl)),
  );
  expect(snapshot.unseen.map(({ what }) => what)).toEqual(["The control plane's logs"]);
});

test('each way of not getting in has its own message', async () => {
  const cluster = await startReachableCluster();
  const plugin = (command, ...args) => ({
    user: { exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', command, args } },
  });
  const options = cluster.optionsFor({
    expired: { user: { token: 'stale' } },
    sso: plugin('sh', '-c', 'echo Your SSO session is over >&2; exit 1'),
    waiting: plugin('sh', '-c', 'echo Open your browser >&2; sleep 4'),
    unplugged: plugin('no-such-login-plugin'),
    down: { server: `https://127.0.0.1:${(await freePorts(1))[0]}` },
    untrusted: { server: `https://127.0.0.1:${await serveTls(() => {})}` },
  });
  const expectRefusal = async (flags, code, words) => {
    const result = await klogtrace(['report', '--request-timeout', '2s', ...flags], options);
    expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(words) });
  };
  await expectRefusal(['--context', 'prdo'], 2, /no context "prdo"\. It has dev, down, expired, prod/);
  await expectRefusal(['--kubeconfig', 'missing'], 2, /No kubeconfig with a context was found/);
  await expectRefusal(['--kubeconfig', `${scratch({ config: '{' })}/config`], 1, /cannot read the kubeconfig/);
  await expectRefusal(['--context', 'expired'], 1, /the login to expired has expired/);
  await expectRefusal(['--context', 'sso'], 1, /Log in again.*Your SSO session is over/);
  await expectRefusal(['--context', 'waiting'], 1, /If it waits for a login.*Open your browser/);
  await expectRefusal(['--context', 'unplugged'], 1, /login plugin of unplugged is not installed/);
  await expectRefusal(['--context', 'down'], 1, /cannot be reached.*klogtrace report \/var\/log\/pods/);
  await expectRefusal(['--context', 'untrusted'], 1, /certificate of the API server of untrusted is not accepted/);
  cluster.server.child.kill('SIGSTOP');
  await expectRefusal([], 1, /the API server of prod did not answer in 2/);
});
