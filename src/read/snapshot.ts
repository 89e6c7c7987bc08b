// A bundle's snapshot as records. It is known by its file's name, so that no line of a log can pass for one.

import * as v from 'valibot';
import { parseJson } from '../common/json.ts';
import type { OnProblem, Position } from '../common/problem.ts';
import { originOfPath } from '../kubernetes/pod-paths.ts';
import type { LogRecord } from '../model/record.ts';
import { GAP, HEADER, LOG, type LogEntry, OBSERVATION, type Snapshot } from '../model/snapshot.ts';
import { eventOfObservation } from '../signals/observations.ts';
import { exactTime } from '../timing/line-time.ts';
import { likelyWriterOf } from './writers.ts';

const ENTRY = v.union([OBSERVATION, LOG, GAP]);
export const NOT_UNDERSTOOD = 'this is damaged, or was written by a later klogtrace. Upgrade, or collect again';
const BLOCKS_FROM_VERBOSITY = 2;

export function readSnapshot(file: string, lines: string, onProblem: OnProblem): LogRecord[] {
  const records: LogRecord[] = [];
  let snapshot: Snapshot | undefined;
  for (const [index, text] of lines.split('\n').entries()) {
    const position = { file, line: index + 1 };
    if (text.trim() === '') continue;
    const common = { writer: file, origin: {}, position, time: undefined };
    const { success, output: entry } = v.safeParse(snapshot ? ENTRY : HEADER, parseJson(text.trim()));
    if (!success) {
      onProblem({ kind: 'unreadable', ...position, message: NOT_UNDERSTOOD });
      break;
    }
    if ('format' in entry) {
      snapshot = { ...entry, observations: [], gaps: [] };
      records.push({ ...common, kind: 'snapshot', snapshot });
    } else if ('unseen' in entry) snapshot?.gaps.push(entry);
    else if ('log' in entry) records.push(...recordsOfLog(entry, position));
    else {
      snapshot?.observations.push(entry);
      const event = eventOfObservation(entry);
      const time = exactTime(Date.parse(entry.end));
      if (event) records.push({ ...common, kind: 'event', event, time, identity: text });
    }
  }
  return records;
}

/** That it is there, and what its first lines would have said. */
function recordsOfLog({ log, version, verbosity = 0 }: LogEntry, position: Position): LogRecord[] {
  const origin = originOfPath(log) ?? {};
  const common = { writer: likelyWriterOf({ name: log, origin }), origin, position, time: undefined };
  const records: LogRecord[] = [{ ...common, kind: 'line', isEtcds: false }];
  if (version) records.push({ ...common, kind: 'version', version });
  if (verbosity >= BLOCKS_FROM_VERBOSITY) records.push({ ...common, kind: 'blocks-on' });
  return records;
}
