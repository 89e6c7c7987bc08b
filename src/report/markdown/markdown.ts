// The findings as a postmortem to paste.

import { counted } from '../../common/text.ts';
import type { Findings } from '../../model/findings.ts';
import type { Incident } from '../../model/incident.ts';
import type { Report } from '../findings.ts';
import { leadingAmong } from '../repeats.ts';
import { caveatsOf } from '../scope.ts';
import { doubtsOnTime, timeLeftOut } from '../wording/blind-spots.ts';
import { describeCalm } from '../wording/calm.ts';
import { said } from '../wording/phrases.ts';
import { sectionsOf } from './incident.ts';
import { advice, codeBlock, list, prose } from './syntax.ts';

const MOST_IN_FULL = 10;
const MOST_IN_BRIEF = 100;

/** `notes` are what the terminal says of the reading. */
export function renderMarkdown({ findings, diagnosis, evidence }: Report, notes: string[]): string {
  const { incidents } = findings;
  const { outlook } = diagnosis;
  const inFull = new Set(chooseInFull(incidents));
  let number = 0;
  const told = diagnosis.incidents.flatMap((facts, index) => {
    const incident = incidents[index];
    return incident && inFull.has(incident) ? sectionsOf(++number, incident, facts, outlook, evidence) : [];
  });
  const calm = incidents.every(({ harm }) => harm === 'none') ? describeCalm(outlook, findings) : undefined;
  const blocks = [
    '# Incident report',
    ...(calm ? [prose([calm.verdict, ...calm.evidence].join(' ')), ...section('Next steps', calm.next, advice)] : []),
    ...told,
    ...section('Other incidents', inBrief(incidents.filter((incident) => !inFull.has(incident)))),
    ...section('The cluster also says', findings.snapshot?.notes ?? []),
    ...unseenIn(findings),
    ...section('About the logs', [
      ...notes,
      ...timeLeftOut(evidence.period, outlook),
      ...doubtsOnTime(outlook),
      ...caveatsOf(findings),
    ]),
  ];
  return `${blocks.join('\n\n')}\n`;
}

/** All that did harm. Of too many, or of harmless ones, only the worst of each series. */
function chooseInFull(incidents: Incident[]): Incident[] {
  const harmful = incidents.filter(({ harm }) => harm !== 'none');
  if (harmful.length > 0 && harmful.length <= MOST_IN_FULL) return harmful;
  return leadingAmong(incidents).slice(0, MOST_IN_FULL);
}

function section(title: string, sentences: string[], mark = prose): string[] {
  return sentences.length > 0 ? [`## ${title}`, list(sentences.map(mark))] : [];
}

/** In order of time. Past the limit, it has those with most impact. */
function inBrief(incidents: Incident[]): string[] {
  const cut = incidents.map(({ rank }) => rank).sort((a, b) => a - b)[MOST_IN_BRIEF] ?? Infinity;
  const left = incidents.length - MOST_IN_BRIEF;
  return said([
    ...incidents
      .filter(({ rank }) => rank < cut)
      .map(({ verdict, summary, harm }) => said([verdict, harm === 'none' ? 'It did no harm.' : summary[0]]).join(' ')),
    left > 0 && `And ${counted(left, 'more incident')}, which --json has.`,
  ]);
}

function unseenIn({ snapshot }: Findings): string[] {
  const blocks = (snapshot?.unseen ?? []).flatMap(({ what, why, command }) =>
    said([prose(`${what}. ${why}`), command && codeBlock([command])]),
  );
  return blocks.length > 0 ? ['## What could not be collected', ...blocks] : [];
}
