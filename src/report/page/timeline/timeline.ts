// It uses no chart library. Its ticks are on the log's clock, which is neither UTC nor the browser's, and its drag selects
// a time. That would leave a library only a linear scale and stacked rectangles.

import type { PageData } from '../data.ts';
import { card, element, fill, withAttributes } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { listenForZoom } from './gestures.ts';
import { createLane, type OnPick } from './lane.ts';
import { type Tick, ticksOf } from './ticks.ts';
import { createToolbar } from './toolbar.ts';
import { tracksOf } from './tracks.ts';
import { createTrafficChart } from './traffic-chart.ts';
import { shareAt } from './zoom.ts';

const TICK_SPACING = 100;
const ABOUT =
  'A lane for each server, member or program. Its bars are the steps of the incidents, each root in bold. Choose one for its evidence.';
const NO_TRAFFIC = 'These logs do not have every request, so the traffic is not drawn. The audit log would show it.';
const HELP = 'Drag or Ctrl-scroll to zoom, Shift-drag to pan. Keys: + − 0 ← →';

export function createTimeline(explorer: Explorer, onPick: OnPick): HTMLElement {
  const { catalogue } = explorer;
  const { data, clock } = catalogue;
  const tracks = tracksOf(catalogue);
  const lanes = [
    ...(data.traffic ? [createTrafficChart(explorer, data.traffic)] : []),
    ...tracks.map((track) => createLane(explorer, track, onPick)),
  ];
  const axis = element('div.axis');
  const plot = element('div.plot', ...lanes.map((lane) => lane.element), axis);
  withAttributes(plot, { tabindex: '0', role: 'group', 'aria-label': HELP });
  plot.style.setProperty(
    '--lanes',
    String(tracks.filter(({ items, isEtcd }) => items.length > 0 && !isEtcd).length || 1),
  );
  listenForZoom(explorer, plot);

  function draw(): void {
    if (plot.clientWidth === 0) return;
    const { view, listing, openRequest: open, state } = explorer;
    const ticks = ticksOf(view, Math.max(2, plot.clientWidth / TICK_SPACING), data.offsetMs);
    const tickTimes = ticks.map(({ time }) => time);
    const stall = catalogue.stall(state.facts.stall);
    const frame = { view, clock, tickTimes, listed: new Set(listing.requests), open, stall };
    for (const lane of lanes) lane.draw(frame);
    fill(axis, ...ticks.map((tick) => renderTick(tick, shareAt(view, tick.time) * plot.clientWidth)));
  }

  explorer.watch(() => [explorer.state.zoom, explorer.state.isSplit, explorer.listing, explorer.openRequest], draw);
  new ResizeObserver(draw).observe(plot);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
  const about = data.traffic ? ABOUT : `${ABOUT} ${NO_TRAFFIC}`;
  return card('timeline', 'Timeline', about, createToolbar(explorer), plot, renderLegend(data));
}

function renderTick({ clock, date }: Tick, x: number): HTMLElement {
  const tick = element('span.tick', clock, date && element('strong', date));
  tick.style.setProperty('--x', `${x}px`);
  return tick;
}

function renderLegend({ stalls, incidents, etcd, requests }: PageData): HTMLElement {
  const conditions = incidents.flatMap((incident) => incident.conditions);
  const marks = etcd?.marks ?? [];
  const keys: [isShown: boolean, mark: string, text: string][] = [
    [conditions.some(({ isInferred }) => isInferred), 'guess', 'inferred'],
    [requests.length > 0, 'line', 'request, higher is slower'],
    [requests.some(({ facts, isRoutineError }) => facts.failed && !isRoutineError), 'line.failed', 'failed'],
    [requests.length > 0, 'line.open', 'open'],
    [requests.length > 0, 'line.unlisted', 'filtered out'],
    [stalls.length > 0, 'band', 'stall: slow requests that overlap'],
    [conditions.some(({ freezes }) => freezes.length > 0), 'band.freeze', 'the server stood still, probably'],
    [marks.some(({ number }) => number), 'line.etcd', "etcd's record"],
    [marks.some(({ number, worstMs }) => !number && worstMs !== undefined), 'diamond', "etcd's warning"],
    [marks.some(({ worstMs }) => worstMs === undefined), 'stroke', "etcd's other warning"],
  ];
  const shown = keys.filter(([isShown]) => isShown);
  const swatches = shown.map(([, mark, text]) => element('span', element<'span'>(`span.swatch.bar.${mark}`), text));
  return element('p.note.inline', ...swatches, element('span.help', HELP));
}
