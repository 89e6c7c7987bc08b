// A condition in the report's words, for an alert. A metric carries its subject, and none of its clues, figures or times.

import type { ConditionId } from '../../model/incident.ts';
import type { Case } from './wording.ts';
import { WORDINGS } from './wordings.ts';

/** What the DaemonSet reads without any component. */
const LOGS: Case['logs'] = {
  hasApiServerLog: true,
  hasEtcdLog: true,
  hasAuditLog: false,
  silentServer: undefined,
  isZoneAssumed: false,
};
const THAT_TIME = 'that time';

export function describeAlert(id: ConditionId, subject: string | undefined): { title: string; next: string } {
  const { title, next } = { ...WORDINGS[id], ...WORDINGS[id].inAlert };
  const found: Case = {
    id,
    subject,
    identity: id,
    ledToBy: undefined,
    basis: 'measured',
    first: 0,
    last: 0,
    clues: [],
    citations: [],
    writers: [],
    logs: LOGS,
    range: THAT_TIME,
    stepTime: THAT_TIME,
    clock: () => THAT_TIME,
    has: () => false,
  };
  return { title: title(found), next: next(found) };
}
