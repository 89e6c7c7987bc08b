import { clockMs, dateMs, MONTHS, parseTimestamp } from '../common/time.ts';
import type { Line } from '../model/line.ts';
import type { PrintedTime } from '../model/record.ts';
import { parseKlogHeader } from './klog.ts';

const EPOCH = /^\d{1,19}(?:\.\d+)?(?:e\+?\d\d?)?$/i;
const SYSLOG_TIME = /^\w{3} [ \d]\d \d\d:\d\d:\d\d/;
// Seconds, milli-, micro- and nanoseconds. The range is narrow enough that only one unit can fit.
const MILLIS_PER_UNIT = [1e3, 1, 1e-3, 1e-6];
const EARLIEST_MS = Date.UTC(2010, 0);
const LATEST_MS = Date.UTC(2200, 0);
const LONGEST_STAMP = 64;

/** The absolute times that a line's wrappers give it, in epoch milliseconds, innermost first. */
export function instantsOf(line: Line): number[] {
  const instants: number[] = [];
  for (let layer: Line | undefined = line; layer; layer = layer.outer) {
    for (const stamp of layer.content?.stamps ?? []) {
      const instant = parseInstant(stamp);
      if (instant !== undefined) instants.push(instant);
    }
  }
  return instants;
}

/** Undefined for anything that does not name an instant, such as a timestamp without a zone. */
function parseInstant(stamp: unknown): number | undefined {
  if (typeof stamp === 'number') return fromEpoch(stamp);
  if (typeof stamp !== 'string' || stamp.length > LONGEST_STAMP) return undefined;
  if (EPOCH.test(stamp)) return fromEpoch(Number(stamp));
  const time = parseTimestamp(stamp);
  return time?.offsetMs === undefined ? undefined : time.ms - time.offsetMs;
}

function fromEpoch(count: number): number | undefined {
  return MILLIS_PER_UNIT.map((factor) => Math.floor(count * factor)).find((ms) => ms >= EARLIEST_MS && ms < LATEST_MS);
}

/** Stands in for the year, since it has every date. */
const LEAP_YEAR = 2000;

export function timeOfLine(klog: string | undefined, line: Line): PrintedTime | undefined {
  const header = klog === undefined ? undefined : parseKlogHeader(klog);
  const midnight = header && dateMs(LEAP_YEAR, header.month, header.day);
  if (header && midnight) return { lacks: 'year', ms: midnight + header.clockMs, isOwn: true };
  const [instant] = instantsOf(line);
  if (instant !== undefined) return { lacks: 'nothing', ms: instant, isOwn: true };
  for (let layer: Line | undefined = line; layer; layer = layer.outer) {
    const [stamp] = layer.content?.stamps ?? [];
    const time = typeof stamp === 'string' ? parseTimestamp(stamp) : undefined;
    if (time) return { lacks: 'zone', ms: time.ms, isOwn: true };
  }
  return syslogTimeOf(line);
}

/** Under systemd, etcd's text has no time but the journal's: `Jul 10 03:29:26`. */
function syslogTimeOf({ text, outer }: Line): PrintedTime | undefined {
  if (outer) return syslogTimeOf(outer);
  if (!SYSLOG_TIME.test(text)) return undefined;
  const midnight = dateMs(LEAP_YEAR, MONTHS.indexOf(text.slice(0, 3)) + 1, Number(text.slice(3, 7)));
  const clock = midnight && clockMs(text, 7);
  return midnight && clock !== undefined ? { lacks: 'year', ms: midnight + clock, isOwn: false } : undefined;
}
