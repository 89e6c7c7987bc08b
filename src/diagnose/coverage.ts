import { basename } from 'node:path';
import type { Evidence } from '../evidence/evidence.ts';
import type { KnownLog } from '../evidence/logs.ts';
import { isComponentName } from '../kubernetes/programs.ts';

/**
 * Whether a slow request to the API server would be in these logs. It takes evidence: any file at all has no slow
 * request in it.
 */
export function couldShowSlowRequest(evidence: Evidence): boolean {
  const { servers, audit, logs, starts } = evidence;
  if (servers.some(({ isApiServer }) => isApiServer)) return true;
  if (audit.traffic?.requests && audit.untimedLines === 0) return true;
  return logs.all.some((log) => {
    const { first, last } = evidence.extentOf(log.writer);
    return first <= last && starts.logsRequests(log.writer, mayBeApiServers(log));
  });
}

/** Other programs log a version and their flags as the API server does. */
function mayBeApiServers({ isApiServers, service, writer }: KnownLog): boolean {
  return isApiServers || (service === undefined && !isComponentName(basename(writer)));
}
