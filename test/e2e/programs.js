// Finds the real programs that the end-to-end tests and the benchmark run, and builds or installs those not yet cached.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fetchJars } from './maven.js';

const CACHE = process.env.KLOGTRACE_CACHE ?? join(homedir(), '.cache/klogtrace');
const KUBERNETES_SERVER = 'kubernetes-server=1.34.3';
const PROMETHEUS_OPERATOR = 'github.com/prometheus-operator/prometheus-operator@v0.92.1';

/** Each with the variable that names a binary to use instead. */
const PROGRAMS = {
  collector: ['OTELCOL_BIN', () => buildGo('collector', '.')],
  jaeger: ['JAEGER_BIN', () => buildGo('jaeger', 'github.com/jaegertracing/jaeger/cmd/jaeger')],
  kafka: ['KAFKA_LIBS', () => fetchJars('kafka', CACHE)],
  java: ['JAVA_BIN', () => onPath('java')],
  jaegerUi: ['JAEGER_UI_BIN', () => fromConda('jaeger-all-in-one', 'jaeger-all-in-one=1.31.0')],
  apiServer: ['KUBE_APISERVER_BIN', () => fromConda('kube-apiserver', KUBERNETES_SERVER)],
  // 1.34.0 to 1.34.6 write no latencies into audit events.
  measuringApiServer: ['MEASURING_APISERVER_BIN', () => fromConda('kube-apiserver', 'kubernetes-server=1.33.4')],
  scheduler: ['KUBE_SCHEDULER_BIN', () => fromConda('kube-scheduler', KUBERNETES_SERVER)],
  controllerManager: ['KUBE_CONTROLLER_MANAGER_BIN', () => fromConda('kube-controller-manager', KUBERNETES_SERVER)],
  proxy: ['TINYPROXY_BIN', () => onPath('tinyproxy')],
  // The packages of Debian 12 and conda-forge end at 3.4.
  etcd: ['ETCD_BIN', () => buildGo('etcd', 'go.etcd.io/etcd/server/v3')],
  kubectl: ['KUBECTL_BIN', () => fromConda('kubectl', 'kubernetes-client=1.34.3')],
  // Up to 1.33, `get --raw` drops the path of a server's address.
  oldKubectl: ['OLD_KUBECTL_BIN', () => fromConda('kubectl', 'kubernetes-client=1.29.4')],
  compose: ['COMPOSE_BIN', () => fromConda('docker-compose', 'docker-compose=5.5.1')],
  prometheus: ['PROMETHEUS_BIN', () => onPath('prometheus')],
  promtool: ['PROMTOOL_BIN', () => onPath('promtool')],
  prometheusCrds: ['PROMETHEUS_CRDS', () => join(fromGoModule(PROMETHEUS_OPERATOR), 'example/prometheus-operator-crd')],
  chromium: ['CHROMIUM_BIN', () => onPath('chromium')],
  firefox: ['FIREFOX_BIN', () => onPath('firefox-esr')],
};

const needed = new Set();

/** A test file calls this at its top level, where a first build counts against no test's time. */
export function needs(...names) {
  for (const name of names) {
    needed.add(name);
    program(name);
  }
}

export function program(name) {
  // A warm cache would hide the omission, until a new machine's first build ran into a timeout.
  if (process.env.VITEST && !needed.has(name)) throw new Error(`Add '${name}' to this test file's needs().`);
  const [variable, find] = PROGRAMS[name];
  try {
    return process.env[variable] ?? find();
  } catch (error) {
    throw new Error(`Cannot get ${name} (${error.message}). Install what is missing, or name a binary in ${variable}.`);
  }
}

function buildGo(module, target) {
  const cwd = fileURLToPath(new URL(module, import.meta.url));
  const sources = readdirSync(cwd)
    .sort()
    .map((name) => readFileSync(join(cwd, name)));
  const directory = join(CACHE, `${module}-${hash('sha256', Buffer.concat(sources)).slice(0, 12)}`);
  const binary = join(directory, module);
  if (existsSync(binary)) return binary;
  console.log(`Building ${module}, which takes a few minutes the first time`);
  mkdirSync(directory, { recursive: true });
  execFileSync('go', ['build', '-o', `${binary}.tmp`, target], { cwd, stdio: 'inherit' });
  renameSync(`${binary}.tmp`, binary);
  return binary;
}

function fromGoModule(module) {
  return JSON.parse(execFileSync('go', ['mod', 'download', '-json', module])).Dir;
}

function fromConda(name, spec) {
  const prefix = join(CACHE, `conda-${hash('sha256', spec).slice(0, 12)}`);
  const receipt = join(prefix, 'installed');
  if (!existsSync(receipt)) {
    const channel = ['--override-channels', '-c', 'conda-forge'];
    execFileSync('micromamba', ['create', '-y', '-q', '-p', prefix, ...channel, spec], { stdio: 'inherit' });
    writeFileSync(receipt, '');
  }
  return join(prefix, 'bin', name);
}

function onPath(name) {
  const path = process.env.PATH.split(delimiter)
    .map((directory) => join(directory, name))
    .find(existsSync);
  if (!path) throw new Error(`${name} is not on PATH`);
  return path;
}
