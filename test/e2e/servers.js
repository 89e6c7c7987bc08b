import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { eventually, spansOf } from '../support/otlp.js';
import { freePorts, ROOT, scratch, start } from '../support/processes.js';
import { program } from './programs.js';

/** Clusters run 3.5 or later, which logs and holds elections differently from 3.4. */
const OLDEST_ETCD_MINOR = 5;

export const at = (port) => `127.0.0.1:${port}`;
export const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** Resolves once `url` answers, and shows the program's output if it never does. */
async function startServer(binary, args, url, env) {
  const server = start(binary, args, { env });
  await eventually(async () =>
    expect((await fetch(url).catch(() => ({}))).status, server.stderr.slice(-2000)).toBe(200),
  );
  return server;
}

/** Jaeger 2, not yet running. With `isDurable` it keeps its spans across `start`s. */
export async function createJaeger({ isDurable = false, tls, uiPort } = {}) {
  const [freeUi, query, http, grpc, storage] = await freePorts(5);
  const ui = uiPort ?? freeUi;
  const directory = scratch();
  const badger = {
    directories: { keys: join(directory, 'keys'), values: join(directory, 'values') },
    ephemeral: false,
    consistency: true,
  };
  const config = {
    receivers: { otlp: { protocols: { http: { endpoint: at(http), tls }, grpc: { endpoint: at(grpc), tls } } } },
    exporters: { jaeger_storage_exporter: { trace_storage: 'main' } },
    extensions: {
      jaeger_storage: { backends: { main: isDurable ? { badger } : { memory: { max_traces: 100_000 } } } },
      jaeger_query: { storage: { traces: 'main' }, http: { endpoint: at(ui) }, grpc: { endpoint: at(query) } },
      remote_storage: { storage: 'main', endpoint: at(storage) },
    },
    service: {
      extensions: ['jaeger_storage', 'jaeger_query', 'remote_storage'],
      pipelines: { traces: { receivers: ['otlp'], exporters: ['jaeger_storage_exporter'] } },
      telemetry: { metrics: { level: 'none' } },
    },
  };
  const path = join(scratch({ 'config.yaml': JSON.stringify(config) }), 'config.yaml');
  const jaeger = {
    ui: `http://${at(ui)}`,
    http: `http://${at(http)}`,
    grpc: `http://${at(grpc)}`,
    storage: at(storage),
    async start() {
      const env = { OTEL_TRACES_SAMPLER: 'always_off' };
      jaeger.process = await startServer(program('jaeger'), ['--config', path], `${jaeger.ui}/api/v3/services`, env);
      return jaeger;
    },
    spansOfTrace: (traceId) => spansAt(`traces/${traceId}`),
    spansOfService(name, since) {
      const query = {
        'query.service_name': name,
        'query.start_time_min': since.toISOString(),
        'query.start_time_max': new Date().toISOString(),
        'query.num_traces': 100,
      };
      return spansAt(`traces?${new URLSearchParams(query)}`);
    },
  };
  async function spansAt(path) {
    const response = await fetch(`${jaeger.ui}/api/v3/${path}`);
    return response.ok ? spansOf((await response.json()).result) : [];
  }
  return jaeger;
}

export const startJaeger = async (options) => (await createJaeger(options)).start();

/** Jaeger built from its module has only a placeholder page. 1.31 has the real one, and reads the other's storage. */
export async function startJaegerUi({ storage }) {
  const names = [
    'query.http-server.host-port',
    'query.grpc-server.host-port',
    'admin.http.host-port',
    'collector.grpc-server.host-port',
    'collector.http-server.host-port',
    'http-server.host-port',
    'processor.jaeger-binary.server-host-port',
    'processor.jaeger-compact.server-host-port',
    'processor.zipkin-compact.server-host-port',
  ];
  const ports = await freePorts(names.length);
  const args = [...names.map((name, index) => `--${name}=${at(ports[index])}`), `--grpc-storage.server=${storage}`];
  const url = `http://${at(ports[0])}`;
  await startServer(program('jaegerUi'), args, `${url}/api/services`, {
    SPAN_STORAGE_TYPE: 'grpc-plugin',
    JAEGER_DISABLED: 'true',
  });
  return url;
}

/** A Collector with these config files, not yet running. Only variables differ from a deployed one's. */
export async function createCollectorOf(configs, variables) {
  const [http, grpc, health, metrics] = await freePorts(4);
  const env = {
    OTLP_HTTP_ADDRESS: at(http),
    OTLP_GRPC_ADDRESS: at(grpc),
    HEALTH_ADDRESS: at(health),
    METRICS_LEVEL: 'basic',
    METRICS_PORT: metrics,
    ...variables,
  };
  const args = configs.map((path) => `--config=${path}`);
  const collector = {
    health: `http://${at(health)}`,
    http: `http://${at(http)}`,
    grpc: `http://${at(grpc)}`,
    async start(changed) {
      collector.process = await startServer(program('collector'), args, collector.health, { ...env, ...changed });
      return collector;
    },
    /** The sum of a metric over its labels. */
    async metric(name) {
      const text = await (await fetch(`http://${at(metrics)}/metrics`)).text();
      const samples = text.matchAll(new RegExp(`^${name}(?:\\{.*\\})? (\\S+)$`, 'gm'));
      return [...samples].reduce((sum, [, value]) => sum + Number(value), 0);
    },
  };
  return collector;
}

/** The Collector with the committed config, and any more in `overlay`, not yet running. */
export function createCollector(backend, overlay = {}) {
  const overlayPath = join(scratch({ 'overlay.yaml': JSON.stringify(overlay) }), 'overlay.yaml');
  return createCollectorOf([join(ROOT, 'otel-collector.yaml'), overlayPath], { BACKEND_ENDPOINT: backend });
}

/** The members of one etcd, not yet running: each one's address and flags. */
export async function createEtcdMembers(names) {
  const version = execFileSync(program('etcd'), ['--version'], { encoding: 'utf8' });
  expect(Number(/^etcd Version: 3\.(\d+)/.exec(version)?.[1]), version).toBeGreaterThanOrEqual(OLDEST_ETCD_MINOR);
  const urls = (await freePorts(2 * names.length)).map((port) => `http://${at(port)}`);
  const peerUrls = urls.slice(names.length);
  return names.map((name, index) => ({
    url: urls[index],
    args: flags({
      name,
      'data-dir': join(scratch(), 'etcd'),
      'listen-client-urls': urls[index],
      'advertise-client-urls': urls[index],
      'listen-peer-urls': peerUrls[index],
      'initial-advertise-peer-urls': peerUrls[index],
      'initial-cluster': names.map((peer, place) => `${peer}=${peerUrls[place]}`).join(),
    }),
  }));
}

/** One etcd member and its API server. */
export async function startCluster(onLog, moreFlags, apiServer) {
  const [{ url, args }] = await createEtcdMembers(['default']);
  const etcd = await startServer(program('etcd'), args, `${url}/health`);
  return { etcd, etcdUrl: url, ...(await startApiServer(url, onLog, moreFlags, apiServer)) };
}

/** Its stderr goes to `onLog`. Its admin passes every authorizer, and `dev-token` is dev's. */
export async function startApiServer(etcdUrl, onLog = () => {}, moreFlags = {}, apiServer = program('apiServer')) {
  const [port] = await freePorts(1);
  const url = `https://${at(port)}`;
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
  const cwd = scratch({ 'sa.key': key, 'tokens.csv': 'test-token,admin,admin,system:masters\ndev-token,dev,dev' });
  const apiFlags = flags({
    'etcd-servers': etcdUrl,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'cert-dir': 'certs',
    'token-auth-file': 'tokens.csv',
    'service-account-key-file': 'sa.key',
    'service-account-signing-key-file': 'sa.key',
    'service-account-issuer': url,
    v: 2,
    ...moreFlags,
  });
  const server = start(apiServer, apiFlags, { cwd });
  server.child.stderr.on('data', onLog);

  const certificate = join(cwd, 'certs/apiserver.crt');
  const call = (path, body, token = 'test-token', method = body ? 'POST' : 'GET') =>
    new Promise((resolve, reject) => {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const options = { ca: readFileSync(certificate), headers, method };
      request(url + path, options, (response) => resolve(response.resume()))
        .on('error', reject)
        .end(JSON.stringify(body));
    });
  await eventually(async () => expect((await call('/readyz')).statusCode).toBe(200));
  await eventually(async () => expect((await call('/api/v1/namespaces/kube-system')).statusCode).toBe(200));
  const kubectlFlags = flags({
    server: url,
    token: 'test-token',
    'certificate-authority': certificate,
    'cache-dir': join(cwd, 'cache'),
    kubeconfig: '/dev/null',
  });
  return { server, url, certificate, call, kubectlFlags };
}

/** Its current context, prod, is the admin's, and dev is dev's. `more` has other contexts' cluster or user. */
export function kubeconfigOf({ url, certificate }, more = {}) {
  const contexts = Object.entries({ prod: {}, dev: { user: { token: 'dev-token' } }, ...more });
  const config = {
    clusters: contexts.map(([name, { server = url }]) => ({
      name,
      cluster: { server, 'certificate-authority': certificate },
    })),
    users: contexts.map(([name, { user = { token: 'test-token' } }]) => ({ name, user })),
    contexts: contexts.map(([name]) => ({ name, context: { cluster: name, user: name } })),
    'current-context': 'prod',
  };
  return join(scratch({ config: JSON.stringify(config) }), 'config');
}

/** A self-signed certificate for 127.0.0.1, which is its own CA. */
export function createCertificate() {
  const directory = scratch();
  const [cert, key] = [join(directory, 'cert.pem'), join(directory, 'key.pem')];
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '1', '-keyout', key, '-out', cert, ...subject],
    { stdio: 'ignore' },
  );
  return { cert, key };
}

/** A page that may load only from this machine. `page.problems` has its errors, and what else it tried to load. */
export async function openPage(options = {}) {
  const args = ['--disable-background-networking', '--disable-component-update', '--disable-quic'];
  const browser = await chromium.launch({ executablePath: program('chromium'), args });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, ...options });
  page.problems = [];
  page.on('pageerror', ({ message }) => page.problems.push(message));
  page.on('console', (message) => message.type() === 'error' && page.problems.push(message.text()));
  await page.route(
    /^https?:\/\/(?!127\.0\.0\.1)/,
    (route) => page.problems.push(route.request().url()) && route.abort(),
  );
  return page;
}
