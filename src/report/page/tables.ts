import { formatCount } from '../../common/text.ts';
import type { Period } from '../../common/time.ts';
import type { Fact, Link, Row, Table } from './data.ts';
import { breakable, button, card, element, isNarrow, labelled, placeBar, withAttributes } from './dom.ts';
import type { Explorer } from './explorer.ts';
import { toHash } from './state.ts';
import { describeFact } from './wording.ts';

const OPEN_ROWS = { wide: 6, narrow: 3 };
const LONGEST_UNWRAPPED = 24;
/** It has nowhere to break. */
const LONG_WORD = /[^\s:/.@,_=-]{25}/;

/** It is called when a link has changed the list. */
export type OnFollow = (link: Link) => void;

export interface TableSettings {
  explorer: Explorer;
  onFollow: OnFollow;
  /** The time that its rows count, if that is not all. */
  during?: Period;
  isWhole?: boolean;
  onShowAll?(): void;
}

export function renderTables(explorer: Explorer, onFollow: OnFollow): HTMLElement {
  const cards = explorer.catalogue.data.tables.map((table) => {
    const parts = renderTable(withoutBlankColumns(table), { explorer, onFollow });
    return withAttributes(card('', table.heading, table.about, ...parts), { id: table.id, tabindex: '-1' });
  });
  return element('div.findings', ...cards);
}

export function renderTable({ columns, rows, omitted }: Table, settings: TableSettings): HTMLElement[] {
  const classOf = (index: number): string => (columns[index]?.isNumeric ? 'numeric' : '');
  const head = element('tr', ...columns.map(({ title }, index) => element<'th'>(`th.${classOf(index)}`, title)));
  const renderRow = ({ cells, links = [], note, share }: Row): HTMLElement => {
    const rendered = cells.map((text, index) => {
      const link = links[index];
      const content = link ? renderLink(link, text, index === 0, settings) : breakable(text);
      const cell = element<'td'>(`td.${classOf(index)}.${sizeOf(text)}`, content);
      // A narrow screen has no room for columns, so there each cell says what it is.
      return withAttributes(cell, { 'data-title': columns[index]?.title ?? '' });
    });
    if (note) rendered.at(-1)?.append(element('p.note', note));
    if (share !== undefined) rendered[0]?.append(element('span.track.share', placeBar(element('span.bar'), 0, share)));
    return element('tr', ...rendered);
  };

  const openRows = settings.isWhole ? rows.length : isNarrow() ? OPEN_ROWS.narrow : OPEN_ROWS.wide;
  const body = element('tbody', ...rows.slice(0, openRows).map(renderRow));
  const rest = omitted > 0 ? element('p.note', `and ${formatCount(omitted)} more, which report --json lists`) : '';
  const showAll = (): void => {
    const added = rows.slice(openRows).map(renderRow);
    body.append(...added);
    more.replaceWith(rest);
    (added[0]?.querySelector('a') ?? body.closest<HTMLElement>('[tabindex]'))?.focus();
    settings.onShowAll?.();
  };
  const more = button('link', showAll, `Show ${rows.length - openRows} more`);
  return [element('table', element('thead', head), body), ...(rows.length > openRows ? [more] : [])];
}

function renderLink(
  link: Link,
  text: string,
  canAdd: boolean,
  { explorer, onFollow, during }: TableSettings,
): HTMLElement {
  const anchor = withAttributes(element('a.link', breakable(text)), {
    href: toHash(explorer.targetOf(link.facts, during)),
  });
  anchor.addEventListener('click', (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    explorer.filter(explorer.targetOf(link.facts, during));
    onFollow(link);
  });
  const [fact, value] = Object.entries(link.facts)[0] as [Fact, string];
  if (!canAdd || fact === 'id') return anchor;
  const addToFilters = (): void => {
    explorer.setFact(fact, value);
    onFollow(link);
  };
  const label = `Add to the filters: ${describeFact(explorer.catalogue, fact, value)}`;
  return element('span.linked', anchor, labelled(button('add', addToFilters, '+'), label));
}

function withoutBlankColumns(table: Table): Table {
  const isFilled = table.columns.map((_, index) => table.rows.some(({ cells }) => sizeOf(cells[index]) !== 'blank'));
  const filledOf = <T>(list: T[]): T[] => list.filter((_, index) => isFilled[index]);
  const rows = table.rows.map((row) => ({ ...row, cells: filledOf(row.cells), links: filledOf(row.links ?? []) }));
  return { ...table, columns: filledOf(table.columns), rows };
}

function sizeOf(text = ''): 'blank' | 'short' | 'long' | '' {
  if (text === '' || text === '-') return 'blank';
  if (text.length <= LONGEST_UNWRAPPED) return 'short';
  return LONG_WORD.test(text) ? 'long' : '';
}
