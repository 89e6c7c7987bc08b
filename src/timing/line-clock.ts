// The time of a line outside any block, which klog prints without a year or a zone.

import { DAY_MS } from '../common/time.ts';
import type { Line } from '../model/line.ts';
import type { LineTime, LogClock } from '../model/record.ts';
import { klogDate } from '../parse/klog.ts';
import { instantsOf } from '../parse/stamps.ts';
import { offsetShownBy } from './zone.ts';

/** In epoch milliseconds. */
export function resolveTime({ lacks, ms }: LineTime, clock: LogClock | undefined): number | undefined {
  if (lacks === 'nothing') return ms;
  if (!clock) return undefined;
  if (lacks === 'zone') return ms - clock.offsetMs;
  const date = new Date(ms);
  const midnight = klogDate({ month: date.getUTCMonth() + 1, day: date.getUTCDate() }, clock.nearMs);
  return midnight && midnight + (ms % DAY_MS) - clock.offsetMs;
}

/** The year and zone that a line's own wrappers show. */
export function clockOfLine(time: LineTime, line: Line): LogClock | undefined {
  for (const nearMs of time.lacks === 'nothing' ? [] : instantsOf(line)) {
    const offsetMs = offsetShownBy(nearMs, resolveTime(time, { nearMs, offsetMs: 0 }) ?? 0);
    if (offsetMs !== undefined) return { nearMs, offsetMs };
  }
  return undefined;
}
