import { overlaps } from '../../../common/periods.ts';
import type { Period } from '../../../common/time.ts';
import type { PageRequest } from '../data.ts';
import { element } from '../dom.ts';
import type { Item, Track } from './tracks.ts';
import { shareAt } from './zoom.ts';

const PADDING = 6;
const NARROWEST = 3;
const HIT_DISTANCE = 8;

export interface Frame {
  view: Period;
  tickTimes: number[];
  freezes: Period[];
  listed: Set<PageRequest>;
  open?: PageRequest;
}

/** One lane's picture. A canvas, since it can have 50,000 requests. */
export class LaneCanvas {
  readonly element = element('canvas');
  readonly #track: Track;
  #size = { width: 0, height: 0 };

  constructor(track: Track) {
    this.#track = track;
  }

  draw({ view, tickTimes, freezes, listed, open }: Frame): void {
    const canvas = this.element;
    const context = canvas.getContext('2d');
    if (!context) return;
    this.#size = { width: canvas.clientWidth, height: canvas.clientHeight };
    const { width, height } = this.#size;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    const paint = (items: Item[], colour: string, shape: (left: number, right: number, y: number) => void): void => {
      context.fillStyle = style.getPropertyValue(colour);
      for (const item of items) if (overlaps(item, view)) shape(...this.#placeOf(item, view));
    };
    const band = (left: number, right: number): void => context.fillRect(left, 0, right - left, height);
    const line = (left: number, right: number, y: number): void => {
      context.fillRect(left, y - 1.5, right - left, 3);
      // Requests that run into one timeout lie on one line, and only their starts tell them apart.
      if (right - left > 4 * NARROWEST) context.fillRect(left, y - 5, 2, 10);
    };
    const box = (left: number, right: number, y: number): void =>
      context.fillRect(left - 1, y - 3, right - left + 2, 6);
    const diamond = (x: number, _right: number, y: number): void =>
      context.fill(new Path2D(`M${x - 4},${y} l4,-4 l4,4 l-4,4 z`));

    const { items, stalls, isEtcd } = this.#track;
    const moments = tickTimes.map((time) => ({ first: time, last: time }));
    paint(moments, '--line', (x) => band(x, x + 1));
    paint(stalls, '--stall', band);
    paint(isEtcd ? [] : freezes, '--freeze', band);
    const layer = (name: Layer): Item[] => items.filter((item) => layerOf(item, listed) === name);
    paint(layer('unlisted'), '--faint', line);
    context.globalAlpha = 0.8;
    paint(layer('record'), '--etcd', line);
    paint(layer('listed'), '--bar', line);
    context.globalAlpha = 1;
    paint(layer('failed'), '--error', line);
    paint(layer('event'), '--stall-edge', (x) => band(x - 0.75, x + 0.75));
    paint(layer('warning'), '--stall-edge', diamond);
    const chosen = items.filter(
      ({ request, mark }) => open && (request === open || open.ids.includes(mark?.number ?? '')),
    );
    paint(chosen, '--text', box);
  }

  /** What is drawn at or near a point of the canvas. */
  itemAt(x: number, y: number, view: Period): Item | undefined {
    let nearest: { item?: Item; distance: number } = { distance: HIT_DISTANCE };
    for (const item of this.#track.items) {
      const [left, right, itemY] = this.#placeOf(item, view);
      const distance = Math.hypot(Math.max(0, left - x, x - right), item.ms === undefined ? 0 : itemY - y);
      if (distance < nearest.distance) nearest = { item, distance };
    }
    return nearest.item;
  }

  #placeOf({ first, last, ms = 0 }: Item, view: Period): [left: number, right: number, y: number] {
    const { width, height } = this.#size;
    const { lowMs, highMs } = this.#track;
    const left = shareAt(view, first) * width;
    const right = Math.max(left + NARROWEST, shareAt(view, last) * width);
    const rise = highMs > lowMs ? Math.log(Math.max(ms, lowMs) / lowMs) / Math.log(highMs / lowMs) : 0.5;
    // Far outside the canvas, a browser's coordinates lose their precision.
    return [Math.max(left, -width), Math.min(right, 2 * width), PADDING + (1 - rise) * (height - 2 * PADDING)];
  }
}

type Layer = 'record' | 'warning' | 'event' | 'unlisted' | 'listed' | 'failed';

function layerOf({ request, mark, ms }: Item, listed: Set<PageRequest>): Layer {
  if (ms === undefined) return 'event';
  if (!request) return mark?.number === undefined ? 'warning' : 'record';
  if (!listed.has(request)) return 'unlisted';
  return request.facts.failed && !request.isRoutineError ? 'failed' : 'listed';
}
