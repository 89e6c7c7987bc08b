import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, spansOf, spansOfLines } from '../support/otlp.js';
import { EXAMPLE, klogtrace, scratch } from '../support/processes.js';
import { needs } from './programs.js';
import { createCertificate, createCollector, startJaeger } from './servers.js';

needs('collector', 'jaeger');

const PROTOCOLS = ['http/json', 'http/protobuf', 'grpc'];
const addressFor = (protocol, server) => (protocol === 'grpc' ? server.grpc : server.http);

const essence = (spans) =>
  spans
    .map((span) =>
      [
        span.traceId,
        span.spanId,
        span.parentSpanId || '',
        span.name,
        span.kind,
        span.startTimeUnixNano,
        span.endTimeUnixNano,
        span.status?.message ?? '',
        span.resource['service.name'],
      ].join('|'),
    )
    .sort();

async function expectExampleIn(jaeger) {
  const expected = spansOfLines((await klogtrace(['convert', EXAMPLE])).stdout);
  const traceIds = [...new Set(expected.map(({ traceId }) => traceId))];
  await eventually(async () => {
    const stored = [];
    for (const traceId of traceIds) stored.push(...(await jaeger.spansOfTrace(traceId)));
    expect(essence(stored)).toEqual(essence(expected));
    expect(stored.filter(({ attributes }) => /skew|invalid parent/.test(JSON.stringify(attributes)))).toEqual([]);
  });
}

test.each(
  PROTOCOLS.flatMap((protocol) => [
    [protocol, 'straight'],
    [protocol, 'through the Collector'],
  ]),
)('a recording sent twice by %s, %s, reads back from Jaeger once', async (protocol, route) => {
  const jaeger = await startJaeger();
  const receiver = route === 'straight' ? jaeger : await (await createCollector(jaeger.http)).start();
  for (const compression of ['none', 'gzip']) {
    const flags = ['--protocol', protocol, '--compression', compression, '--endpoint', addressFor(protocol, receiver)];
    expect(await klogtrace(['send', EXAMPLE, ...flags])).toMatchObject({ code: 0 });
  }
  await expectExampleIn(jaeger);
});

test.each(PROTOCOLS)('%s works over mutual TLS, and says what is missing', async (protocol) => {
  const [server, client] = [createCertificate(), createCertificate()];
  const jaeger = await startJaeger({
    tls: { cert_file: server.cert, key_file: server.key, client_ca_file: client.cert },
  });
  const plain = addressFor(protocol, jaeger);
  const send = (endpoint, env) =>
    klogtrace(['send', EXAMPLE, '--protocol', protocol, '--endpoint', endpoint, '--retry-for', '1s'], { env });
  const secure = plain.replace('http:', 'https:');
  const trust = { OTEL_EXPORTER_OTLP_CERTIFICATE: server.cert };
  expect((await send(plain)).code).toBe(1);
  expect(await send(secure)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('OTEL_EXPORTER_OTLP_CERTIFICATE'),
  });
  expect((await send(secure, trust)).code).toBe(1);
  expect(
    await send(secure, {
      ...trust,
      OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: client.cert,
      OTEL_EXPORTER_OTLP_CLIENT_KEY: client.key,
    }),
  ).toMatchObject({ code: 0 });
  await expectExampleIn(jaeger);
});

test("Jaeger's UI port, by mistake, is an error", async () => {
  const { code, stderr } = await klogtrace(['send', EXAMPLE, '--endpoint', (await startJaeger()).ui]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/762 spans not delivered.*web page/);
});

test("the Collector reads convert's file", async () => {
  const [jaeger, path] = [await startJaeger(), join(scratch(), 'spans.jsonl')];
  await klogtrace(['convert', EXAMPLE, '-o', path]);
  const collector = await createCollector(jaeger.http, {
    receivers: { file_log: { include: [path], start_at: 'beginning' } },
    connectors: { otlp_json: {} },
    service: {
      pipelines: { logs: { receivers: ['file_log'], exporters: ['otlp_json'] }, traces: { receivers: ['otlp_json'] } },
    },
  });
  await collector.start();
  await expectExampleIn(jaeger);
});

test("Jaeger's upload takes convert's file", async () => {
  const { stdout } = await klogtrace(['convert', EXAMPLE]);
  // The upload dialog merges the lines into one request, and has the server transform that.
  const request = {
    resourceSpans: stdout
      .trimEnd()
      .split('\n')
      .flatMap((line) => JSON.parse(line).resourceSpans),
  };
  const response = await fetch(`${(await startJaeger()).ui}/api/transform`, {
    method: 'POST',
    body: JSON.stringify(request),
  });
  const { data } = await response.json();
  expect(data.flatMap(({ spans }) => spans.map(({ spanID }) => spanID)).sort()).toEqual(
    spansOf(request)
      .map(({ spanId }) => spanId)
      .sort(),
  );
});
