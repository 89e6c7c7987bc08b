import { groupBy } from '../common/collections.ts';
import { overlaps, widened } from '../common/periods.ts';
import { SECOND_MS } from '../common/time.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Operation } from '../evidence/operation.ts';
import { operationsOf } from '../evidence/slowness.ts';
import { type LoggedAccess, quickRequestOf } from '../join/quick-request.ts';
import type { IdSource } from '../model/ids.ts';
import type { Request } from '../model/request.ts';

/** Two logs' times for one request agree as closely. */
const SAME_MS = SECOND_MS;

/** Finds the trace that a failed request has already, or makes one for a quick one. */
export class FailureTracer {
  readonly #evidence: Evidence;
  /** Made only if a request failed, since there can be millions. */
  #operationsById: Map<string, Operation[]> | undefined;

  constructor(evidence: Evidence) {
    this.#evidence = evidence;
  }

  /** Neither for a slow one that has no trace, as when a filter left it out. */
  trace(access: LoggedAccess): { operation?: Operation; quick?: Request } {
    const { durationMs, time } = access;
    this.#operationsById ??= groupBy(operationsOf(this.#evidence.servers), idOf);
    const namesakes = this.#operationsById.get(idOf(access)) ?? [];
    const period = widened({ first: time.ms - durationMs, last: time.ms }, SAME_MS);
    const operation = namesakes.find((namesake) => overlaps(namesake, period));
    if (operation || !access.fields) return { operation };
    // A client can choose its audit id, and use it again.
    return { quick: { ...quickRequestOf(access), auditId: namesakes.length > 0 ? undefined : access.auditId } };
  }
}

function idOf({ auditId, identity }: IdSource): string {
  return auditId ?? identity;
}
