// Whose slowness the verdict is about, when the logs are of several programs.

import { groupBy, sum } from '../common/collections.ts';
import { unionOf } from '../common/periods.ts';
import type { Period } from '../common/time.ts';
import type { Evidence } from '../evidence/evidence.ts';
import { isEtcds } from '../evidence/logs.ts';
import { SLOW_SPAN_MS } from '../evidence/operation.ts';
import type { Server } from '../evidence/server.ts';
import { findSpells } from '../evidence/spells.ts';
import { isMicroK8sName } from '../kubernetes/programs.ts';
import type { Setting } from './rules/scene.ts';
import type { Show } from './shown-names.ts';
import { createWitness, extentOfServer, type SeenSpell } from './witnesses.ts';

export interface Subjects {
  /** All whose operations count. */
  servers: Server[];
  /** Those that the verdict is about. */
  timed: Server[];
  /** Beside another log, etcd's is a witness: its time is already inside the requests that waited for it. */
  witnesses: Server[];
  /** In order. */
  timedSpells: SeenSpell[];
  otherSpells: SeenSpell[];
  /** False when all that is timed is calls, which have a lower threshold than requests, or is a small part of an outage. */
  isAnySlow: boolean;
  /** The time that the logs cover, as a union. */
  covered: Period[];
}

export function subjectsOf(evidence: Evidence): Subjects {
  const all = evidence.servers;
  for (const server of all) {
    const { first, last } = evidence.extentOf(server.name);
    server.start = Math.min(server.start, first);
    server.end = Math.max(server.end, last);
  }
  const isEtcdAlone = all.every(({ isEtcd }) => isEtcd);
  const servers = all.filter(({ isEtcd }) => isEtcdAlone || !isEtcd);
  const witnesses = isEtcdAlone ? [] : all.filter(({ isEtcd }) => isEtcd);
  // A controller's long wait is mostly for the API server, and would drown the cause of it.
  const apiServers = servers.filter(({ isApiServer }) => isApiServer);
  const others = servers.filter(({ isApiServer }) => !isApiServer);
  const isAboutApiServers =
    apiServers.some(hasSlowRequest) || others.every(({ operations }) => operations.length === 0);
  const [timed, untimed] = isAboutApiServers ? [apiServers, others] : [others, apiServers];

  const quietLogs = evidence.logs.all.filter(
    (log) => all.length === 0 || log.auditFiles || log.isApiServers || (log.service === undefined && !isEtcds(log)),
  );
  const covered = unionOf([
    ...servers.map(extentOfServer),
    ...quietLogs.map(({ writer }) => evidence.extentOf(writer)),
  ]);
  const witness = createWitness(evidence, witnesses);
  const spellsOf = (some: Server[]): SeenSpell[] =>
    [...groupBy(some, groupOf).values()]
      .flatMap((group) =>
        witness(
          findSpells(
            group.flatMap(({ operations }) => operations),
            covered,
          ),
        ),
      )
      .sort((a, b) => a.first - b.first);
  // etcd logs from 100 ms, which is no trouble where an audit log shows that no request was slow.
  const needsSlowRequest = isAboutApiServers || (isEtcdAlone && evidence.audit.traffic !== undefined);
  const isAnySlow = needsSlowRequest ? timed.some(hasSlowRequest) : !isOutage(evidence, timed);
  return {
    servers,
    timed,
    witnesses,
    timedSpells: spellsOf(timed),
    otherSpells: spellsOf(untimed),
    isAnySlow,
    covered,
  };
}

export function settingOf(evidence: Evidence, { timed }: Subjects, hasSqlWarning: boolean, show: Show): Setting {
  const { servers, logs, starts } = evidence;
  const hasEtcdLog = servers.some(({ isEtcd }) => isEtcd) || logs.all.some(isEtcds);
  const isMicroK8s = !hasEtcdLog && timed.some(({ service = '' }) => isMicroK8sName(service));
  const sqlStore = hasSqlWarning || evidence.hasSqlBlock ? 'shown' : isMicroK8s && 'likely';
  return {
    hasAuditLog: evidence.audit.traffic !== undefined || evidence.audit.untimedLines > 0,
    hasApiServerLog:
      servers.some(({ isApiServer, blockCount }) => isApiServer && blockCount > 0) ||
      logs.all.some(({ isApiServers, writer }) => isApiServers || starts.versionOf(writer) !== undefined),
    hasEtcdLog,
    isEtcdAlone: timed.length > 0 && timed.every(({ isEtcd }) => isEtcd),
    starts: evidence.startLines.timelines().get('version'),
    silence: starts.describeSilence(),
    sqlStore: sqlStore || undefined,
    offsetMs: (servers.find(({ isEtcd }) => !isEtcd) ?? servers[0])?.offsetMs ?? 0,
    show,
  };
}

/** A refused connection fails at once and leaves no block, so a client's few blocks can be beside the point. */
function isOutage({ unreached, period }: Evidence, clients: Server[]): boolean {
  const operations = clients.flatMap((client) => client.operations);
  const failures = sum(unreached['api-server'].count(period), ({ count }) => count);
  return failures > 2 * operations.length && !operations.some(({ blames }) => blames[0]?.id === 'unreachable');
}

/** The API servers of a cluster share their causes, and so do etcd's members. Any other program has its own. */
function groupOf({ isApiServer, isEtcd, cluster, name }: Server): string {
  return isApiServer || isEtcd ? `${isEtcd} ${cluster}` : `of ${name}`;
}

function hasSlowRequest({ operations }: Server): boolean {
  return operations.some(({ start, end, resource }) => resource !== undefined || end - start >= SLOW_SPAN_MS);
}
