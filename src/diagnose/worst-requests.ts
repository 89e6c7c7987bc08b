// The requests that an incident's trace links to. Each has a trace already, or is given one.

import { getOrAdd, groupBy, largestFirst } from '../common/collections.ts';
import { lengthOf, overlaps, widened } from '../common/periods.ts';
import { roundMs, SECOND_MS } from '../common/time.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Operation } from '../evidence/operation.ts';
import { operationsOf } from '../evidence/slowness.ts';
import { type LoggedAccess, quickRequestOf } from '../join/quick-request.ts';
import type { IdSource } from '../model/ids.ts';
import type { WorstRequest } from '../model/incident-trace.ts';
import { failuresAmong, type Toll } from './impact.ts';

const MOST_REQUESTS = 20;
/** Two logs' times for one request agree as closely. */
const SAME_MS = SECOND_MS;

export class WorstRequests {
  readonly #evidence: Evidence;
  /** Made only if a request failed, since there can be millions. */
  #operationsById: Map<string, Operation[]> | undefined;

  constructor(evidence: Evidence) {
    this.#evidence = evidence;
  }

  /** Those that failed come first, and then the slowest. */
  of({ operations, events }: Toll): WorstRequest[] {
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
  #answeredBadly(events: Toll['events']): WorstRequest[] {
    const found: WorstRequest[] = [];
    for (const access of this.#evidence.failedRequests.of(failuresAmong(events))) {
      const request = this.#linkToFailed(access);
      if (request && found.push(request) === MOST_REQUESTS) break;
    }
    return found;
  }

  /** Undefined for a slow one that has no trace, as when a filter left it out. */
  #linkToFailed(access: LoggedAccess): WorstRequest | undefined {
    const { identity, durationMs, time } = access;
    this.#operationsById ??= groupBy(operationsOf(this.#evidence.servers), idOf);
    const namesakes = this.#operationsById.get(idOf(access)) ?? [];
    const period = widened({ first: time.ms - durationMs, last: time.ms }, SAME_MS);
    const traced = namesakes.find((operation) => overlaps(operation, period));
    if (traced) return linkTo(traced, true);
    if (!access.fields) return undefined;
    // A client can choose its audit id, and use it again.
    const auditId = namesakes.length > 0 ? undefined : access.auditId;
    return { identity, auditId, durationMs, hasFailed: true, quick: { ...quickRequestOf(access), auditId } };
  }
}

function idOf({ auditId, identity }: IdSource): string {
  return auditId ?? identity;
}

function linkTo(operation: Operation, hasFailed: boolean): WorstRequest {
  const { identity, auditId } = operation;
  return { identity, auditId, durationMs: roundMs(lengthOf(operation)), hasFailed };
}
