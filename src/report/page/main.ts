import { printable } from '../../common/text.ts';
import { inRows } from './columns.ts';
import type { PageData } from './data.ts';
import { card, element, isNarrow } from './dom.ts';
import { createEvidence } from './evidence.ts';
import { Explorer } from './explorer.ts';
import { createFilterBar } from './filter-bar.ts';
import { renderLogs } from './logs.ts';
import { createRequestDetail } from './request-detail.ts';
import { createRequestList } from './request-list.ts';
import { createSendersTable } from './senders-table.ts';
import { renderStory } from './story.ts';
import { type OnFollow, renderTables } from './tables.ts';
import { createTimeline } from './timeline/timeline.ts';

const ABOUT_REQUESTS =
  'Those that were slow, and those that failed with a 5xx, 429 or 401. The others, and quick health probes, are only counted in the traffic.';
const ABOUT_RECORDS =
  "These logs have no slow request of an API server. These are etcd's own, which it logs from 100ms.";

unpack(document.getElementById('data')?.textContent ?? '').then(render, (error) => {
  document.body.append(`This report cannot be opened: the file is cut or damaged, or the browser too old. ${error}`);
});

async function unpack(base64: string): Promise<PageData> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  return inRows(await new Response(json).json());
}

function render(data: PageData): void {
  const explorer = new Explorer(data);
  const hasRequests = data.requests.length > 0;
  const hasTimeline = hasRequests || data.incidents.length > 0 || data.traffic || Boolean(data.etcd?.marks.length);

  const goTo = (pane: HTMLElement): void => {
    pane.scrollIntoView();
    pane.focus({ preventScroll: true });
  };
  const revealRequest = (): void => (isNarrow() ? goTo(detail) : detail.scrollIntoView({ block: 'nearest' }));
  const revealEvidence = (): void => evidence.scrollIntoView({ block: 'nearest' });
  const revealList: OnFollow = ({ facts }) => {
    requests.scrollIntoView();
    list.focus({ preventScroll: true });
    if (facts.id) revealRequest();
  };

  const timeline = createTimeline(explorer, { onRequest: revealRequest, onCondition: revealEvidence });
  const evidence = createEvidence(explorer);
  const list = createRequestList(explorer, revealRequest);
  const detail = createRequestDetail(explorer, () => (isNarrow() ? goTo(list) : list.focus({ preventScroll: true })));
  const filters = createFilterBar(explorer, () => list.focus());
  const about = explorer.catalogue.isEtcdAlone ? ABOUT_RECORDS : ABOUT_REQUESTS;
  const requests = card('explorer', 'Requests', about, filters, element('div.panes', list, detail));
  const story = renderStory(explorer, () => {
    timeline.scrollIntoView();
    revealEvidence();
    evidence.focus({ preventScroll: true });
  });

  document.title = printable(`klogtrace: ${data.verdict}`);
  document.body.append(
    element(
      'main',
      story,
      hasTimeline ? timeline : undefined,
      evidence,
      hasRequests && requests,
      data.traffic && createSendersTable(explorer, data.traffic, revealList),
      renderTables(explorer, revealList),
      renderLogs(data),
    ),
  );
  explorer.watch(
    () => [explorer.listing],
    () => explorer.listing.foundBy === 'id' && requests.scrollIntoView(),
  );
  const revealWhatIsLinked = (): void => {
    if (explorer.state.trace !== undefined) revealRequest();
    else if (explorer.focus) timeline.scrollIntoView();
  };
  revealWhatIsLinked();
  addEventListener('hashchange', revealWhatIsLinked);
}
