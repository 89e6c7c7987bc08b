// The waits before a request's handler.

import { sum } from '../common/collections.ts';
import { NANOS_PER_MILLI } from '../common/time.ts';
import { BEFORE_HANDLER } from '../kubernetes/operations.ts';
import { WAITS } from '../kubernetes/requests.ts';
import type { Access } from '../model/access.ts';
import type { TraceNode } from '../model/trace.ts';

/** The filters take a few milliseconds between them, which is no wait. */
const SHORTEST_UNMEASURED_MS = 10;
const SHORTEST_SHOWN_MS = 1;
/** Its length is the API server's own figure, even where its place is estimated. */
const MEASURED = new Map([['measured', 'true']]);

type Phase = Pick<TraceNode, 'name' | 'fields' | 'estimated'> & { ms: number };

/** `untilHandlerMs` is known when the handler logged a block. */
export function phasesOf(access: Access, untilHandlerMs: number | undefined): TraceNode[] {
  const { waits, durationMs } = access;
  const measuredMs = sum(WAITS, (wait) => waits[wait] ?? 0);
  // Unless all the time is accounted for, an authentication that was not measured may have come first.
  const isPlaced =
    untilHandlerMs !== undefined ||
    waits.authentication !== undefined ||
    unexplainedMs(access) - measuredMs < SHORTEST_UNMEASURED_MS;
  const measured = WAITS.map((name) => ({ name, ms: waits[name] ?? 0, fields: MEASURED, estimated: !isPlaced }));
  const restMs = (untilHandlerMs ?? 0) - measuredMs;
  const phases: Phase[] =
    restMs < SHORTEST_UNMEASURED_MS ? measured : [restOf(access, restMs, measuredMs), ...measured];

  const nanosOf = (ms: number): number => Math.round(Math.min(ms, untilHandlerMs ?? durationMs) * NANOS_PER_MILLI);
  let atMs = 0;
  return phases.flatMap(({ ms, ...phase }): TraceNode | [] => {
    const start = nanosOf(atMs);
    atMs += ms;
    if (ms < SHORTEST_SHOWN_MS) return [];
    return { kind: 'phase', ...phase, start, end: nanosOf(atMs), error: undefined, children: [] };
  });
}

/** The time before the handler that nothing measured. Some versions measure all but authentication. */
function restOf({ source, waits }: Access, ms: number, measuredMs: number): Phase {
  const isAuthentication =
    source === 'audit' && waits.authorization !== undefined && waits.authentication === undefined;
  return {
    name: isAuthentication ? 'authentication' : BEFORE_HANDLER,
    ms,
    fields: new Map(),
    estimated: measuredMs > 0,
  };
}

function unexplainedMs({ durationMs, fields }: Access): number {
  return durationMs - sum(fields, ([key, value]) => (key.startsWith('latency.') ? Number(value) : 0));
}
