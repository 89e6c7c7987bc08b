import { formatCount } from '../../common/text.ts';
import { FACTS } from './data.ts';
import { breakable, button, checkbox, element, fill, labelled, select, withAttributes } from './dom.ts';
import type { Explorer } from './explorer.ts';
import { remarksOn } from './remarks.ts';
import { NO_FILTERS } from './state.ts';
import { countOfKind, describeFact } from './wording.ts';

/** `onLeave` is called when the reader goes on from the search box to the list. */
export function createFilterBar(explorer: Explorer, onLeave: () => void): HTMLElement {
  const { cuts } = explorer.catalogue.data;
  const search = createSearchBox(explorer, onLeave);
  const onlyFailed = checkbox((isChecked) => explorer.setFact('failed', isChecked ? 'yes' : undefined));
  const orders: [string, string][] = [
    ['duration', 'Slowest first'],
    ['time', 'In time order'],
  ];
  const order = select('Order', orders, (value) => explorer.change({ isInTimeOrder: value === 'time' }));
  const isExact = checkbox((isChecked) => explorer.change({ isExact: isChecked }));
  const count = withAttributes(element('strong'), { role: 'status' });
  const chips = element('span.chips');

  explorer.watch(
    () => [explorer.listing, explorer.state.isExact],
    () => {
      const { state } = explorer;
      if (search.value !== state.search) search.value = state.search;
      onlyFailed.checked = state.facts.failed !== undefined;
      order.value = state.isInTimeOrder ? 'time' : 'duration';
      isExact.checked = state.isExact;
      fill(count, describeCount(explorer));
      fill(chips, ...renderChips(explorer), ...renderRemarks(explorer));
    },
  );
  return element(
    'div.filters',
    element(
      'div.controls',
      search,
      element('label', onlyFailed, 'Failed only'),
      order,
      element('label', isExact, 'Exact ms'),
    ),
    withAttributes(element('div.controls', count, chips), { tabindex: '-1' }),
    cuts.length > 0 && element('p.cut', cuts.join(' ')),
  );
}

function createSearchBox(explorer: Explorer, onLeave: () => void): HTMLInputElement {
  const box = withAttributes(element('input'), {
    type: 'search',
    placeholder: 'Search ( / ): a word, Trace[123], an audit id, 5xx, namespace:shop, 03:30:04',
    'aria-label': 'Search requests',
    spellcheck: 'false',
    autocapitalize: 'none',
  });
  box.addEventListener('input', () => explorer.search(box.value));
  box.addEventListener('keydown', (event) => {
    if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
    event.preventDefault();
    onLeave();
  });
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === box) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
  return box;
}

function describeCount({ catalogue, listing }: Explorer): string {
  const { requests } = listing;
  const kinds = new Set(requests.map(({ facts }) => facts.kind));
  if (kinds.size > 1) return `${formatCount(requests.length)} found`;
  const [kind] = kinds;
  const total = catalogue.data.totals[kind ?? 'request'];
  return `${formatCount(requests.length)} of ${countOfKind(total, kind ?? (catalogue.isEtcdAlone ? 'etcd' : undefined))}`;
}

function renderChips(explorer: Explorer): HTMLElement[] {
  const { catalogue, state } = explorer;
  const chip = (text: string, remove: () => void): HTMLElement =>
    labelled(button('chip', remove, breakable(text), '×'), `Remove the filter ${text}`);
  const chips = FACTS.flatMap((fact) => {
    const value = state.facts[fact];
    return value === undefined
      ? []
      : chip(describeFact(catalogue, fact, value), () => explorer.setFact(fact, undefined));
  });
  if (state.during) {
    const [from, to] = [state.during.first, state.during.last].map(catalogue.clock);
    chips.push(chip(`${from} to ${to}`, () => explorer.filter({ during: undefined })));
  }
  if (state.search.trim()) chips.push(chip(`"${state.search.trim()}"`, () => explorer.filter({ search: '' })));
  return chips.length > 1 ? [...chips, button('link', () => explorer.filter(NO_FILTERS), 'Clear all')] : chips;
}

function renderRemarks(explorer: Explorer): HTMLElement[] {
  const { catalogue, listing, state } = explorer;
  const remarks = remarksOn(listing, state, catalogue).map((remark) => element('span.remark', remark));
  const others = listing.unlisted.map(([kind, count]) =>
    button('link', () => explorer.setFact('kind', kind), countOfKind(count, kind)),
  );
  return others.length > 0 ? [...remarks, element('span.note.others', 'Not counted:', ...others)] : remarks;
}
