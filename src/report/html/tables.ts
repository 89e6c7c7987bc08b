// The report's tables, each with what a terminal has no room to say of it.

import { formatMs } from '../../common/time.ts';
import type { Inference } from '../../evidence/causes.ts';
import { nameOfCause } from '../../evidence/time-shares.ts';
import type { Findings } from '../../model/findings.ts';
import type { PageTable, Row } from '../page/data.ts';
import { basisOf } from '../shares.ts';
import { tabulate } from '../tables.ts';
import { said } from '../wording/phrases.ts';

const MOST_ROWS = 50;
const OF_SLOWDOWNS = 'Slow counts its requests, and Waited adds up their times.';
const OF_WAITS = 'Slow counts its slow requests, Waited adds up their times, and Worst is the longest.';

/** By a table's id. */
function explanationsOf({ time, freezes }: Findings): Record<string, [heading: string, ...about: (string | false)[]]> {
  const webhookMs = time.find(({ name }) => name === nameOfCause('webhook'))?.ms;
  return {
    load: ['Sustained load', 'Slow requests that keep overlapping for a long time.', OF_SLOWDOWNS],
    stalls: [
      'Stalls, worst first',
      'A stall is slow requests that overlap in time.',
      OF_SLOWDOWNS,
      'Many that finish together were waiting for one thing.',
    ],
    time: [
      'Where the time went',
      'The time of all slow requests, added up by what each was doing.',
      freezes.length > 0 && 'Whatever a request was doing while its server stood still only looks slow.',
    ],
    users: ['Users that were hit', 'By the audit log.', OF_WAITS, '429s and 5xx count the quick ones too.'],
    clients: ['Programs that were hit', 'By the user agent.', OF_WAITS, 'Leases has its slow renewals.'],
    webhooks: [
      'Calls to webhooks',
      'Only those that a Trace block names. Requests counts the slow requests that made one.',
      webhookMs !== undefined &&
        `Total adds up the calls, and so differs from the ${formatMs(webhookMs)} that slow requests waited for webhooks. That has calls side by side once, and the time that an audit log measures without naming the webhook.`,
    ],
    'webhook-failures': [
      'Webhooks that failed',
      "Calls that got no good answer. The webhook's failure policy lets such a request through, or refuses it.",
    ],
    failures: ['Errors of slow requests', 'A row for each error. First is where its first request is logged.'],
    slowest: ['The slowest requests', "Trace is the number of a request's block, and Where its file and line."],
  };
}

/** `inferences` are by the name of a share of the time. */
export function explainedTables(findings: Findings, inferences: Map<string, Set<Inference>>): PageTable[] {
  const explanations = explanationsOf(findings);
  const withGrounds = (row: Row): Row => {
    const share = findings.time.find(({ name }) => name === row.cells[0]);
    return share ? { ...row, cells: row.cells.with(-1, basisOf(share, [...(inferences.get(share.name) ?? [])])) } : row;
  };
  return tabulate(findings, 'page', () => MOST_ROWS).map((table) => {
    const [heading = '', ...about] = explanations[table.id] ?? [];
    const rows = table.id === 'time' ? table.rows.map(withGrounds) : table.rows;
    return { ...table, rows, heading, about: said(about).join(' ') };
  });
}
