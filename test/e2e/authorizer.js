import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

export const AUTHORIZER_MS = 700;

/** An authorization webhook that allows everything, slowly. Gives the kubeconfig that names it. */
export async function startSlowAuthorizer(beforeAnswer = () => {}) {
  const server = createServer(async (request, response) => {
    const review = await json(request);
    await sleep(AUTHORIZER_MS);
    await beforeAnswer();
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ ...review, status: { allowed: true } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const cluster = { server: `http://127.0.0.1:${server.address().port}` };
  const context = { name: 'a', context: { cluster: 'a' } };
  return JSON.stringify({
    kind: 'Config',
    apiVersion: 'v1',
    clusters: [{ name: 'a', cluster }],
    contexts: [context],
    'current-context': 'a',
  });
}
