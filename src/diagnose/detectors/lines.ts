// What the detectors that read log lines share.

import { groupBy, largestFirst } from '../../common/collections.ts';
import { runsOf } from '../../common/periods.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../../common/time.ts';
import { countOf, type LogEvent } from '../../evidence/events.ts';

export type Run = [LogEvent, ...LogEvent[]];

/** The pauses that end a run. Short runs let each be linked to its own cause, and repeats are one incident anyway. */
export const PAUSE_MS = { short: 10 * SECOND_MS, long: MINUTE_MS };

/** "While this is logged", for each key. */
export function runsBy(events: LogEvent[], keyOf: (event: LogEvent) => unknown, pauseMs: number): Run[] {
  return [...groupBy(events, keyOf).values()].flatMap((own) => runsOf(own, pauseMs));
}

/** The value that most lines have. */
export function commonest<T>(events: LogEvent[], valueIn: (event: LogEvent) => T | undefined): T | undefined {
  const groups = [...groupBy(events, valueIn)].filter(([value]) => value !== undefined);
  return largestFirst(groups, ([, own]) => countOf(own))[0]?.[0];
}

export function before(ms: number, lengthMs: number): Period {
  return { first: ms - lengthMs, last: ms };
}

export function after(ms: number, lengthMs: number): Period {
  return { first: ms, last: ms + lengthMs };
}

export function of(writer: string): (event: LogEvent) => boolean {
  return (event) => event.writer === writer;
}
