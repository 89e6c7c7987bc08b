// An incident in the words of its trace. Nothing in it rests on the other incidents, so it is the same when sent again.

import type { IncidentFacts } from '../diagnose/facts.ts';
import type { Outlook } from '../diagnose/outlook.ts';
import type { ConditionStep, IncidentTrace } from '../model/incident-trace.ts';
import { impactInBrief } from './wording/impact.ts';
import { asName, describeCondition, describeIncident, headlineOf, lineOf, spanNameOf } from './wording/incident.ts';
import { said } from './wording/phrases.ts';
import type { Case } from './wording/wording.ts';

/** The incident must be redacted. */
export function incidentTraceOf(incident: IncidentFacts, logs: Outlook): IncidentTrace {
  const { identity, origin, first, last, harm, cause, impact, mayGoOn, worstRequests, droppedAttributes } = incident;
  const { verdict, summary, leads, next } = describeIncident(incident, 0, logs);
  const { title, cases } = headlineOf(incident, logs);
  return {
    identity,
    origin,
    first,
    last,
    harm,
    cause,
    impact,
    mayGoOn,
    title: said([asName(title), impactInBrief(incident)]).join(': '),
    summary: [verdict, ...summary].join(' '),
    leads: leads.join(' '),
    next: next.join(' '),
    conditions: cases.map(stepOf),
    worstRequests,
    droppedAttributes,
  };
}

export function stepOf(found: Case): ConditionStep {
  const { identity, ledToBy, first, last, backMs = last, citations } = found;
  const { id, subject, basis, summary } = describeCondition(found);
  return {
    identity,
    ledToBy,
    id,
    subject,
    basis,
    first,
    last: Math.max(last, backMs),
    title: spanNameOf(found),
    summary,
    lines: citations.map((citation) => ({ ...lineOf(citation), atMs: citation.atMs })),
  };
}
