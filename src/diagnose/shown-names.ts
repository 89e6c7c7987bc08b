import type { Cause } from '../model/findings.ts';
import type { Facts } from './sentences.ts';

/** Gives a name from the logs as it may be shown. Nothing is decided by what it gives. */
export type Show = (name: string) => string;

export function shownCause(cause: Cause, show: Show): Cause {
  return cause.culprit === undefined ? cause : { ...cause, culprit: show(cause.culprit) };
}

/** Changes the facts in place. Their errors and references are made from redacted requests already. */
export function showNames(facts: Facts, show: Show): void {
  const { clients, users, resources, time, connectionFailures, webhooks, webhookFailures } = facts;
  const reasons = webhookFailures.flatMap((failure) => failure.reasons);
  for (const row of [users, clients, resources, time, connectionFailures, reasons].flat()) row.name = show(row.name);
  for (const row of [...webhooks, ...webhookFailures]) row.webhook = show(row.webhook);
  for (const stall of [...facts.stalls, ...facts.sustainedLoad]) stall.cause = shownCause(stall.cause, show);
}
