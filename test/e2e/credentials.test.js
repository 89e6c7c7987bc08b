import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, spansOfLines, startReceiver } from '../support/otlp.js';
import { klogtrace } from '../support/processes.js';
import { untilItHolds } from './follower.js';
import { manifestsFor } from './kustomize.js';
import { createNode, EXAMPLE_SPANS, startPod } from './pod.js';
import { needs } from './programs.js';
import { createCertificate } from './servers.js';

needs('collector', 'kubectl');

const TOKENS = { right: 'right-7f3a==', wrong: 'wrong-91bc==', readOnly: 'read-only-20de==' };

/** An OTLP backend behind TLS. Like some real ones, it quotes the credentials that it refuses. */
async function startBackend({ cert, key }) {
  const bodies = [];
  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, async (request, response) => {
    const body = gunzipSync(await buffer(request));
    const { authorization } = request.headers;
    response.setHeader('content-type', 'application/x-protobuf');
    if (authorization === `Bearer ${TOKENS.right}`) {
      bodies.push(body);
      return response.end();
    }
    // google.rpc.Status, whose field 2 is the message.
    const status = protobuf.Writer.create().uint32(0x12).string(`no such token: ${authorization}`).finish();
    response.writeHead(authorization === `Bearer ${TOKENS.readOnly}` ? 403 : 401).end(status);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `https://127.0.0.1:${server.address().port}`, bodies };
}

test('wrong credentials and a wrong CA show, print no secret, and lose nothing once the Secret is mended', async () => {
  const certificate = createCertificate();
  const [ca, otherCa] = [certificate, createCertificate()].map(({ cert }) => readFileSync(cert, 'utf8'));
  const backend = await startBackend(certificate);
  const node = createNode();
  const podWith = (token, more) => {
    const secret = { 'header-value': `Bearer ${token}`, ...more };
    return startPod(manifestsFor(['credentials'], { backend: backend.url, secret }), node);
  };

  let shown = '';
  for (const [token, more, reason] of [
    [TOKENS.wrong, { 'ca.crt': ca }, /HTTP 401.*no such token: \[hidden\]/],
    [TOKENS.readOnly, { 'ca.crt': ca }, /HTTP 403.*no such token: \[hidden\]/],
    [TOKENS.right, { 'ca.crt': otherCa }, /certificate signed by unknown authority/],
    [TOKENS.right, {}, /certificate signed by unknown authority/],
  ]) {
    const pod = await podWith(token, more);
    await untilItHolds(pod, reason);
    shown += (await pod.readiness()) + (await pod.stop());
  }
  expect(backend.bodies).toEqual([]);

  const pod = await podWith(TOKENS.right, { 'ca.crt': ca });
  const spans = spansOfLines((await klogtrace(['convert', `${node}/var/log/pods`])).stdout);
  expect(spans).toHaveLength(EXAMPLE_SPANS);
  await eventually(async () => {
    const received = Buffer.concat(backend.bodies);
    expect(spans.filter(({ spanId }) => !received.includes(spanId, 'hex'))).toEqual([]);
    expect(await pod.readiness()).toBe('200 ok\n');
  });
  shown += await pod.stop();
  for (const token of Object.values(TOKENS)) expect(shown).not.toContain(token);
});

test('the header may have another name, and a value that looks like a number', async () => {
  const receiver = await startReceiver(() => [200]);
  const secret = { 'header-name': 'X-Scope-OrgID', 'header-value': '012345' };
  const pod = await startPod(manifestsFor(['credentials'], { backend: receiver.url, secret }), createNode());
  await eventually(async () => expect(await pod.metric('spans_sent_total')).toBeGreaterThanOrEqual(EXAMPLE_SPANS));
  const [{ headers }] = receiver.requests;
  expect(Object.keys(headers).filter((name) => headers[name] === '012345')).toEqual(['x-scope-orgid']);
});
