import { appendFileSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually } from '../support/otlp.js';
import { ROOT, run, scratch, startCli } from '../support/processes.js';
import { freeze } from './freeze.js';
import { needs, program } from './programs.js';
import { createCollector, createJaeger, startCluster } from './servers.js';

needs('apiServer', 'collector', 'compose', 'etcd', 'jaeger');

test('slow requests to a real API server reach Jaeger, across a kill, a rotation, and a Collector restart in an outage', async () => {
  const cwd = scratch({ 'apiserver.log': '' });
  const log = join(cwd, 'apiserver.log');
  const cluster = await startCluster((text) => appendFileSync(log, text));
  const jaeger = await (await createJaeger({ isDurable: true })).start();
  const collector = await (await createCollector(jaeger.http)).start();
  const follow = () =>
    startCli(['follow', log, '--state-dir', 'state', '--endpoint', collector.http, '--listen', '127.0.0.1:0'], { cwd });

  const auditIds = [];
  async function slowRequest() {
    await freeze(cluster.etcd);
    const body = { metadata: { generateName: 'slow-' } };
    const { headers } = await cluster.call('/api/v1/namespaces/kube-system/configmaps', body);
    const auditId = headers['audit-id'];
    await eventually(() => expect(readFileSync(log, 'utf8')).toContain(`audit-id:${auditId}`));
    auditIds.push(auditId);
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
  await eventually(() => expect(follower.stderr).toMatch(/HTTP 503.*keeping the spans/));
  await collector.process.stop('SIGKILL');
  await slowRequest();
  await collector.start();
  await jaeger.start();
  await expectAllInJaeger();
  expect((await follower.stop('SIGTERM')).code).toBe(0);
});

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
