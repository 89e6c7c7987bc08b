// A row of `top`'s table, for the terminal and the page.

import { formatCount, formatRate } from '../common/text.ts';
import { formatMs } from '../common/time.ts';
import type { TrafficRow } from '../model/traffic.ts';

/** The first is for no request at all. */
const BARS = [...'·▁▂▃▄▅▆▇█'];
export const FIGURES = ['>Requests', '>Per s', '>4xx', '>429', '>5xx', '>p50', '>p99', 'Over time'];

export function figuresOf(row: TrafficRow): string[] {
  const { requests, perSecond, clientErrors, throttled, serverErrors, p50Ms, p99Ms, overTime } = row;
  const peak = Math.max(...overTime);
  return [
    formatCount(requests),
    formatRate(perSecond),
    ...[clientErrors, throttled, serverErrors].map(formatCount),
    ...[p50Ms, p99Ms].map((ms) => (ms === undefined ? '-' : formatMs(ms))),
    overTime.map((count) => BARS[Math.ceil((count / peak) * (BARS.length - 1))]).join(''),
  ];
}
