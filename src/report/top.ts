// What `top` says beside its figures: what they cover, and what they leave out.

import { counted, formatCount } from '../common/text.ts';
import { MOST_ROWS } from '../evidence/top/rows.ts';
import type { Figures, Usual } from '../evidence/top/table.ts';
import type { CountedTraffic } from '../evidence/top/tables.ts';
import { SCHEMA_VERSION } from '../model/findings.ts';
import type { Top, TrafficKey } from '../model/traffic.ts';
import { askForRequests } from './advice.ts';
import { listInWords } from './format.ts';
import { said, when } from './wording/phrases.ts';

const LACKS: Record<Usual, string> = {
  reads: 'no read',
  watches: 'no watch',
  writes: 'no write',
  leases: 'no request for a lease',
  nodes: 'no request of a node',
};

export function topOf(traffic: CountedTraffic, askedBy: TrafficKey[] = []): Top {
  const { figures, audited, logged } = traffic;
  if (figures) {
    const { by, covers, rows, slo } = figures;
    return { schemaVersion: SCHEMA_VERSION, by, covers, notes: notesOn(figures, traffic), rows, slo };
  }
  const note =
    audited + logged > 0
      ? `None of the ${counted(audited || logged, 'request')} in these logs lies between --since and --until.`
      : `These logs have no audit event and no httplog line, and only those show every request. ${askForRequests(traffic.platform)}`;
  return {
    schemaVersion: SCHEMA_VERSION,
    by: askedBy.length > 0 ? askedBy : ['user'],
    notes: [note],
    rows: [],
    slo: [],
  };
}

/** The first says what is counted. */
function notesOn(figures: Figures, { logged, clock }: CountedTraffic): string[] {
  const { covers, lacks, untimed, filtered } = figures;
  const isAudit = covers.source === 'audit';
  const all = counted(covers.requests + filtered, 'request');
  const count = filtered > 0 ? `${formatCount(covers.requests)} of ${all} pass the filters,` : all;
  const period = { first: Date.parse(covers.start), last: Date.parse(covers.end) };
  const lacking = lacks.length > 0 ? `, and this log has ${listInWords(lacks.map((usual) => LACKS[usual]))}` : '';
  return said([
    `${count} in ${isAudit ? 'the audit log' : 'httplog lines'}, ${when(period, clock)}.`,
    isAudit
      ? `An audit policy can leave out users, verbs and resources${lacking}.`
      : 'httplog lines name no user. The audit log does.',
    isAudit &&
      logged > 0 &&
      `The ${counted(logged, 'httplog line')} beside it are not counted, since most would count twice. To see those, give the API server's log alone.`,
    untimed > 0 &&
      `The log gives no duration for ${counted(untimed, 'request')}, so their rows have no p50 or p99, and no SLO.`,
    !covers.isExact &&
      `There are over ${formatCount(MOST_ROWS)} rows. The quietest are counted as "other", and so may be some requests of the rest.`,
  ]);
}
