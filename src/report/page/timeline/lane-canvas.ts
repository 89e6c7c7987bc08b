import { groupBy } from '../../../common/collections.ts';
import { lengthOf, overlaps } from '../../../common/periods.ts';
import type { Period } from '../../../common/time.ts';
import type { Clock } from '../../format.ts';
import type { PageRequest, PageStall } from '../data.ts';
import { element } from '../dom.ts';
import { surfaceOf } from './canvas.ts';
import type { Item, Track } from './tracks.ts';
import { shareAt } from './zoom.ts';

const PADDING = 6;
const NARROWEST = 3;
/** In a day, thousands of stalls are narrower than this, and together they would shade it all. */
const NARROWEST_STALL = 6;
const HIT_DISTANCE = 8;
const SECONDS = ':00.000';

export interface Frame {
  view: Period;
  clock: Clock;
  tickTimes: number[];
  listed: Set<PageRequest>;
  open?: PageRequest;
  stall?: PageStall;
}

export interface LaneView {
  element: HTMLElement;
  draw(frame: Frame): void;
}

/** One lane's picture. A canvas, since it can have 50,000 requests. */
export class LaneCanvas {
  readonly element = element('canvas');
  readonly #track: Track;
  #size = { width: 0, height: 0 };

  constructor(track: Track) {
    this.#track = track;
  }

  draw({ view, clock, tickTimes, listed, open, stall }: Frame): void {
    const surface = surfaceOf(this.element);
    if (!surface) return;
    const { context, width, height, use } = surface;
    this.#size = { width, height };
    const paint = <T extends Item>(
      items: T[],
      colour: string,
      shape: (left: number, right: number, y: number, item: T) => void,
    ): void => {
      use(colour);
      // Most of a day's requests would fall on pixels that have one already.
      const painted = new Set<number>();
      for (const item of items) {
        if (!overlaps(item, view)) continue;
        const [left, right, y] = this.#placeOf(item, view);
        const spot = Math.round(left / NARROWEST) * height + Math.round(y);
        if (right - left > NARROWEST + 1 || !painted.has(spot)) shape(left, right, y, item);
        painted.add(spot);
      }
    };
    const caption = (left: number, right: number, ...longestFirst: string[]): void => {
      const from = Math.max(0, left) + NARROWEST;
      const text = longestFirst.find((each) => from + context.measureText(each).width < right);
      if (text) context.fillText(text, from, height / 2 + 4);
    };
    const band = (left: number, right: number): void => context.fillRect(left, 0, right - left, height);
    const line = (left: number, right: number, y: number): void => {
      context.fillRect(left, y - 1.5, right - left, 3);
      // Requests that run into one timeout lie on one line, and only their starts tell them apart.
      if (right - left > 4 * NARROWEST) context.fillRect(left, y - 5, 2, 10);
    };
    const ring = (left: number, right: number, y: number): void => {
      context.strokeStyle = context.fillStyle;
      context.strokeRect(left - 2.5, y - 4.5, right - left + 5, 9);
    };
    const diamond = (x: number, _right: number, y: number): void =>
      context.fill(new Path2D(`M${x - 4},${y} l4,-4 l4,4 l-4,4 z`));

    const { items, freezes } = this.#track;
    const isWide = (period: Period): boolean => (lengthOf(period) / lengthOf(view)) * width >= NARROWEST_STALL;
    const stalls = this.#track.stalls.filter((each) => each === stall || isWide(each));
    const moments = tickTimes.map((time) => ({ first: time, last: time }));
    paint(stalls, '--stall', band);
    // Freezes follow each other too closely for the gap to show.
    paint(freezes, '--freeze', (left, right) => band(left, Math.max(left + NARROWEST, right - 1)));
    paint(moments, '--grid', (x) => band(x, x + 1));
    paint(freezes, '--text', (left, right, _y, { first }) =>
      caption(left, right, clock(first), clock(first).slice(-SECONDS.length)),
    );
    const layers = groupBy(items, (item) => layerOf(item, listed));
    const layer = (name: Layer): Item[] => layers.get(name) ?? [];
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
    paint(chosen, '--text', ring);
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
