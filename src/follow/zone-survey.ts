// A backlog's logs are read side by side, in order of time, and that order is unknown while a log's zone is. The request
// that shows the zone may lie anywhere in them, so they are first read for that alone.

import { setImmediate } from 'node:timers/promises';
import type { LogRecord } from '../model/record.ts';
import type { ParseSettings } from '../read/log-parser.ts';
import type { LogClock } from '../timing/log-clock.ts';
import type { SavedLog } from './state.ts';
import { Tail } from './tailing/tail.ts';

const ignore = (): void => {};

/** Reads each log from its saved place, until the clock knows the offsets of all the writers. It sends and saves nothing. */
export async function surveyZones(
  logs: SavedLog[],
  writers: string[],
  clock: LogClock,
  { zone, kinds }: ParseSettings,
  signal: AbortSignal | undefined,
): Promise<void> {
  const onRecord = (record: LogRecord): void => clock.noteZone(record);
  const events = { onRecord, onLoss: ignore, nameOf: String, onNotice: ignore, onProgress: ignore };
  const isDone = (): boolean => signal?.aborted === true || writers.every((writer) => clock.knowsOffsetOf(writer));
  const unread = new Set(logs.map((log) => new Tail(log, { zone, kinds, onProblem: ignore }, events)));
  for (const tail of unread) await tail.look(0);
  while (unread.size > 0 && !isDone()) {
    for (const tail of unread) if (!(await tail.readChunk())) unread.delete(tail);
    await setImmediate();
  }
}
