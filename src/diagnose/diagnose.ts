import { largestFirst, sum } from '../common/collections.ts';
import { referTo } from './describe.ts';
import type { Findings } from './findings.ts';
import type { LogSummary } from './log-summary.ts';
import type { Server } from './server.ts';
import { findEpisodes } from './stalls.ts';
import { sharesOf } from './time-shares.ts';
import { judge } from './verdict.ts';

const MOST_SLOWEST = 10;

/** What the reading left out, or could not use. */
export interface Omissions extends Pick<Findings, 'filtered' | 'unusedLines'> {
  isInputEmpty: boolean;
  /** Files in a compression that is not read. */
  packedFiles: number;
}

/** Draws the conclusions. The summary takes no more after it. */
export function diagnose(summary: LogSummary, omissions: Omissions): Findings {
  const { filtered, unusedLines } = omissions;
  const { servers, period, audited, untimedAuditLines } = summary;
  for (const server of servers) {
    const log = summary.extents.of(server.name, server.clock);
    server.start = Math.min(server.start, Math.max(log.first, period.first));
    server.end = Math.max(server.end, Math.min(log.last, period.last));
    server.operations.sort((a, b) => a.start - b.start);
  }
  // Beside another log, etcd's is a witness: its time is already inside the requests that waited for it.
  const isEtcdAlone = servers.every(({ isEtcd }) => isEtcd);
  const isSubject = ({ isEtcd }: Server): boolean => isEtcdAlone || !isEtcd;
  const subjects = servers.filter(isSubject);
  const witnesses = servers.filter((server) => !isSubject(server));
  // A controller's long wait is mostly for the API server, and would drown the cause of it.
  const apiServers = subjects.filter(({ isApiServer }) => isApiServer);
  const timed = apiServers.length > 0 ? apiServers : subjects;

  const operations = subjects.flatMap((server) => server.operations);
  const episodes = subjects.flatMap(findEpisodes).sort((a, b) => a.start - b.start);
  summary.etcd.addTo(episodes, witnesses, summary.extents);
  const slowest = summary.slowest
    .list()
    .filter(({ lead, isUnplaced }) => !lead.longRunning && !isUnplaced && isSubject(summary.serverOf(lead)));
  const facts = {
    blocks: sum(servers, ({ blockCount }) => blockCount),
    operations: operations.length,
    timedOperations: sum(timed, (server) => server.operations.length),
    longRunning: summary.longRunning,
    incomplete: summary.incomplete,
    filtered,
    unusedLines,
    audited,
    servers: [...subjects, ...witnesses].map((server) => server.describe()),
    time: sharesOf(timed),
    stalls: episodes.flatMap(({ stall, isLoad }) => (isLoad ? [] : stall)),
    sustainedLoad: episodes.flatMap(({ stall, isLoad }) => (isLoad ? stall : [])),
    clients: summary.clients.describe(operations),
    webhooks: summary.webhooks.describeCalls(),
    webhookFailures: summary.webhooks.describeFailures(servers, episodes, period),
    etcdWarnings: summary.etcd.countWarnings(period, servers[0]?.clock),
    failures: largestFirst(summary.failures.values(), ({ count }) => count),
    slowest: slowest.slice(0, MOST_SLOWEST).map(referTo),
  };
  return {
    ...judge({ ...omissions, ...facts, untimedAuditLines, silence: summary.silentServers.describe() }),
    ...facts,
  };
}
