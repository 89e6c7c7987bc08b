import { counted } from '../common/text.ts';
import { SECOND_MS } from '../common/time.ts';
import type { Destination } from '../export/destination.ts';
import { openBackend } from '../export/open-backend.ts';
import { describeFailure, Sender } from '../export/sender.ts';
import type { Traceable } from '../model/incident-trace.ts';
import type { ToTraces } from '../spans/incident-spans.ts';
import type { ExitCode } from './command.ts';
import type { Inputs } from './inputs.ts';
import { say } from './messages.ts';
import { afterGrace } from './signals.ts';

/** After giving up, a pipe that may never end is read this much longer, to count what it had. */
const COUNT_FOR_MS = SECOND_MS;

interface SendJob {
  inputs: Inputs;
  toTraces: ToTraces;
  destination: Destination;
  retryForMs: number;
  /** Ends the reading, and after a grace the sending. */
  stop: AbortSignal;
  onRead(traceable: Traceable): void;
  /** Added to the summary. */
  note?: string;
}

/** Sends each block, request or incident as it comes, and says what became of them. */
export async function sendInputs(job: SendJob): Promise<{ exitCode: ExitCode; hasGivenUp: boolean }> {
  const { inputs, toTraces, destination, retryForMs, stop, onRead, note = '' } = job;
  const backend = await openBackend(destination);
  const sender = new Sender(backend, { retryForMs, onNotice: say, signal: afterGrace(stop) });
  let countUntilMs = Infinity;
  let isCutShort = false;
  for await (const traceable of inputs.traceables({ isPrompt: true, signal: stop })) {
    onRead(traceable);
    await sender.add(toTraces(traceable).flat());
    if (sender.hasGivenUp && inputs.isLive) countUntilMs = Math.min(countUntilMs, performance.now() + COUNT_FOR_MS);
    isCutShort = performance.now() > countUntilMs || (stop.aborted && !inputs.isEndless);
    if (isCutShort) break;
  }
  const delivery = await sender.finish().finally(backend.close);

  inputs.summarise(`${counted(delivery.delivered, 'span')} sent to ${backend.label}${note}`);
  if (isCutShort) say('the input was not read to its end');
  if (delivery.undelivered > 0) say(describeFailure(delivery, backend.label));
  return { exitCode: delivery.undelivered > 0 || isCutShort ? 1 : inputs.exitCode, hasGivenUp: sender.hasGivenUp };
}
