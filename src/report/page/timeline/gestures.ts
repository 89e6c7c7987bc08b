// Turns drags, the wheel and keys into changes of the view.

import { lengthOf } from '../../../common/periods.ts';
import { clamp, type Period } from '../../../common/time.ts';
import type { Gesture } from '../address.ts';
import { element, placeBar } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { panned, scaled, timeAt, within } from './zoom.ts';

const SHORTEST_DRAG = 6;
const WHEEL_PIXELS_TO_DOUBLE = 200;
const SCROLL_PAUSE_MS = 400;
const PAN_SHARE = 0.25;
const KEYS = new Map<string, (view: Period) => Period | undefined>([
  ['+', (view) => scaled(view, 1 / 2)],
  ['=', (view) => scaled(view, 1 / 2)],
  ['-', (view) => scaled(view, 2)],
  ['0', () => undefined],
  ['ArrowLeft', (view) => panned(view, -PAN_SHARE)],
  ['ArrowRight', (view) => panned(view, PAN_SHARE)],
]);

export function zoomTo(explorer: Explorer, view: Period | undefined, gesture?: Gesture): void {
  const { extent } = explorer.catalogue.data;
  const zoom = view && lengthOf(view) < lengthOf(extent) ? within(extent, view) : undefined;
  explorer.change({ zoom }, gesture);
}

export function listenForZoom(explorer: Explorer, plot: HTMLElement): void {
  const shareOf = ({ clientX }: MouseEvent): number =>
    clamp((clientX - plot.getBoundingClientRect().left) / plot.clientWidth, 0, 1);

  plot.addEventListener('keydown', (event) => {
    const change = KEYS.get(event.key);
    if (!change || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    zoomTo(explorer, change(explorer.view), 'zooming');
  });

  let scrolledAt = -Infinity;
  addEventListener('scroll', ({ timeStamp }) => {
    scrolledAt = timeStamp;
  });
  const onWheel = (event: WheelEvent): void => {
    const { deltaX, deltaY } = event;
    const isSideways = Math.abs(deltaX) > Math.abs(deltaY);
    // The page scrolls on if it has only carried the timeline under the pointer, or there is nothing to zoom out of.
    if (event.timeStamp - scrolledAt < SCROLL_PAUSE_MS) return;
    if (!explorer.state.zoom && (isSideways || deltaY > 0)) return;
    event.preventDefault();
    const view = isSideways
      ? panned(explorer.view, deltaX / plot.clientWidth)
      : scaled(explorer.view, 2 ** (deltaY / WHEEL_PIXELS_TO_DOUBLE), shareOf(event));
    zoomTo(explorer, view, 'zooming');
  };
  plot.addEventListener('wheel', onWheel, { passive: false });
  listenForDrags(explorer, plot, shareOf);
}

/** A drag picks the time to zoom to. With Shift, it pans. */
function listenForDrags(explorer: Explorer, plot: HTMLElement, shareOf: (event: MouseEvent) => number): void {
  const brush = element('div.brush');
  let press: { share: number; view: Period; pans: boolean } | undefined;

  plot.addEventListener('pointerdown', (event) => {
    press = event.button === 0 ? { share: shareOf(event), view: explorer.view, pans: event.shiftKey } : undefined;
  });
  plot.addEventListener('pointermove', (event) => {
    if (!press || event.buttons === 0) return;
    const moved = shareOf(event) - press.share;
    // Capturing takes the click away from what is under the pointer, so it waits until this is surely a drag.
    if (Math.abs(moved) * plot.clientWidth >= SHORTEST_DRAG) plot.setPointerCapture(event.pointerId);
    if (!plot.hasPointerCapture(event.pointerId)) return;
    if (press.pans) zoomTo(explorer, panned(press.view, -moved), 'zooming');
    else plot.append(placeBar(brush, Math.min(press.share, press.share + moved), Math.abs(moved)));
  });
  plot.addEventListener('pointerup', (event) => {
    if (press && brush.isConnected) {
      const ends = [timeAt(press.view, press.share), timeAt(press.view, shareOf(event))];
      zoomTo(explorer, { first: Math.min(...ends), last: Math.max(...ends) });
    }
    press = undefined;
    brush.remove();
  });
  plot.addEventListener('pointercancel', () => brush.remove());
}
