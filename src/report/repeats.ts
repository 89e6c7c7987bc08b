// What happens again and again is told once, by its worst time.

import { groupBy } from '../common/collections.ts';
import { formatCount } from '../common/text.ts';
import type { Outlook } from '../diagnose/outlook.ts';
import type { Incident } from '../model/incident.ts';
import { when } from './wording/phrases.ts';

/** Two can each be told in full. */
const FEWEST_REPEATS = 3;
const MOST_IN_FULL = 3;
const OPENING = 'It is the worst of';

/** Most impact first, and of each series only the worst. */
export function worthTelling(incidents: Incident[]): Incident[] {
  const repeats = new Set(seriesAmong(incidents).flatMap((series) => byRank(series).slice(1)));
  return byRank(incidents.filter((incident) => !repeats.has(incident)));
}

/** Those worth telling that did harm. Where none did, the harmless ones, but for start-ups. */
export function leadingAmong(incidents: Incident[]): Incident[] {
  const told = worthTelling(incidents);
  const harmful = told.filter(({ harm }) => harm !== 'none');
  return harmful.length > 0 ? harmful : told.filter(({ cause }) => cause.condition !== 'start-up');
}

/** The few that are told in full, in order of time. */
export function toldInFull(incidents: Incident[]): Incident[] {
  const inFull = leadingAmong(incidents).slice(0, MOST_IN_FULL);
  return incidents.filter((incident) => inFull.includes(incident));
}

/** Has the worst of each series speak for it. They are given in order of time. */
export function noteRepeats(incidents: Incident[], outlook: Outlook): void {
  for (const series of seriesAmong(incidents)) {
    const period = { first: Date.parse(series[0]?.start ?? ''), last: Date.parse(series.at(-1)?.end ?? '') };
    byRank(series)[0]?.summary.push(`${OPENING} ${formatCount(series.length)} like it ${when(period, outlook)}.`);
  }
}

export function isOfRepeats(sentence: string): boolean {
  return sentence.startsWith(OPENING);
}

function seriesAmong(incidents: Incident[]): Incident[][] {
  const alike = groupBy(incidents, ({ harm, conditions: [root] }) => `${harm === 'none'} ${root?.id} ${root?.subject}`);
  return [...alike.values()].filter(({ length }) => length >= FEWEST_REPEATS);
}

function byRank(incidents: Incident[]): Incident[] {
  return incidents.toSorted((a, b) => a.rank - b.rank);
}
