// The small pieces that sentences about incidents share.

import { formatCount } from '../../common/text.ts';
import { formatZone, MONTHS, type Period } from '../../common/time.ts';
import type { Outlook } from '../../diagnose/outlook.ts';
import type { Reason } from '../../kubernetes/faults.ts';
import { formatClock, formatDate } from '../format.ts';

type Clock = Pick<Outlook, 'offsetMs' | 'isZoneKnown' | 'isYearGuessed'>;

/** What a program that failed did, after its name. */
export const FAILED_BY: Record<Reason, string> = {
  expired: 'had an expired certificate',
  'unknown-authority': 'had an untrusted certificate',
  'wrong-name': 'had a certificate for another name',
  'certificate-refused': "refused its caller's certificate",
  'no-endpoints': 'had no pods behind its Service',
  refused: 'refused connections',
  'no-connection': 'could not be reached',
  timeout: 'did not answer in time',
  canceled: 'was given up on',
  'bad-answer': 'answered with errors',
};

/** A name keeps its case, even at the start of a sentence. */
const PLAIN_WORD =
  /^(?:the|an?|one|no|requests|writes|unrelated|authentication|authorization|clients|calls|probably)\b(?![-.:@])/;

export function asSentence(words: string): string {
  return `${words.replace(PLAIN_WORD, (word) => word.charAt(0).toUpperCase() + word.slice(1))}.`;
}

export function said(sentences: (string | false | 0 | undefined)[]): string[] {
  return sentences.filter((sentence): sentence is string => Boolean(sentence));
}

/** Advice for a reader who has yet to find out which case it is: `If it has expired, renew that certificate.` */
export function byCase(advice: Record<string, string>): string {
  return Object.entries(advice)
    .map(([when, next]) => `If ${when}, ${next.charAt(0).toLowerCase()}${next.slice(1)}`)
    .join(' ');
}

/** `13:34:33` */
export function timeOfDay(ms: number, { offsetMs }: Clock): string {
  return formatClock(ms, offsetMs).slice(0, 8);
}

/** `from 13:34:33 to 13:34:55 UTC on 29 Dec 2026`. A zone or a year that no log shows is left out. */
export function when({ first, last }: Period, outlook: Clock): string {
  const { offsetMs, isZoneKnown, isYearGuessed } = outlook;
  const dayOf = (ms: number): string => {
    const [year, month, day] = formatDate(ms, offsetMs).split('-').map(Number);
    return said([String(day), MONTHS[(month ?? 1) - 1], !isYearGuessed && String(year)]).join(' ');
  };
  const [start, end] = [timeOfDay(first, outlook), timeOfDay(last, outlook)];
  const zone = isZoneKnown ? ` ${formatZone(offsetMs)}` : '';
  if (dayOf(first) !== dayOf(last)) return `from ${start} on ${dayOf(first)} to ${end}${zone} on ${dayOf(last)}`;
  return `${between({ first, last }, outlook)}${zone} on ${dayOf(first)}`;
}

/** `from 13:34:33 to 13:34:55`, or `at 13:34:33` */
export function between({ first, last }: Period, outlook: Clock): string {
  const [start, end] = [timeOfDay(first, outlook), timeOfDay(last, outlook)];
  return start === end ? `at ${start}` : `from ${start} to ${end}`;
}

/** A name from a log, for a command that will be pasted. */
export function safeInCommand(name: string | undefined): string {
  return name !== undefined && /^\w[\w.-]*$/.test(name) ? name : 'NAME';
}

export function wasDown(times: number): string {
  return times > 1 ? `went down ${formatCount(times)} times` : 'was down';
}
