// What the ids of an incident's spans are made of. They come from the real names, so that no redaction changes an id.

import type { Evidence } from '../evidence/evidence.ts';
import { identityFrom } from '../model/ids.ts';
import type { IncidentTrace } from '../model/incident-trace.ts';
import type { Condition } from './condition.ts';

/** Nothing that comes later goes into it, so an incident that goes on keeps its trace id. */
export function identifyIncident(root: Condition, { logs }: Evidence): Pick<IncidentTrace, 'identity' | 'origin'> {
  const writer = root.events[0]?.writer ?? root.operations[0]?.server ?? '';
  const { cluster, host } = logs.get(writer) ?? {};
  const identity = identityFrom('incident', root.id, root.subject, Math.floor(root.first), cluster ?? host);
  return { identity, origin: { cluster, host } };
}

/** A chain has one condition for each id and subject. */
export function identifyCondition({ id, subject }: Condition, incidentIdentity: string): string {
  return identityFrom(incidentIdentity, id, subject);
}
