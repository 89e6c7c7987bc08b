import { printable } from '../../common/text.ts';
import type { PageData } from './data.ts';
import { element, isNarrow, withAttributes } from './dom.ts';
import { Explorer } from './explorer.ts';
import { createFilterBar } from './filter-bar.ts';
import { createRequestDetail } from './request-detail.ts';
import { createRequestList } from './request-list.ts';
import { renderTables } from './tables.ts';
import { createTimeline } from './timeline/timeline.ts';
import { renderVerdict } from './verdict.ts';

const data: PageData = JSON.parse(document.getElementById('data')?.textContent ?? '');
const explorer = new Explorer(data);
const hasAnything = data.requests.length > 0 || data.freezes.length > 0 || Boolean(data.etcd?.marks.length);

const filters = createFilterBar(explorer, () => list.focus());
const timeline = createTimeline(explorer, revealRequest);
const list = createRequestList(explorer, revealRequest);
const detail = createRequestDetail(explorer, () => goTo(list));
const parts = data.requests.length > 0 ? [filters, timeline, element('div.panes', list, detail)] : [timeline];
const card = element('section.card.explorer', ...parts);
const tables = renderTables(explorer, ({ fact }) => {
  card.scrollIntoView();
  list.focus({ preventScroll: true });
  if (fact === 'id') revealRequest();
});

function goTo(pane: HTMLElement): void {
  pane.scrollIntoView();
  pane.focus({ preventScroll: true });
}

function revealRequest(): void {
  if (isNarrow()) goTo(detail);
  else detail.scrollIntoView({ block: 'nearest' });
}

function revealLinkedRequest(): void {
  if (explorer.state.trace !== undefined) revealRequest();
}

document.title = printable(`klogtrace: ${data.verdict}`);
document.body.append(
  element(
    'main',
    renderVerdict(data),
    hasAnything && withAttributes(card, { 'aria-label': 'Explorer' }),
    tables,
    element('footer.note', data.caveats.join(' ')),
  ),
);
explorer.watch(
  () => [explorer.listing],
  () => explorer.listing.foundBy === 'id' && card.scrollIntoView(),
);
revealLinkedRequest();
addEventListener('hashchange', revealLinkedRequest);
