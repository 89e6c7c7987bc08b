// A diagnosis is reached with every name in place. This takes out what may not be shown, before any of it is worded.

import type { Citation } from '../diagnose/citations.ts';
import type { Diagnosis } from '../diagnose/diagnose.ts';
import type { ConditionFacts, IncidentFacts } from '../diagnose/incidents.ts';
import { OF_CLIENT } from '../diagnose/stalls.ts';
import type { Facts } from '../model/findings.ts';
import type { Cause } from '../model/incident.ts';
import type { Aliases } from './aliases.ts';
import { redactSnapshot } from './snapshot.ts';

/** Changes it in place. Its errors and references are made from redacted requests already. */
export function redactDiagnosis(diagnosis: Diagnosis, aliases: Aliases): void {
  const { facts, incidents, snapshot } = diagnosis;
  diagnosis.snapshot = snapshot && redactSnapshot(snapshot, aliases.redactor);
  for (const incident of incidents) redactIncident(incident, aliases);
  redactFacts(facts, aliases);
}

/** Changes it in place. */
export function redactIncident(incident: IncidentFacts, aliases: Aliases): void {
  const { impact, conditions, changes } = incident;
  incident.cause = shownCause(incident.cause, aliases);
  for (const user of impact.users) user.name = aliases.show(user.name);
  for (const failed of impact.failed) failed.action = shownAction(failed.action, aliases);
  for (const rise of changes.rises)
    Object.assign(rise, { user: aliases.show(rise.user), action: shownAction(rise.action, aliases) });
  for (const edit of changes.edits) {
    const { user, resource, name } = edit;
    Object.assign(edit, {
      user: aliases.show(user),
      resource: aliases.show(resource),
      name: name && aliases.show(name),
    });
  }
  for (const condition of conditions) redactCondition(condition, aliases);
  for (const request of incident.worstRequests) request.quick &&= aliases.redactor.request(request.quick, 'spans');
  incident.droppedAttributes = aliases.redactor.droppedAttributes;
}

function redactCondition(condition: ConditionFacts, aliases: Aliases): void {
  const { subject, names, action, citations } = condition;
  condition.subject = subject && aliases.show(subject);
  condition.names = names?.map(aliases.show);
  condition.action = action && shownAction(action, aliases);
  condition.citations = citations.map((citation): Citation => {
    if ('quote' in citation) return { ...citation, ...aliases.quote(citation) };
    const { who } = citation.operation;
    return { ...citation, operation: { ...citation.operation, who: who && aliases.show(who) } };
  });
}

function redactFacts(facts: Facts, aliases: Aliases): void {
  const { show } = aliases;
  const { clients, users, resources, time, connectionFailures, webhooks, webhookFailures } = facts;
  const reasons = webhookFailures.flatMap((failure) => failure.reasons);
  for (const row of [users, facts.audited?.users ?? [], clients, resources, time, connectionFailures, reasons].flat())
    row.name = show(row.name);
  for (const row of [...webhooks, ...webhookFailures]) row.webhook = show(row.webhook);
  for (const stall of [...facts.stalls, ...facts.sustainedLoad]) {
    stall.cause = shownCause(stall.cause, aliases);
    for (const row of stall.what) {
      const at = row.name.indexOf(OF_CLIENT);
      if (at !== -1) row.name = show(row.name.slice(0, at)) + row.name.slice(at);
    }
  }
}

function shownCause<T extends Cause>(cause: T, { show }: Aliases): T {
  return cause.culprit === undefined ? cause : { ...cause, culprit: show(cause.culprit) };
}

/** `write pods` */
function shownAction(action: string, { show }: Aliases): string {
  return action.replace(/(?<= ).*/s, show);
}
