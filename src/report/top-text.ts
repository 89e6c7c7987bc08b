import { sum } from '../common/collections.ts';
import { counted, formatCount } from '../common/text.ts';
import { formatMs } from '../common/time.ts';
import type { SloRow, Top } from '../model/traffic.ts';
import { columnsOf } from './format.ts';
import type { Row } from './page/data.ts';
import { joinParagraphs, renderTable, wrap } from './terminal.ts';
import { FIGURES, figuresOf } from './traffic-row.ts';

const USUAL_ROWS = 20;
const MOST_MISSES = 10;

export function renderTop({ by, covers, notes, rows, slo }: Top, width: number, mostRows = USUAL_ROWS): string {
  const [heading = '', ...caveats] = notes;
  const table = (titles: string[], all: Row[], most: number): string[] =>
    renderTable(
      { id: 'traffic', columns: columnsOf(titles), rows: all.slice(0, most), omitted: Math.max(0, all.length - most) },
      width,
    );
  const traffic = rows.map((row) => ({ cells: [...by.map((key) => String(row[key] || '-')), ...figuresOf(row)] }));
  const misses = slo.filter(({ isMet }) => !isMet);
  const legend = covers && rows.length > 0 ? [`Each bar is ${formatMs(covers.stepMs)}, to its own row's scale.`] : [];
  return joinParagraphs([
    wrap(heading, width, ''),
    rows.length > 0 ? table([...by, ...FIGURES], traffic, mostRows) : [],
    slo.length > 0 ? wrap(describeSlo(slo, misses), width, '') : [],
    misses.length > 0
      ? table(['Call', 'Scope', '>p99', '>Limit', '>Over it', '>Requests'], misses.map(missRow), MOST_MISSES)
      : [],
    covers ? wrap([...legend, ...caveats].join(' '), width, '') : [],
  ]);
}

function describeSlo(slo: SloRow[], misses: SloRow[]): string {
  const all = counted(slo.length, 'sort');
  if (misses.length > 0) return `Kubernetes' latency SLO is missed by ${formatCount(misses.length)} of ${all} of call:`;
  const requests = sum(slo, (row) => row.requests);
  return `Kubernetes' latency SLO is met, on ${counted(requests, 'request')} in ${all} of call.`;
}

function missRow({ verb, resource, subresource, scope, p99Ms, limitMs, overLimit, requests }: SloRow): Row {
  return {
    cells: [
      `${verb} ${resource}${subresource ? `/${subresource}` : ''}`,
      scope,
      formatMs(p99Ms),
      formatMs(limitMs),
      formatCount(overLimit),
      formatCount(requests),
    ],
  };
}
