// Each judgement finds the same incidents again, a little longer or with another root. This sees to it that each is told once.

import { groupBy, largestFirst } from '../../common/collections.ts';
import { overlapOf, overlaps, spanning, Timeline, widened } from '../../common/periods.ts';
import { SECOND_MS } from '../../common/time.ts';
import { REPEAT_MS } from '../../diagnose/chains.ts';
import type { ConditionFacts, IncidentFacts } from '../../diagnose/facts.ts';
import { retoldIdentityOf } from '../../model/incident-trace.ts';
import type { ToldIncident } from '../state.ts';

export interface Telling {
  incident: IncidentFacts;
  /** The identity under which it was told before it went on. */
  earlier: string | undefined;
  /** It is new, or has only now come to fail requests. */
  counts: boolean;
}

export interface Review {
  due: Telling[];
  /** Those that are yet to be told, or told again. */
  open: IncidentFacts[];
}

/** With the wait for its last requests, that is 20 s after its end. */
const OVER_AFTER_MS = 13 * SECOND_MS;
/** Two judgements' times for one incident agree as closely. */
const SAME_MS = 5 * SECOND_MS;

export class Ledger {
  told: ToldIncident[];
  /** How many times it has had one told. */
  toldCount = 0;

  constructor(told: ToldIncident[]) {
    this.told = told;
  }

  /** With `isCut`, the evidence up to then is about to be forgotten, so one that has begun cannot wait for its end. */
  review(incidents: IncidentFacts[], completeToMs: number, isCut: boolean): Review {
    const timeline = new Timeline(incidents);
    const toldOf = groupBy(this.told, (told) => successorOf(told, timeline));
    const review: Review = { due: [], open: [] };
    for (const incident of incidents) {
      const told = toldOf.get(incident) ?? [];
      if (incident.last <= spanning(told).last + SAME_MS) continue;
      const earlier = told.at(-1)?.identity;
      const counts = !earlier || (incident.harm === 'failures' && !told.some(({ hadFailures }) => hadFailures));
      // One that has come back once may keep doing so.
      const isOver = incident.last + (counts ? OVER_AFTER_MS : REPEAT_MS) <= completeToMs;
      if (isOver || (isCut && incident.first <= completeToMs)) review.due.push({ incident, earlier, counts });
      else review.open.push(incident);
    }
    for (const { incident, earlier } of review.due) {
      const { first, last, conditions, harm } = incident;
      const identity = earlier ? retoldIdentityOf(incident) : incident.identity;
      this.told.push({ first, last, root: keyOf(conditions[0]), identity, hadFailures: harm === 'failures' });
    }
    this.toldCount += review.due.length;
    return review;
  }

  forget(beforeMs: number): void {
    this.told = this.told.filter(({ last }) => last >= beforeMs - REPEAT_MS);
  }
}

/** What a told incident has become: the one with its root, else one in which its root is a step, else one of its time. */
function successorOf(told: ToldIncident, incidents: Timeline<IncidentFacts>): IncidentFacts | undefined {
  const isRoot = (condition: ConditionFacts): boolean => keyOf(condition) === told.root;
  const near = largestFirst(incidents.during(widened(told, REPEAT_MS)), (incident) => overlapOf(incident, told));
  const meanwhile = near.filter((incident) => overlaps(incident, widened(told, SAME_MS)));
  return (
    near.find(({ conditions }) => isRoot(conditions[0])) ??
    meanwhile.find(({ conditions }) => conditions.some(isRoot)) ??
    meanwhile[0]
  );
}

function keyOf({ id, subject = '' }: ConditionFacts): string {
  return `${id} ${subject}`;
}
