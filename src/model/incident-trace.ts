// An incident as its spans need it: redacted, and in words. Times are epoch milliseconds.

import type { Period } from '../common/time.ts';
import type { Origin } from '../kubernetes/pod-paths.ts';
import { type IdSource, identityFrom } from './ids.ts';
import type { ConditionFinding, Incident, TimedLine } from './incident.ts';
import type { Request } from './request.ts';

export interface IncidentTrace extends Period, Pick<Incident, 'harm' | 'cause' | 'impact' | 'mayGoOn'> {
  /** Its ids are made of this. */
  identity: string;
  /** The identity under which its first part was sent, before it went on. */
  earlier?: string;
  origin: Pick<Origin, 'cluster' | 'host'>;
  /** What happened, and how bad it was. */
  title: string;
  summary: string;
  leads: string;
  next: string;
  conditions: ConditionStep[];
  worstRequests: WorstRequest[];
  droppedAttributes?: string[];
}

export interface ConditionStep extends Period, Pick<ConditionFinding, 'id' | 'subject' | 'basis' | 'summary'> {
  identity: string;
  /** The identity of the condition that led to it. */
  ledToBy: string | undefined;
  title: string;
  lines: TimedLine[];
}

export interface WorstRequest extends IdSource {
  durationMs: number;
  hasFailed: boolean;
  /** Set for one that was too quick to have a trace, and gets one with the incident's. */
  quick?: Request;
}

/** What leaves the pipeline to become spans. */
export interface Traceable {
  requests: Request[];
  incidents: IncidentTrace[];
}

/** A span cannot be changed once it is sent, so an incident that has grown since needs other ids. */
export function retoldIdentityOf({ identity, last }: Pick<IncidentTrace, 'identity' | 'last'>): string {
  return identityFrom(identity, Math.floor(last));
}
