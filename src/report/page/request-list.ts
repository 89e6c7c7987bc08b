import { clamp } from '../../common/time.ts';
import type { PageRequest } from './data.ts';
import { element, fill, keepingEnd, withAttributes } from './dom.ts';
import type { Explorer } from './explorer.ts';
import { briefNameOf, formatDuration } from './wording.ts';

const ROW_HEIGHT = 48;
/** A long list has rows only for the stretch of this many that is in sight, and for the one on either side. */
const STRETCH_ROWS = 80;
const MOVES = new Map(
  Object.entries({ ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }),
);

/** `onPick` is called after a click or Enter, when the reader wants to see the open request. */
export function createRequestList(explorer: Explorer, onPick: () => void): HTMLElement {
  const rows = element('div.rows');
  const list = withAttributes(element('div.requests', rows), {
    role: 'listbox',
    tabindex: '0',
    'aria-label': 'Requests',
  });
  list.style.setProperty('--row-height', `${ROW_HEIGHT}px`);
  const openIndex = (): number =>
    explorer.chosenRequest ? explorer.listing.requests.indexOf(explorer.chosenRequest) : -1;
  const stretchInSight = (): number => Math.floor(list.scrollTop / ROW_HEIGHT / STRETCH_ROWS);
  let stretch = 0;

  function renderRows(): void {
    const { requests } = explorer.listing;
    stretch = stretchInSight();
    const from = Math.max(0, (stretch - 1) * STRETCH_ROWS);
    const near = requests.slice(from, (stretch + 2) * STRETCH_ROWS);
    rows.style.paddingTop = `${from * ROW_HEIGHT}px`;
    fill(rows, ...near.map((request, place) => renderOption(request, from + place)));
    markOpen();
  }

  function renderOption(request: PageRequest, index: number): HTMLElement {
    const row = renderRow(explorer, request);
    row.addEventListener('click', () => {
      explorer.open(request);
      onPick();
    });
    const place = { 'aria-posinset': String(index + 1), 'aria-setsize': String(explorer.listing.requests.length) };
    return withAttributes(row, { role: 'option', id: `request-${index}`, 'aria-selected': 'false', ...place });
  }

  function markOpen(): void {
    const id = `request-${openIndex()}`;
    for (const row of rows.children) row.ariaSelected = String(row.id === id);
    list.setAttribute('aria-activedescendant', id);
  }

  // scrollIntoView would move the page as well.
  function scrollToOpen(): void {
    const top = openIndex() * ROW_HEIGHT;
    if (top >= 0) list.scrollTop = clamp(list.scrollTop, top + ROW_HEIGHT - list.clientHeight, top);
  }

  list.addEventListener('scroll', () => stretch !== stretchInSight() && renderRows());
  list.addEventListener('keydown', (event) => {
    const { requests } = explorer.listing;
    if (event.key === 'Enter') {
      if (explorer.state.isClosed) explorer.change({ isClosed: false });
      onPick();
    }
    const move = MOVES.get(event.key);
    const request = move && requests[clamp(openIndex() + move, 0, requests.length - 1)];
    if (!request) return;
    event.preventDefault();
    explorer.open(request, 'browsing');
  });
  explorer.watch(
    () => [explorer.listing, explorer.state.isExact],
    () => {
      rows.style.height = `${explorer.listing.requests.length * ROW_HEIGHT}px`;
      list.classList.toggle('exact', explorer.state.isExact);
      scrollToOpen();
      renderRows();
    },
  );
  explorer.watch(
    () => [explorer.chosenRequest],
    () => {
      scrollToOpen();
      markOpen();
    },
  );
  // It has no height until it is in the page.
  new ResizeObserver(scrollToOpen).observe(list);
  return list;
}

function renderRow({ catalogue, state }: Explorer, request: PageRequest): HTMLElement {
  const { name, start, durationMs, facts } = request;
  const [action, ...target] = name.split(' ');
  return element(
    'div.request',
    element('span.took', formatDuration(durationMs, state.isExact)),
    element('span.name', `${action} `, keepingEnd(target.join(' '))),
    renderBadges(request),
    element('span.note', `${catalogue.clock(start)}  `, keepingEnd(briefNameOf(facts.user ?? facts.client ?? ''))),
  );
}

export function renderBadges({ facts, isRoutineError, incomplete }: PageRequest): HTMLElement {
  const failure = isRoutineError
    ? element('span.badge', facts.status ?? 'routine error')
    : element('span.badge.failed', ['failed', facts.status].filter(Boolean).join(' '));
  return element('span.badges', facts.failed && failure, incomplete && element('span.badge', 'incomplete'));
}
