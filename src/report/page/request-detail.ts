import { periodFrom } from '../../common/periods.ts';
import { formatMoment } from '../format.ts';
import type { Fact, PageRequest } from './data.ts';
import { button, element, fill, withAttributes } from './dom.ts';
import { renderEtcdMeanwhile } from './etcd-meanwhile.ts';
import type { Explorer } from './explorer.ts';
import { renderBadges } from './request-list.ts';
import { around } from './timeline/zoom.ts';
import { renderFields, renderWaterfall } from './waterfall.ts';
import { describeFact, formatDuration } from './wording.ts';

const SHOWN_FACTS: Fact[] = ['stall', 'user', 'client', 'verb', 'resource', 'status', 'webhook'];
const KIND_REMARKS = {
  etcd: "This record of etcd's fits no slow request, or several. The findings take it as evidence.",
  stream: 'Watches and streams are long by design, so the findings leave them out.',
  call: 'The logs do not say which request made this call, so the findings leave it out.',
};

/** The open request. `onBack` returns to the list, where a narrow screen cannot show both. */
export function createRequestDetail(explorer: Explorer, onBack: () => void): HTMLElement {
  const pane = withAttributes(element('div.detail'), { role: 'region', 'aria-label': 'Open request', tabindex: '-1' });
  let shown: PageRequest | undefined;
  explorer.watch(
    () => [explorer.openRequest, explorer.state.trace, explorer.listing, explorer.state.isExact],
    () => {
      const request = explorer.openRequest;
      const wasOpen = request === shown ? rowsOf(pane).map(({ open }) => open) : [];
      if (request) fill(pane, button('link.back', onBack, '↑ Back to the list'), ...renderRequest(explorer, request));
      else fill(pane, element('p.remark', describeAbsence(explorer)));
      for (const [index, row] of rowsOf(pane).entries()) row.open = wasOpen[index] ?? row.open;
      if (request !== shown) pane.scrollTo(0, 0);
      shown = request;
    },
  );
  return pane;
}

function rowsOf(pane: HTMLElement): HTMLDetailsElement[] {
  return [...pane.querySelectorAll('details')];
}

function describeAbsence({ state, catalogue }: Explorer): string {
  const absence = state.trace === undefined ? 'No request matches.' : `No request has the id ${state.trace}.`;
  const onlySlow = 'Only slow requests are here, and most 429s are quick.';
  return `${absence} ${catalogue.data.cuts.length > 0 ? 'It may be past the cut.' : onlySlow}`;
}

function renderRequest(explorer: Explorer, request: PageRequest): HTMLElement[] {
  const { catalogue, state, listing } = explorer;
  const { name, start, durationMs, number, ids, place, facts, time, bars } = request;
  const when = formatMoment(start, catalogue.data.offsetMs);
  const origins = [when, number && `Trace[${number}]`, place, `trace id ${ids[0]}`].filter(Boolean);
  const remarks = [
    !listing.requests.includes(request) && 'This one is not in the list, which the filters narrow.',
    facts.kind && KIND_REMARKS[facts.kind],
    request.isRoutineError && 'Clients expect this error, so the verdict counts it as no harm.',
    bars.length === 0 && `Its spans are past the cut. To draw them, run klogtrace report with --trace ${ids[0]}`,
  ];
  const zoomToIt = (): void => explorer.change({ zoom: around(periodFrom(request)) });
  return [
    element('h3', name, element('span.took', formatDuration(durationMs, state.isExact)), renderBadges(request)),
    element('p.note.inline', ...origins.map((text) => element('span', text)), button('link', zoomToIt, 'Zoom to it')),
    element('p.inline', ...renderFacts(explorer, request)),
    ...remarks.flatMap((remark) => (remark ? element('p.remark', remark) : [])),
    ...(time ? [element('p.shares', `Time: ${time}.`)] : []),
    ...renderWaterfall(bars, state.isExact),
    ...renderEtcdMeanwhile(explorer, request),
    ...(bars[0]?.fields.length ? [element('section', element('h4', 'Fields'), renderFields(bars[0].fields))] : []),
  ];
}

/** Each adds itself to the filters. */
function renderFacts(explorer: Explorer, request: PageRequest): HTMLElement[] {
  const { catalogue } = explorer;
  const shown = catalogue.data.lanes.length > 1 ? [...SHOWN_FACTS, 'server' as const] : SHOWN_FACTS;
  return shown.flatMap((fact) =>
    catalogue.valuesOf(request, fact).map((value) => {
      const tag = button(`tag.${fact}`, () => explorer.setFact(fact, value), describeFact(catalogue, fact, value));
      return withAttributes(tag, { title: 'Add to the filters' });
    }),
  );
}
