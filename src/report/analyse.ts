import { getOrAdd, largestFirst, sum } from '../common/collections.ts';
import { isoTime, roundMs } from '../common/time.ts';
import type { Selection } from '../read/selector.ts';
import { referTo } from './describe.ts';
import { addEtcdEvidence, countEtcdWarnings } from './etcd-evidence.ts';
import type { ClientFinding, Findings, ServerFinding } from './findings.ts';
import type { Period } from './line-times.ts';
import { mergeParts, type Operation } from './operations.ts';
import { describeChain, type Episode, findChains, isSustained } from './stalls.ts';
import type { Server, Survey } from './survey.ts';
import { judge } from './verdict.ts';
import { describeWebhookFailures } from './webhook-failures.ts';

const MOST_SLOWEST = 10;

type Omissions = Pick<Selection, 'since' | 'until'> & Partial<Pick<Findings, 'filtered' | 'unusedLines'>>;

/** Draws the conclusions. It uses the survey up. */
export function analyse(survey: Survey, { since, until, filtered = 0, unusedLines = 0 }: Omissions = {}): Findings {
  const period = { first: since?.getTime() ?? -Infinity, last: until?.getTime() ?? Infinity };
  const servers = [...survey.servers.values()];
  for (const server of servers) widenToWholeLog(server, survey, period);
  // Beside another log, etcd's is a witness: its time is already inside the requests that waited for it.
  const others = servers.filter(({ isEtcd }) => !isEtcd);
  const subjects = others.length > 0 ? others : servers;

  const byServer = subjects.map((server) => ({ server, operations: mergeParts(server.blocks) }));
  const operations = byServer.flatMap((entry) => entry.operations);
  // A controller's long wait is mostly for the API server, and would drown the cause of it.
  const apiServers = byServer.filter((entry) => entry.operations.some(({ role }) => role !== 'other'));
  const timed = apiServers.length > 0 ? apiServers.flatMap((entry) => entry.operations) : operations;
  for (const { slices, start, end } of timed) survey.ledger.add(slices, end - start);
  const episodes = byServer.flatMap(({ server, operations: own }) =>
    findChains(own).map((chain): Episode => {
      const isLoad = isSustained(chain, server.end - server.start);
      return { ...chain, server, stall: describeChain(chain, server.name, isLoad), isLoad };
    }),
  );
  addEtcdEvidence(
    episodes,
    servers.filter((server) => !subjects.includes(server)),
    survey,
  );
  episodes.sort((a, b) => a.start - b.start);

  const blocks = sum(servers, ({ blockCount }) => blockCount);
  const slowest = survey.slowest
    .list()
    .filter(({ server, operation }) => operation && !operation.host && subjects.includes(server));
  const facts = {
    blocks,
    operations: operations.length,
    timedOperations: timed.length,
    longRunning: blocks - sum(servers, (server) => server.blocks.length),
    incomplete: survey.incomplete,
    filtered,
    unusedLines,
    servers: [...new Set([...subjects, ...servers])].map(describeServer),
    time: survey.ledger.shares(),
    stalls: episodes.flatMap(({ stall, isLoad }) => (isLoad ? [] : stall)),
    sustainedLoad: episodes.flatMap(({ stall, isLoad }) => (isLoad ? stall : [])),
    clients: describeClients(operations, survey),
    webhooks: largestFirst(survey.webhooks.values(), ({ totalMs }) => totalMs),
    webhookFailures: describeWebhookFailures(survey, episodes, period),
    etcdWarnings: countEtcdWarnings(survey, period),
    failures: largestFirst(survey.failures.values(), ({ count }) => count),
    slowest: slowest.slice(0, MOST_SLOWEST).map(({ trace }) => referTo(trace)),
  };
  return { ...judge(facts), ...facts };
}

function widenToWholeLog(server: Server, { otherLines }: Survey, period: Period): void {
  const { first, last } = otherLines.extentOf(server.writer, server.clock);
  server.start = Math.min(server.start, Math.max(first, period.first));
  server.end = Math.max(server.end, Math.min(last, period.last));
}

function describeServer({
  name,
  service,
  isEtcd,
  version,
  blockCount,
  start,
  end,
  clock,
  zoneAssumed,
}: Server): ServerFinding {
  const extent = { start: isoTime(start), end: isoTime(end) };
  return {
    name,
    service: isEtcd ? 'etcd' : service,
    version,
    blocks: blockCount,
    ...extent,
    offsetMs: clock.offsetMs,
    zoneAssumed,
  };
}

function describeClients(operations: Operation[], { leasesByClient }: Survey): ClientFinding[] {
  const clients = new Map<string, ClientFinding>();
  for (const { client: name, blocks, start, end } of operations) {
    if (!name) continue;
    const client = getOrAdd(clients, name, () => {
      const leases = largestFirst(leasesByClient.get(name)?.values() ?? [], ({ worstMs }) => worstMs);
      return { name, blocks: 0, operations: 0, waitedMs: 0, worstMs: 0, leases };
    });
    client.blocks += blocks;
    client.operations++;
    client.waitedMs = roundMs(client.waitedMs + end - start);
    client.worstMs = Math.max(client.worstMs, roundMs(end - start));
  }
  return largestFirst(clients.values(), ({ waitedMs }) => waitedMs);
}
