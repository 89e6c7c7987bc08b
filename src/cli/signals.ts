import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const GRACE_MS = 2000;
/** npx and timeout pass on a signal that their whole process group has had already. */
const ECHO_MS = 500;

/** Lets a command wind down on Ctrl-C or a request to stop. Asking again ends the process at once. */
export function stopSignal(): AbortSignal {
  return listenForStop().signal;
}

/** The same for one step of a command. After it, Ctrl-C is the next step's. */
export async function untilStopped<T>(step: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { signal, stopListening } = listenForStop();
  try {
    return await step(signal);
  } finally {
    if (signal.aborted) await sleep(ECHO_MS);
    stopListening();
  }
}

function listenForStop(): { signal: AbortSignal; stopListening(): void } {
  const controller = new AbortController();
  let askedMs: number | undefined;
  const stopListening = onSignal((exit, name) => {
    askedMs ??= performance.now();
    if (performance.now() - askedMs > ECHO_MS) exit();
    controller.abort(name);
  });
  return { signal: controller.signal, stopListening };
}

/** Aborts a little after `signal`, to give what is under way its chance. */
export function afterGrace(signal: AbortSignal): AbortSignal {
  const controller = new AbortController();
  signal.addEventListener('abort', () => setTimeout(() => controller.abort(), GRACE_MS).unref());
  return controller.signal;
}

/** Runs `cleanUp` however the process ends, short of a kill. An endless input handles the signals itself. */
export function onAnyExit(cleanUp: () => void, { isEndless }: { isEndless: boolean }): void {
  process.once('exit', cleanUp);
  if (!isEndless) onSignal((exit) => exit());
}

/** Returns what undoes it. */
function onSignal(handle: (exit: () => never, name: string) => void): () => void {
  const listener = (name: (typeof SIGNALS)[number]): void =>
    handle(() => process.exit(128 + constants.signals[name]), name);
  for (const name of SIGNALS) process.on(name, listener);
  return () => {
    for (const name of SIGNALS) process.off(name, listener);
  };
}
