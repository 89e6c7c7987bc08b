import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errorCode } from '../common/errors.ts';
import { MINUTE_MS, SECOND_MS } from '../common/time.ts';
import { resolveDestination } from '../export/destination.ts';
import { waitUntil, whyNotJaeger } from './jaeger.ts';
import type { Jaeger } from './target.ts';

/** A Jaeger that we started, and so must stop. */
export interface OwnJaeger extends Jaeger {
  /** Settles when it ends, for whatever reason. */
  ended: Promise<unknown>;
  stop(): Promise<void>;
}

type Ports = Record<'ui' | 'otlp' | 'query', number>;

interface Launch {
  say(message: string): void;
  signal: AbortSignal;
  /** For a Ctrl-C that only ends the input. The terminal would send it to Jaeger too. */
  outlivesCtrlC: boolean;
}

interface Plan {
  command: string;
  args: string[];
  timeoutMs: number;
  cleanUp(): void;
}

export const JAEGER_IMAGE = 'jaegertracing/jaeger:2.12.0';
/** Jaeger's default, which the image keeps. Past it the oldest traces go. */
export const MOST_TRACES = 100_000;
const LOOPBACK = '127.0.0.1';
const STOP_TIMEOUT_MS = 3 * SECOND_MS;

/** Starts `jaeger` from PATH, or else in Docker, on free loopback ports. Undefined when neither is to be had. */
export async function launchJaeger(launch: Launch): Promise<OwnJaeger | undefined> {
  const ports = await freePorts();
  for (const makePlan of [planBinary, planDocker]) {
    const plan = launch.signal.aborted ? undefined : makePlan(ports, launch);
    const jaeger = plan && (await start(plan, ports, launch));
    if (jaeger) return jaeger;
  }
  return undefined;
}

function planBinary({ ui, otlp, query }: Ports): Plan {
  const directory = mkdtempSync(join(tmpdir(), 'klogtrace-jaeger-'));
  // Without a config, Jaeger opens a dozen ports and its UI listens on every interface. JSON is YAML.
  const config = {
    receivers: { otlp: { protocols: { http: { endpoint: `${LOOPBACK}:${otlp}` } } } },
    exporters: { jaeger_storage_exporter: { trace_storage: 'memory' } },
    extensions: {
      jaeger_storage: { backends: { memory: { memory: { max_traces: MOST_TRACES } } } },
      jaeger_query: {
        storage: { traces: 'memory' },
        http: { endpoint: `${LOOPBACK}:${ui}` },
        grpc: { endpoint: `${LOOPBACK}:${query}` },
      },
    },
    service: {
      extensions: ['jaeger_storage', 'jaeger_query'],
      pipelines: { traces: { receivers: ['otlp'], exporters: ['jaeger_storage_exporter'] } },
      telemetry: { metrics: { level: 'none' }, logs: { level: 'error' } },
    },
  };
  const path = join(directory, 'jaeger.yaml');
  writeFileSync(path, JSON.stringify(config));
  const cleanUp = (): void => rmSync(directory, { recursive: true, force: true });
  return { command: 'jaeger', args: ['--config', path], timeoutMs: 30 * SECOND_MS, cleanUp };
}

function planDocker({ ui, otlp }: Ports, { say }: Launch): Plan | undefined {
  const docker = (...args: string[]): boolean =>
    spawnSync('docker', args, { stdio: 'ignore', timeout: 10 * SECOND_MS }).status === 0;
  if (!docker('info')) return undefined;
  say(`starting ${JAEGER_IMAGE} in Docker, which may have to pull it first`);
  const name = `klogtrace-jaeger-${randomBytes(4).toString('hex')}`;
  const published = [`${ui}:16686`, `${otlp}:4318`].flatMap((ports) => ['--publish', `${LOOPBACK}:${ports}`]);
  const args = ['run', '--rm', '--name', name, ...published, '--env', 'OTEL_TRACES_SAMPLER=always_off', JAEGER_IMAGE];
  return { command: 'docker', args, timeoutMs: 5 * MINUTE_MS, cleanUp: () => docker('rm', '--force', name) };
}

async function start(plan: Plan, ports: Ports, { say, signal, outlivesCtrlC }: Launch): Promise<OwnJaeger | undefined> {
  // Jaeger traces its own queries, and would send those wherever the user's variables point.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('OTEL_')));
  const child = spawn(plan.command, plan.args, {
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: outlivesCtrlC && process.platform !== 'win32',
    env: { ...env, OTEL_TRACES_SAMPLER: 'always_off' },
  });
  let lastWords = '';
  child.stderr.on('data', (chunk) => {
    lastWords = `${lastWords}${chunk}`.slice(-500);
  });
  const hasEnded = new AbortController();
  const ended = once(child, 'close')
    .catch((error: unknown) => error)
    .finally(() => hasEnded.abort());

  const stopAtOnce = (): void => {
    child.kill('SIGKILL');
    plan.cleanUp();
  };
  process.once('exit', stopAtOnce);
  const stop = async (): Promise<void> => {
    child.kill('SIGTERM');
    await waitUntil(async () => false, STOP_TIMEOUT_MS, hasEnded.signal);
    process.off('exit', stopAtOnce);
    stopAtOnce();
  };

  const ui = new URL(`http://${LOOPBACK}:${ports.ui}`);
  const isUp = async (): Promise<boolean> => !(await whyNotJaeger(ui));
  if (await waitUntil(isUp, plan.timeoutMs, AbortSignal.any([signal, hasEnded.signal]))) {
    return { ui, destination: resolveDestination({ endpoint: `http://${LOOPBACK}:${ports.otlp}` }, {}), ended, stop };
  }
  const isMissing = hasEnded.signal.aborted && errorCode(await ended) === 'ENOENT';
  await stop();
  if (!isMissing && !signal.aborted)
    say(`${plan.command} did not start Jaeger: ${lastWords.trim().split('\n').at(-1) || 'it gave no reason'}`);
  return undefined;
}

async function freePorts(): Promise<Ports> {
  const servers = [0, 1, 2].map(() => createServer().listen(0, LOOPBACK));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const [ui = 0, otlp = 0, query = 0] = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return { ui, otlp, query };
}
