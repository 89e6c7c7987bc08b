import { UsageError } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { DAY_MS, formatMs, MINUTE_MS } from '../common/time.ts';
import { resolveDestination } from '../export/destination.ts';
import { DEFAULT_RETRY_FOR_MS } from '../export/sender.ts';
import type { Traceable } from '../model/incident-trace.ts';
import { endMsOf } from '../model/trace.ts';
import { createToTraces } from '../spans/incident-spans.ts';
import type { ExitCode, Flags } from './command.ts';
import { Inputs } from './inputs.ts';
import { say } from './messages.ts';
import { sendInputs } from './send-inputs.ts';
import { destinationOptions, parseDurationFlag, spanSettings } from './settings.ts';
import { stopSignal } from './signals.ts';

/** Tempo's default ingestion_time_range_slack. */
const OLD_AFTER_MS = 2 * MINUTE_MS;

export async function run(flags: Flags): Promise<ExitCode> {
  const destination = resolveDestination(destinationOptions(flags), process.env);
  const retryForMs = parseDurationFlag('--retry-for', flags.retryFor) ?? DEFAULT_RETRY_FOR_MS;
  const settings = spanSettings(flags);
  const inputs = await Inputs.open(flags);
  const shiftMs = flags.shiftToNow ? await shiftToNow(inputs) : 0;
  const toTraces = createToTraces({ ...settings, shiftMs });
  const note = shiftMs === 0 ? '' : `, moved by ${formatAge(Math.abs(shiftMs))}`;

  let needsHint = !flags.shiftToNow;
  function hintIfOld({ requests, incidents }: Traceable): void {
    if (!needsHint) return;
    const ends = [...requests.map(({ lead }) => endMsOf(lead)), ...incidents.map(({ last }) => last)];
    const ageMs = ends.map((endMs) => Date.now() - endMs).find((ms) => ms > OLD_AFTER_MS) ?? 0;
    if (ageMs <= OLD_AFTER_MS) return;
    needsHint = false;
    const advice = 'search that far back in Jaeger, and use --shift-to-now for Tempo, whose search misses old spans';
    say(`some spans are ${formatAge(ageMs)} old: ${advice}`);
  }
  const stop = stopSignal();
  return (await sendInputs({ inputs, toTraces, destination, retryForMs, stop, onRead: hintIfOld, note })).exitCode;
}

async function shiftToNow(inputs: Inputs): Promise<number> {
  if (inputs.isLive)
    throw new UsageError('--shift-to-now reads the log twice, so it cannot take a pipe. Save it to a file first.');
  const lastMs = await inputs.findLastEndMs();
  return lastMs === 0 ? 0 : Math.floor(Date.now() - lastMs);
}

function formatAge(ms: number): string {
  return ms < 2 * DAY_MS ? formatMs(ms) : counted(Math.round(ms / DAY_MS), 'day');
}
