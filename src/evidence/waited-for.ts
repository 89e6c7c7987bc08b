import { CAUSE_IDS } from '../kubernetes/operations.ts';
import type { Request, WaitedFor } from '../model/request.ts';
import { durationMsOf } from '../model/trace.ts';
import { causeTimesOf } from './causes.ts';

/** Names the stage that has most of a request's time. A watch has none, and nor has what is no request. */
export function waitedForIn(request: Request): WaitedFor | undefined {
  const { lead } = request;
  if (!lead.request || lead.longRunning) return undefined;
  const times = causeTimesOf(request);
  let longest = { stage: 'unexplained', ms: 0, isInferred: false };
  let unexplainedMs = durationMsOf(lead.root);
  for (const stage of CAUSE_IDS) {
    const { measuredMs = 0, inferredMs = 0 } = times.get(stage) ?? {};
    const ms = measuredMs + inferredMs;
    unexplainedMs -= ms;
    if (ms > longest.ms) longest = { stage, ms, isInferred: inferredMs > measuredMs };
  }
  const { stage, isInferred, ms } = longest;
  return ms >= unexplainedMs ? { stage, isInferred } : { stage: 'unexplained', isInferred: false };
}
