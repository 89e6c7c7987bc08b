// Turns drags, fingers, the wheel and keys into changes of the view.

import { lengthOf } from '../../../common/periods.ts';
import { clamp, type Period } from '../../../common/time.ts';
import { element, placeBar } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { panned, scaled, timeAt } from './zoom.ts';

const SHORTEST_DRAG = 6;
const WHEEL_PIXELS_TO_DOUBLE = 200;
const PAN_SHARE = 0.25;
const KEYS = new Map<string, (view: Period) => Period | undefined>([
  ['+', (view) => scaled(view, 1 / 2)],
  ['=', (view) => scaled(view, 1 / 2)],
  ['-', (view) => scaled(view, 2)],
  ['0', () => undefined],
  ['ArrowLeft', (view) => panned(view, -PAN_SHARE)],
  ['ArrowRight', (view) => panned(view, PAN_SHARE)],
]);

type ShareOf = (event: MouseEvent) => number;

export function listenForZoom(explorer: Explorer, plot: HTMLElement): void {
  const shareOf = ({ clientX }: MouseEvent): number =>
    clamp((clientX - plot.getBoundingClientRect().left) / plot.clientWidth, 0, 1);

  plot.addEventListener('keydown', (event) => {
    const change = KEYS.get(event.key);
    if (!change || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    explorer.zoomTo(change(explorer.view), 'zooming');
  });

  const onWheel = (event: WheelEvent): void => {
    const { deltaX, deltaY, ctrlKey, metaKey } = event;
    const isSideways = Math.abs(deltaX) > Math.abs(deltaY);
    // The plain wheel is the page's. A pinch on a touchpad comes as the wheel with Ctrl.
    if (isSideways ? !explorer.isZoomed : !ctrlKey && !metaKey) return;
    event.preventDefault();
    const view = isSideways
      ? panned(explorer.view, deltaX / plot.clientWidth)
      : scaled(explorer.view, 2 ** (deltaY / WHEEL_PIXELS_TO_DOUBLE), shareOf(event));
    explorer.zoomTo(view, 'zooming');
  };
  plot.addEventListener('wheel', onWheel, { passive: false });
  listenForDrags(explorer, plot, shareOf);
  listenForFingers(explorer, plot, shareOf);
}

/** A drag picks the time to zoom to. With Shift, it pans. */
function listenForDrags(explorer: Explorer, plot: HTMLElement, shareOf: ShareOf): void {
  const brush = element('div.brush');
  let press: { share: number; view: Period; pans: boolean } | undefined;

  plot.addEventListener('pointerdown', (event) => {
    const isPress = event.button === 0 && event.pointerType !== 'touch';
    press = isPress ? { share: shareOf(event), view: explorer.view, pans: event.shiftKey } : undefined;
  });
  plot.addEventListener('pointermove', (event) => {
    if (!press || event.buttons === 0) return;
    const moved = shareOf(event) - press.share;
    // Capturing takes the click away from what is under the pointer, so it waits until this is surely a drag.
    if (Math.abs(moved) * plot.clientWidth >= SHORTEST_DRAG) plot.setPointerCapture(event.pointerId);
    if (!plot.hasPointerCapture(event.pointerId)) return;
    if (press.pans) explorer.zoomTo(panned(press.view, -moved), 'zooming');
    else plot.append(placeBar(brush, Math.min(press.share, press.share + moved), Math.abs(moved)));
  });
  plot.addEventListener('pointerup', (event) => {
    if (press && brush.isConnected) {
      const ends = [timeAt(press.view, press.share), timeAt(press.view, shareOf(event))];
      explorer.zoomTo({ first: Math.min(...ends), last: Math.max(...ends) });
    }
    press = undefined;
    brush.remove();
  });
  plot.addEventListener('pointercancel', () => brush.remove());
}

/** One finger pans, and two zoom: the times under them stay under them. */
function listenForFingers(explorer: Explorer, plot: HTMLElement, shareOf: ShareOf): void {
  const fingers = new Map<number, { time: number; share: number }>();
  const holdOn = (): void => {
    for (const finger of fingers.values()) finger.time = timeAt(explorer.view, finger.share);
  };
  const lift = ({ pointerId }: PointerEvent): void => {
    fingers.delete(pointerId);
    holdOn();
  };
  plot.addEventListener('pointerdown', (event) => {
    if (event.pointerType === 'touch') fingers.set(event.pointerId, { time: 0, share: shareOf(event) });
    holdOn();
  });
  plot.addEventListener('pointermove', (event) => {
    const moved = fingers.get(event.pointerId);
    const [one, other] = fingers.values();
    if (!moved || !one) return;
    // What is under a finger may be drawn anew, and would take its events with it.
    plot.setPointerCapture(event.pointerId);
    moved.share = shareOf(event);
    const apart = other ? Math.max(Math.abs(other.share - one.share), SHORTEST_DRAG / plot.clientWidth) : 0;
    const length = other ? Math.abs(other.time - one.time) / apart : lengthOf(explorer.view);
    const first = one.time - one.share * length;
    explorer.zoomTo({ first, last: first + length }, 'zooming');
  });
  plot.addEventListener('pointerup', lift);
  plot.addEventListener('pointercancel', lift);
}
