// Whose slow operations count, when the logs are of several programs, and which of them belong together.

import { groupBy } from '../common/collections.ts';
import { clipped, Timeline, unionOf } from '../common/periods.ts';
import type { Period } from '../common/time.ts';
import type { AuditLogs } from './audit-logs.ts';
import type { Freeze } from './freezes.ts';
import { extentOf, isEtcds, type Logs } from './logs.ts';
import { isSlow, type Operation } from './operation.ts';
import { extentOfServer, type Server } from './server.ts';
import { findSlowdowns, type Slowdown } from './slowdowns.ts';

export interface Slowness {
  /** All whose operations count. */
  servers: Server[];
  /** Those whose time the findings add up: the API servers, if any was slow. */
  timed: Server[];
  /** etcd's members, when another program's log is given too. Their time is inside the requests that waited for them. */
  backingEtcd: Server[];
  /** Of `servers`, in order. */
  slowdowns: Slowdown[];
  /** Their operations that someone would feel. */
  slow: Timeline<Operation>;
  /** From 100 ms on, whether etcd's log is alone or not. */
  etcdRecords: Timeline<Operation>;
  freezes: Freeze[];
  /** The time that the logs cover, as a union. */
  covered: Period[];
}

/** `period` is the time that was asked for. */
export function slownessIn(all: Server[], logs: Logs, audit: AuditLogs, period: Period): Slowness {
  const extentOfLog = (writer: string): Period => clipped(extentOf(logs.get(writer)), period);
  for (const server of all) {
    const { first, last } = extentOfLog(server.name);
    server.start = Math.min(server.start, first);
    server.end = Math.max(server.end, last);
  }
  const members = all.filter(({ isEtcd }) => isEtcd);
  const isEtcdAlone = members.length === all.length;
  const servers = isEtcdAlone ? all : all.filter(({ isEtcd }) => !isEtcd);
  // A controller's long wait is mostly for the API server, and would drown the cause of it.
  const apiServers = servers.filter(({ isApiServer }) => isApiServer);
  const others = servers.filter(({ isApiServer }) => !isApiServer);
  const isAboutApiServers = operationsOf(apiServers).length > 0 || operationsOf(others).length === 0;

  const quietLogs = logs.all.filter(
    (log) => all.length === 0 || log.auditFiles || log.isApiServers || (log.service === undefined && !isEtcds(log)),
  );
  const covered = unionOf([...servers.map(extentOfServer), ...quietLogs.map(({ writer }) => extentOfLog(writer))]);
  const slowdowns = [...groupBy(servers, groupOf).values()].flatMap((group) =>
    findSlowdowns(operationsOf(group), covered),
  );
  return {
    servers,
    timed: isAboutApiServers ? apiServers : others,
    backingEtcd: isEtcdAlone ? [] : members,
    slowdowns: slowdowns.sort((a, b) => a.first - b.first),
    slow: new Timeline(operationsOf(servers).filter(isSlow)),
    etcdRecords: new Timeline(operationsOf(members)),
    freezes: audit.findFreezes(apiServers, logs, period),
    covered,
  };
}

export function operationsOf(servers: Server[]): Operation[] {
  return servers.flatMap(({ operations }) => operations);
}

/** The API servers of a cluster share their causes, and so do etcd's members. Any other program has its own. */
function groupOf({ isApiServer, isEtcd, cluster, name }: Server): string {
  return isApiServer || isEtcd ? `${isEtcd} ${cluster}` : `of ${name}`;
}
