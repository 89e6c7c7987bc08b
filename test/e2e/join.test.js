import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually } from '../support/otlp.js';
import { klogtrace, run, scratch } from '../support/processes.js';
import { logsOf, served } from '../support/request-logs.js';
import { AUTHORIZER_MS, startSlowAuthorizer } from './authorizer.js';
import { freeze } from './freeze.js';
import { needs, program } from './programs.js';
import { openPage, startCluster, startJaeger, startJaegerUi } from './servers.js';

needs('apiServer', 'chromium', 'etcd', 'jaeger', 'jaegerUi', 'kubectl');

const SERVER = 2;

/** Jaeger's UI shows a span's warnings only once it is opened, but its API lists them. */
async function expectNoWarnings(ui, traceId) {
  const { data } = await (await fetch(`${ui}/api/traces/${traceId}`)).json();
  expect([data[0].warnings, ...data[0].spans.map(({ warnings }) => warnings)].flat().filter(Boolean)).toEqual([]);
}

test("a real request that waited for its authorizer and then for etcd is one trace in Jaeger's UI", async () => {
  let cluster;
  const cwd = scratch({
    'policy.json': JSON.stringify({
      kind: 'Policy',
      apiVersion: 'audit.k8s.io/v1',
      rules: [{ level: 'RequestResponse' }],
    }),
    'authorizer.json': await startSlowAuthorizer(() => freeze(cluster.etcd)),
  });
  const path = (name) => join(cwd, name);
  cluster = await startCluster((text) => appendFileSync(path('apiserver.log'), text), {
    'audit-policy-file': path('policy.json'),
    'audit-log-path': path('audit.log'),
    'authorization-mode': 'Webhook',
    'authorization-webhook-config-file': path('authorizer.json'),
    'authorization-webhook-version': 'v1',
    // Some versions write no latency into audit events.
    vmodule: 'httplog=3,filterlatency=3',
  });
  const body = { metadata: { name: 'slow' }, data: { password: 'SECRET' } };
  const { headers, statusCode } = await cluster.call('/api/v1/namespaces/kube-system/configmaps', body, 'dev-token');
  const traceId = headers['audit-id'].replaceAll('-', '');
  await eventually(() =>
    expect(readFileSync(path('apiserver.log'), 'utf8')).toContain(`audit-ID="${headers['audit-id']}"`),
  );

  const jaeger = await startJaeger();
  const sent = await klogtrace(['send', 'audit.log', 'apiserver.log', '--endpoint', jaeger.http], { cwd });
  expect([statusCode, sent.code]).toEqual([201, 0]);
  await eventually(async () => expect(await jaeger.spansOfTrace(traceId)).not.toEqual([]));
  const spans = await jaeger.spansOfTrace(traceId);
  expect(spans.filter(({ parentSpanId, kind }) => !parentSpanId || kind === SERVER)).toMatchObject([
    { name: 'POST configmaps', attributes: { 'user.name': 'dev', 'http.response.status_code': '201' } },
  ]);
  const wait = spans.find(({ name }) => name === 'authorization');
  expect(Number(BigInt(wait.endTimeUnixNano) - BigInt(wait.startTimeUnixNano)) / 1e6).toBeGreaterThanOrEqual(
    AUTHORIZER_MS,
  );
  expect(JSON.stringify(spans)).not.toMatch(/SECRET|skew|invalid parent/);

  const ui = await startJaegerUi(jaeger);
  await expectNoWarnings(ui, traceId);
  const page = await openPage();
  await page.goto(`${ui}/trace/${traceId}`);
  await page.locator('.span-row').first().waitFor();
  expect(await page.locator('.span-row .endpoint-name').allInnerTexts()).toEqual(
    expect.arrayContaining(['POST configmaps', 'authorization', 'Create configmaps', 'Create etcd3']),
  );
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
});

test("Jaeger's dependency graph shows the API server calling etcd", async () => {
  const jaeger = await startJaeger();
  const cwd = scratch(logsOf([served(0, { waits: { queue: 300 }, webhookMs: 2000, fails: 'open' })], 25));
  expect((await klogtrace(['send', '.', '--shift-to-now', '--endpoint', jaeger.http], { cwd })).code).toBe(0);
  await eventually(async () => {
    const answer = await fetch(`${jaeger.ui}/api/dependencies?endTs=${Date.now()}&lookback=3600000`);
    expect((await answer.json()).data).toContainEqual({ parent: 'kube-apiserver', child: 'etcd', callCount: 1 });
  });
});

test('an API server at its default verbosity is said to be silent, and the switch that is named makes it log blocks', async () => {
  const log = join(scratch({ 'apiserver.log': '' }), 'apiserver.log');
  const { etcd, call, kubectlFlags } = await startCluster((text) => appendFileSync(log, text), { v: 0 });
  const { stdout } = await klogtrace(['report', '--json', log]);
  const { input, args } = /printf (?<input>\d) \| kubectl (?<args>.+)$/.exec(JSON.parse(stdout).next[0]).groups;
  expect((await run(program('kubectl'), [...kubectlFlags, ...args.split(' ')], { input })).code).toBe(0);
  await freeze(etcd);
  await call('/api/v1/namespaces/kube-system/configmaps', { metadata: { generateName: 'slow-' } });
  await eventually(() => expect(readFileSync(log, 'utf8')).toContain('Trace['));
});
