// The requests of a page, each with what the findings count it in.

import { largestFirst } from '../../common/collections.ts';
import { formatCount } from '../../common/text.ts';
import { actingUserOf, clientOf } from '../../evidence/describe.ts';
import { standInFor } from '../../evidence/operation.ts';
import type { Report } from '../findings.ts';
import type { Chosen, Facts, OtherKind, PageData, PageRequest, Table } from '../page/data.ts';
import { numberStalls } from '../stall-table.ts';
import { cutRequests } from './cut.ts';
import { conditionsOfError, failuresIn } from './failures.ts';
import type { PageIncidents } from './incidents.ts';
import type { Lanes } from './lanes.ts';
import type { RequestStore, StoredRequest } from './request-store.ts';

const OTHER_KINDS: OtherKind[] = ['etcd', 'stream', 'call'];

export function chooseRequests(
  report: Report,
  store: RequestStore,
  { lanes, incidents, tables }: { lanes: Lanes; incidents: PageIncidents; tables: Table[] },
): Pick<PageData, 'requests' | 'totals' | 'cuts'> {
  const quick = addFailures(report, store, incidents);
  const factsOf = countedFacts(report);
  const ofIncidents = incidents.all.flatMap(({ conditions }) => conditions.map(({ key }) => ({ condition: key })));
  const ofTables: Chosen[] = [
    ...tables.flatMap(({ rows }) => rows.flatMap((row) => row.links?.find(Boolean)?.facts ?? [])),
    ...OTHER_KINDS.map((kind) => ({ kind })),
    { speed: 'quick' },
  ];
  const ofStalls = numberStalls(report.findings).map(({ key }) => ({ stall: key }));
  const { listed, withSpans, sentences } = cutRequests(store.requests, [ofIncidents, ofTables, ofStalls], factsOf);
  const unpacked = Array.from(store.packed.pick(listed), ([stored, request]): PageRequest => {
    const facts = incidents.withLostLease({ ...request.facts, ...factsOf(stored) });
    return { ...request, lane: lanes.indexOf(stored.server), facts, bars: withSpans.has(stored) ? request.bars : [] };
  });

  const totals = { request: quick.count - quick.kept + store.unstored, etcd: 0, stream: 0, call: 0 };
  for (const stored of store.requests) totals[factsOf(stored).kind ?? 'request']++;
  const samples = `This page's quick failures are samples: ${formatCount(quick.kept)} of ${formatCount(quick.count)}. The traffic counts them all.`;
  const unstored = `This page has none of the last ${formatCount(store.unstored)} requests, and all that it says of its list is of those before. Narrow it with --since.`;
  return {
    requests: largestFirst(unpacked, ({ durationMs }) => durationMs),
    totals,
    cuts: [...(store.unstored > 0 ? [unstored] : []), ...sentences, ...(quick.kept < quick.count ? [samples] : [])],
  };
}

/** Gives each request its incident, adds the quick failures, and says how many of those there were. */
function addFailures(report: Report, store: RequestStore, incidents: PageIncidents): { kept: number; count: number } {
  const { diagnosis, aliases } = report;
  const { count, slow, quick } = failuresIn(report);
  let slowCount = 0;
  for (const stored of store.requests) {
    const { operation, hasFailedStatus } = stored;
    if (!operation) continue;
    // A failure goes to the cause that its message names, whatever made it slow.
    const ofFailure = [...(slow.get(operation) ?? []), ...conditionsOfError(report, operation)];
    const place = { ...operation.position, file: aliases.redactor.show('file', operation.position.file) };
    stored.membership = incidents.membershipOf([...ofFailure, ...diagnosis.conditionsOf(standInFor(operation))], place);
    slowCount += Number(hasFailedStatus || slow.has(operation));
  }
  for (const [request, conditions] of quick) {
    const sender = { user: actingUserOf(request), client: clientOf(request.lead) };
    const shown = aliases.request(request);
    const server = { name: request.lead.writer, isEtcd: false };
    store.addQuickFailure(shown, {
      server,
      quick: sender,
      membership: incidents.membershipOf(conditions, shown.lead.position),
    });
  }
  return { kept: quick.size, count: Math.max(quick.size, count - slowCount) };
}

/** The facts that the findings count. They come from the same objects, so a table and its list cannot disagree. */
function countedFacts({ findings, diagnosis, evidence, aliases: { show } }: Report): (request: StoredRequest) => Facts {
  const stallOf = new Map(
    numberStalls(findings).flatMap(({ stall, key }) => (diagnosis.members.get(stall) ?? []).map((each) => [each, key])),
  );
  const errorOf = new Map(findings.failures.map((failure, index) => [failure, String(index + 1)]));
  const etcdMembers = new Set<StoredRequest['server']>(evidence.slowness.backingEtcd);
  return ({ server, operation, webhooks, failure, isLongByDesign, quick, membership }) => {
    const sender = operation ?? quick;
    if (!sender) return { kind: isLongByDesign ? 'stream' : 'call' };
    if (etcdMembers.has(server)) return { kind: 'etcd', ...membership };
    const { client, user } = sender;
    return {
      incident: membership?.incident,
      condition: membership?.condition,
      stall: operation && stallOf.get(standInFor(operation)),
      client: client && show('client', client),
      user: user && show('user', user),
      webhook: webhooks?.map((webhook) => show('webhook', webhook)),
      error: failure && errorOf.get(failure),
      speed: quick ? 'quick' : 'slow',
    };
  };
}
