// One incident as the sections of a postmortem.

import { lengthOf } from '../../common/periods.ts';
import { placeOf } from '../../common/problem.ts';
import { commonDirectory, counted, formatCount, formatRate, shortenMiddle } from '../../common/text.ts';
import { formatMs, type Period } from '../../common/time.ts';
import type { IncidentFacts } from '../../diagnose/facts.ts';
import type { Outlook } from '../../diagnose/outlook.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { failedIn, type Impact, type Incident } from '../../model/incident.ts';
import type { ConditionStep } from '../../model/incident-trace.ts';
import { clockFor } from '../format.ts';
import { stepOf } from '../incident-trace.ts';
import { blindSpotsDuring, timeLeftOut } from '../wording/blind-spots.ts';
import { whatWasEdited } from '../wording/changes.ts';
import { asName, headlineOf } from '../wording/incident.ts';
import { said, when } from '../wording/phrases.ts';
import { advice, code, codeBlock, list, prose, table } from './syntax.ts';

/** Half of what the strictest chat program takes, which leaves room for a word of one's own. */
const CHAT_MESSAGE = 1000;
const LONGEST_SENTENCE = 400;
const MOST_STEPS = 30;
const MOST_USERS = 30;

/** As blocks of Markdown, its heading first. `facts` is the same incident before it was put in words. */
export function sectionsOf(
  number: number,
  incident: Incident,
  facts: IncidentFacts,
  logs: Outlook,
  evidence: Evidence,
): string[] {
  const headline = headlineOf(facts, logs);
  const steps = headline.cases.map(stepOf);
  const blindSpots = [...timeLeftOut(evidence.period, logs), ...blindSpotsDuring(facts, evidence)];
  const sections = {
    Summary: [summaryOf(incident)],
    Timeline: timelineOf(facts, steps.slice(0, MOST_STEPS), logs),
    Impact: impactOf(incident.impact, evidence.coverage.couldShowSlowRequest),
    'Chain of events': chainOf(steps),
    'Measured and inferred': [list(groundsOf(incident, steps.slice(0, MOST_STEPS)))],
    'What the logs could not see': [list(blindSpots.map(prose))],
    'Next steps': incident.next.length > 0 ? [list(incident.next.map(advice))] : [],
  };
  return [
    `## Incident ${number}: ${prose(asName(headline.title))}`,
    ...Object.entries(sections).flatMap(([title, blocks]) => (blocks.length > 0 ? [`### ${title}`, ...blocks] : [])),
  ];
}

/** Who was hit is under Impact too, so it is that sentence which goes first where names are long. */
function summaryOf({ verdict, summary }: Incident): string {
  const sentences = [verdict, ...summary].map((sentence) => prose(shortenMiddle(sentence, LONGEST_SENTENCE)));
  while (sentences.length > 1 && sentences.join(' ').length > CHAT_MESSAGE) {
    const longest = Math.max(...sentences.slice(1).map(({ length }) => length));
    sentences.splice(
      sentences.findLastIndex(({ length }) => length === longest),
      1,
    );
  }
  return sentences.join(' ');
}

function timelineOf(incident: IncidentFacts, steps: ConditionStep[], logs: Outlook): string[] {
  const { changes, impact, failing, mayGoOn, last } = incident;
  const moment = (time: number | string, what: string, end = time): Period & { what: string } => ({
    first: new Date(time).getTime(),
    last: new Date(end).getTime(),
    what,
  });
  const entries = [
    ...changes.edits.map((edit) => moment(edit.time, whatWasEdited(edit))),
    ...changes.rises.map(({ start, end, user, perSecond }) =>
      moment(start, `${user} sent ${formatRate(perSecond)} requests a second`, end),
    ),
    // A start is a moment, though its condition lasts while the server warms up.
    ...steps.map(({ id, first, last, title }) => moment(first, title, id === 'start-up' ? first : last)),
    ...(failedIn(impact) > 0 ? [moment(failing.first, 'requests failed', failing.last)] : []),
    moment(last, mayGoOn ? 'the last sign of it, with no recovery in sight' : 'the last sign of it'),
  ].sort((a, b) => a.first - b.first);
  const [start, end] = [entries[0]?.first ?? last, Math.max(...entries.map((entry) => entry.last))];
  const clock = clockFor(start, end, logs.offsetMs);
  const rows = entries.map((entry) => [
    clock(entry.first),
    lengthOf(entry) > 0 ? clock(entry.last) : '',
    prose(entry.what),
  ]);
  return [`All of this was ${when({ first: start, last: end }, logs)}.`, table(['From', 'To', 'What'], rows)];
}

function impactOf(impact: Impact, couldShowSlow: boolean): string[] {
  const { users, requests, slow, worstMs, isAudited } = impact;
  const failed = failedIn(impact);
  if (failed + slow === 0) return ['No failed or slow request was counted for it.'];
  const outOf = (count: number, total: number | undefined): string => {
    if (!isAudited) return count > 0 ? `at least ${formatCount(count)}` : 'none logged';
    const ofTotal = total !== undefined && total >= count ? ` of ${formatCount(total)}` : '';
    return formatCount(count) + ofTotal;
  };
  const slowOf = (count: number): string => (count > 0 || couldShowSlow ? formatCount(count) : 'none logged');
  const rows = users
    .slice(0, MOST_USERS)
    .map((user) => [code(user.name), outOf(user.failed, user.requests), slowOf(user.slow)]);
  const notes = said([
    isAudited &&
      requests !== undefined &&
      "A total is all that the audit log has for the incident's time, in whole seconds.",
    slow > 0 && `The slowest took ${formatMs(worstMs)}.`,
    users.length > MOST_USERS && `These are the ${MOST_USERS} users that were hit most.`,
  ]);
  const everyone = ['**All**', outOf(failed, requests), slowOf(slow)];
  return [table(['User or program', '>Failed', '>Slow'], [...rows, everyone]), ...said([notes.join(' ')])];
}

function chainOf(steps: ConditionStep[]): string[] {
  const directory = commonDirectory(steps.flatMap(({ lines }) => lines.map(({ file }) => file)));
  const blocks = steps.slice(0, MOST_STEPS).flatMap(({ summary, ledToBy, lines }, index) => {
    const cause = steps.findIndex(({ identity }) => identity === ledToBy);
    const place = cause === -1 ? 'root' : `from step ${cause + 1}`;
    const quotes = lines.map((line) => said([placeOf(line).slice(directory.length), line.text, line.note]).join('  '));
    return said([`**Step ${index + 1}, ${place}.** ${prose(summary)}`, quotes.length > 0 && codeBlock(quotes)]);
  });
  const left = steps.length - MOST_STEPS;
  return [
    ...blocks,
    ...said([
      left > 0 && `And ${counted(left, 'more step')}, which \`--json\` has.`,
      directory && `The files are in ${code(directory)}.`,
    ]),
  ];
}

function groundsOf({ impact, leads }: Incident, steps: ConditionStep[]): string[] {
  const ofSteps = steps.map(({ title, basis }, index) => {
    const label = basis === 'measured' ? 'Measured' : 'Inferred';
    return `**${label}:** step ${index + 1}, ${prose(title)}.`;
  });
  const source = impact.isAudited ? 'the audit log' : 'the lines that were logged, so it is a lower bound';
  return said([
    ...ofSteps,
    failedIn(impact) > 0 && `**Measured:** the count of failures, from ${source}.`,
    steps.some(({ ledToBy }) => ledToBy) &&
      '**Inferred:** that one step led to the next, from their times and from what each is known to cause.',
    ...leads.map((lead) => `**A lead, not a finding:** ${prose(lead)}`),
  ]);
}
