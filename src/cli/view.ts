import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import open from 'open';
import { counted, printable } from '../common/text.ts';
import { SECOND_MS } from '../common/time.ts';
import type { Traceable } from '../model/incident-trace.ts';
import { createToTraces, type ToTraces } from '../spans/incident-spans.ts';
import { hasReceiver, hasTrace, linkBase, waitUntil, whyNotJaeger } from '../view/jaeger.ts';
import { JAEGER_IMAGE, launchJaeger, MOST_TRACES } from '../view/launch.ts';
import { Links, type Whose } from '../view/links.ts';
import { type Jaeger, resolveTarget } from '../view/target.ts';
import type { ExitCode, Flags } from './command.ts';
import { Inputs } from './inputs.ts';
import { print, say } from './messages.ts';
import { makeReport } from './report.ts';
import { sendInputs } from './send-inputs.ts';
import { destinationOptions, spanSettings } from './settings.ts';
import { onAnyExit, stopSignal } from './signals.ts';

/** Enough for a Jaeger that has just started to open its receiver, and short enough for a wrong address. */
const RETRY_FOR_MS = 5 * SECOND_MS;
const REMINDER_MS = 3 * SECOND_MS;
const INDEXING_TIMEOUT_MS = 30 * SECOND_MS;
const NEVER = new AbortController().signal;
const NO_JAEGER = [
  'no Jaeger is running or could be started, so this is the HTML report. For Jaeger, put `jaeger` on PATH',
  `(https://www.jaegertracing.io/download/) or start Docker, which will run ${JAEGER_IMAGE}, and run this again.`,
];

interface Job {
  flags: Flags;
  inputs: Inputs;
  toTraces: ToTraces;
  serviceName: string | undefined;
}

export async function run(flags: Flags): Promise<ExitCode> {
  const settings = spanSettings(flags);
  const serviceName = settings.resource?.['service.name'];
  const inputs = await Inputs.open({ ...flags, incidents: true });
  const job = { flags, serviceName, toTraces: createToTraces(settings), inputs };
  if (job.inputs.isEmpty) {
    job.inputs.summarise();
    return job.inputs.exitCode;
  }
  const target = resolveTarget(flags.jaeger, destinationOptions(flags), process.env);
  const whyNot = await whyNotJaeger(target.ui);
  if (!whyNot && !target.isNamed && !(await hasReceiver(target.destination, NEVER))) {
    return showAsPage(job, [
      `the Jaeger at ${linkBase(target.ui)} takes no spans at ${target.destination.label}, so this is the HTML report.`,
      'Publish its OTLP port, or name that with --endpoint.',
    ]);
  }
  if (!whyNot) return showInJaeger(job, target, 'shared', job.inputs.isEndless ? stopSignal() : NEVER);
  if (target.isNamed)
    throw new Error(
      `no Jaeger at ${linkBase(target.ui)}: ${whyNot}. Give the address of its UI with --jaeger, and of its OTLP receiver with --endpoint.`,
    );

  const stop = stopSignal();
  const own = await launchJaeger({ say, signal: stop, outlivesCtrlC: job.inputs.isEndless });
  if (stop.aborted && !own) return 1;
  if (!own) return showAsPage(job, NO_JAEGER);
  try {
    const exitCode = await showInJaeger(job, own, 'own', stop);
    const quit = afterInput(job, stop);
    if (job.inputs.requestCount + job.inputs.incidentCount === 0 || quit.aborted) return exitCode;
    if (job.inputs.requestCount > MOST_TRACES)
      say(
        `this Jaeger keeps only the last ${counted(MOST_TRACES, 'trace')}; narrow the log with --since or --min-duration`,
      );
    say('Jaeger is running on this machine only. Press Ctrl-C to stop it.');
    await Promise.race([once(quit, 'abort'), own.ended]);
    if (!quit.aborted) throw new Error('Jaeger has stopped by itself.');
    return exitCode;
  } finally {
    await own.stop();
  }
}

async function showInJaeger(job: Job, { ui, destination }: Jaeger, whose: Whose, stop: AbortSignal): Promise<ExitCode> {
  const { flags, inputs } = job;
  const links = new Links();
  const stillReading = `still reading; the links come when the input ends, and the traces so far are at ${linkBase(ui)}`;
  const reminder = inputs.isLive ? setTimeout(say, REMINDER_MS, stillReading) : undefined;
  const onRead = (traceable: Traceable): void => links.add(traceable, job.serviceName);
  const { exitCode, hasGivenUp } = await sendInputs({ ...job, destination, retryForMs: RETRY_FOR_MS, stop, onRead });
  clearTimeout(reminder);
  const quit = afterInput(job, stop);
  if (quit.aborted) return inputs.exitCode;
  if (hasGivenUp) throw new Error("Give the address of Jaeger's OTLP receiver with --endpoint.");
  const { lastTraceId } = links;
  if (!lastTraceId) return exitCode;

  if (!(await waitUntil(() => hasTrace(ui, lastTraceId), INDEXING_TIMEOUT_MS, quit))) {
    if (quit.aborted) return inputs.exitCode;
    throw new Error(
      `${destination.label} took the spans, but ${linkBase(ui)} does not show them. Are both the same Jaeger?`,
    );
  }
  const shown = links.into(ui, whose);
  await print(shown.map(({ title, url }) => `${printable(title)}:\n  ${printable(url)}\n`).join(''));
  await openInBrowser(shown[0]?.url, flags);
  return exitCode;
}

/** A Ctrl-C that ended the input is spent, and the traces are yet to be looked at. The next one exits. */
function afterInput({ inputs }: Job, stop: AbortSignal): AbortSignal {
  return inputs.wasInterrupted && stop.reason === 'SIGINT' ? NEVER : stop;
}

async function showAsPage({ flags, inputs }: Job, why: string[]): Promise<ExitCode> {
  const path = join(mkdtempSync(join(tmpdir(), 'klogtrace-')), 'report.html');
  let isShown = false;
  onAnyExit(() => isShown || rmSync(dirname(path), { recursive: true, force: true }), inputs);
  const { verdict, incidents } = (await makeReport(inputs, path)).findings;
  inputs.summarise();
  if (inputs.requestCount + incidents.length === 0) return inputs.exitCode;
  isShown = true;
  for (const line of why) say(line);
  await print(`${printable(verdict)}\n  ${pathToFileURL(path)}\n`);
  await openInBrowser(pathToFileURL(path).href, flags);
  return inputs.exitCode;
}

/** The link is printed too, so a machine without a browser loses nothing. */
async function openInBrowser(link: string | undefined, flags: Flags): Promise<void> {
  if (link && flags.open !== false)
    await open(link).catch(() => say('could not open a browser; open the link yourself'));
}
