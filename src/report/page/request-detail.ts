import { sum } from '../../common/collections.ts';
import { overlapOf, periodFrom } from '../../common/periods.ts';
import { formatMs, type Period } from '../../common/time.ts';
import { formatMoment, formatShare, listInWords } from '../format.ts';
import type { Bar, Fact, PageRequest } from './data.ts';
import { breakable, button, element, fill, labelled, withAttributes } from './dom.ts';
import { renderEtcdMeanwhile } from './etcd-meanwhile.ts';
import type { Explorer } from './explorer.ts';
import { describeAbsence, describeAbsentId } from './remarks.ts';
import { renderBadges } from './request-list.ts';
import { around } from './timeline/zoom.ts';
import { lengthOfBars, renderBar, renderFields, renderWaterfall } from './waterfall.ts';
import { describeFact, formatDuration } from './wording.ts';

const SHOWN_FACTS: Fact[] = ['stall', 'user', 'client', 'verb', 'resource', 'namespace', 'status', 'webhook'];
const KIND_REMARKS = {
  etcd: "This record of etcd's fits no slow request, or several. The findings take it as evidence.",
  stream: 'Watches and streams are long by design, so the findings leave them out.',
  call: 'The logs do not say which request made this call, so the findings leave it out.',
};
/** A request that came in as its server woke overlaps the freeze by less. */
const SHORTEST_FROZEN_MS = 50;

/** The open request. `onClose` gives the focus back to the list. */
export function createRequestDetail(explorer: Explorer, onClose: () => void): HTMLElement {
  const pane = withAttributes(element('div.detail'), { role: 'region', 'aria-label': 'Open request', tabindex: '-1' });
  const close = (): void => {
    explorer.change({ isClosed: true });
    onClose();
  };
  document.addEventListener('keydown', ({ key, target }) => {
    // There it empties the search.
    const isTyping = target instanceof HTMLInputElement && target.type === 'search' && target.value !== '';
    if (key === 'Escape' && !isTyping && explorer.openRequest) close();
  });

  let shown: PageRequest | undefined;
  explorer.watch(
    () => [explorer.openRequest, explorer.state.trace, explorer.listing, explorer.state.isExact],
    () => {
      const { openRequest: request, chosenRequest, state, listing, catalogue } = explorer;
      const wasOpen = request === shown ? rowsOf(pane).map(({ open }) => open) : [];
      const closer = labelled(button('tool.close', close, 'Close'), 'Close the request (Escape)');
      pane.hidden = !request && chosenRequest !== undefined;
      if (request) fill(pane, closer, ...renderRequest(explorer, request));
      else if (state.trace) fill(pane, element('p.remark', describeAbsentId(state.trace, catalogue)));
      else fill(pane, element('p.remark', describeAbsence(listing, state, catalogue)));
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

function renderRequest(explorer: Explorer, request: PageRequest): HTMLElement[] {
  const { catalogue, state, listing } = explorer;
  const { name, start, durationMs, number, ids, place, facts, error, bars } = request;
  const when = formatMoment(start, catalogue.data.offsetMs);
  const origins = [when, number && `Trace[${number}]`, place, `trace id ${ids[0]}`].filter(Boolean);
  const remarks = [
    !listing.requests.includes(request) && 'This one is not in the list, which the filters narrow.',
    facts.kind && KIND_REMARKS[facts.kind],
    request.isRoutineError && 'Clients expect this error, so the verdict counts it as no harm.',
    bars.length === 0 &&
      (facts.speed === 'quick'
        ? `Its fields are past the cut. They are at ${place}.`
        : `Its spans are past the cut. To draw them, run klogtrace report with --trace ${ids[0]}`),
  ];
  const period = periodFrom(request);
  const freezes = catalogue.freezesOn(request.lane).filter((freeze) => overlapOf(freeze, period) >= SHORTEST_FROZEN_MS);
  const zoomToIt = (): void => explorer.zoomTo(around(period));
  return [
    element(
      'h3',
      breakable(name),
      element('span.took', formatDuration(durationMs, state.isExact)),
      renderBadges(request),
    ),
    error ? element('p.error', breakable(error)) : undefined,
    ...renderIncidents(explorer, request),
    ...remarks.map((remark) => (remark ? element('p.remark', remark) : undefined)),
    renderTime(request, freezes),
    element('p.note.inline', ...origins.map(breakable), button('link', zoomToIt, 'Zoom to it')),
    element('p.inline', ...renderFacts(explorer, request)),
    ...renderWaterfall(bars, state.isExact),
    renderFreezes(explorer, request, freezes),
    ...renderEtcdMeanwhile(explorer, request),
    bars[0]?.fields.length ? element('section', element('h4', 'Fields'), renderFields(bars[0].fields)) : undefined,
  ].filter((part) => part !== undefined);
}

function renderIncidents(explorer: Explorer, { facts }: PageRequest): HTMLElement[] {
  const { catalogue } = explorer;
  if (!facts.incident) return facts.kind ? [] : [element('p.note', 'It is part of no incident.')];
  const linkTo = (fact: Fact, key: string): HTMLElement =>
    button('link', () => explorer.setFact(fact, key), breakable(describeFact(catalogue, fact, key)));
  return facts.incident.map((key) => {
    const condition = catalogue.condition(facts.condition?.find((each) => each.startsWith(`${key}.`)));
    const step = condition && !condition.isRoot ? [' · then ', linkTo('condition', condition.key)] : [];
    return element<'p'>(`p.part-of.${catalogue.incident(key)?.harm}`, 'Part of ', linkTo('incident', key), ...step);
  });
}

/** A freeze comes first, since the spans measure only what it interrupted. */
function renderTime(request: PageRequest, freezes: Period[]): HTMLElement | undefined {
  const { time = [], durationMs } = request;
  const shares = listInWords(time.map(({ share, name, basis }) => `${share} ${name} (${basis})`));
  if (freezes.length === 0) return shares ? element('p.shares', `Time: ${shares}.`) : undefined;
  const frozenMs = sum(freezes, (freeze) => overlapOf(freeze, periodFrom(request)));
  const frozen = `${formatShare(frozenMs / durationMs)} with its server standing still (${formatMs(frozenMs)}, inferred from a silence in the audit log)`;
  const names = listInWords(time.flatMap(({ name }) => (name === 'unexplained' ? [] : name)));
  return element(
    'p.shares',
    `Time: ${frozen}.`,
    names && ` Meanwhile it was in ${names}, and so that only looks slow.`,
  );
}

function renderFreezes(
  { catalogue, state }: Explorer,
  request: PageRequest,
  freezes: Period[],
): HTMLElement | undefined {
  const totalMs = Math.max(request.durationMs, lengthOfBars(request.bars));
  const bars = freezes.map(
    ({ first, last }): Bar => ({
      name: `from ${catalogue.clock(first)}`,
      kind: 'freeze',
      depth: 0,
      offsetMs: first - request.start,
      durationMs: last - first,
      fields: [],
    }),
  );
  if (bars.length === 0) return undefined;
  return element(
    'section',
    element('h4', 'The server stood still'),
    ...bars.map((bar) => renderBar(bar, totalMs, state.isExact)),
  );
}

/** Each adds itself to the filters. */
function renderFacts(explorer: Explorer, request: PageRequest): HTMLElement[] {
  const { catalogue } = explorer;
  const shown = catalogue.data.lanes.length > 1 ? [...SHOWN_FACTS, 'server' as const] : SHOWN_FACTS;
  return shown.flatMap((fact) =>
    catalogue
      .valuesOf(request, fact)
      .slice(0, fact === 'status' ? 1 : undefined)
      .map((value) => {
        const text = breakable(describeFact(catalogue, fact, value));
        return withAttributes(
          button(`tag.${fact}`, () => explorer.setFact(fact, value), text),
          { title: 'Add to the filters' },
        );
      }),
  );
}
