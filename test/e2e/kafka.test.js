import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { printBlock } from '../support/go-printer.js';
import { request } from '../support/models.js';
import { eventually, spansOfLines } from '../support/otlp.js';
import { EXAMPLE, klogtrace, ROOT, scratch } from '../support/processes.js';
import { FAULTS, startFaultyBackend } from './faulty-backend.js';
import { startFollower, untilItHolds } from './follower.js';
import { startCentralCollector, startKafka, startNodeCollector } from './kafka.js';
import { needs } from './programs.js';
import { startJaeger } from './servers.js';

needs('collector', 'jaeger', 'java', 'kafka');

const SENT = 'otelcol_exporter_sent_spans';
const FAILED = 'otelcol_exporter_send_failed_spans';

const convert = async (...args) => spansOfLines((await klogtrace(['convert', ...args])).stdout);

const essence = (spans) =>
  spans
    .map((span) => ({
      id: `${span.traceId} ${span.spanId}`,
      parent: span.parentSpanId || '',
      name: span.name,
      times: [span.startTimeUnixNano, span.endTimeUnixNano],
      error: span.status?.message ?? '',
      // Jaeger gives integers as strings.
      attributes: Object.fromEntries(Object.entries(span.attributes).map(([key, value]) => [key, String(value)])),
      resource: span.resource,
    }))
    .sort((a, b) => a.id.localeCompare(b.id));

function expectIn(jaeger, expected) {
  const traceIds = [...new Set(expected.map(({ traceId }) => traceId))];
  return eventually(async () => {
    const stored = [];
    for (const traceId of traceIds) stored.push(...(await jaeger.spansOfTrace(traceId)));
    expect(stored.length).toBe(expected.length);
    expect(essence(stored)).toEqual(essence(expected));
  });
}

/** A recording in three parts, each with a third of its blocks. */
function thirdsOf(path) {
  const text = readFileSync(path, 'utf8');
  const starts = [...text.matchAll(/^[I{].*[Tt]race\[\d+\]/gm)].map(({ index }) => index);
  const [first, second] = [1, 2].map((third) => starts[Math.floor((starts.length * third) / 3)]);
  return [text.slice(0, first), text.slice(first, second), text.slice(second)];
}

/** A follower and its Collector, on a log that grows by a third of `recording` at a time. */
async function startNode(kafka, cluster, recording) {
  const cwd = scratch({ 'node.log': '' });
  const [log, resource, parts] = [join(cwd, 'node.log'), `--resource=k8s.cluster.name=${cluster}`, thirdsOf(recording)];
  const collector = await startNodeCollector(kafka);
  return {
    collector,
    follower: await startFollower([log, resource, '--endpoint', collector.http], cwd),
    /** Resolves to the whole log's spans. */
    writeMore() {
      appendFileSync(log, parts.shift());
      return convert(log, resource);
    },
  };
}

test("two clusters' spans all reach Jaeger, across a kill of the broker and of one node's Collector", async () => {
  const [kafka, jaeger] = await Promise.all([startKafka(), startJaeger()]);
  const nodes = [
    await startNode(kafka, 'east', EXAMPLE),
    await startNode(kafka, 'west', join(ROOT, 'examples/etcd.log')),
  ];
  const writeMore = () => Promise.all(nodes.map((node) => node.writeMore()));

  // The topic has these before the central Collector first runs.
  const before = await writeMore();
  for (const [index, { collector }] of nodes.entries())
    await eventually(async () => expect(await collector.metric(SENT)).toBe(before[index].length));
  const central = await startCentralCollector(kafka, jaeger.http);
  await expectIn(jaeger, before.flat());

  await kafka.process.stop('SIGKILL');
  const during = await writeMore();
  for (const { follower } of nodes) await eventually(async () => expect(await follower.readiness()).toMatch(/^503 /));
  // One Collector has to reconnect, and the other must start without a broker.
  await nodes[0].collector.process.stop('SIGKILL');
  await nodes[0].collector.start();
  for (const { health } of [central, nodes[1].collector]) expect((await fetch(health)).status).toBe(200);

  await kafka.start();
  const after = await writeMore();
  await expectIn(jaeger, after.flat());
  for (const index of nodes.keys()) {
    expect(before[index].length).toBeGreaterThan(0);
    expect(during[index].length).toBeGreaterThan(before[index].length);
    expect(after[index].length).toBeGreaterThan(during[index].length);
  }
});

test('what Kafka refuses fails /readyz, and arrives once that is mended', async () => {
  const [kafka, backend] = await Promise.all([startKafka(), startFaultyBackend()]);
  // Kafka lets no client write to this topic.
  const node = await startNodeCollector(kafka, { KAFKA_TOPIC: '__consumer_offsets' });
  await startCentralCollector(kafka, backend.url);
  await untilItHolds(await startFollower([EXAMPLE, '--endpoint', node.http]), /INVALID_TOPIC/);

  await node.process.stop('SIGTERM');
  await node.start({ KAFKA_TOPIC: 'klogtrace-spans' });
  await backend.untilItHas(await convert(EXAMPLE));
});

test('the topic keeps what the backend refuses or is down for, across restarts of the central Collector', async () => {
  const [kafka, backend] = await Promise.all([startKafka(), startFaultyBackend(() => [503])]);
  const node = await startNodeCollector(kafka);
  expect(await klogtrace(['send', EXAMPLE, '--endpoint', node.http])).toMatchObject({ code: 0 });
  const central = await startCentralCollector(kafka, backend.url);
  await eventually(() => expect(backend.requests.length).toBeGreaterThan(2));

  for (const name of [500, 401, 404, 'outage']) {
    // SIGTERM, since that commits whatever the Collector takes to be read.
    await central.process.stop('SIGTERM');
    const [fault, reason] = FAULTS[name];
    backend.fault = fault;
    await central.start();
    await eventually(() => expect(central.process.stderr).toMatch(reason));
    if (name !== 'outage') await eventually(async () => expect(await central.metric(FAILED)).toBeGreaterThan(0));
  }

  // The end of an outage needs no restart.
  backend.fault = undefined;
  await backend.untilItHas(await convert(EXAMPLE));
});

test('a request too large for one message gets through, and a span too large for one is reported', async () => {
  const [kafka, jaeger] = await Promise.all([startKafka(), startJaeger()]);
  const node = await startNodeCollector(kafka);
  await startCentralCollector(kafka, jaeger.http);
  // A request is limited in characters, and each of these is three bytes.
  const block = (index, bytes) => printBlock(request(index, { fields: { note: '語'.repeat(bytes / 3) } }));

  for (const [index, protocol, endpoint] of [
    [0, 'http/json', node.http],
    [10, 'grpc', node.grpc],
  ]) {
    // Together, the two lie between the producer's usual limit and gRPC's.
    const cwd = scratch({
      'pair.log': block(index, 510_000) + block(index + 1, 510_000),
      'huge.log': block(99, 1_200_000),
    });
    const send = (name) => klogtrace(['send', name, '--protocol', protocol, '--endpoint', endpoint], { cwd });
    expect(await send('pair.log')).toMatchObject({ code: 0 });
    await expectIn(jaeger, await convert(join(cwd, 'pair.log')));
    expect(await send('huge.log')).toMatchObject({ code: 1, stderr: expect.stringContaining('1 span not delivered') });
  }
});

test("the node's config has the variables and defaults of the DaemonSet's, with Kafka's in place of the backend's", () => {
  const variablesOf = (path) => readFileSync(join(ROOT, 'examples', path), 'utf8').match(/(?<=\$\{env:)[^}]+/g);
  expect(variablesOf('kafka/node-collector.yaml').filter((name) => !name.startsWith('KAFKA_'))).toEqual(
    variablesOf('kubernetes/otel-collector.yaml').filter((name) => !name.startsWith('BACKEND_')),
  );
});
