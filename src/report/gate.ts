// `report --fail-on`. A gate must not pass on logs that could not have failed it.

import type { Findings } from '../model/findings.ts';
import { TO_LOG_BLOCKS } from './advice.ts';

export const GIVE_LOGS = `Give it the audit log, or the API server's log from its start. From 1.31 that log has timings only if you ${TO_LOG_BLOCKS}.`;

export function didHarm({ harm }: Findings, least: 'failures' | 'delays'): boolean {
  return harm === 'failures' || harm === least;
}

/** Why these logs may hide a harm, and what to try. Undefined when they can be trusted. */
export function whyBlind({ harm, couldShowSlowRequest, verdict, next }: Findings): string | undefined {
  if (harm === 'unknown')
    return [`its harm is unknown, and its report says: ${verdict}`, ...(next.length > 0 ? next : [GIVE_LOGS])].join(
      ' ',
    );
  if (couldShowSlowRequest) return undefined;
  return `nothing shows that a slow or failed request would be in its logs. ${GIVE_LOGS} Check any --since and --until too.`;
}
