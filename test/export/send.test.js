import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureServer, createServer } from 'node:http2';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { resolveDestination } from '../../src/export/destination.ts';
import { openBackend } from '../../src/export/open-backend.ts';
import { describeFailure, Sender } from '../../src/export/sender.ts';
import { sendSpans } from '../../src/index.ts';
import { printBlock } from '../support/go-printer.js';
import { request, step } from '../support/models.js';
import { startReceiver } from '../support/otlp.js';
import { EXAMPLE, freePorts, scratch } from '../support/processes.js';
import { read } from '../support/read.js';

const BLOCK = printBlock(request(0));
const field = (number, bytes) => Buffer.concat([Buffer.from([(number << 3) | 2, bytes.length]), Buffer.from(bytes)]);
const TWO_REJECTED = field(1, Buffer.concat([Buffer.from([8, 2]), field(2, 'too old')]));

/** Sends a log as `send` does. `said` is all that it would print. */
async function send(endpoint, { log = BLOCK, retryForMs = 30_000, env = {}, signal, ...options } = {}) {
  const backend = await openBackend(resolveDestination({ endpoint, ...options }, env));
  const notices = [];
  const sender = new Sender(backend, { retryForMs, signal, onNotice: (notice) => notices.push(notice) });
  await sender.add((await read(log)).spans);
  const delivery = await sender.finish().finally(backend.close);
  const isDelivered = delivery.undelivered === 0;
  if (!isDelivered) notices.push(describeFailure(delivery, backend.label));
  return { ...delivery, isDelivered, said: notices.join('\n') };
}

test.each(['http/json', 'http/protobuf'])('the official exporter sends %s, and names us too', async (protocol) => {
  const receiver = await startReceiver();
  await send(receiver.url.replace('//', '//me:secret@'), { protocol });
  expect(receiver.requests[0].headers).toMatchObject({
    'user-agent': expect.stringMatching(/^klogtrace\/\S+ OTel-OTLP-Exporter-JavaScript\/\S+$/),
    authorization: `Basic ${btoa('me:secret')}`,
  });
});

test('the exporter adds no header from variables that the destination left out', async () => {
  vi.stubEnv('OTEL_EXPORTER_OTLP_HEADERS', 'vendor-key=secret');
  onTestFinished(() => vi.unstubAllEnvs());
  const receiver = await startReceiver();
  await send(receiver.url);
  expect(receiver.requests[0].headers).not.toHaveProperty('vendor-key');
  expect(process.env.OTEL_EXPORTER_OTLP_HEADERS).toBe('vendor-key=secret');
});

test('two backends at once each hear their own answers', async () => {
  const [good, bad] = [await startReceiver(), await startReceiver(() => [401])];
  expect(await Promise.all([send(good.url), send(bad.url)])).toMatchObject([{ delivered: 3 }, { undelivered: 3 }]);
});

describe('a refusal of the content', () => {
  const withSteps = (names) => printBlock(request(0, { items: names.map((name) => step(name, 0, 1)) }));
  const refusingBad = ({ spans }) => (spans.some(({ name }) => name === 'bad') ? [400, 'no'] : undefined);

  test('costs only the spans at fault', async () => {
    const receiver = await startReceiver(refusingBad);
    const log = withSteps(Array.from({ length: 600 }, (_, index) => (index % 250 === 0 ? 'bad' : 'good')));
    expect(await send(receiver.url, { log })).toMatchObject({ delivered: 598, undelivered: 3 });
    expect(new Set(receiver.accepted.map(({ spanId }) => spanId)).size).toBe(598);
  });

  test('is narrowed down though the backend is busy at every second request', async () => {
    const receiver = await startReceiver((incoming) => (incoming.index % 2 ? [429] : refusingBad(incoming)));
    expect(await send(receiver.url, { log: withSteps(['bad']) })).toMatchObject({ delivered: 1, undelivered: 1 });
  });

  test('of every span ends the sending', async () => {
    let requests = 0;
    const refuse = async ({ length }) =>
      ++requests && (length ? { kind: 'refused', about: 'content', cause: 'no' } : { kind: 'accepted' });
    const sender = new Sender({ label: 'backend', send: refuse }, { onNotice() {} });
    await sender.add((await read(withSteps(Array(5000).fill('bad')))).spans);
    expect(await sender.finish()).toEqual({ delivered: 0, undelivered: 5001, cause: 'no' });
    expect(requests).toBeLessThan(4100);
  });
});

test('bounds batches in bytes, and halves one that is too large', async () => {
  const receiver = await startReceiver(({ body }) => (body.length > 250_000 ? [413] : undefined));
  const log = printBlock(
    request(0, { items: Array.from({ length: 50 }, () => step('s', 0, 1, { text: 'x'.repeat(100_000) })) }),
  );
  expect((await send(receiver.url, { log })).isDelivered).toBe(true);
  expect(receiver.accepted).toHaveLength(51);
  expect(Math.max(...receiver.requests.map(({ body }) => body.length))).toBeLessThan(1024 * 1024);
});

test('reads no further while the backend is behind', async () => {
  let taken = 0;
  let takenWhenAnswering;
  const [span] = (await read(BLOCK)).spans;
  const receiver = await startReceiver(() => {
    takenWhenAnswering ??= taken;
  });
  function* spans() {
    for (; taken < 5000; taken++) yield span;
  }
  expect(await sendSpans(spans(), { endpoint: receiver.url })).toBe(5000);
  expect(takenWhenAnswering).toBeLessThan(1600);
});

describe('retries', () => {
  test.each([429, 502, 503, 504, 'reset'])('%s, and says so', async (fault) => {
    const receiver = await startReceiver(({ index }, response) => {
      if (index > 0) return undefined;
      return fault === 'reset' ? response.destroy() && 'handled' : [fault];
    });
    const { isDelivered, said } = await send(receiver.url);
    expect([isDelivered, receiver.accepted.length]).toEqual([true, 3]);
    expect(said).toContain('retrying');
  });

  test('a busy answer whose body cannot be read', async () => {
    const receiver = await startReceiver(({ index }) =>
      index > 0 ? undefined : [503, 'no', { 'content-encoding': 'gzip' }],
    );
    expect(await send(receiver.url)).toMatchObject({ delivered: 3, said: expect.stringContaining('503') });
  });

  test('not before Retry-After, so not at all when that is past --retry-for', async () => {
    const receiver = await startReceiver(() => [429, '', { 'retry-after': '120' }]);
    const { isDelivered, said } = await send(receiver.url);
    expect([isDelivered, receiver.requests.length]).toEqual([false, 1]);
    expect(said).toContain('asks for a wait of 2m00s');
  });

  test('only as the policy says, though the exporter would at once', async () => {
    const receiver = await startReceiver(() => [503, '', { 'retry-after': '0' }]);
    const backend = await openBackend(resolveDestination({ endpoint: receiver.url }, {}));
    onTestFinished(backend.close);
    const { spans } = await read(BLOCK);
    for (let attempt = 0; attempt < 5; attempt++) {
      expect((await backend.send(spans)).kind).toBe('retry');
      await sleep(20);
    }
    expect(receiver.requests).toHaveLength(5);
  });

  test('no longer once it is interrupted', async () => {
    const stop = new AbortController();
    const receiver = await startReceiver(() => stop.abort() ?? 'handled');
    expect(await send(receiver.url, { signal: stop.signal })).toMatchObject({ undelivered: 3, cause: 'interrupted' });
  });

  test('an answer that never ends', async () => {
    const receiver = await startReceiver(({ index }, response) =>
      index === 0 ? response.write('{') && 'handled' : undefined,
    );
    const env = { OTEL_EXPORTER_OTLP_TIMEOUT: '500' };
    const { isDelivered, said } = await send(receiver.url, { env });
    expect([isDelivered, said.includes('no answer within 500ms')]).toEqual([true, true]);
  });

  test.each(['http/json', 'grpc'])(
    'until --retry-for over %s, then counts all that was not delivered',
    async (protocol) => {
      const url = `http://127.0.0.1:${(await freePorts(1))[0]}`;
      const { isDelivered, said } = await send(url, { log: { paths: [EXAMPLE] }, protocol, retryForMs: 300 });
      expect(isDelivered).toBe(false);
      expect(said).toMatch(new RegExp(`762 spans not delivered to ${url}.*(connection refused|ECONNREFUSED)`));
    },
  );
});

test.each([
  [
    'a partial rejection',
    'http/json',
    [200, '{"partialSuccess":{"rejectedSpans":"2","errorMessage":"too old"}}'],
    /2 spans not delivered.*too old/,
  ],
  ['a partial rejection', 'http/protobuf', [200, TWO_REJECTED], /2 spans not delivered.*too old/],
  ['a web page', 'http/json', [200, '\n<!doctype html>'], /3 spans not delivered.*web page/],
  ['a web page', 'http/protobuf', [200, '<html>'], /web page/],
  [
    'a 400',
    'http/protobuf',
    [400, field(2, 'bad id'), { 'content-type': 'application/x-protobuf' }],
    /HTTP 400.*bad id/,
  ],
  ['a 401', 'http/json', [401, 'token hunter22 is wrong'], /HTTP 401.*token \[hidden\] is wrong.*--header/],
  ['a sign-in page', 'http/json', [200, 'Please <a>sign in</a>', { 'content-type': 'text/html' }], /web page/],
  ['a 403 that is cut inside the token', 'http/json', [403, `${'x'.repeat(292)} hunter22`], /x \[hidde/],
  ['a 500', 'http/json', [500], /HTTP 500/],
  [
    "a Collector's own URL",
    'http/json',
    [500, 'Post "http://u:other@tempo:4318/v1/traces": EOF'],
    /Post "http:\/\/tempo:4318": EOF/,
  ],
  ['a redirect', 'http/json', [302, '', { location: '/login' }], /redirects to \/login/],
])('%s over %s fails with the cause, and is not sent again', async (_name, protocol, answer, message) => {
  const receiver = await startReceiver(() => answer);
  const { isDelivered, said } = await send(receiver.url, { protocol, headers: { authorization: 'Bearer hunter22' } });
  // A 400 is followed by an empty request, to see whether the spans were at fault.
  expect([isDelivered, receiver.requests.filter(({ body }) => body.length > 0).length]).toEqual([false, 1]);
  expect(said).toMatch(message);
  expect(said).not.toContain('hunter');
});

describe('gRPC', () => {
  /** Answers each call with the next of `answers`: trailers, and a response message. */
  async function startGrpc(answers, tls) {
    const calls = [];
    const server = (tls ? createSecureServer(tls) : createServer()).on('stream', (stream, headers) => {
      const [trailers, message = Buffer.alloc(0)] = answers[calls.push(headers) - 1] ?? [{}];
      stream.resume().respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
      stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0, ...trailers }));
      stream.end(Buffer.concat([Buffer.from([0, 0, 0, 0, message.length]), message]));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return { calls, url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}` };
  }
  const comeBackIn = (seconds) => {
    const detail = Buffer.concat([
      field(1, 'type.googleapis.com/google.rpc.RetryInfo'),
      field(2, field(1, [8, seconds])),
    ]);
    return { 'grpc-status': 8, 'grpc-status-details-bin': field(3, detail).toString('base64') };
  };

  test.each([
    ['UNAVAILABLE is retried', [{ 'grpc-status': 14 }], true, 2, /retrying/],
    ['RESOURCE_EXHAUSTED with a delay is retried', [comeBackIn(0)], true, 2, /retrying/],
    ['that delay is obeyed', [comeBackIn(120)], false, 1, /wait of 2m00s/],
    ['RESOURCE_EXHAUSTED without one is not', [{ 'grpc-status': 8 }], false, 1, /RESOURCE_EXHAUSTED/],
    ['a partial rejection is seen', [{}, TWO_REJECTED], false, 1, /2 spans not delivered.*too old/],
  ])('%s', async (_name, answer, succeeds, callCount, message) => {
    const { url, calls } = await startGrpc([answer]);
    const { isDelivered, said } = await send(url, { protocol: 'grpc', headers: { 'X-Scope-OrgID': 'team' } });
    expect([isDelivered, calls.length, calls[0]['x-scope-orgid']]).toEqual([succeeds, callCount, 'team']);
    expect(said).toMatch(message);
  });

  test.skipIf(spawnSync('openssl', ['version']).error).each([
    ['IP:127.0.0.1', true],
    ['IP:127.0.0.2', false],
    ['DNS:unnamed.invalid', false],
  ])('over TLS to an IP address, a certificate for %s is accepted: %s', async (name, isAccepted) => {
    const [key, cert] = ['key.pem', 'cert.pem'].map((file) => join(scratch(), file));
    const args = `req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=${name}`;
    spawnSync('openssl', [...args.split(' '), '-keyout', key, '-out', cert]);
    const serverNames = [];
    const SNICallback = (serverName, done) => done(null, void serverNames.push(serverName));
    const { url } = await startGrpc([], { key: readFileSync(key), cert: readFileSync(cert), SNICallback });
    const env = { OTEL_EXPORTER_OTLP_CERTIFICATE: cert };
    expect((await send(url, { protocol: 'grpc', env, retryForMs: 0 })).isDelivered).toBe(isAccepted);
    expect(serverNames).not.toContain('127.0.0.1');
  });
});

describe('the destination', () => {
  test.each([
    [{}, {}, 'http://localhost:4318/v1/traces'],
    [{ endpoint: 'https://a.example/otlp/' }, {}, 'https://a.example/otlp/v1/traces'],
    [
      { endpoint: 'http://a.example/v1/traces' },
      { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'nonsense' },
      'http://a.example/v1/traces',
    ],
    [
      {},
      { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://a.example', OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'http://b.example/in' },
      'http://b.example/in',
    ],
    [{}, { OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, 'http://localhost:4317'],
    [{ protocol: 'grpc', endpoint: 'a.example:4317' }, {}, 'https://a.example:4317'],
    [
      { protocol: 'grpc', endpoint: 'a.example:4317' },
      { OTEL_EXPORTER_OTLP_INSECURE: 'true' },
      'http://a.example:4317',
    ],
    [{}, { OTEL_EXPORTER_OTLP_PROTOCOL: 'GRPC', OTEL_EXPORTER_OTLP_COMPRESSION: 'GZIP' }, 'http://localhost:4317'],
    [{ protocol: 'grpc', endpoint: 'dns:///a.example:4317' }, {}, 'https://a.example:4317'],
    [
      { protocol: 'grpc', endpoint: 'dns:///a.example' },
      { OTEL_EXPORTER_OTLP_INSECURE: 'TRUE' },
      'http://a.example:443',
    ],
    [{ endpoint: 'https://me:secret@a.example/?key=secret' }, {}, 'https://a.example/v1/traces'],
  ])('of %j and %j is %s', (options, env, label) => {
    expect(resolveDestination(options, env).label).toBe(label);
  });

  test.each([
    [{ endpoint: 'a.example:4318' }, {}, /--endpoint .* not an http or https URL/],
    [{ endpoint: '' }, {}, /--endpoint/],
    [{}, { OTEL_EXPORTER_OTLP_ENDPOINT: 'http//a' }, /OTEL_EXPORTER_OTLP_ENDPOINT/],
    [{}, { OTEL_EXPORTER_OTLP_PROTOCOL: 'thrift' }, /Use one of/],
    [{}, { OTEL_EXPORTER_OTLP_CERTIFICATE: '/no/such.pem' }, /no such file/],
    [{ headers: { a: 'b\r\nc: d' } }, {}, /line break/],
    [{ headers: { authorization: 'Bearer' } }, {}, /in quotes/],
    [{ endpoint: 'http://me:se/cret@a.example' }, {}, /is "http:\/\/a\.example"/],
  ])('of %j and %j is an error', (options, env, message) => {
    expect(() => resolveDestination(options, env)).toThrow(message);
  });
});
