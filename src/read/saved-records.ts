// A redacted bundle's records. It is known by its file's name, so that no line of a log can pass for one.

import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import * as v from 'valibot';
import { parseJson } from '../common/json.ts';
import { MICROS_PER_MILLI } from '../common/time.ts';
import type { LogRecord } from '../model/record.ts';
import { RECORDS_HEADER, SAVED_ENTRY, type SavedCalls } from '../model/saved-records.ts';
import type { ParseSettings } from './log-parser.ts';
import { NOT_UNDERSTOOD } from './snapshot.ts';

const LIST_LENGTH = 100;

interface Settings extends Pick<ParseSettings, 'onProblem' | 'onStage'> {
  keeps(record: LogRecord): boolean;
}

/** Each keeps the place that it had in its own log. */
export async function* readSavedRecords(
  file: string,
  chunks: AsyncIterable<Buffer>,
  settings: Settings,
): AsyncGenerator<LogRecord[]> {
  const { keeps, onProblem } = settings;
  const records: LogRecord[] = [];
  let id: string | undefined;
  let line = 0;
  for await (const text of createInterface({ input: Readable.from(chunks), crlfDelay: Infinity })) {
    const position = { file, line: ++line };
    if (text.trim() === '') continue;
    const { success, output: entry } = v.safeParse(id ? SAVED_ENTRY : RECORDS_HEADER, parseJson(text.trim()));
    if (!success) {
      onProblem({ kind: 'unreadable', ...position, message: NOT_UNDERSTOOD });
      break;
    }
    if ('format' in entry) {
      id = entry.id;
      // As when it lies beside its unpacked self.
      const isCopy = !keeps({
        kind: 'line',
        isEtcds: false,
        identity: id,
        writer: file,
        origin: {},
        position,
        time: undefined,
      });
      if (isCopy) break;
    } else if (entry.kind === 'problem') onProblem(entry.problem);
    else if (entry.kind === 'calls') records.push(...giveCalls(entry, `${id} ${line}`, settings));
    else if (keeps(entry)) records.push(entry);
    if (records.length >= LIST_LENGTH) yield records.splice(0);
  }
  yield records;
}

/** As the parser does: an audit log's to `onStage`, httplog's as records, and neither unless they are counted. */
function giveCalls(saved: SavedCalls, id: string, { onStage }: Settings): LogRecord[] {
  const { source, writer, origin, position, clock, sorts, calls } = saved;
  const records: LogRecord[] = [];
  let atMicros = 0;
  for (const [index, [sortIndex, afterMicros, micros]] of onStage ? calls.entries() : []) {
    const sort = sorts[sortIndex];
    atMicros += afterMicros;
    if (!sort) continue;
    const atMs = atMicros / MICROS_PER_MILLI;
    const call = { ...sort, durationMs: micros === null ? undefined : micros / MICROS_PER_MILLI };
    if (source === 'audit') onStage?.({ call, stage: 'ended', auditId: `${id} ${index}`, receivedMs: atMs, atMs });
    else records.push({ kind: 'call', call, writer, origin, position, time: { ...clock, ms: atMs } });
  }
  return records;
}
