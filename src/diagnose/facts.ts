import type { Period } from '../common/time.ts';
import type { Operation } from '../evidence/operation.ts';
import type { Incident } from '../model/incident.ts';
import type { ConditionStep, IncidentTrace } from '../model/incident-trace.ts';
import type { Citation } from './citations.ts';
import type { Condition } from './condition.ts';

/** An incident before it is put in words. */
export interface IncidentFacts
  extends Period,
    Pick<Incident, 'harm' | 'cause' | 'impact' | 'mayGoOn' | 'changes'>,
    Pick<IncidentTrace, 'identity' | 'origin' | 'worstRequests' | 'droppedAttributes'> {
  conditions: [ConditionFacts, ...ConditionFacts[]];
  /** How many of the conditions are roots. */
  roots: number;
  /** Whose operations were slow. */
  program: Operation['traits']['program'];
  waitedMs: number;
  /** How many of `impact.slow` are calls that no request was found for, and so are not among `impact.requests`. */
  slowCalls: number;
  /** One of its slow requests failed, or one of its failures was slow. The other half may count for another incident. */
  hasSlowFailure: boolean;
  /** When its failed requests were answered. */
  failing: Period;
  /** It starts so soon after the time that was asked for that its real start may have been left out. */
  mayHaveBegunEarlier: boolean;
  /** Programs that failed to renew a lease meanwhile, and kept it. */
  keptLeases: string[];
}

export interface ConditionFacts
  extends Omit<Condition, 'events' | 'operations' | 'lines'>,
    Pick<ConditionStep, 'identity' | 'ledToBy'> {
  citations: Citation[];
  /** Those whose logs show it. */
  writers: string[];
  /** A snapshot shows it, and whether nothing else does. */
  holdsNow?: boolean;
  isOfNow?: boolean;
}
