// The rules for logs in which no operation is slow. Other lines may still show trouble.

import type { Count } from '../../common/collections.ts';
import { counted, WHY_NO_BLOCKS } from '../../common/text.ts';
import type { Omissions } from '../../evidence/omissions.ts';
import type { Cause, Findings } from '../../model/findings.ts';
import { inSomeQueue } from './before-handler.ts';
import { type Ruling, type Setting, UNKNOWN } from './scene.ts';
import { inSqlStore, onEtcdsDisk, SLOW_FSYNC } from './storage.ts';
import { noApiServer, noEtcd } from './unreachable.ts';

export interface QuietLogs
  extends Pick<Findings, 'audited' | 'etcdWarnings' | 'sqlWarnings' | 'longRunning' | 'webhookFailures'>,
    Setting,
    Omissions {
  /** Calls that were logged though no request was slow. */
  shortOperations: number;
  untimedAuditLines: number;
  queueFull: number;
  dialFailures: Count[];
  listFailures: Count[];
  /** An API server's log is there, and would have a block for a slow request. */
  logsBlocks: boolean;
}

/** Other programs use gRPC too, so with no slow request beside it only the port shows that a dial was to etcd. */
const ETCD_PORT = /379$|:400[12]$/;
/** A burst at a client's start is refused now and then in any cluster. */
const REFUSING = { requests: 10, share: 0.01 };
/** etcd logs these when it is well, too. */
const ROUTINE = ['leader elected'];

export function judgeQuietLogs(logs: QuietLogs): Ruling {
  return troubleIn(logs) ?? nothingSlow(logs);
}

function troubleIn(logs: QuietLogs): Ruling | undefined {
  const { audited, queueFull, etcdWarnings, listFailures } = logs;
  // Requests that were all quick clear the store and the webhooks, whatever those logged as they started.
  const mayBeSlow = !audited?.requests && !logs.logsBlocks;
  const etcd = audited?.requests ? undefined : logs.dialFailures.find(({ name }) => ETCD_PORT.test(name));
  if (etcd) return noEtcd(etcd.name, 'measured', logs.show);
  if (listFailures[0]) return { ...noApiServer(listFailures[0].name, 'measured', logs.show), because: undefined };
  if (queueFull >= Math.max(REFUSING.requests, REFUSING.share * (audited?.requests ?? 0)))
    return { ...inSomeQueue('measured'), headline: 'requests were refused by a full queue', because: undefined };
  if (logs.sqlWarnings.length > 0) return inSqlStore('measured');
  if (!mayBeSlow) return undefined;
  if (etcdWarnings.every(({ name }) => ROUTINE.includes(name))) return failingWebhook(logs);
  if (etcdWarnings.some(({ name }) => name === SLOW_FSYNC)) return { ...onEtcdsDisk(), because: undefined };
  return {
    cause: { id: 'etcd', basis: 'measured' },
    headline: 'etcd warned that it was slow',
    next: logs.hasApiServerLog
      ? 'Add the audit log to see who was hit.'
      : "Add the API server's log to see who was hit.",
  };
}

function failingWebhook(logs: QuietLogs): Ruling | undefined {
  const [worst] = logs.webhookFailures;
  // A log that has any block would have one for a slow request.
  if (!worst || logs.shortOperations + logs.longRunning + logs.filtered > 0) return undefined;
  const askForAuditLog = logs.hasAuditLog ? '' : ' Add the audit log to see whether requests waited for it.';
  return {
    cause: { id: 'admission-webhook', culprit: worst.webhook, basis: 'measured' },
    headline: `calls to the admission webhook ${logs.show(worst.webhook)} failed`,
    next: `Check the pods behind it.${askForAuditLog}`,
  };
}

/** The first case that is so says how far the silence can be trusted. */
function nothingSlow(logs: QuietLogs): Ruling {
  const { packedFiles, shortOperations, silence, hasAuditLog } = logs;
  const blind = (headline: string, next = ''): Ruling => ({ cause: UNKNOWN, headline, next });
  const none = (basis: Cause['basis'], headline: string, next = ''): Ruling => ({
    cause: { id: 'none', basis },
    headline,
    next,
  });
  const askForAuditLog = hasAuditLog
    ? ''
    : 'Add the audit log: a wait in the queue or for authentication leaves no block.';
  if (logs.isInputEmpty) return blind('there was nothing to read: the input is empty');
  if (packedFiles > 0)
    return blind(`nothing slow is in what could be read, but ${counted(packedFiles, 'packed file')} could not be`);
  if (shortOperations > 0)
    return none(
      'measured',
      `no request was slow, though ${counted(shortOperations, 'call')} got logged`,
      askForAuditLog,
    );
  if (logs.longRunning > 0) return none('measured', 'only watches and streams, which are long by design');
  if (logs.filtered > 0) return none('measured', 'no slow operation is left by --since, --until and --min-duration');
  if (logs.unusedLines > 0) return blind('the log has Trace lines, but none could be used');
  if (logs.untimedAuditLines > 0)
    return blind('the audit log gives no durations, or not for every request, so it cannot say that nothing was slow');
  if (logs.audited) return none('measured', 'no request in the audit log was slow');
  if (silence) return blind('this log cannot say whether anything was slow', silence);
  if (logs.logsBlocks) return none('inferred', 'no slow operation is logged', askForAuditLog);
  if (logs.hasEtcdLog && !logs.hasApiServerLog)
    return none(
      'inferred',
      "etcd's log has nothing slow",
      "A pause or a slow link leaves no mark there. Add the API server's log or its audit log.",
    );
  return { ...none('inferred', 'no slow operation is logged'), because: WHY_NO_BLOCKS };
}
