import { mkdirSync } from 'node:fs';
import type { AddressInfo, ListenOptions } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { describeError, tryTo, UsageError } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { resolveDestination } from '../export/destination.ts';
import { openBackend } from '../export/open-backend.ts';
import { Follower } from '../follow/follower.ts';
import type { ClusterMetrics } from '../follow/judging/cluster-metrics.ts';
import { lockDirectory } from '../follow/lock.ts';
import { runFollower } from '../follow/run-follower.ts';
import { checkVersion } from '../follow/state.ts';
import { Status } from '../follow/status.ts';
import { findFiles } from '../sources/find-files.ts';
import type { ExitCode, Flags } from './command.ts';
import { filtered, say } from './messages.ts';
import {
  destinationOptions,
  parseSizeFlag,
  readingSettings,
  refuseIncidentsUnjoined,
  spanSettings,
} from './settings.ts';
import { afterGrace, stopSignal } from './signals.ts';

// 127.0.0.1:9464, [::1]:9464, or :9464 for every interface
const ADDRESS = /^(?:\[(?<ipv6>[\da-f:.]+)\]|(?<host>[\w.-]*)):(?<port>\d{1,5})$/i;

export async function run(flags: Flags): Promise<ExitCode> {
  const { paths, stateDir: stateDirectory } = flags;
  const found = findFiles(paths);
  if (paths.length === 0 || paths.includes('-') || found.files.some(({ isPipe }) => isPipe)) {
    throw new UsageError('follow needs files, directories or globs to tail. For a pipe, use "klogtrace send".');
  }
  if (!stateDirectory)
    throw new UsageError('follow needs --state-dir DIR, where it keeps its progress across restarts.');
  const address = flags.listen === undefined ? undefined : parseAddress(flags.listen);
  const settings = readingSettings(flags);
  const { resource } = spanSettings(flags);
  checkCombination(flags);
  const spoolBytes = parseSizeFlag('--spool-size', flags.spoolSize ?? '256MiB');
  const destination = flags.send === false ? undefined : resolveDestination(destinationOptions(flags), process.env);
  // A sidecar's memory is paid for all day.
  setFlagsFromString('--heap-growing-percent=40');
  // V8 would double its space for new objects whenever many survive, up to 48 MB, which an idle sidecar then keeps.
  setFlagsFromString('--semi-space-growth-factor=1');
  // A space that small is collected sooner than a second thread can be woken.
  setFlagsFromString('--no-parallel-scavenge');
  const stop = stopSignal();
  const deadline = afterGrace(stop);

  await tryTo(`create the state directory ${stateDirectory}`, () => mkdirSync(stateDirectory, { recursive: true }));
  checkVersion(stateDirectory);
  const unlock = await lockDirectory(stateDirectory);
  try {
    const status = new Status(say, filtered);
    const backend = destination && (await openBackend(destination));
    const now = (): number => performance.now();
    const metrics = address && (await listen(status, address));
    const parts = { resource, backend, spoolBytes, status, metrics, now, epochMs: Date.now };
    const modes = { join: flags.join !== false, sendsIncidents: flags.incidents };
    const follower = new Follower({ ...settings, ...parts, ...modes, paths, stateDirectory });
    const purpose = backend ? `sending to ${backend.label}` : 'for the metrics alone';
    say(`following ${counted(found.files.length, 'file')}, ${purpose}`);
    for (const { path, isMissing } of found.failures)
      if (isMissing) say(`nothing at ${flags.pseudonyms?.show('file', path) ?? path} yet; waiting for it`);
    await runFollower(follower, stop, deadline);
    const { blocksRead, spansSent, bytesBehind } = status.counts;
    const left = bytesBehind > 0 ? `; ${counted(bytesBehind, 'byte')} left for the next start` : '';
    say(`stopped: ${counted(blocksRead, 'block')} read, ${counted(spansSent, 'span')} sent${left}`);
  } finally {
    unlock();
  }
  return 0;
}

function checkCombination(flags: Flags): void {
  const { send, listen, incidents, endpoint } = flags;
  refuseIncidentsUnjoined(flags);
  if (flags.pseudonyms && !process.env.KLOGTRACE_REDACT_KEY)
    throw new UsageError(
      'follow --redact needs a key in KLOGTRACE_REDACT_KEY, so that what it sends again after a restart has the same pseudonyms. To make one: openssl rand -hex 32',
    );
  if (send !== false) return;
  if (listen === undefined) throw new UsageError('--no-send leaves only the metrics, so it needs --listen HOST:PORT.');
  if (incidents || endpoint !== undefined)
    throw new UsageError(`--no-send cannot go with ${incidents ? '--incidents' : '--endpoint'}. Leave one out.`);
}

function parseAddress(text: string): ListenOptions {
  const { ipv6, host, port } = ADDRESS.exec(text)?.groups ?? {};
  if (port === undefined || Number(port) > 65_535) {
    throw new UsageError(`--listen is "${text}". Give HOST:PORT, such as 127.0.0.1:9464.`);
  }
  return { host: ipv6 ?? (host || undefined), port: Number(port) };
}

/** prom-client is loaded only here, to spare an unwatched follower its memory. */
async function listen(status: Status, { host, port }: ListenOptions): Promise<ClusterMetrics> {
  const { startMonitor } = await import('../follow/monitor.ts');
  const metrics = new (await import('../follow/judging/cluster-metrics.ts')).ClusterMetrics();
  const server = await startMonitor(status, metrics, { host, port }).catch((error) => {
    throw new Error(`cannot listen on ${host ?? ''}:${port}: ${describeError(error)}. Give --listen another address.`);
  });
  const bound = server.address() as AddressInfo;
  const shown = bound.family === 'IPv6' ? `[${bound.address}]` : bound.address;
  say(`serving /healthz, /readyz and /metrics on http://${shown}:${bound.port}`);
  return metrics;
}
