// The requests that an incident's trace links to. Each has a trace already, or is given one.
// The evidence keeps what their ids are made of, so one reading gives both the links and their targets, from a pipe too.

import { getOrAdd, largestFirst } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import { roundMs } from '../common/time.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Operation } from '../evidence/operation.ts';
import type { WorstRequest } from '../model/incident-trace.ts';
import { FailureTracer } from './failure-tracer.ts';
import { type Affected, failuresAmong } from './impact.ts';

const MOST_REQUESTS = 20;

export class WorstRequests {
  readonly #evidence: Evidence;
  readonly #tracer: FailureTracer;

  constructor(evidence: Evidence) {
    this.#evidence = evidence;
    this.#tracer = new FailureTracer(evidence);
  }

  /** Those that failed come first, and then the slowest. */
  of({ operations, events }: Affected): WorstRequest[] {
    const slowest = largestFirst(operations, lengthOf);
    const failedSlowly = slowest.filter(({ traits }) => traits.hasFailed).slice(0, MOST_REQUESTS);
    const failed = [...failedSlowly.map((operation) => linkTo(operation, true)), ...this.#answeredBadly(events)];
    const delayed = slowest.slice(0, MOST_REQUESTS).map((operation) => linkTo(operation, false));
    const worst = new Map<string, WorstRequest>();
    for (const request of [...largestFirst(failed, ({ durationMs }) => durationMs), ...delayed])
      getOrAdd(worst, request.identity, () => request);
    return [...worst.values()].slice(0, MOST_REQUESTS);
  }

  /** From the audit log or httplog lines, which also show a 429 or a 401. */
  #answeredBadly(events: Affected['events']): WorstRequest[] {
    const found: WorstRequest[] = [];
    for (const access of this.#evidence.failedRequests.of(failuresAmong(events))) {
      const { identity, durationMs } = access;
      const { operation, quick } = this.#tracer.trace(access);
      if (operation) found.push(linkTo(operation, true));
      if (quick) found.push({ identity, auditId: quick.auditId, durationMs, hasFailed: true, quick });
      if (found.length === MOST_REQUESTS) break;
    }
    return found;
  }
}

function linkTo(operation: Operation, hasFailed: boolean): WorstRequest {
  const { identity, auditId } = operation;
  return { identity, auditId, durationMs: roundMs(lengthOf(operation)), hasFailed };
}
