import type { FailedAccess } from '../model/access.ts';
import type { LogRecord, LogTime } from '../model/record.ts';
import { alone, type Request } from '../model/request.ts';
import { layOut } from './lay-out.ts';
import { pieceOf } from './piece.ts';
import { traceOf } from './whole-requests.ts';

/** A failed request, with where and when it was logged. */
export type LoggedAccess = FailedAccess & Pick<LogRecord, 'writer' | 'origin' | 'position'> & { time: LogTime };

/** What the joiner would have made of it, had it been slow. */
export function quickRequestOf(logged: LoggedAccess): Request {
  const { source, fields = {}, durationMs, waits, isEstimated, time } = logged;
  const access = {
    source,
    fields: new Map(Object.entries(fields)),
    durationMs,
    waits,
    isEstimated,
    failedWebhooks: [],
  };
  return alone(layOut(pieceOf(traceOf({ ...logged, access }, time), [], access)).lead);
}
