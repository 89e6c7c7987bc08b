import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const GRACE_MS = 2000;
/** npx and timeout pass on a signal that their whole process group has had already. */
const ECHO_MS = 500;

/** Lets a command wind down on Ctrl-C or a request to stop. Asking again ends the process at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let askedMs: number | undefined;
  onSignal((exit, name) => {
    askedMs ??= performance.now();
    if (performance.now() - askedMs > ECHO_MS) exit();
    controller.abort(name);
  });
  return controller.signal;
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

function onSignal(handle: (exit: () => never, name: string) => void): void {
  for (const name of SIGNALS) process.on(name, () => handle(() => process.exit(128 + constants.signals[name]), name));
}
