// What the lanes and the chart of the traffic share: a sharp canvas, and a tip for what is pointed at.

import { element, fill, withAttributes } from '../dom.ts';

export interface Surface {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  /** Takes a colour of the stylesheet's, such as `--bar`. */
  use(colour: string): void;
}

/** Empties it, too. */
export function surfaceOf(canvas: HTMLCanvasElement): Surface | undefined {
  const context = canvas.getContext('2d');
  if (!context) return undefined;
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  context.font = `11px ${style.fontFamily}`;
  const use = (colour: string): void => {
    context.fillStyle = style.getPropertyValue(colour);
  };
  return { context, width, height, use };
}

/** A tap shows it as well. */
export function createTip(canvas: HTMLCanvasElement, describe: (event: MouseEvent) => string | undefined): HTMLElement {
  const tip = withAttributes(element('div.tip'), { role: 'tooltip' });
  canvas.addEventListener('mousemove', (event) => {
    fill(tip, event.buttons === 0 && describe(event));
    // It slides from left to right of the pointer, so that it stays inside the lane.
    const percent = (100 * event.offsetX) / canvas.clientWidth;
    Object.assign(tip.style, { left: `${percent}%`, translate: `${-percent}%` });
  });
  canvas.addEventListener('mouseleave', () => fill(tip));
  return tip;
}
