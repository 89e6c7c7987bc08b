import { DAY_MS, formatMs, formatZone } from '../../common/time.ts';
import { formatClock, formatDate } from '../../diagnose/format.ts';
import type { PageData, PageRequest } from './data.ts';
import { button, element, placeBar, withAttributes } from './dom.ts';

const TICKS = 5;
const MOST_STALL_BUTTONS = 200;
const PADDING = 8;
const HIT_DISTANCE = 8;

export interface Timeline {
  element: HTMLElement;
  show(matching: PageRequest[], selected: PageRequest | undefined, stall: number | undefined): void;
}

/** Each request is a line from its start to its end, higher the slower it was. A canvas, since there can be 10,000. */
export function createTimeline(
  data: PageData,
  onStall: (index: number) => void,
  onRequest: (request: PageRequest) => void,
): Timeline {
  const { start, offsetMs } = data;
  const lengthMs = Math.max(1, data.end - start);
  const requests = data.requests.filter(({ isLongByDesign }) => !isLongByDesign);
  const shortest = Math.max(1, requests.at(-1)?.durationMs ?? 1);
  const longest = Math.max(1, requests[0]?.durationMs ?? 1);
  const canvas = withAttributes(element('canvas'), {
    role: 'img',
    'aria-label': 'Slow requests over time. The list below has the same requests.',
  });
  let shown: { matching: Set<PageRequest>; selected?: PageRequest } = { matching: new Set() };

  const stalls = data.stalls
    .map((stall, index) => ({ ...stall, index }))
    .sort((a, b) => b.durationMs - a.durationMs)
    .slice(0, MOST_STALL_BUTTONS)
    .sort((a, b) => a.index - b.index)
    .map(({ index, start: from, durationMs }) => {
      const label = `Stall ${index + 1}: ${formatMs(durationMs)} from ${formatClock(from, offsetMs)}`;
      const tab = button('stall-tab', () => onStall(index), String(index + 1));
      withAttributes(tab, { 'aria-label': label, title: label });
      return {
        index,
        tab,
        band: placeBar(element('div.stall', tab), (from - start) / lengthMs, durationMs / lengthMs),
      };
    });

  function lineOf(request: PageRequest): { left: number; right: number; y: number } {
    const left = ((request.start - start) / lengthMs) * canvas.clientWidth;
    const right = left + Math.max(3, (request.durationMs / lengthMs) * canvas.clientWidth);
    const height =
      longest > shortest ? Math.log(Math.max(1, request.durationMs) / shortest) / Math.log(longest / shortest) : 0.5;
    return { left, right, y: PADDING + (1 - height) * (canvas.clientHeight - 2 * PADDING) };
  }

  function draw(): void {
    const context = canvas.getContext('2d');
    if (!context) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    const [normal, failed, chosen] = ['--bar', '--error', '--text'].map((name) => style.getPropertyValue(name));
    const paint = (request: PageRequest, colour: string | undefined, alpha: number, thickness: number): void => {
      const { left, right, y } = lineOf(request);
      context.globalAlpha = alpha;
      context.fillStyle = colour ?? '';
      context.fillRect(left, y - thickness / 2, right - left, thickness);
    };
    for (const request of requests) {
      const colour = request.bars[0]?.error === undefined ? normal : failed;
      paint(request, colour, shown.matching.has(request) ? 0.85 : 0.15, 3);
    }
    if (shown.selected && !shown.selected.isLongByDesign) paint(shown.selected, chosen, 1, 6);
  }

  canvas.addEventListener('click', ({ offsetX, offsetY }) => {
    const distances = requests.map((request) => {
      const { left, right, y } = lineOf(request);
      return { request, distance: Math.hypot(Math.max(0, left - offsetX, offsetX - right), y - offsetY) };
    });
    const [nearest] = distances.sort((a, b) => a.distance - b.distance);
    if (nearest && nearest.distance <= HIT_DISTANCE) onRequest(nearest.request);
  });
  new ResizeObserver(draw).observe(canvas);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);

  const ticks = Array.from({ length: TICKS }, (_, index) => {
    const time = start + (lengthMs * index) / (TICKS - 1);
    const clock = formatClock(time, offsetMs).slice(0, lengthMs < 5000 ? undefined : 8);
    return element('span', lengthMs > 2 * DAY_MS ? `${formatDate(time, offsetMs)} ${clock}` : clock);
  });
  const legend = element('span.note', `${formatZone(offsetMs)}. Higher is slower; red failed; stalls are shaded.`);
  const scale = element('div.scale', element('span', formatMs(longest)), element('span', formatMs(shortest)));
  const plot = element('div.plot', ...stalls.map(({ band }) => band), canvas);
  const chart = element('div.chart', scale, plot, element('div.ticks', ...ticks));
  return {
    element: element('section.card.timeline', element('h2', 'Timeline', legend), chart),
    show(matching, selected, stall) {
      shown = { matching: new Set(matching), selected };
      for (const { index, tab } of stalls) tab.setAttribute('aria-pressed', String(index === stall));
      draw();
    },
  };
}
