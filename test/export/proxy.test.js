import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resolveDestination } from '../../src/export/destination.ts';
import { openBackend } from '../../src/export/open-backend.ts';
import { PROTOCOLS } from '../../src/export/options.ts';
import { sendSpans } from '../../src/index.ts';
import { call } from '../support/call.js';
import { LONE } from '../support/incident.js';
import { eventually, startReceiver } from '../support/otlp.js';
import { freePorts } from '../support/processes.js';
import { read } from '../support/read.js';

const { spans } = await read(LONE);
const closedPort = async () => `http://127.0.0.1:${(await freePorts(1))[0]}`;

test.each(PROTOCOLS)(
  'over %s a proxy variable is ignored, and a failed connection names the flag',
  async (protocol) => {
    const proxy = await startReceiver();
    const options = { endpoint: await closedPort(), protocol, retryForMs: 0 };
    onTestFinished(vi.unstubAllEnvs);
    for (const name of Object.keys(process.env).filter((key) => /_proxy$/i.test(key))) vi.stubEnv(name, undefined);
    await expect(sendSpans(spans, options)).rejects.toThrow(/^(?!.*--proxy)/);
    vi.stubEnv('http_proxy', proxy.url);
    await expect(sendSpans(spans, options)).rejects.toThrow('http_proxy is ignored; to use a proxy, give --proxy');
    expect(proxy.requests).toEqual([]);
  },
);

test("a proxy's refusal says what to do, and its password is not shown", async () => {
  const proxy = await startReceiver(({ headers }) => [407, `not 100%secret, ${headers['proxy-authorization']}`]);
  const flags = ['--endpoint', await closedPort(), '--proxy', proxy.url.replace('//', '//me:100%secret@')];
  const { code, stderr } = await call(['send', ...flags], { input: LONE });
  expect([code, stderr]).toEqual([1, expect.stringContaining('not [hidden], Basic [hidden]. Check the proxy')]);
});

test.each(PROTOCOLS)('over %s a proxy that cannot be reached is named as a suspect', async (protocol) => {
  const options = { endpoint: await closedPort(), proxy: await closedPort(), protocol, retryForMs: 0 };
  await expect(sendSpans(spans, options)).rejects.toThrow('through the proxy');
});

test('a proxy that never answers is hung up on', async () => {
  const open = new Set();
  const proxy = createServer((socket) => open.add(socket.resume().on('close', () => open.delete(socket))));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close());
  const options = {
    endpoint: (await closedPort()).replace('http', 'https'),
    proxy: `http://127.0.0.1:${proxy.address().port}`,
  };
  const backend = await openBackend(resolveDestination(options, { OTEL_EXPORTER_OTLP_TIMEOUT: '200' }));
  expect(await backend.send(spans)).toMatchObject({ kind: 'retry' });
  await eventually(() => expect(open.size).toBe(0));
});

test.each([
  [['--proxy', 'me:secret@proxy:3128'], 'not an http or https URL'],
  [['--proxy', 'socks5://me:secret@proxy:1080'], 'not an http or https URL'],
  [['--proxy', 'https://me:secret@proxy', '--protocol', 'grpc'], 'only through an http:// proxy'],
])('%j is wrong usage', async (flags, message) => {
  const { code, stderr } = await call(['send', ...flags], { input: LONE });
  expect([code, stderr.includes(message), stderr.includes('secret')]).toEqual([2, true, false]);
});
