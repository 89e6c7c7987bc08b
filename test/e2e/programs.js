// Finds the real programs that the end-to-end tests and the benchmark run, and builds or installs those not yet cached.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fetchJars } from './maven.js';

const CACHE = process.env.KLOGTRACE_CACHE ?? join(homedir(), '.cache/klogtrace');
const CONDA_PACKAGES = [
  'kubernetes-server=1.34.3',
  'kubernetes-client=1.34.3',
  'etcd=3.4.16',
  'jaeger-all-in-one=1.31.0',
  'docker-compose=5.5.1',
];
const PROMETHEUS_OPERATOR = 'github.com/prometheus-operator/prometheus-operator@v0.92.1';

/** Each with the variable that names a binary to use instead. */
const PROGRAMS = {
  collector: ['OTELCOL_BIN', () => buildGo('collector', '.')],
  jaeger: ['JAEGER_BIN', () => buildGo('jaeger', 'github.com/jaegertracing/jaeger/cmd/jaeger')],
  kafka: ['KAFKA_LIBS', () => fetchJars('kafka', CACHE)],
  java: ['JAVA_BIN', () => onPath('java')],
  jaegerUi: ['JAEGER_UI_BIN', () => fromConda('jaeger-all-in-one')],
  apiServer: ['KUBE_APISERVER_BIN', () => fromConda('kube-apiserver')],
  // 1.34.0 to 1.34.6 write no latencies into audit events.
  measuringApiServer: ['MEASURING_APISERVER_BIN', () => fromConda('kube-apiserver', ['kubernetes-server=1.33.4'])],
  scheduler: ['KUBE_SCHEDULER_BIN', () => fromConda('kube-scheduler')],
  controllerManager: ['KUBE_CONTROLLER_MANAGER_BIN', () => fromConda('kube-controller-manager')],
  proxy: ['TINYPROXY_BIN', () => onPath('tinyproxy')],
  etcd: ['ETCD_BIN', () => fromConda('etcd')],
  kubectl: ['KUBECTL_BIN', () => fromConda('kubectl')],
  // Up to 1.33, `get --raw` drops the path of a server's address.
  oldKubectl: ['OLD_KUBECTL_BIN', () => fromConda('kubectl', ['kubernetes-client=1.29.4'])],
  compose: ['COMPOSE_BIN', () => fromConda('docker-compose')],
  prometheus: ['PROMETHEUS_BIN', () => onPath('prometheus')],
  promtool: ['PROMTOOL_BIN', () => onPath('promtool')],
  prometheusCrds: ['PROMETHEUS_CRDS', () => join(fromGoModule(PROMETHEUS_OPERATOR), 'example/prometheus-operator-crd')],
  chromium: ['CHROMIUM_BIN', () => onPath('chromium')],
  firefox: ['FIREFOX_BIN', () => onPath('firefox-esr')],
};

export const PROGRAM_NAMES = Object.keys(PROGRAMS);

export function program(name) {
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

function fromConda(name, packages = CONDA_PACKAGES) {
  const prefix = join(CACHE, `conda-${hash('sha256', packages.join()).slice(0, 12)}`);
  const receipt = join(prefix, 'installed');
  if (!existsSync(receipt)) {
    execFileSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...packages], {
      stdio: 'inherit',
    });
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
