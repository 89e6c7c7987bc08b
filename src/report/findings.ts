import { formatCount } from '../common/text.ts';
import type { Diagnosis } from '../diagnose/diagnose.ts';
import { byImpact } from '../diagnose/incidents.ts';
import type { Evidence } from '../evidence/evidence.ts';
import { type Findings, SCHEMA_VERSION } from '../model/findings.ts';
import type { Incident } from '../model/incident.ts';
import type { Aliases } from '../redact/aliases.ts';
import { noteRepeats, worthTelling } from './repeats.ts';
import { describeCalm } from './wording/calm.ts';
import { describeIncident } from './wording/incident.ts';
import { said } from './wording/phrases.ts';
import { describeSnapshot } from './wording/snapshot.ts';

/** The findings, and what a page needs to show the evidence behind them. */
export interface Report {
  findings: Findings;
  /** Redacted. */
  diagnosis: Diagnosis;
  /** Its names are the real ones, which may be shown only through `aliases`. */
  evidence: Evidence;
  aliases: Aliases;
}

/** Before each sentence of the evidence that is about an incident which did no harm. */
export const HARMLESS = 'Harmless';

const MOST_STEPS = 8;
const MOST_OTHERS = 3;

/** Puts a diagnosis in words, once it is redacted. */
export function findingsOf({ incidents: found, facts, outlook, snapshot }: Diagnosis): Findings {
  const ranks = new Map(found.toSorted(byImpact).map((incident, index) => [incident, index + 1]));
  const incidents = found.map((incident) => describeIncident(incident, ranks.get(incident) ?? 0, outlook));
  noteRepeats(incidents, outlook);
  const told = worthTelling(incidents);
  const [main, ...rest] = told;
  const common = { schemaVersion: SCHEMA_VERSION };
  const details = { incidents, ...(snapshot && { snapshot: describeSnapshot(snapshot, outlook) }), ...facts };
  if (!main || main.harm === 'none') {
    const { verdict, evidence, next } = describeCalm(outlook, facts);
    const harm = outlook.causeIfCalm.id === 'none' ? 'none' : 'unknown';
    const all = [...evidence, ...othersInWords(told, HARMLESS)];
    return { ...common, verdict, cause: outlook.causeIfCalm, harm, evidence: all, next, ...details };
  }
  const {
    verdict,
    harm,
    summary,
    conditions,
    leads,
    next,
    cause: { id, culprit, basis },
  } = main;
  const steps = conditions.slice(0, MOST_STEPS).map((condition) => condition.summary);
  const evidence = [
    ...summary,
    ...steps,
    ...leads.map((lead) => `Lead: ${lead}`),
    ...othersInWords(
      rest.filter((other) => other.harm !== 'none'),
      'Another incident',
    ),
  ];
  return { ...common, verdict, cause: { id, culprit, basis }, harm, evidence, next, ...details };
}

function othersInWords(others: Incident[], label: string): string[] {
  const more = others.length - MOST_OTHERS;
  return said([
    ...others.slice(0, MOST_OTHERS).map(({ verdict }) => `${label}: ${verdict}`),
    more > 0 && `${label}: and ${formatCount(more)} more.`,
  ]);
}
