import { groupBy, sum } from '../common/collections.ts';
import { type Position, placeOf } from '../common/problem.ts';
import { commonDirectory, counted, formatCount } from '../common/text.ts';
import { formatMs } from '../common/time.ts';
import { UNEXPLAINED } from '../evidence/time-shares.ts';
import type { ClientFinding, Findings, UserFinding, WebhookFailure, WebhookFinding } from '../model/findings.ts';
import { clockFor, columnsOf, formatShare, listCounts, listSome } from './format.ts';
import type { Chosen, Link, Row, Table } from './page/data.ts';
import { extentOf } from './scope.ts';
import { basisOf } from './shares.ts';
import { type NumberedStall, numberStalls, STALL_COLUMNS, stallRow } from './stall-table.ts';

/** The findings as words. */
export function tabulate(findings: Findings, medium: 'terminal' | 'page', mostRows: (id: string) => number): Table[] {
  const { time, clients, users, webhooks, webhookFailures, failures, slowest, servers } = findings;
  const isPage = medium === 'page';
  const { first, last } = extentOf(servers);
  const clock = clockFor(first, last, servers[0]?.offsetMs ?? 0);
  const table = <T>(id: string, titles: string[], list: T[], toRow: (entry: T, index: number) => Row): Table => ({
    id,
    columns: columnsOf(titles),
    rows: list.slice(0, mostRows(id)).map(toRow),
    omitted: id === 'slowest' ? 0 : Math.max(0, list.length - mostRows(id)),
  });
  const ranked = numberStalls(findings);
  const stallTable = (id: string, title: string, isLoad: boolean): Table => {
    const all = ranked.filter((numbered) => numbered.isLoad === isLoad);
    // The terminal's few rows read best in the order in which they happened.
    const worst = all.slice(0, mostRows(id)).sort((a, b) => (isPage ? 0 : a.number - b.number));
    const toRow = (numbered: NumberedStall): Row =>
      stallRow(numbered, isPage ? numbered.title : String(numbered.number), findings, clock);
    return { ...table(id, [title, ...STALL_COLUMNS], worst, toRow), omitted: all.length - worst.length };
  };

  // The heading has the whole paths.
  const directory = commonDirectory([...slowest, ...failures.map(({ example }) => example)].map(({ file }) => file));
  const where = (block: Position): string => placeOf(block).slice(directory.length);
  const isAnyExplained = time.some(({ name }) => name !== UNEXPLAINED);
  const visibleTime = isAnyExplained ? time.filter(({ share, name }) => share >= 0.005 || name === UNEXPLAINED) : [];
  const timeTable = table(
    'time',
    ['Where slow requests waited', '>Total', '>Share', 'Basis'],
    visibleTime,
    (entry) => ({
      cells: [entry.name, formatMs(entry.ms), formatShare(entry.share), basisOf(entry)],
      share: entry.share,
    }),
  );
  const slowdowns = [stallTable('load', 'Load', true), stallTable('stalls', 'Stall', false)];
  return [
    ...(isPage ? [...slowdowns, timeTable] : [timeTable, ...slowdowns]),
    table('users', ['User', '>Slow', '>Waited', '>Worst', '>429s', '>5xx'], users, userRow),
    table('clients', ['Client', '>Slow', '>Waited', '>Worst', 'Leases'], clients, clientRow),
    table('webhooks', ['Webhook', '>Requests', '>Calls', '>Slow calls', '>Total', '>Worst', ''], webhooks, webhookRow),
    table('webhook-failures', ['Failing webhook', 'Requests', 'Why'], webhookFailures, (failure) => ({
      cells: [failure.webhook, howItFailed(failure, findings), listCounts(failure.reasons)],
    })),
    table(
      'failures',
      ['Slow and failed', '>Count', 'First', 'Error'],
      failures,
      ({ example, count, what, error }, index) => ({
        cells: [
          count > 1
            ? listSome(
                what.map(({ name }) => name),
                2,
              )
            : example.name,
          String(count),
          where(example),
          error,
        ],
        links: [linkTo({ error: String(index + 1) }, count)],
      }),
    ),
    table('slowest', ['Slowest', '>Took', 'Start', 'Client', 'Trace', 'Where'], slowest, (block) => {
      const { name, durationMs, start, client = '', number, traceId } = block;
      const cells = [name, formatMs(durationMs), clock(start), client, number, where(block)];
      return { cells, links: [linkTo({ id: traceId }, 1)] };
    }),
  ].filter(({ rows }) => rows.length > 0);
}

function userRow({ name, operations, waitedMs, worstMs, throttled, serverErrors }: UserFinding): Row {
  const waits = operations > 0 ? [waitedMs, worstMs].map(formatMs) : ['-', '-'];
  const cells = [name, String(operations), ...waits, formatCount(throttled), formatCount(serverErrors)];
  // Users past a bound are lumped together, and no request goes by that name.
  if (name === 'others') return { cells };
  const failures = Object.entries({ 429: throttled, '5xx': serverErrors }).map(([status, count]) =>
    linkTo({ user: name, status }, count),
  );
  return {
    cells,
    links: [linkTo({ user: name, speed: 'slow' }, operations), undefined, undefined, undefined, ...failures],
  };
}

function clientRow({ name, operations, waitedMs, worstMs, leases }: ClientFinding): Row {
  const groups = [...groupBy(leases, (lease) => (lease.kind === 'lease' ? lease.name : lease.kind))].slice(0, 4);
  const counts = groups.map(([name, alike]) => ({ ...alike[0], name, count: sum(alike, ({ count }) => count) }));
  const cells = [name, String(operations), formatMs(waitedMs), formatMs(worstMs), listCounts(counts)];
  return { cells, links: [linkTo({ client: name, speed: 'slow' }, operations)] };
}

function webhookRow(finding: WebhookFinding): Row {
  const { webhook, operations, calls, slowCalls, estimatedCalls, totalMs, worstMs } = finding;
  const caveat = estimatedCalls > 0 ? `${counted(estimatedCalls, 'end')} estimated` : '';
  const cells = [webhook, ...[operations, calls, slowCalls].map(String), formatMs(totalMs), formatMs(worstMs), caveat];
  return { cells, links: [linkTo({ webhook }, operations)] };
}

function linkTo(facts: Chosen, count: number): Link | undefined {
  return count > 0 ? { facts, count } : undefined;
}

function howItFailed({ failedOpen, failedClosed, duringStalls }: WebhookFailure, { stalls }: Findings): string {
  const modes = [
    failedOpen > 0 && `${formatCount(failedOpen)} let through`,
    failedClosed > 0 && `${formatCount(failedClosed)} refused`,
  ];
  const when = stalls.length > 0 && (duringStalls > 0 ? `${duringStalls} in stalls` : 'outside every stall');
  return [...modes, when].filter(Boolean).join(', ');
}
