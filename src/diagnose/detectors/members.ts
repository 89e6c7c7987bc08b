// Which etcd member a line is of, or about. A member logs its name only as it starts, and its peers know only its id.

import type { Period } from '../../common/time.ts';
import type { Evidence } from '../../evidence/evidence.ts';
import { of } from './lines.ts';

/** Its name, else its file. */
export function memberOf({ logs, coverage }: Evidence, writer: string): string {
  const file = coverage.nameOf(writer);
  return logs.all.find((log) => log.memberName && coverage.nameOf(log.writer) === file)?.memberName ?? file;
}

/** The same for an id, which stands for itself if no log is that member's. */
export function memberWithId(evidence: Evidence, id: string): string {
  const writer = evidence.coverage.etcdMembers.find((member) => evidence.logs.get(member)?.memberId === id);
  return writer ? memberOf(evidence, writer) : id;
}

/** As on a node. */
export function hasOneMembersLog({ coverage }: Evidence): boolean {
  return new Set(coverage.etcdMembers.map((writer) => coverage.nameOf(writer))).size === 1;
}

/** One of several members that no client waited on, and that sent no late heartbeat, as a slow leader would. */
export function isIdleFollower({ events, coverage, slowness }: Evidence, writer: string, period: Period): boolean {
  return (
    coverage.etcdMembers.length > 1 &&
    !events.of('slow-call', 'slow-read', 'late-heartbeat').during(period).some(of(writer)) &&
    !slowness.etcdRecords.during(period).some(({ server }) => server === writer)
  );
}
