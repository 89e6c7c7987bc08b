import { lengthOf, periodFrom, spanning, widened } from '../../common/periods.ts';
import { formatCount } from '../../common/text.ts';
import { formatMs, type Period } from '../../common/time.ts';
import type { Report } from '../findings.ts';
import { formatCause, listSome } from '../format.ts';
import type { PageData, Traffic } from '../page/data.ts';
import { caveatsOf, extentOf, headingsOf } from '../scope.ts';
import { numberStalls } from '../stall-table.ts';
import { describeCalm } from '../wording/calm.ts';
import { CallStore } from './call-store.ts';
import { markEtcd } from './etcd-marks.ts';
import { PageIncidents } from './incidents.ts';
import { Lanes } from './lanes.ts';
import { MOST_ETCD_MARKS, RequestStore } from './request-store.ts';
import { chooseRequests } from './requests.ts';
import { explainedTables } from './tables.ts';
import { toTraffic } from './traffic.ts';

const MOST_LOGS = 200;
const EXTENT_MARGIN = 0.01;

/** What a page needs that the evidence does not keep. */
export class PageStore {
  readonly requests = new RequestStore();
  readonly calls = new CallStore();
}

/** `notes` are what the terminal says of the reading. */
export function toPageData(report: Report, store: PageStore, notes: string[]): PageData {
  const { findings, diagnosis, evidence } = report;
  const { verdict, servers, failures, snapshot } = findings;
  const lanes = new Lanes(report);
  const incidents = new PageIncidents(report, lanes);
  const tables = explainedTables(findings, store.requests.inferences);
  const { requests, totals, cuts } = chooseRequests(report, store.requests, { lanes, incidents, tables });
  const etcd = markEtcd(evidence, store.requests.etcdRecords.list(), lanes, findings.filtered > 0);
  const traffic = trafficOf(report, store.calls, incidents.all);
  const logged = evidence.logs.all.map(({ writer }) => evidence.extentOf(writer));
  const conditions = incidents.all.flatMap((incident) => incident.conditions);
  const etcdCut = `the ${formatCount(MOST_ETCD_MARKS)} longest of etcd's warnings and records`;
  return {
    verdict,
    calm: incidents.all.every(({ harm }) => harm === 'none') ? describeCalm(diagnosis.outlook, findings) : undefined,
    incidents: incidents.all,
    snapshot,
    logs: describeLogs(report),
    notes,
    caveats: caveatsOf(findings),
    tables,
    offsetMs: servers[0]?.offsetMs ?? diagnosis.outlook.offsetMs,
    extent: around([
      ...(servers.length > 0 ? [extentOf(servers)] : []),
      ...logged,
      ...conditions,
      ...(traffic?.covered ?? []),
      ...(etcd?.marks ?? []),
    ]),
    lanes: lanes.all,
    stalls: numberStalls(findings).map(({ key, title, stall }) => ({
      key,
      title,
      cause: formatCause(stall.cause),
      operations: stall.operations,
      ...periodFrom(stall),
    })),
    traffic,
    errors: failures.map(({ error }) => error),
    requests,
    totals,
    etcd,
    cuts: etcd?.cutMs === undefined ? cuts : [...cuts, `It has ${etcdCut}: all over ${formatMs(etcd.cutMs)}.`],
  };
}

function trafficOf({ evidence, aliases }: Report, store: CallStore, incidents: Period[]): Traffic | undefined {
  const calls = store.during(evidence.period);
  const traffic = calls && toTraffic(calls, incidents);
  return traffic && { ...traffic, senders: traffic.senders.map((name) => aliases.showCounted(traffic.by, name)) };
}

/** The servers' headings, and the names of the other logs, which a quiet page would otherwise not have. */
function describeLogs({ findings: { servers }, evidence: { logs }, aliases: { redactor } }: Report): string[] {
  const names = new Set(servers.map(({ name }) => name));
  const others = logs.all.map(({ writer }) => redactor.show('log', writer)).filter((writer) => !names.has(writer));
  const headings = headingsOf(servers.slice(0, MOST_LOGS));
  const rest = [...servers.slice(MOST_LOGS).map(({ name }) => name), ...others];
  if (rest.length === 0) return headings;
  return [...headings, `${headings.length > 0 ? 'Also read' : 'Read'}: ${listSome(rest, MOST_LOGS)}`];
}

function around(periods: Period[]): Period {
  const dated = periods.filter(({ first, last }) => first <= last);
  const extent = dated.length > 0 ? spanning(dated) : { first: 0, last: 0 };
  return widened(extent, Math.ceil((lengthOf(extent) + 1) * EXTENT_MARGIN));
}
