// klog prints no zone. But a file that a server writes was last changed as its last line was logged, so the two times show
// the zone, as a wrapper's would. Without that, the judge could not tell which lines are of now.

import { formatZone, MINUTE_MS, SECOND_MS } from '../common/time.ts';
import type { LogRecord } from '../model/record.ts';
import { LogParser } from '../read/log-parser.ts';
import { DATING_KINDS } from '../signals/signals.ts';
import { tryReadAt } from '../sources/bytes.ts';
import type { LogClock } from '../timing/log-clock.ts';
import { inYearNear } from '../timing/years.ts';
import { offsetShownBy } from '../timing/zone.ts';
import type { DiskFile } from './tailing/disk-file.ts';
import type { Tail } from './tailing/tail.ts';

const LAST_BYTES = 8192;
/** A copy of a log is changed at any time after its last line, and must seldom pass for a zone. */
const SAME_MOMENT_MS = 3 * SECOND_MS;
/** Once it is known, only summer time changes it. */
const CHECK_AFTER_MS = { unknown: SECOND_MS, known: MINUTE_MS };

export class FileZones {
  readonly #clock: LogClock;
  readonly #onNotice: (path: string, news: string) => void;
  readonly #dueAtMs = new WeakMap<Tail, number>();

  constructor(clock: LogClock, onNotice: (path: string, news: string) => void) {
    this.#clock = clock;
    this.#onNotice = onNotice;
  }

  /** Call it before reading what a look has found. */
  check(tail: Tail, nowMs: number): void {
    const file = tail.newestFile;
    if (!file || file.isGzip || nowMs < (this.#dueAtMs.get(tail) ?? -Infinity)) return;
    const shown = lastRecordsOf(tail, file)
      .map((record) => ({ record, offsetMs: offsetAt(file.stats.mtimeMs, record) }))
      .findLast(({ offsetMs }) => offsetMs !== undefined);
    this.#dueAtMs.set(tail, nowMs + CHECK_AFTER_MS[shown ? 'known' : 'unknown']);
    if (shown?.offsetMs === undefined || !this.#clock.noteFileOffset(shown.record.writer, shown.offsetMs)) return;
    this.#onNotice(
      tail.path,
      `is taken to be at ${formatZone(shown.offsetMs)}, by when it was written; if not, set --timezone`,
    );
  }
}

function lastRecordsOf({ log }: Tail, { path, stats, head }: DiskFile): LogRecord[] {
  const records: LogRecord[] = [];
  const parser = new LogParser(log, { zone: undefined, kinds: DATING_KINDS, onProblem() {} }, (record) =>
    records.push(record),
  );
  const from = Math.max(0, stats.size - LAST_BYTES);
  parser.beginFile(path, { line: 1, head });
  parser.write(tryReadAt(path, from, stats.size - from) ?? Buffer.alloc(0));
  parser.end();
  return records;
}

/** Zero for a line that shows its own zone. */
function offsetAt(writtenMs: number, { time }: LogRecord): number | undefined {
  if (!time?.open) return time && 0;
  const { clockMs, lacksYear } = time.open;
  const datedMs = (lacksYear ? inYearNear(clockMs, writtenMs) : clockMs) ?? Number.NaN;
  const offsetMs = offsetShownBy(writtenMs, datedMs);
  return offsetMs !== undefined && Math.abs(datedMs - offsetMs - writtenMs) <= SAME_MOMENT_MS ? offsetMs : undefined;
}
