import { UsageError } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { DAY_MS, formatMs, MINUTE_MS, SECOND_MS } from '../common/time.ts';
import { openBackend } from '../export/backend.ts';
import { resolveDestination } from '../export/destination.ts';
import { DEFAULT_RETRY_FOR_MS, describeFailure, Sender } from '../export/sender.ts';
import { tracesOf } from '../model/record.ts';
import { endMsOf } from '../model/trace.ts';
import { createToSpans } from '../spans/to-spans.ts';
import type { ExitCode, Flags } from './command.ts';
import { say } from './messages.ts';
import { Reading } from './reading.ts';
import { destinationOptions, parseDurationFlag, spanSettings } from './settings.ts';
import { afterGrace, stopSignal } from './signals.ts';

/** Tempo's default ingestion_time_range_slack. */
const OLD_AFTER_MS = 2 * MINUTE_MS;
/** After giving up, a pipe that may never end is read this much longer, to count what it had. */
const COUNT_FOR_MS = SECOND_MS;

export async function run(flags: Flags): Promise<ExitCode> {
  const destination = resolveDestination(destinationOptions(flags), process.env);
  const retryForMs = parseDurationFlag('--retry-for', flags.retryFor) ?? DEFAULT_RETRY_FOR_MS;
  const settings = spanSettings(flags);
  const reading = new Reading(flags);
  const shiftMs = flags.shiftToNow ? await shiftToNow(reading) : 0;
  const toSpans = createToSpans({ ...settings, shiftMs });
  const stop = stopSignal();
  const stopCounting = new AbortController();
  const backend = await openBackend(destination);
  const sender = new Sender(backend, { retryForMs, onNotice: say, signal: afterGrace(stop) });

  let needsHint = !flags.shiftToNow;
  let countUntil = Infinity;
  for await (const traces of reading.traces({ isPrompt: true, signal: AbortSignal.any([stop, stopCounting.signal]) })) {
    const ageMs = traces[0] ? Date.now() - endMsOf(traces[0]) : 0;
    if (needsHint && ageMs > OLD_AFTER_MS) {
      needsHint = false;
      say(
        `some spans are ${formatAge(ageMs)} old: search that far back in Jaeger, and use --shift-to-now for Tempo, whose search misses old spans`,
      );
    }
    await sender.add(traces.flatMap(toSpans));
    if (sender.hasGivenUp && reading.isLive) countUntil = Math.min(countUntil, performance.now() + COUNT_FOR_MS);
    if (performance.now() > countUntil) stopCounting.abort();
  }
  const delivery = await sender.finish();
  backend.close();

  const shifted = shiftMs === 0 ? '' : `, moved by ${formatAge(Math.abs(shiftMs))}`;
  reading.summarise(`${counted(delivery.delivered, 'span')} sent to ${backend.label}${shifted}`);
  const isCutShort = stopCounting.signal.aborted || (stop.aborted && !reading.isLive);
  if (isCutShort) say('the input was not read to its end');
  if (delivery.undelivered > 0) say(describeFailure(delivery, backend.label));
  return delivery.undelivered > 0 || isCutShort ? 1 : reading.exitCode;
}

async function shiftToNow(reading: Reading): Promise<number> {
  if (reading.isLive)
    throw new UsageError(
      '--shift-to-now reads the log twice, which stdin or a pipe cannot be. Save it to a file first.',
    );
  let lastMs = 0;
  for await (const records of reading.preview()) {
    for (const trace of tracesOf(records)) lastMs = Math.max(lastMs, endMsOf(trace));
  }
  return lastMs === 0 ? 0 : Math.floor(Date.now() - lastMs);
}

function formatAge(ms: number): string {
  return ms < 2 * DAY_MS ? formatMs(ms) : counted(Math.round(ms / DAY_MS), 'day');
}
