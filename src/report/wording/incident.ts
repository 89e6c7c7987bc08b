// An incident in words: what happened and when, to whom, how one thing led to another, and what to do.

import { lengthOf, spanning } from '../../common/periods.ts';
import { formatMs, isoTime, type Period, SECOND_MS } from '../../common/time.ts';
import type { Citation } from '../../diagnose/citations.ts';
import type { ConditionFacts, IncidentFacts } from '../../diagnose/facts.ts';
import type { Outlook } from '../../diagnose/outlook.ts';
import { CONDITIONS, type ConditionFinding, failedIn, type Incident, type QuotedLine } from '../../model/incident.ts';
import { hedgeOf, listSome } from '../format.ts';
import { describeChanges } from './changes.ts';
import { CLUES } from './clues.ts';
import { describeImpact } from './impact.ts';
import { asSentence, between, clockDuring, said, timeWithin, when } from './phrases.ts';
import type { Case } from './wording.ts';
import { WORDINGS } from './wordings.ts';

const MOST_SUBJECTS = 3;
/** Failures that leave out more of an incident's time than this are given their own. */
const MOST_UNSAID_MS = 3 * SECOND_MS;

interface Headline {
  cases: Case[];
  root: Case;
  /** Such that a time can stand after it. */
  title: string;
  period: Period;
}

/** Its conditions as their wording sees them, and what the verdict says of its roots. */
export function headlineOf(incident: IncidentFacts, logs: Outlook): Headline {
  const { conditions } = incident;
  // Beside a disk that is convicted, a slow fsync is no stray one.
  const hasSlowDisk = conditions.some(({ id }) => id === 'etcd-slow-disk');
  const cases = conditions.map(({ clues, ...condition }) =>
    caseOf({ ...condition, clues: clues.filter((clue) => !hasSlowDisk || clue !== 'stray-fsync') }, incident, logs),
  );
  const roots = cases.slice(0, incident.roots);
  const subjects = roots.flatMap(({ subject }) => subject ?? []);
  const root = {
    ...caseOf(conditions[0], incident, logs),
    subject: listSome(subjects, MOST_SUBJECTS) || undefined,
  };
  const ofSeveral = subjects.length > 1 ? WORDINGS[root.id].titleOfSeveral?.(root.subject ?? '') : undefined;
  const titles = ofSeveral ? [hedged(root, ofSeveral)] : roots.slice(0, MOST_SUBJECTS).map(titleOf);
  const lostQuorum = cases.slice(incident.roots).filter(({ id }) => id === 'etcd-no-quorum');
  return {
    cases,
    root,
    title: `${[...titles, ...lostQuorum.map(titleOf)].join(', and ')}${lostQuorum.length > 0 ? ',' : ''}`,
    period: spanning([...roots, ...lostQuorum].map(headlineTimeOf)),
  };
}

export function describeIncident(incident: IncidentFacts, rank: number, logs: Outlook): Incident {
  const { harm, cause, impact, mayGoOn, failing, changes } = incident;
  const { cases, root, title, period } = headlineOf(incident, logs);
  const isBrief = failedIn(impact) > 0 && lengthOf(failing) < lengthOf(period) - MOST_UNSAID_MS;
  // A lease is lost in a moment, which is not that of the asking.
  const upToNow = root.isOfNow && root.id !== 'lease-lost' ? ', when the cluster was asked' : '';
  return {
    rank,
    ...extentOf(incident),
    mayGoOn,
    harm,
    cause,
    impact,
    conditions: cases.map(describeCondition),
    changes,
    verdict: asSentence(`${title} ${when(period, logs)}${upToNow}`),
    summary: describeImpact(incident, isBrief ? ` ${between(failing, logs)}` : ''),
    leads: describeChanges(incident, logs),
    next: said([WORDINGS[root.id].next(root)]),
  };
}

/** A start and a loss are moments. */
function headlineTimeOf({ id, first, last }: Case): Period {
  return { first: id === 'lease-lost' ? last : first, last: id === 'start-up' ? first : last };
}

function caseOf(condition: ConditionFacts, incident: Period, logs: Outlook): Case {
  const { first, last, atMs = first, backMs = last } = condition;
  const clock = clockDuring({ first, last: Math.max(last + SECOND_MS, backMs) }, logs);
  const range = `${clock(first)} to ${clock(last + SECOND_MS)}`;
  const stepTime = timeWithin(incident, atMs, logs);
  return { ...condition, logs, clock, range, stepTime, has: (clue) => condition.clues.includes(clue) };
}

export function spanNameOf(found: Case): string {
  const { spanName, title } = WORDINGS[found.id];
  return asName(hedged(found, spanName?.(found) ?? title(found)));
}

/** A title may end in a comma, for the time that follows it in a sentence. */
export function asName(title: string): string {
  return title.replace(/,$/, '');
}

function titleOf(found: Case): string {
  return hedged(found, WORDINGS[found.id].title(found));
}

function hedged({ id, basis }: Case, title: string): string {
  return hedgeOf({ id: CONDITIONS[id].cause, basis }) + title;
}

export function describeCondition(found: Case): ConditionFinding {
  const { id, basis, clues, citations, stepTime, first, last, backMs = last } = found;
  const title = asSentence(asName(titleOf(found)));
  const details = said([...(WORDINGS[id].details?.(found) ?? []), ...clues.map((clue) => CLUES[clue])]);
  return {
    id,
    subject: subjectOf(found),
    ...extentOf({ first, last: Math.max(last, backMs) }),
    basis,
    isOfNow: found.isOfNow || undefined,
    summary: [stepTime, title, ...details].join(' '),
    lines: citations.map(lineOf),
  };
}

export function subjectOf({ id, subject, names = [] }: ConditionFacts): string | undefined {
  return id === 'lease-lost' && names.length > 0 ? `${subject} (${names})` : subject;
}

function extentOf({ first, last }: Period): Pick<Incident, 'start' | 'end'> {
  return { start: isoTime(first), end: isoTime(last) };
}

export function lineOf(citation: Citation): QuotedLine {
  const { file, line } = citation;
  if ('quote' in citation) return { file, line, text: citation.quote, note: citation.note };
  const { heading, action, who, ms } = citation.operation;
  const words = said([action, who && `by ${who}`, `took ${formatMs(ms)}`]).join(' ');
  return heading ? { file, line, text: heading, note: words } : { file, line, text: words };
}
