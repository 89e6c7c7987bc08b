// Which programs' logs there are, and for what time. It tells "nothing happened" from "no log".

import { basename } from 'node:path';
import { clipped, overlapping, spanning, unionOf, widened } from '../common/periods.ts';
import { commonDirectory } from '../common/text.ts';
import { MINUTE_MS, type Period } from '../common/time.ts';
import { isComponentName, suggestsSqlStore } from '../kubernetes/programs.ts';
import type { AuditLogs } from './audit-logs.ts';
import { pairAuditLogs } from './audited-servers.ts';
import type { Events } from './events.ts';
import { isEtcds, type KnownLog, type Logs } from './logs.ts';
import { extentOfServer, type Server } from './server.ts';
import type { ServerStarts } from './server-starts.ts';
import type { Traffic } from './traffic.ts';

const PREVIOUS_RUN = /[-_.]previous(?=(?:\.\w+)?$)/;

/** What the logs that have been read show. */
interface Seen {
  period: Period;
  servers: Server[];
  logs: Logs;
  audit: AuditLogs;
  starts: ServerStarts;
  events: Events;
  traffic: Traffic;
  hasSqlBlock: boolean;
  extentOf(writer: string): Period;
}

export class Coverage {
  readonly hasAuditLog: boolean;
  readonly hasApiServerLog: boolean;
  /** The writers of etcd's logs, empty ones too. */
  readonly etcdMembers: string[];
  /** The time of which etcd's logs can speak, as a union. */
  readonly ofEtcd: Period[];
  /** The time whose requests were counted, as a union. */
  readonly ofRequests: Period[];
  /** The last moment of which any log speaks. */
  readonly endMs: number;
  /** It takes evidence: any file at all has no slow request in it. */
  readonly couldShowSlowRequest: boolean;
  /** Whether the store is a database behind kine or dqlite. */
  readonly sqlStore: 'shown' | 'likely' | undefined;
  readonly #seen: Seen;
  readonly #apiServers: Set<string>;
  readonly #withBlocks: Period[];
  readonly #audited: Period[];
  readonly #directory: string;
  #auditedServers: Map<string, string> | undefined;

  constructor(seen: Seen) {
    const { servers, logs, audit, starts, events } = seen;
    const extentOf = ({ writer }: KnownLog): Period => seen.extentOf(writer);
    const aroundAll = (periods: Period[]): Period[] => unionOf(periods.map((period) => widened(period, MINUTE_MS)));
    const withBlocks = servers.filter(({ isApiServer, blockCount }) => isApiServer && blockCount > 0);
    const apiLogs = logs.all.filter((log) => log.isApiServers || (log.hasApiServerLine && mayBeApiServers(log)));
    const etcdServers = servers.filter(({ isEtcd }) => isEtcd);
    const etcdLogs = logs.all.filter(isEtcds);

    this.#seen = seen;
    this.#directory = commonDirectory([...logs.givenNames]);
    this.#apiServers = new Set([...withBlocks.map(({ name }) => name), ...apiLogs.map(({ writer }) => writer)]);
    this.#audited = unionOf(audit.untimedLines === 0 ? audit.all : []);
    this.#withBlocks = aroundAll([
      ...withBlocks.map(extentOfServer),
      ...apiLogs.filter(({ writer }) => starts.logsBlocks(writer)).map(extentOf),
    ]);
    this.hasAuditLog = audit.hasRequests || audit.untimedLines > 0;
    this.hasApiServerLog = this.#apiServers.size > 0 || logs.all.some(({ writer }) => starts.versionOf(writer));
    this.etcdMembers = [...new Set([...etcdServers.map(({ name }) => name), ...etcdLogs.map(({ writer }) => writer)])];
    this.ofEtcd = aroundAll([...etcdServers.map(extentOfServer), ...etcdLogs.map(extentOf)]);
    this.ofRequests = unionOf(audit.covered.map((part) => clipped(part, seen.period)));
    this.endMs = spanning([...servers.map(extentOfServer), ...logs.all.map(extentOf)]).last;
    this.couldShowSlowRequest =
      servers.some(({ isApiServer }) => isApiServer) ||
      (seen.traffic.total > 0 && audit.untimedLines === 0) ||
      logs.all.some(
        (log) => extentOf(log).first <= extentOf(log).last && starts.logsRequests(log.writer, mayBeApiServers(log)),
      );
    const hasSqlLine = events.of('slow-sql', 'slow-compaction').all.length + events.naming('sql').all.length > 0;
    const names = [
      ...servers.map(({ service = '' }) => service),
      ...logs.all.map(({ writer }) => this.programOf(writer)),
    ];
    const isLikely = etcdLogs.length === 0 && names.some(suggestsSqlStore);
    this.sqlStore = hasSqlLine || seen.hasSqlBlock ? 'shown' : isLikely ? 'likely' : undefined;
  }

  isApiServer(writer: string): boolean {
    return this.#apiServers.has(writer);
  }

  /** True also for a file whose name and lines say nothing either way. */
  mayBeApiServer(writer: string): boolean {
    const log = this.#seen.logs.get(writer);
    return this.isApiServer(writer) || (log !== undefined && mayBeApiServers(log));
  }

  isAudited(period: Period): boolean {
    return overlapping(this.#audited, period).length > 0;
  }

  /** An API server's log is of this time, and would have had a block for a slow handler. */
  logsBlocks(period: Period): boolean {
    return overlapping(this.#withBlocks, period).length > 0;
  }

  /** Its container or unit, else its file without the ending. */
  programOf(writer: string): string {
    return this.#seen.logs.get(writer)?.service ?? this.nameOf(writer).replace(/\.(?:log|txt|jsonl?)$/, '');
  }

  /** The same as `nameOf`, but an audit log goes by its API server's name where that is known. */
  processOf(writer: string): string {
    this.#auditedServers ??= pairAuditLogs(this.#seen, this);
    return this.#auditedServers.get(this.nameOf(writer)) ?? this.nameOf(writer);
  }

  /** A writer's shortest name, which is the same before and after a restart. */
  nameOf(writer: string): string {
    return (writer.startsWith(this.#directory) ? writer.slice(this.#directory.length) : writer).replace(
      PREVIOUS_RUN,
      '',
    );
  }
}

/** Other programs log a version and their flags as the API server does. */
function mayBeApiServers({ isApiServers, service, writer }: KnownLog): boolean {
  return isApiServers || (service === undefined && !isComponentName(basename(writer)));
}
