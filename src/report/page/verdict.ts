import type { PageData, Row, Table } from './data.ts';
import { button, element, placeBar, withAttributes } from './dom.ts';

const OPEN_ROWS = 6;

export function renderVerdict({ servers, verdict, evidence, next }: PageData): HTMLElement {
  return element(
    'header',
    element('p.brand', 'klogtrace report'),
    element('h1', verdict),
    element('ul', ...evidence.map((line) => element('li', line))),
    next.length > 0 && element('p.next', element('strong', 'Next: '), next.join(' ')),
    element('div.servers', ...servers.map((server) => element('p', server))),
  );
}

export function renderTables(tables: Table[], onChoose: (row: Row) => void): HTMLElement {
  const cards = tables.map((table) => renderTable(table, onChoose));
  return withAttributes(element('section.findings', ...cards), { 'aria-label': 'Findings' });
}

function renderTable({ id, columns, rows, omitted }: Table, onChoose: (row: Row) => void): HTMLElement {
  const classOf = (index: number): string => (columns[index]?.isNumeric ? 'numeric' : '');
  const head = element('tr', ...columns.map(({ title }, index) => element<'th'>(`th.${classOf(index)}`, title)));
  const renderRow = (row: Row): HTMLElement => {
    const leadsOn = row.stall !== undefined || row.search !== undefined || row.block !== undefined;
    const cells = row.cells.map((text, index) => {
      const label = row.stall === undefined ? text : `Stall ${text}`;
      const content = index === 0 && leadsOn ? button('link', () => onChoose(row), label) : text;
      return element<'td'>(`td.${classOf(index)}`, content);
    });
    if (row.note) cells.at(-1)?.append(element('p.note', row.note));
    if (row.share !== undefined)
      cells[0]?.append(element('span.track.share', placeBar(element('span.bar'), 0, row.share)));
    return element('tr', ...cells);
  };
  const body = element('tbody', ...rows.slice(0, OPEN_ROWS).map(renderRow));
  const rest = omitted > 0 ? element('p.note', `and ${omitted} more, which report --json lists`) : '';
  const showAll = (): void => {
    body.append(...rows.slice(OPEN_ROWS).map(renderRow));
    more.replaceWith(rest);
  };
  const more = button('link', showAll, `Show ${rows.length - OPEN_ROWS} more`);
  const card = element('div.card', element('table', element('thead', head), body), rows.length > OPEN_ROWS && more);
  return withAttributes(card, { id });
}
