// Requests a second, stacked by outcome or by sender.

import { sum } from '../../../common/collections.ts';
import { lengthOf } from '../../../common/periods.ts';
import { formatCount, formatRate } from '../../../common/text.ts';
import { type Period, SECOND_MS } from '../../../common/time.ts';
import { type Outcome, outcomeIn, senderIn } from '../cells.ts';
import type { Traffic } from '../data.ts';
import { checkbox, element, fill, keepingEnd } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { type Column, chartColumnsOf, sendersDuring, stepsIn } from '../traffic-sums.ts';
import { briefNameOf, describePeriod, nameOfSender } from '../wording.ts';
import { createTip, type Surface, surfaceOf } from './canvas.ts';
import type { LaneView } from './lane-canvas.ts';
import { shareAt, timeAt } from './zoom.ts';

const NARROWEST_COLUMN = 2;
/** One failure among a thousand still shows. */
const LOWEST_FAILURE = 2;
const MOST_SENDERS = 5;

/** From the bottom up, so that failures stand on one line. */
interface Layer {
  name: string;
  colour: string;
  isFailure?: boolean;
}

interface Stacking {
  layers: Layer[];
  layerOf(cell: number): number;
}

const BY_OUTCOME: (Layer & { outcome: Outcome })[] = [
  { outcome: 'serverErrors', name: '5xx', colour: '--error', isFailure: true },
  { outcome: 'throttled', name: '429', colour: '--throttled', isFailure: true },
  { outcome: 'clientErrors', name: 'other 4xx', colour: '--faint' },
  { outcome: 'succeeded', name: 'succeeded', colour: '--step' },
];

export function createTrafficChart(explorer: Explorer, traffic: Traffic): LaneView {
  const canvas = element('canvas');
  const [scale, legend] = [element('div.scale'), element('span.legend')];
  const split = checkbox((isSplit) => explorer.change({ isSplit }));
  let drawn: { layers: Layer[]; columns: Column[] } = { layers: [], columns: [] };
  const tip = createTip(canvas, ({ offsetX }) => {
    const time = timeAt(explorer.view, offsetX / canvas.clientWidth);
    const column = drawn.columns.find(({ first, last }) => first <= time && time < last);
    if (!column) return isCovered(traffic, time) ? 'No request was answered.' : 'No log of requests covers this time.';
    const counts = drawn.layers.flatMap(({ name }, index) =>
      column.counts[index] ? `${formatCount(column.counts[index])} ${name}` : [],
    );
    return [describePeriod(explorer.catalogue, column), ...counts.reverse()].join('\n');
  });

  const switcher = element('label', split, traffic.by === 'user' ? 'By user' : 'By user agent');
  return {
    element: element(
      'div.traffic',
      element('p.note.inline', switcher, legend),
      element('div.lane', element('div.lane-name', element('span', 'Requests a second')), scale, canvas, tip),
    ),
    draw({ view, tickTimes }) {
      const surface = surfaceOf(canvas);
      if (!surface?.width) return;
      const { isSplit } = explorer.state;
      const { layers, layerOf } = isSplit ? bySender(traffic, view) : byOutcome();
      const shortestMs = (lengthOf(view) / surface.width) * NARROWEST_COLUMN;
      const steps = stepsIn(isSplit ? traffic.bySender : traffic.overall, view);
      drawn = { layers, columns: chartColumnsOf(traffic, steps, shortestMs, layerOf) };
      const peak = drawn.columns.reduce((most, column) => Math.max(most, rateOf(column)), 0);
      paintBackground(surface, traffic, view, tickTimes);
      for (const column of drawn.columns) paintColumn(surface, column, layers, view, peak);

      split.checked = isSplit;
      fill(tip);
      fill(scale, element('span', peak > 0 && formatRate(peak)), element('span', '0'));
      fill(legend, ...(isSplit ? layers : layers.toReversed()).map(renderKey));
    },
  };
}

function byOutcome(): Stacking {
  return { layers: BY_OUTCOME, layerOf: (cell) => BY_OUTCOME.findIndex(({ outcome }) => outcome === outcomeIn(cell)) };
}

/** The busiest of the time in view. */
function bySender(traffic: Traffic, view: Period): Stacking {
  const senders = sendersDuring(traffic, view).rows.map(({ sender }) => sender);
  const busiest = senders.filter((sender) => sender < traffic.senders.length).slice(0, MOST_SENDERS);
  const layers = busiest.map((sender, index) => ({ name: nameOfSender(traffic, sender), colour: `--sender-${index}` }));
  const others = { name: nameOfSender(traffic, Infinity), colour: '--faint' };
  return {
    layers: senders.length > busiest.length ? [...layers, others] : layers,
    layerOf: (cell) => (busiest.includes(senderIn(cell)) ? busiest.indexOf(senderIn(cell)) : busiest.length),
  };
}

/** Only the time that was counted has a ground, so that no log does not pass for no requests. */
function paintBackground(
  { context, width, height, use }: Surface,
  traffic: Traffic,
  view: Period,
  ticks: number[],
): void {
  use('--page');
  for (const { first, last } of traffic.covered) {
    const [left, right] = [Math.max(0, shareAt(view, first)), Math.min(1, shareAt(view, last))];
    if (right > left) context.fillRect(left * width, 0, (right - left) * width, height);
  }
  use('--grid');
  for (const time of ticks) context.fillRect(shareAt(view, time) * width, 0, 1, height);
}

function paintColumn(surface: Surface, column: Column, layers: Layer[], view: Period, peak: number): void {
  const { context, width, height, use } = surface;
  const [left = 0, right = 0] = [column.first, column.last].map((time) => Math.round(shareAt(view, time) * width));
  const gap = right - left > 3 * NARROWEST_COLUMN ? 1 : 0;
  let bottom = height;
  for (const [index, { colour, isFailure }] of layers.entries()) {
    const count = column.counts[index];
    if (!count) continue;
    const tall = Math.max((count / column.seconds / peak) * height, isFailure ? LOWEST_FAILURE : 0);
    bottom -= tall;
    use(colour);
    context.fillRect(left, bottom, right - left - gap, tall);
  }
}

function rateOf({ counts, seconds }: Column): number {
  return sum(counts, (count = 0) => count) / seconds;
}

function isCovered({ covered }: Traffic, time: number): boolean {
  return covered.some(({ first, last }) => first - SECOND_MS < time && time < last + SECOND_MS);
}

function renderKey({ name, colour }: Layer): HTMLElement {
  const swatch = element('span.swatch.bar.band');
  swatch.style.setProperty('--fill', `var(${colour})`);
  return element('span.key', swatch, keepingEnd(briefNameOf(name)));
}
