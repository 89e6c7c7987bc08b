import { lengthOf } from '../../../common/periods.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, type Period, SECOND_MS } from '../../../common/time.ts';
import { formatClock, formatDate } from '../../format.ts';

export interface Tick {
  time: number;
  clock: string;
  /** On the first tick, and the first of each day. */
  date?: string;
}

const STEPS_MS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND_MS, MINUTE_MS].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR_MS),
];

/** At round times of the logs' clock, which need not be the browser's. */
export function ticksOf(view: Period, most: number, offsetMs: number): Tick[] {
  const shortest = lengthOf(view) / most;
  const step = STEPS_MS.find((ms) => ms >= shortest) ?? Math.ceil(shortest / DAY_MS) * DAY_MS;
  const digits = (step < SECOND_MS ? '00:00:00.000' : step < MINUTE_MS ? '00:00:00' : '00:00').length;
  const ticks: Tick[] = [];
  let lastDate: string | undefined;
  for (let time = Math.ceil((view.first + offsetMs) / step) * step - offsetMs; time <= view.last; time += step) {
    const date = formatDate(time, offsetMs);
    ticks.push({
      time,
      clock: formatClock(time, offsetMs).slice(0, digits),
      date: date === lastDate ? undefined : date,
    });
    lastDate = date;
  }
  return ticks;
}
