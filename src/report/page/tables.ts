import { formatCount } from '../../common/text.ts';
import type { Link, Row, Table } from './data.ts';
import { button, element, isNarrow, labelled, placeBar, withAttributes } from './dom.ts';
import type { Explorer } from './explorer.ts';
import { toHash } from './state.ts';
import { describeFact } from './wording.ts';

const OPEN_ROWS = { wide: 6, narrow: 3 };
const LONGEST_UNWRAPPED = 24;
const LONG_WORD = /\S{25}/;

type RenderLink = (link: Link, text: string) => HTMLElement;

/** `onFollow` is called when a link has changed the list. */
export function renderTables(explorer: Explorer, onFollow: (link: Link) => void): HTMLElement {
  const renderLink: RenderLink = (link, text) => {
    const target = explorer.targetOf(link);
    const anchor = withAttributes(element('a.link', text), { href: toHash(target) });
    anchor.addEventListener('click', (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      explorer.filter(target);
      onFollow(link);
    });
    if (link.fact === 'id') return anchor;
    const addToFilters = (): void => {
      explorer.setFact(link.fact, link.value);
      onFollow(link);
    };
    const label = `Add to the filters: ${describeFact(explorer.catalogue, link.fact, link.value)}`;
    return element('span.linked', anchor, labelled(button('add', addToFilters, '+'), label));
  };
  const cards = explorer.catalogue.data.tables.map((table) => renderTable(table, renderLink));
  return withAttributes(element('section.findings', ...cards), { 'aria-label': 'Findings' });
}

function renderTable(table: Table, renderLink: RenderLink): HTMLElement {
  const { id, columns, rows, omitted } = withoutBlankColumns(table);
  const classOf = (index: number): string => (columns[index]?.isNumeric ? 'numeric' : '');
  const head = element('tr', ...columns.map(({ title }, index) => element<'th'>(`th.${classOf(index)}`, title)));
  const renderRow = ({ cells, link, note, share }: Row): HTMLElement => {
    const rendered = cells.map((text, index) => {
      const content = index === 0 && link ? renderLink(link, text) : text;
      const cell = element<'td'>(`td.${classOf(index)}.${sizeOf(text)}`, content);
      // A narrow screen has no room for columns, so there each cell says what it is.
      return withAttributes(cell, { 'data-title': columns[index]?.title ?? '' });
    });
    if (note) rendered.at(-1)?.append(element('p.note', note));
    if (share !== undefined) rendered[0]?.append(element('span.track.share', placeBar(element('span.bar'), 0, share)));
    return element('tr', ...rendered);
  };

  const openRows = isNarrow() ? OPEN_ROWS.narrow : OPEN_ROWS.wide;
  const body = element('tbody', ...rows.slice(0, openRows).map(renderRow));
  const rest = omitted > 0 ? element('p.note', `and ${formatCount(omitted)} more, which report --json lists`) : '';
  const showAll = (): void => {
    const added = rows.slice(openRows).map(renderRow);
    body.append(...added);
    more.replaceWith(rest);
    (added[0]?.querySelector('a') ?? card).focus();
  };
  const more = button('link', showAll, `Show ${rows.length - openRows} more`);
  const card = element('div.card', element('table', element('thead', head), body), rows.length > openRows && more);
  return withAttributes(card, { id, tabindex: '-1' });
}

function withoutBlankColumns(table: Table): Table {
  const isFilled = table.columns.map((_, index) => table.rows.some(({ cells }) => sizeOf(cells[index]) !== 'blank'));
  const filledOf = <T>(list: T[]): T[] => list.filter((_, index) => isFilled[index]);
  const rows = table.rows.map((row) => ({ ...row, cells: filledOf(row.cells) }));
  return { ...table, columns: filledOf(table.columns), rows };
}

function sizeOf(text = ''): 'blank' | 'short' | 'long' | '' {
  if (text === '' || text === '-') return 'blank';
  if (text.length <= LONGEST_UNWRAPPED) return 'short';
  return LONG_WORD.test(text) ? 'long' : '';
}
