// A stand-in kubelet behind a real API server. No container runs: it serves the logs that a test gives it.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { expect, onTestFinished } from 'vitest';
import { createCertificate } from './servers.js';

/** A server on TLS that ends with the test. */
export async function serveTls(handle, address = '127.0.0.1', { cert, key } = createCertificate()) {
  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, handle);
  await once(server.listen(0, address), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** `files` are those under /var/log. Any log or file may be a function of the response instead, for a fault. */
export async function addNode(cluster, name, { address = '127.0.0.1', files = {} } = {}) {
  const create = async (path, body, method) => {
    const { statusCode } = await cluster.call(path, body, undefined, method);
    expect([200, 201], path).toContain(statusCode);
  };
  const logs = new Map();
  const node = { asked: [], mostAtOnce: 0 };
  let open = 0;
  const port = await serveTls((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'https://node');
    node.asked.push(pathname + (searchParams.has('previous') ? ' previous' : ''));
    node.mostAtOnce = Math.max(node.mostAtOnce, ++open);
    response.on('close', () => open--);
    const content = pathname.startsWith('/logs/')
      ? fileOrListing(files, pathname.slice('/logs/'.length), response)
      : linesSince(logs.get(pathname)?.[searchParams.has('previous') ? 'previous' : 'log'], searchParams);
    if (typeof content === 'function') content(response);
    else response.writeHead(content === undefined ? 404 : 200).end(content ?? '404 page not found');
  }, address);
  const status = { addresses: [{ type: 'InternalIP', address }], daemonEndpoints: { kubeletEndpoint: { Port: port } } };
  await create('/api/v1/nodes', { metadata: { name }, status });

  /** As kubeadm has it, unless told. */
  node.addPod = async (program, options = {}) => {
    const { log = '', previous, namespace = 'kube-system', labels = { component: program }, sidecars = [] } = options;
    const container = { name: program, image: program, ...options.container };
    const metadata = { name: `${program}-${name}`, labels, annotations: { 'kubernetes.io/config.mirror': 'c0ffee' } };
    const containers = [...sidecars.map((sidecar) => ({ name: sidecar, image: sidecar })), container];
    const pods = `/api/v1/namespaces/${namespace}/pods`;
    await cluster.call('/api/v1/namespaces', { metadata: { name: namespace } });
    await create(pods, { metadata, spec: { nodeName: name, containers, volumes: options.volumes } });
    const terminated = { exitCode: 137, reason: 'OOMKilled', finishedAt: options.exitedAt ?? new Date().toISOString() };
    const restarts = previous === undefined ? { restartCount: 0 } : { restartCount: 1, lastState: { terminated } };
    // Its log begins with its start, unless the first lines have been rotated away.
    const firstLine = typeof log === 'string' && !options.isRotated ? stamped(log) : '';
    const state = { running: { startedAt: firstLine.split(' ', 1)[0] || '2026-01-01T00:00:00Z' } };
    const containerStatuses = [{ name: container.name, image: program, imageID: '', ready: true, state, ...restarts }];
    await create(`${pods}/${metadata.name}/status`, { metadata, status: { containerStatuses } }, 'PUT');
    logs.set(`/containerLogs/${namespace}/${metadata.name}/${container.name}`, { log, previous });
  };
  return node;
}

function linesSince(log, query) {
  if (typeof log !== 'string') return log;
  const sinceMs = Date.parse(query.get('sinceTime'));
  return stamped(log).replace(/^(\S+) .*\n/gm, (line, time) => (Date.parse(time) < sinceMs ? '' : line));
}

/** As Go's file server lists a directory. */
function fileOrListing(files, path, response) {
  if (path !== '' && !path.endsWith('/')) return files[path];
  const names = Object.keys(files).flatMap((file) => (file.startsWith(path) ? file.slice(path.length) : []));
  response.setHeader('content-type', 'text/html; charset=utf-8');
  return `<pre>\n${names.map((name) => `<a href="${name}">${name}</a>\n`).join('')}</pre>\n`;
}

/** Puts before each line the time that the runtime would have noted. The examples are of 2026, in UTC. */
export function stamped(log, tag = '') {
  let time = new Date().toISOString();
  return log.replace(/^.+/gm, (line) => {
    const [, month, day, clock] = /^[IWEF](\d\d)(\d\d) (\S+)/.exec(line) ?? [];
    time = clock ? `2026-${month}-${day}T${clock}Z` : (/"ts":"([^"]+)"/.exec(line)?.[1] ?? time);
    return `${time} ${tag}${line}`;
  });
}
