import type { ConditionFacts } from '../../diagnose/facts.ts';
import { FailureTracer } from '../../diagnose/failure-tracer.ts';
import { countOf } from '../../evidence/events.ts';
import type { Operation } from '../../evidence/operation.ts';
import type { Request } from '../../model/request.ts';
import type { Report } from '../findings.ts';

/** The requests that an audit log or httplog lines show to have failed, as far as the evidence has kept them. */
export interface Failures {
  /** Kept or not. */
  count: number;
  /** Each with the conditions that its failure counts for. The quick ones are not yet redacted. */
  slow: Map<Operation, ConditionFacts[]>;
  quick: Map<Request, ConditionFacts[]>;
}

export function failuresIn({ evidence, diagnosis }: Report): Failures {
  const { events, coverage, failedRequests } = evidence;
  const unaudited = events.of('logged-failure').all.filter((event) => !coverage.isAudited(event));
  const all = [...events.of('audited-failure').all, ...unaudited];
  const failures: Failures = { count: countOf(all), slow: new Map(), quick: new Map() };
  const tracer = new FailureTracer(evidence);
  const seen = new Set<string>();
  for (const event of all) {
    for (const access of failedRequests.of([event])) {
      if (seen.has(access.identity)) continue;
      seen.add(access.identity);
      const { operation, quick } = tracer.trace(access);
      if (operation) failures.slow.set(operation, diagnosis.conditionsOf(event));
      if (quick) failures.quick.set(quick, diagnosis.conditionsOf(event));
    }
  }
  return failures;
}

/** Those that a block's own error counts for. */
export function conditionsOfError({ evidence, diagnosis }: Report, operation: Operation): ConditionFacts[] {
  const { traits, server, last } = operation;
  const errors = traits.hasFailed
    ? evidence.events.of('slow-failure', 'client-error').during({ first: last, last })
    : [];
  const own = errors.filter(
    ({ writer, fault, loggedMs }) => writer === server && fault === traits.fault && loggedMs <= last,
  );
  return own.flatMap((error) => diagnosis.conditionsOf(error));
}
