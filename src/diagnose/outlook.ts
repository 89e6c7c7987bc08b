// How far the logs can be trusted to show trouble, which decides what their silence means.

import { lengthOf, overlaps, periodFrom } from '../common/periods.ts';
import { countOf } from '../evidence/events.ts';
import type { Evidence } from '../evidence/evidence.ts';
import type { Omissions } from '../evidence/omissions.ts';
import { countOperations } from '../evidence/operation.ts';
import type { SilentServer } from '../evidence/server-starts.ts';
import { operationsOf } from '../evidence/slowness.ts';
import { isLoss } from '../model/bundle.ts';
import type { Cause } from '../model/incident.ts';
import type { Observation } from '../model/snapshot.ts';

/** What can be said when no incident did harm. */
const CAUSES = {
  'empty-input': { id: 'unknown', basis: 'inferred' },
  'packed-files': { id: 'unknown', basis: 'inferred' },
  'logs-lost': { id: 'unknown', basis: 'inferred' },
  'only-snapshot': { id: 'unknown', basis: 'inferred' },
  'unused-lines': { id: 'unknown', basis: 'inferred' },
  'untimed-warnings': { id: 'unknown', basis: 'inferred' },
  'untimed-audit-log': { id: 'unknown', basis: 'inferred' },
  'silent-server': { id: 'unknown', basis: 'inferred' },
  'empty-etcd-log': { id: 'unknown', basis: 'inferred' },
  'missed-renewals': { id: 'unknown', basis: 'inferred' },
  'only-harmless-delays': { id: 'none', basis: 'measured' },
  'only-short-calls': { id: 'none', basis: 'measured' },
  'only-streams': { id: 'none', basis: 'measured' },
  'all-filtered': { id: 'none', basis: 'measured' },
  'audit-log-clear': { id: 'none', basis: 'measured' },
  'no-blocks': { id: 'none', basis: 'inferred' },
  'etcd-log-clear': { id: 'none', basis: 'inferred' },
  'nothing-logged': { id: 'none', basis: 'inferred' },
} satisfies Record<string, Cause>;

export type Calm = keyof typeof CAUSES;

/** What the wording and the advice need to know of the logs. */
export interface Outlook {
  calm: Calm;
  causeIfCalm: Cause;
  hasAuditLog: boolean;
  hasApiServerLog: boolean;
  hasEtcdLog: boolean;
  silentServer: SilentServer | undefined;
  packedFiles: number;
  /** Two samples of /metrics were compared, in the time that was asked for. */
  hasSample: boolean;
  /** Its counters have failed calls to a webhook, of an unknown time. */
  hasFailedWebhook: boolean;
  untimedWarnings: number;
  /** Those too short for anyone to feel. */
  shortCalls: { count: number; worstMs: number };
  missedRenewals: number;
  /** The clock that times are given on, minus UTC. */
  offsetMs: number;
  /** Whether any log shows its zone, and whether any does not. */
  isZoneKnown: boolean;
  isZoneAssumed: boolean;
  isYearGuessed: boolean;
}

export function outlookOf(evidence: Evidence, omissions: Omissions): Outlook {
  const { coverage, slowness, servers, logs, events } = evidence;
  const operations = operationsOf(slowness.servers);
  const clock = servers.find(({ isEtcd }) => !isEtcd) ?? servers[0];
  const { observations = [] } = evidence.snapshot ?? {};
  const isSample = ({ observed, end }: Observation): boolean =>
    observed === 'sample' && overlaps(periodFrom({ start: end, durationMs: 0 }), evidence.period);
  const facts = {
    hasAuditLog: coverage.hasAuditLog,
    hasApiServerLog: coverage.hasApiServerLog,
    hasEtcdLog: coverage.etcdMembers.length > 0,
    silentServer: evidence.starts.silentServer,
    packedFiles: omissions.packedFiles,
    hasSample: observations.some(isSample),
    hasFailedWebhook: observations.some(({ observed }) => observed === 'webhook-failed-earlier'),
    untimedWarnings: evidence.untimedEvents.count,
    shortCalls: {
      count: evidence.shortCalls + countOperations(operations),
      worstMs: operations.reduce((worst, operation) => Math.max(worst, lengthOf(operation)), 0),
    },
    missedRenewals: countOf(events.of('renewal-failed').all),
    offsetMs: clock?.offsetMs ?? logs.all.find(({ offsetMs }) => offsetMs !== undefined)?.offsetMs ?? 0,
    isZoneKnown: logs.isZoneKnown,
    isZoneAssumed: logs.isZoneAssumed,
    isYearGuessed: logs.isYearGuessed,
  };
  const calm = calmOf(facts, evidence, omissions);
  return { ...facts, calm, causeIfCalm: CAUSES[calm] };
}

/** What makes the logs blind comes before what they clear. */
function calmOf(facts: Omit<Outlook, 'calm' | 'causeIfCalm'>, evidence: Evidence, omissions: Omissions): Calm {
  const { coverage, slowness, audit, logs, starts, snapshot } = evidence;
  const isEtcdAlone = facts.hasEtcdLog && !facts.hasApiServerLog && !facts.hasAuditLog;
  const holds: Record<Calm, boolean> = {
    'empty-input': omissions.isInputEmpty,
    'packed-files': omissions.packedFiles > 0,
    'only-snapshot': snapshot !== undefined && !facts.hasApiServerLog && !facts.hasAuditLog,
    'logs-lost': snapshot?.gaps.some(isLoss) === true,
    'untimed-warnings': facts.untimedWarnings > 0 && !audit.hasRequests,
    'missed-renewals': facts.missedRenewals > 0 && !coverage.couldShowSlowRequest,
    'only-harmless-delays': slowness.slow.all.length > 0,
    'only-short-calls': facts.shortCalls.count > 0 && !audit.hasRequests,
    'only-streams': evidence.longRunning > 0 && !audit.hasRequests,
    'all-filtered': omissions.filtered > 0,
    'unused-lines': omissions.unusedLines > 0,
    'untimed-audit-log': audit.untimedLines > 0,
    'audit-log-clear': audit.hasRequests,
    'silent-server': facts.silentServer !== undefined,
    'no-blocks': logs.all.some(({ writer }) => coverage.isApiServer(writer) && starts.logsBlocks(writer)),
    'empty-etcd-log': isEtcdAlone && coverage.ofEtcd.length === 0,
    'etcd-log-clear': isEtcdAlone,
    'nothing-logged': true,
  };
  return (Object.keys(holds) as Calm[]).find((calm) => holds[calm]) ?? 'nothing-logged';
}
