// The incidents as the page tells them, and which of them each request is part of.

import { getOrAdd } from '../../common/collections.ts';
import { Timeline } from '../../common/periods.ts';
import { type Position, placeOf } from '../../common/problem.ts';
import { commonDirectory } from '../../common/text.ts';
import type { ConditionFacts, IncidentFacts } from '../../diagnose/facts.ts';
import type { Incident } from '../../model/incident.ts';
import type { Report } from '../findings.ts';
import { formatCause } from '../format.ts';
import { stepOf } from '../incident-trace.ts';
import type { Facts, PageCondition, PageIncident } from '../page/data.ts';
import { toldInFull, worthTelling } from '../repeats.ts';
import { asName, headlineOf } from '../wording/incident.ts';
import type { Lanes } from './lanes.ts';

export type Membership = Pick<Facts, 'incident' | 'condition'>;

export class PageIncidents {
  /** Most impact first. */
  readonly all: PageIncident[];
  /** Its incident, and the keys from its own up to its root's. */
  readonly #places = new Map<ConditionFacts, { incident: string; keys: string[] }>();
  /** The key of each lost lease's condition, by its incident and the lease. */
  readonly #losses = new Map<string, string>();
  /** By the place of a line. */
  readonly #quoting = new Map<string, ConditionFacts[]>();
  /** A million requests have few. */
  readonly #memberships = new Map<string, Membership>();

  constructor(report: Report, lanes: Lanes) {
    const { findings, diagnosis, evidence } = report;
    const told = new Set(worthTelling(findings.incidents));
    const inFull = toldInFull(findings.incidents);
    const freezes = new Timeline(evidence.slowness.freezes);
    const citations = diagnosis.incidents.flatMap(({ conditions }) => conditions.flatMap((each) => each.citations));
    const directory = commonDirectory(citations.map(({ file }) => file));

    const describe = (facts: IncidentFacts, incident: Incident, key: string): PageIncident => {
      const { harm, verdict, summary, leads, next, cause } = incident;
      const { title, cases } = headlineOf(facts, diagnosis.outlook);
      const conditions = cases.map((found, index): PageCondition => {
        const step = stepOf(found);
        const own = lanes.ofCondition(facts.conditions[index] ?? found);
        const ofServer = (step.id === 'apiserver-frozen' ? freezes.during(found) : []).filter(({ writer }) =>
          own.includes(lanes.indexOf({ name: writer, isEtcd: false })),
        );
        return {
          key: `${key}.${index + 1}`,
          id: step.id,
          subject: found.subject,
          title: step.title,
          summary: step.summary,
          isRoot: index < facts.roots,
          isInferred: step.basis === 'inferred',
          first: step.first,
          last: step.last,
          lines: step.lines.map(({ atMs: _, ...line }) => ({ ...line, file: line.file.slice(directory.length) })),
          lanes: own,
          freezes: ofServer.map(({ first, last }) => ({ first, last })),
        };
      });
      this.#notePlaces(facts, key);
      const words = { title: asName(title), cause: formatCause(cause), verdict, summary, leads, next };
      const isTold = inFull.includes(incident) ? 'in-full' : told.has(incident) ? 'in-brief' : 'by-another';
      return { key, harm, first: facts.first, last: facts.last, ...words, isTold, conditions };
    };

    const factsOf = new Map(findings.incidents.map((incident, index) => [incident, diagnosis.incidents[index]]));
    const byRank = findings.incidents.toSorted((a, b) => a.rank - b.rank);
    const keys = new Map(Array.from(new Set([...inFull, ...told, ...byRank]), (each, index) => [each, index + 1]));
    this.all = byRank.map((incident) =>
      describe(factsOf.get(incident) as IncidentFacts, incident, String(keys.get(incident))),
    );
  }

  /** `quoted` is where the request is logged. */
  membershipOf(conditions: ConditionFacts[], quoted: Position): Membership | undefined {
    const quoting = this.#quoting.get(placeOf(quoted)) ?? [];
    const places = [...conditions, ...quoting].flatMap((condition) => this.#places.get(condition) ?? []);
    const incident = [...new Set(places.map((place) => place.incident))];
    const condition = [...new Set(places.flatMap(({ keys }) => keys))];
    return places.length > 0
      ? getOrAdd(this.#memberships, String(condition), () => ({ incident, condition }))
      : undefined;
  }

  /** A loss counts no request, but those for its lease show how it came. */
  withLostLease(facts: Facts): Facts {
    const { incident: [incident = ''] = [], condition = [], resource, name = '' } = facts;
    const loss = resource === 'leases' && this.#losses.get(`${incident} ${name}`);
    return loss ? { ...facts, condition: [...new Set([...condition, loss])] } : facts;
  }

  #notePlaces({ conditions, roots }: IncidentFacts, incident: string): void {
    const keyOf = (index: number): string => `${incident}.${index + 1}`;
    const keysFrom = (identity: string | undefined): string[] => {
      const index = conditions.findIndex((condition) => condition.identity === identity);
      if (index >= roots) return [keyOf(index), ...keysFrom(conditions[index]?.ledToBy)];
      // Two members that are down lose a quorum together.
      return [...(index === -1 ? [] : [index]), ...Array(roots).keys()].map(keyOf);
    };
    for (const [index, condition] of conditions.entries()) {
      const { identity, lease } = condition;
      for (const citation of condition.citations) getOrAdd(this.#quoting, placeOf(citation), () => []).push(condition);
      this.#places.set(condition, { incident, keys: keysFrom(identity) });
      if (lease) this.#losses.set(`${incident} ${lease}`, keyOf(index));
    }
  }
}
