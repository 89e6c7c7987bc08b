import { clamp, formatMs } from '../../common/time.ts';
import { formatClock } from '../../diagnose/format.ts';
import type { PageRequest } from './data.ts';
import { element, withAttributes } from './dom.ts';

/** Rows are made this many at a time, as scrolling reaches them. */
const PAGE_ROWS = 100;
const MOVES = new Map(
  Object.entries({ ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }),
);

export interface RequestList {
  element: HTMLElement;
  show(requests: PageRequest[], selected: PageRequest | undefined): void;
}

export function createRequestList(offsetMs: number, onSelect: (request: PageRequest) => void): RequestList {
  const list = withAttributes(element('div.requests'), { role: 'listbox', tabindex: '0', 'aria-label': 'Requests' });
  let requests: PageRequest[] = [];
  let selectedIndex = -1;

  function extendTo(count: number): void {
    const from = list.children.length;
    const added = requests.slice(from, Math.max(from, count));
    list.append(...added.map((request, index) => renderRow(request, from + index)));
  }

  function renderRow(request: PageRequest, index: number): HTMLElement {
    const { name, client, start, durationMs, hasFailed, incomplete, isLongByDesign } = request;
    const row = element(
      'div.request',
      element('span.took', formatMs(durationMs)),
      element('span.name', name),
      element(
        'span.badges',
        hasFailed && element('span.badge.failed', 'failed'),
        incomplete && element('span.badge', 'incomplete'),
        isLongByDesign && element('span.badge', 'long by design'),
      ),
      element('span.note', [formatClock(start, offsetMs), client].filter(Boolean).join('  ')),
    );
    row.addEventListener('click', () => onSelect(request));
    return withAttributes(row, { role: 'option', id: `request-${index}`, 'aria-selected': 'false' });
  }

  list.addEventListener('scroll', () => {
    if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) extendTo(list.children.length + PAGE_ROWS);
  });
  list.addEventListener('keydown', (event) => {
    const move = MOVES.get(event.key);
    const request = move && requests[clamp(selectedIndex + move, 0, requests.length - 1)];
    if (!request) return;
    event.preventDefault();
    onSelect(request);
  });

  return {
    element: list,
    show(matching, selected) {
      list.children[selectedIndex]?.setAttribute('aria-selected', 'false');
      if (matching !== requests) list.replaceChildren();
      requests = matching;
      selectedIndex = selected ? requests.indexOf(selected) : -1;
      extendTo(selectedIndex + PAGE_ROWS);
      const row = list.children[selectedIndex];
      list.setAttribute('aria-activedescendant', row?.id ?? '');
      if (!(row instanceof HTMLElement)) return;
      row.setAttribute('aria-selected', 'true');
      // scrollIntoView would move the page as well.
      list.scrollTop = clamp(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop);
    },
  };
}
