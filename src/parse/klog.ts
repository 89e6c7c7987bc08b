import { clockMs, DAY_MS, dateMs, digitsAt } from '../common/time.ts';

/** What a klog header says. It has no year and no zone. */
export interface KlogHeader {
  month: number;
  day: number;
  /** Since midnight, with the microseconds as its fraction. */
  clockMs: number;
  /** The line of trace.go that logged, which tells the library's version. */
  callerLine: number;
}

// I0702 08:15:04.243432       1 trace.go:236]
export const KLOG_HEADER = String.raw`[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6}\s{1,12}\d{1,10} [\w./@-]{1,200}:\d{1,6}\]`;

/** Reads text that matched KLOG_HEADER. */
export function parseKlogHeader(text: string): KlogHeader | undefined {
  const clock = clockMs(text, 6);
  if (clock === undefined) return undefined;
  return {
    month: digitsAt(text, 1, 2),
    day: digitsAt(text, 3, 2),
    clockMs: clock + digitsAt(text, 15, 6) / 1000,
    callerLine: Number(text.slice(text.lastIndexOf(':') + 1, -1)),
  };
}

/** The midnight of the header's date, in the year that brings it closest to `nearMs`. */
export function klogDate({ month, day }: Pick<KlogHeader, 'month' | 'day'>, nearMs: number): number | undefined {
  const year = new Date(nearMs).getUTCFullYear();
  return [year, year - 1, year + 1]
    .map((candidate) => dateMs(candidate, month, day))
    .find((midnight) => midnight !== undefined && Math.abs(midnight - nearMs) <= 184 * DAY_MS);
}
