import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { WARMING_MS } from '../../src/diagnose/detectors/api-server.ts';
import { eventually, spansOfLines } from '../support/otlp.js';
import { klogtrace, scratch, startCli } from '../support/processes.js';
import { startSlowAuthorizer } from './authorizer.js';
import { freeze } from './freeze.js';
import { needs, program } from './programs.js';
import { startCluster, startJaeger } from './servers.js';

needs('etcd', 'jaeger', 'measuringApiServer');

const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';
const POLICY = { kind: 'Policy', apiVersion: 'audit.k8s.io/v1', rules: [{ level: 'RequestResponse' }] };

test('each slow request of an API server at its default verbosity is one trace, across a kill and a rotation', async () => {
  const cwd = scratch({
    'policy.json': JSON.stringify(POLICY),
    'authorizer.json': await startSlowAuthorizer(),
    'logs/apiserver.log': '',
  });
  const logs = join(cwd, 'logs');
  const flags = {
    v: 0,
    'audit-policy-file': join(cwd, 'policy.json'),
    'audit-log-path': join(logs, 'audit.log'),
    'audit-log-maxsize': 1,
    'authorization-mode': 'Webhook',
    'authorization-webhook-config-file': join(cwd, 'authorizer.json'),
    'authorization-webhook-version': 'v1',
  };
  const onLog = (text) => appendFileSync(join(logs, 'apiserver.log'), text);
  const [{ call, etcd }, jaeger] = await Promise.all([
    startCluster(onLog, flags, program('measuringApiServer')),
    startJaeger(),
  ]);
  const follow = async () => {
    const paths = ['logs/apiserver.log', 'logs/audit.log'];
    const follower = startCli(
      ['follow', ...paths, '--state-dir=state', '--listen=127.0.0.1:0', '--endpoint', jaeger.http],
      { cwd },
    );
    await eventually(() => expect(follower.stderr).toContain('metrics on'));
    return follower;
  };
  const traceIdOf = ({ headers }) => headers['audit-id'].replaceAll('-', '');
  const waitForAuthorizer = async (name) => traceIdOf(await call(`${CONFIG_MAPS}/${name}`, undefined, 'dev-token'));
  const waitForEtcd = async () => {
    await freeze(etcd);
    return traceIdOf(await call(`${CONFIG_MAPS}/absent`));
  };
  const rotate = async () => {
    const count = readdirSync(logs).length;
    while (readdirSync(logs).length === count)
      await call(CONFIG_MAPS, { metadata: { generateName: 'large-' }, data: { a: 'a'.repeat(100_000) } });
  };
  const savedState = () => JSON.parse(readFileSync(join(cwd, 'state/state.json'), 'utf8'));

  const first = await follow();
  // What is slow in a server's first seconds is put down to its start.
  await sleep(WARMING_MS);
  const sent = await waitForAuthorizer('a');
  await eventually(async () => expect(await jaeger.spansOfTrace(sent)).not.toEqual([]));
  const arrivedMs = Date.now();
  // Otherwise the second follower may count that one too.
  await eventually(() => expect(savedState().judgement.window?.countedToMs).toBeGreaterThan(arrivedMs));
  const held = await waitForEtcd();
  await sleep(1000);
  first.child.kill('SIGKILL');
  const unread = await waitForAuthorizer('b');
  await rotate();
  const second = await follow();
  const beforeRotation = await waitForEtcd();
  await rotate();
  const traceIds = [sent, held, unread, beforeRotation, await waitForAuthorizer('c')];

  const converted = spansOfLines((await klogtrace(['convert', 'logs'], { cwd })).stdout);
  const treeOf = (spans) =>
    spans.map(({ spanId, parentSpanId = '', name }) => `${name} ${spanId} ${parentSpanId}`).sort();
  const everyTraceId = new Set(converted.map(({ traceId }) => traceId));
  expect([...everyTraceId]).toEqual(expect.arrayContaining(traceIds));
  for (const traceId of everyTraceId) {
    const expected = treeOf(converted.filter((span) => span.traceId === traceId));
    await eventually(async () => expect(treeOf(await jaeger.spansOfTrace(traceId))).toEqual(expected));
  }
  expect(await jaeger.spansOfTrace(unread)).toContainEqual(expect.objectContaining({ name: 'authorization' }));

  // A request is counted some seconds after its end.
  await eventually(async () => {
    const metrics = await (await fetch(`${second.stderr.match(/(?<=metrics on )\S+/)}/metrics`)).text();
    const counted = 'klogtrace_slow_requests_total{verb="GET",resource="configmaps",cause=';
    expect(metrics).toContain(`${counted}"authorization"} 2\n`);
    // The first follower may have counted the held one after all, on a slow machine.
    expect(metrics).toMatch(new RegExp(`${counted}"etcd"} [12]\n`));
    expect(metrics).toContain('klogtrace_files_lost_total 0\n');
  });
  expect(readFileSync(join(logs, 'apiserver.log'), 'utf8')).not.toContain('Trace[');
  expect(first.stderr + second.stderr).not.toContain('with --v=2');
});
