import { largestFirst } from '../common/collections.ts';
import { lengthOf, periodFrom, spanning, widened } from '../common/periods.ts';
import { formatCount } from '../common/text.ts';
import { formatMs, type Period } from '../common/time.ts';
import { cutRequests } from './cut.ts';
import { markEtcd } from './etcd-marks.ts';
import type { Report } from './findings.ts';
import { formatCause, listSome } from './format.ts';
import { Lanes } from './lanes.ts';
import type { Facts, Link, OtherKind, PageData, PageRequest } from './page/data.ts';
import { MOST_ETCD_MARKS, type RequestStore, type StoredRequest } from './request-store.ts';
import { caveatsOf, extentOf, headingsOf } from './scope.ts';
import { type NumberedStall, numberStalls } from './stall-table.ts';
import { tabulate } from './tables.ts';

const MOST_ROWS = 50;
const MOST_LOGS = 200;
const EXTENT_MARGIN = 0.01;
const OTHER_KINDS: OtherKind[] = ['etcd', 'stream', 'call'];

/** `notes` are what the terminal says of the reading. */
export function toPageData(report: Report, store: RequestStore, notes: string[]): PageData {
  const { findings, evidence } = report;
  const { verdict, next, servers, failures, freezes } = findings;
  const tables = tabulate(findings, 'page', () => MOST_ROWS);
  const stalls = numberStalls(findings);
  const lanes = new Lanes(evidence);
  const factsOf = countedFacts(report, stalls);

  const links = [
    ...tables.flatMap(({ rows }) => rows.flatMap(({ link }) => link ?? [])),
    ...stalls.map(({ key, stall }): Link => ({ fact: 'stall', value: key, count: stall.operations })),
    ...OTHER_KINDS.map((value): Link => ({ fact: 'kind', value, count: 0 })),
  ];
  const { listed, withSpans, sentences } = cutRequests(store.requests, links, factsOf);
  const unpacked = Array.from(store.packed.pick(listed), ([stored, request]): PageRequest => {
    const facts = { ...request.facts, ...factsOf(stored) };
    return { ...request, lane: lanes.indexOf(stored.server), facts, bars: withSpans.has(stored) ? request.bars : [] };
  });
  const requests = largestFirst(unpacked, ({ durationMs }) => durationMs);

  const etcd = markEtcd(evidence, store.etcdRecords.list(), lanes, findings.filtered > 0);
  const logged =
    servers.length > 0 ? [extentOf(servers)] : evidence.logs.all.map(({ writer }) => evidence.extentOf(writer));
  const frozen = freezes.map(periodFrom);
  const etcdCut = `the ${formatCount(MOST_ETCD_MARKS)} longest of etcd's warnings and records`;
  return {
    verdict,
    evidence: findings.evidence,
    next,
    logs: describeLogs(report),
    notes,
    caveats: caveatsOf(findings),
    tables,
    offsetMs: servers[0]?.offsetMs ?? 0,
    extent: around([...logged.filter(({ first, last }) => first <= last), ...frozen, ...(etcd?.marks ?? [])]),
    lanes: lanes.all,
    stalls: stalls.map(({ key, title, stall }) => ({
      key,
      title,
      cause: formatCause(stall.cause),
      operations: stall.operations,
      ...periodFrom(stall),
    })),
    freezes: frozen,
    errors: failures.map(({ error }) => error),
    requests,
    etcd,
    cuts:
      etcd?.cutMs === undefined ? sentences : [...sentences, `It has ${etcdCut}: all over ${formatMs(etcd.cutMs)}.`],
  };
}

/** The facts that the findings count. They come from the same objects, so a table and its list cannot disagree. */
function countedFacts(report: Report, stalls: NumberedStall[]): (request: StoredRequest) => Facts {
  const { findings, members, evidence, show } = report;
  const stallOf = new Map(stalls.flatMap(({ stall, key }) => (members.get(stall) ?? []).map((each) => [each, key])));
  const errorOf = new Map(findings.failures.map((failure, index) => [failure, String(index + 1)]));
  const etcdMembers = new Set(evidence.slowness.witnesses);
  return ({ server, operation, webhooks, failure, isLongByDesign }) => {
    if (!operation) return { kind: isLongByDesign ? 'stream' : 'call' };
    if (etcdMembers.has(server)) return { kind: 'etcd' };
    const { client, user } = operation;
    return {
      stall: stallOf.get(operation),
      client: client && show(client),
      user: user && show(user),
      webhook: webhooks?.map(show),
      error: failure && errorOf.get(failure),
    };
  };
}

/** The servers' headings, and the names of the other logs, which a quiet page would otherwise not have. */
function describeLogs({ findings: { servers }, evidence: { logs } }: Report): string[] {
  const names = new Set(servers.map(({ name }) => name));
  const others = logs.all.map(({ writer }) => writer).filter((writer) => !names.has(writer));
  const headings = headingsOf(servers.slice(0, MOST_LOGS));
  const rest = [...servers.slice(MOST_LOGS).map(({ name }) => name), ...others];
  if (rest.length === 0) return headings;
  return [...headings, `${headings.length > 0 ? 'Also read' : 'Read'}: ${listSome(rest, MOST_LOGS)}`];
}

function around(periods: Period[]): Period {
  const extent = periods.length > 0 ? spanning(periods) : { first: 0, last: 0 };
  return widened(extent, Math.ceil((lengthOf(extent) + 1) * EXTENT_MARGIN));
}
