import type { PageData } from '../data.ts';
import { element, fill, withAttributes } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { listenForZoom } from './gestures.ts';
import { createLane } from './lane.ts';
import { renderStallTabs } from './stall-tabs.ts';
import { type Tick, ticksOf } from './ticks.ts';
import { createToolbar } from './toolbar.ts';
import { tracksOf } from './tracks.ts';
import { shareAt } from './zoom.ts';

const TICK_SPACING = 100;
const HELP = 'Drag or scroll to zoom, Shift-drag to pan. Keys: + − 0 ← →';

/** `onPick` is called when a click has opened a request. */
export function createTimeline(explorer: Explorer, onPick: () => void): HTMLElement {
  const { data } = explorer.catalogue;
  const lanes = tracksOf(explorer.catalogue).map((track) => createLane(explorer, track, onPick));
  const tabs = element('div.stall-tabs');
  const axis = element('div.axis');
  const plot = element('div.plot', data.stalls.length > 0 && tabs, ...lanes.map((lane) => lane.element), axis);
  withAttributes(plot, { tabindex: '0', role: 'group', 'aria-label': `Timeline. ${HELP}` });
  plot.style.setProperty('--lanes', String(lanes.length));
  listenForZoom(explorer, plot);

  function draw(): void {
    const { view, listing, openRequest } = explorer;
    const ticks = ticksOf(view, Math.max(2, plot.clientWidth / TICK_SPACING), data.offsetMs);
    const frame = {
      view,
      tickTimes: ticks.map(({ time }) => time),
      freezes: data.freezes,
      listed: new Set(listing.requests),
      open: openRequest,
    };
    for (const lane of lanes) lane.draw(frame);
    fill(tabs, ...renderStallTabs(explorer, plot.clientWidth));
    fill(axis, ...ticks.map((tick) => renderTick(tick, shareAt(view, tick.time) * plot.clientWidth)));
  }

  explorer.watch(() => [explorer.state.zoom, explorer.listing, explorer.openRequest], draw);
  new ResizeObserver(draw).observe(plot);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
  return element('div.timeline', createToolbar(explorer), plot, renderLegend(data));
}

function renderTick({ clock, date }: Tick, x: number): HTMLElement {
  const tick = element('span.tick', clock, date && element('strong', date));
  tick.style.setProperty('--x', `${x}px`);
  return tick;
}

function renderLegend({ stalls, freezes, etcd, requests }: PageData): HTMLElement {
  const marks = etcd?.marks ?? [];
  const keys: [isShown: boolean, mark: string, text: string][] = [
    [requests.length > 0, 'line', 'request, higher is slower'],
    [requests.some(({ facts, isRoutineError }) => facts.failed && !isRoutineError), 'line.failed', 'failed'],
    [requests.length > 0, 'line.open', 'open'],
    [requests.length > 0, 'line.unlisted', 'filtered out'],
    [stalls.length > 0, 'band', 'stall'],
    [freezes.length > 0, 'band.freeze', 'the server stood still, probably'],
    [marks.some(({ number }) => number), 'line.etcd', "etcd's record"],
    [marks.some(({ number, worstMs }) => !number && worstMs !== undefined), 'diamond', "etcd's warning"],
    [marks.some(({ worstMs }) => worstMs === undefined), 'stroke', "etcd's other warning"],
  ];
  const shown = keys.filter(([isShown]) => isShown);
  const swatches = shown.map(([, mark, text]) => element('span', element<'span'>(`span.swatch.bar.${mark}`), text));
  return element('p.note.inline', ...swatches, element('span.help', HELP));
}
