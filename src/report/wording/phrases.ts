// The small pieces that sentences about incidents share.

import { formatCount } from '../../common/text.ts';
import { formatZone, MONTHS, type Period } from '../../common/time.ts';
import type { Outlook } from '../../diagnose/outlook.ts';
import type { Reason } from '../../kubernetes/faults.ts';
import { formatClock, formatDate, isOneDay } from '../format.ts';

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
export function timeOfDay(ms: number, { offsetMs }: Pick<Clock, 'offsetMs'>): string {
  return formatClock(ms, offsetMs).slice(0, 8);
}

/** Gives `13:34:33`, or `13:34:33 on 29 Dec` in a period that goes past a midnight. */
export function clockDuring({ first, last }: Period, outlook: Clock): (ms: number) => string {
  if (isOneDay(first, last, outlook.offsetMs)) return (ms) => timeOfDay(ms, outlook);
  return (ms) => `${timeOfDay(ms, outlook)} on ${dayOf(ms, outlook.offsetMs, false)}`;
}

/** To stand before a sentence: `13:34:33`, or `13:34:33 (29 Dec)` in a period that goes past a midnight. */
export function timeWithin({ first, last }: Period, ms: number, outlook: Clock): string {
  const time = timeOfDay(ms, outlook);
  return isOneDay(first, last, outlook.offsetMs) ? time : `${time} (${dayOf(ms, outlook.offsetMs, false)})`;
}

/** `from 13:34:33 to 13:34:55 UTC on 29 Dec 2026`. A zone or a year that no log shows is left out. */
export function when({ first, last }: Period, outlook: Clock): string {
  const { offsetMs, isZoneKnown, isYearGuessed } = outlook;
  const [firstDay, lastDay] = [first, last].map((ms) => dayOf(ms, offsetMs, !isYearGuessed));
  const zone = isZoneKnown ? ` ${formatZone(offsetMs)}` : '';
  if (firstDay === lastDay) return `${between({ first, last }, outlook)}${zone} on ${firstDay}`;
  return `from ${timeOfDay(first, outlook)} on ${firstDay} to ${timeOfDay(last, outlook)}${zone} on ${lastDay}`;
}

/** `from 13:34:33 to 13:34:55`, or `at 13:34:33` */
export function between(period: Period, outlook: Clock): string {
  const [start, end] = [period.first, period.last].map(clockDuring(period, outlook));
  return start === end ? `at ${start}` : `from ${start} to ${end}`;
}

function dayOf(ms: number, offsetMs: number, hasYear: boolean): string {
  const [year, month = 1, day] = formatDate(ms, offsetMs).split('-').map(Number);
  return `${day} ${MONTHS[month - 1]}${hasYear ? ` ${year}` : ''}`;
}

/** A name from a log, for a command that will be pasted. */
export function safeInCommand(name: string | undefined): string {
  return name !== undefined && /^\w[\w.-]*$/.test(name) ? name : 'NAME';
}

export function wasDown(times: number): string {
  return times > 1 ? `went down ${formatCount(times)} times` : 'was down';
}
