import { get as httpGet, type IncomingMessage } from 'node:http';
import { get as httpsGet } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError } from '../common/errors.ts';
import { SECOND_MS } from '../common/time.ts';
import type { Destination } from '../export/destination.ts';
import { openBackend } from '../export/open-backend.ts';

const ANSWER_TIMEOUT_MS = 3 * SECOND_MS;
const POLL_MS = 100;

/** Why there is no Jaeger UI at this address, or undefined when there is one. */
export async function whyNotJaeger(ui: URL): Promise<string | undefined> {
  try {
    const status = await askEitherApi(ui, 'services');
    return status === 200 ? undefined : `it answers, but not as Jaeger does${status ? ` (HTTP ${status})` : ''}`;
  } catch (error) {
    return describeError(error);
  }
}

/** Whether an OTLP receiver answers. A port that Docker publishes takes a connection even when nothing is behind it. */
export async function hasReceiver(destination: Destination, signal: AbortSignal): Promise<boolean> {
  const backend = await openBackend({ ...destination, timeoutMs: ANSWER_TIMEOUT_MS });
  const accepts = async (): Promise<boolean> => (await backend.send([])).kind === 'accepted';
  // A Jaeger that has just started opens its UI first.
  return waitUntil(accepts, SECOND_MS, signal).finally(backend.close);
}

export async function hasTrace(ui: URL, traceId: string): Promise<boolean> {
  return (await askEitherApi(ui, `traces/${traceId}`).catch(() => 0)) === 200;
}

/** False when the time runs out, or `signal` ends the wait. */
export async function waitUntil(
  isDone: () => Promise<boolean>,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (!(await isDone())) {
    if (signal.aborted || performance.now() > deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** Without the credentials that the address may have. */
export function linkBase({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/(?:search\/?)?$/, '');
}

/** /api/v3 is the stable API, and the other is all that an old Jaeger has. A 200 that is not JSON gives 0. */
async function askEitherApi(ui: URL, path: string): Promise<number> {
  const status = await ask(ui, `api/v3/${path}`);
  return status === 200 ? status : ask(ui, `api/${path}`);
}

async function ask(ui: URL, path: string): Promise<number> {
  const url = Object.assign(new URL(`${linkBase(ui)}/${path}`), { username: ui.username, password: ui.password });
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? httpsGet : httpGet)(url, { signal, agent: false }, resolve).on('error', (error) =>
      reject(signal.aborted ? new Error('no answer within 3s') : error),
    );
  });
  for await (const chunk of response) {
    if (response.statusCode === 200) return /^\s*\{/.test(chunk.toString('latin1', 0, 16)) ? 200 : 0;
    break;
  }
  return response.statusCode === 200 ? 0 : (response.statusCode ?? 0);
}
