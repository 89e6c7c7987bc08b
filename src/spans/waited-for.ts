import type { Attributes } from '@opentelemetry/api';
import { causesOf } from '../evidence/causes.ts';
import { CAUSE_IDS } from '../kubernetes/operations.ts';
import type { Request } from '../model/request.ts';
import { durationMsOf } from '../model/trace.ts';

/** Names the stage that has most of a request's time. A watch has none, and nor has what is no request. */
export function addWaitedFor(attributes: Attributes, request: Request): void {
  const { lead } = request;
  if (!lead.request || lead.longRunning) return;
  const times = causesOf(request);
  let longest = { stage: 'unexplained', ms: 0, isInferred: false };
  let unexplainedMs = durationMsOf(lead.root);
  for (const stage of CAUSE_IDS) {
    const { measuredMs = 0, inferredMs = 0 } = times.get(stage) ?? {};
    const ms = measuredMs + inferredMs;
    unexplainedMs -= ms;
    if (ms > longest.ms) longest = { stage, ms, isInferred: inferredMs > measuredMs };
  }
  const isExplained = longest.ms >= unexplainedMs;
  attributes['klogtrace.waited_for'] = isExplained ? longest.stage : 'unexplained';
  if (isExplained && longest.isInferred) attributes['klogtrace.waited_for_inferred'] = true;
}
