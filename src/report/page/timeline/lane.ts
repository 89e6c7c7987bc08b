import { formatMs } from '../../../common/time.ts';
import { button, element, fill, withAttributes } from '../dom.ts';
import { nameOf } from '../etcd-meanwhile.ts';
import type { Explorer } from '../explorer.ts';
import { formatDuration } from '../wording.ts';
import { type Frame, LaneCanvas } from './lane-canvas.ts';
import type { Item, Track } from './tracks.ts';

export interface LaneView {
  element: HTMLElement;
  draw(frame: Frame): void;
}

/** A lane's name, scale and picture. Pointing at something in it tells what that is, and a click opens it. */
export function createLane(explorer: Explorer, track: Track, onPick: () => void): LaneView {
  const canvas = new LaneCanvas(track);
  const tip = withAttributes(element('div.tip'), { role: 'tooltip' });
  const itemAt = ({ offsetX, offsetY }: MouseEvent): Item | undefined => canvas.itemAt(offsetX, offsetY, explorer.view);
  const tell = (event: MouseEvent): void => {
    const item = event.buttons === 0 ? itemAt(event) : undefined;
    fill(tip, item && describe(explorer, item));
    // It slides from left to right of the pointer, so that it stays inside the lane.
    const percent = (100 * event.offsetX) / canvas.element.clientWidth;
    Object.assign(tip.style, { left: `${percent}%`, translate: `${-percent}%` });
    canvas.element.classList.toggle('pointed', item !== undefined);
  };
  canvas.element.addEventListener('mousemove', tell);
  canvas.element.addEventListener('mouseleave', () => fill(tip));
  canvas.element.addEventListener('click', (event) => {
    const item = itemAt(event);
    const request = item?.request ?? explorer.catalogue.withId(item?.mark?.number ?? '')[0];
    if (!request) return;
    explorer.open(request);
    onPick();
  });

  const { label, isOneServer, items, lowMs, highMs } = track;
  const canFilter = isOneServer && items.some(({ request }) => request);
  const name = canFilter ? button('link', () => explorer.setFact('server', label), label) : element('span', label);
  const scale = [...new Set([highMs, lowMs].filter(Boolean).map(formatMs))].map((text) => element('span', text));
  return {
    element: element<'div'>(
      `div.lane.${items.length === 0 ? 'quiet' : ''}`,
      element('p.lane-name', withAttributes(name, { tabindex: '-1' }), items.length === 0 && ' · nothing listed'),
      element('div.scale', ...(items.length > 0 ? scale : [])),
      canvas.element,
      tip,
    ),
    draw(frame) {
      fill(tip);
      canvas.draw(frame);
    },
  };
}

function describe({ catalogue, state }: Explorer, { first, ms, request, mark }: Item): string {
  const took = ms === undefined ? undefined : formatDuration(ms, state.isExact);
  const what = request ? [request.name, request.facts.user ?? request.facts.client] : [mark && nameOf(mark)];
  return [catalogue.clock(first), took, ...what].filter(Boolean).join('  ');
}
