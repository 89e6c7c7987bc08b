// What the report says when no incident did harm, and how far that can be trusted.

import { counted, formatCount, WHY_NO_BLOCKS } from '../../common/text.ts';
import { formatMs } from '../../common/time.ts';
import type { Calm, Outlook } from '../../diagnose/outlook.ts';
import type { Facts } from '../../model/findings.ts';
import { describeSilence } from '../advice.ts';
import { listCounts } from '../format.ts';
import { said } from './phrases.ts';

interface Words {
  verdict: string;
  because?: string;
  next?: string;
}

const ADD_AUDIT_LOG = 'Add the audit log: a wait in the queue or for authentication leaves no Trace block.';
const ADD_API_SERVER = "A pause or a slow link leaves no mark there. Add the API server's log or its audit log.";

const CALM: Record<Calm, (logs: Outlook, facts: Facts) => Words> = {
  'empty-input': () => ({ verdict: 'There was nothing to read: the input is empty.' }),
  'packed-files': ({ packedFiles }) => ({
    verdict: `Nothing is wrong in what could be read, but ${counted(packedFiles, 'packed file')} could not be.`,
  }),
  'only-snapshot': ({ hasSample, hasFailedWebhook }) => {
    if (!hasSample)
      return { verdict: "Neither the API server's log nor its /metrics could be used, so nothing is cleared." };
    if (!hasFailedWebhook)
      return { verdict: "The cluster shows no harm now. Without the API server's log, that says nothing of the past." };
    return {
      verdict: 'No harm showed while the cluster was sampled, but a webhook has failed before, and may still be down.',
      next: 'Run this again, and repeat the request that failed while it samples.',
    };
  },
  'logs-lost': () => ({ verdict: 'Nothing is wrong in what was collected, but some logs are missing or cut.' }),
  'unused-lines': () => ({ verdict: 'The log has Trace lines, but none could be used.' }),
  'untimed-warnings': ({ untimedWarnings }) => ({
    verdict: `${counted(untimedWarnings, 'line')} may show trouble, but without a time none can be judged.`,
    next: 'Get the log again with its times, as kubectl logs --timestamps gives them.',
  }),
  'untimed-audit-log': () => ({
    verdict: 'The audit log gives no durations, or not for every request, so it cannot say that nothing was slow.',
  }),
  'silent-server': ({ silentServer }) => ({
    verdict: 'No failure is logged, and this log cannot say whether anything was slow.',
    next: describeSilence(silentServer),
  }),
  'empty-etcd-log': () => ({ verdict: "etcd's log is empty, so it clears nothing.", next: ADD_API_SERVER }),
  'missed-renewals': () => ({
    verdict: 'Something held up the API server or the way to it, and these logs do not say what.',
    next: "Add the API server's log or its audit log.",
  }),
  'only-harmless-delays': () => ({
    verdict: 'Nothing went wrong: what was slow came just after a start, or stood alone. No action is needed.',
  }),
  'only-short-calls': ({ shortCalls: { count, worstMs }, hasApiServerLog, hasAuditLog }) => ({
    verdict: 'Nothing here would be felt.',
    because: `${counted(count, 'call')} got logged, ${worstMs > 0 ? `of ${formatMs(worstMs)} at most` : 'and no request was slow'}.`,
    next: hasApiServerLog && !hasAuditLog ? ADD_AUDIT_LOG : undefined,
  }),
  'only-streams': () => ({ verdict: 'Only watches and streams are logged, which are long by design.' }),
  'all-filtered': () => ({ verdict: 'Nothing slow or failing is left by --since, --until and --min-duration.' }),
  'audit-log-clear': (_logs, { audited }) => {
    const { requests = 0, serverErrors = 0, throttled = 0 } = audited ?? {};
    const strays = said([
      serverErrors && `${formatCount(serverErrors)} got a 5xx`,
      throttled && `${formatCount(throttled)} got a 429 from the queue`,
    ]);
    return {
      verdict: `No incident did harm: none of the ${counted(requests, 'request')} in the audit log was slow${strays.length > 0 ? '' : ' or failed, health probes aside'}.`,
      because: strays.length > 0 ? `${strays.join(', and ')}, too few or too far apart to be an incident.` : undefined,
    };
  },
  'no-blocks': ({ hasAuditLog }) => ({
    verdict: 'No slow or failed request is logged.',
    next: hasAuditLog ? undefined : ADD_AUDIT_LOG,
  }),
  'etcd-log-clear': () => ({ verdict: "etcd's log shows nothing that did harm.", next: ADD_API_SERVER }),
  'nothing-logged': () => ({ verdict: 'No slow or failed request is logged.', because: WHY_NO_BLOCKS }),
};

export function describeCalm(logs: Outlook, facts: Facts): { verdict: string; evidence: string[]; next: string[] } {
  const { verdict, because, next } = CALM[logs.calm](logs, facts);
  const { etcdWarnings, sqlWarnings, connectionFailures } = facts;
  const evidence = said([
    because,
    etcdWarnings.length > 0 && `etcd logged: ${listCounts(etcdWarnings)}.`,
    sqlWarnings.length > 0 && `The datastore logged: ${listCounts(sqlWarnings)}.`,
    connectionFailures.length > 0 && `Connections failed to ${listCounts(connectionFailures.slice(0, 3))}.`,
    logs.missedRenewals > 0 &&
      `${counted(logs.missedRenewals, 'renewal')} of a lease failed, but no loss of it is logged.`,
  ]);
  return { verdict, evidence, next: said([next]) };
}
