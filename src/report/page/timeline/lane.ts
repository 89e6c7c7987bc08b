import { overlaps } from '../../../common/periods.ts';
import { formatMs } from '../../../common/time.ts';
import { button, element, fill, keepingEnd, withAttributes } from '../dom.ts';
import { nameOf } from '../etcd-meanwhile.ts';
import type { Explorer } from '../explorer.ts';
import { briefNameOf, describeFact, describePeriod, formatDuration } from '../wording.ts';
import { createTip } from './canvas.ts';
import { createChainBars } from './chain-bars.ts';
import { LaneCanvas, type LaneView } from './lane-canvas.ts';
import { type Item, QUICK_MS, type Track } from './tracks.ts';
import { timeAt } from './zoom.ts';

/** These are called when a click has opened something below the timeline. */
export interface OnPick {
  onRequest(): void;
  onCondition(): void;
}

/** A lane's name, conditions and picture. Pointing at something in it tells what that is, and a click opens it. */
export function createLane(explorer: Explorer, track: Track, { onRequest, onCondition }: OnPick): LaneView {
  const { items, bars, freezes, lowMs, highMs } = track;
  const canvas = new LaneCanvas(track);
  const itemAt = ({ offsetX, offsetY }: MouseEvent): Item | undefined => canvas.itemAt(offsetX, offsetY, explorer.view);
  const tip = createTip(canvas.element, (event) => {
    const item = itemAt(event);
    canvas.element.classList.toggle('pointed', item?.request !== undefined);
    const time = timeAt(explorer.view, event.offsetX / canvas.element.clientWidth);
    return item ? describe(explorer, item) : describeBand(explorer, track, time);
  });
  canvas.element.addEventListener('click', (event) => {
    const item = itemAt(event);
    const request = item?.request ?? explorer.catalogue.withId(item?.mark?.number ?? '')[0];
    if (!request) return;
    explorer.open(request);
    onRequest();
  });

  const chain = createChainBars(explorer, bars, onCondition);
  const isFlat = items.every(({ ms = 0 }) => ms <= QUICK_MS);
  const hasPicture = items.length > 0 || freezes.length > 0 || bars.length === 0;
  const scale = [...new Set([highMs, lowMs])].map((ms) => element('span', ms <= QUICK_MS && '≤', formatMs(ms)));
  return {
    element: element<'div'>(
      `div.lane.${isFlat ? 'flat' : ''}.${track.isEtcd ? 'of-etcd' : ''}`,
      renderName(explorer, track),
      chain.element,
      !isFlat && element('div.scale', ...scale),
      hasPicture && canvas.element,
      items.length === 0 && bars.length === 0 && element('span.nothing', 'nothing slow is logged'),
      tip,
    ),
    draw(frame) {
      fill(tip);
      chain.draw(frame);
      canvas.draw(frame);
    },
  };
}

function renderName(explorer: Explorer, { label, logs, isOneServer, items }: Track): HTMLElement {
  const shown = withAttributes(keepingEnd(briefNameOf(label)), { title: label });
  const canFilter = isOneServer && items.some(({ request }) => request);
  const name = canFilter ? button('link', () => explorer.setFact('server', label), shown) : shown;
  const others = logs.filter((log) => !label.endsWith(log));
  return element(
    'div.lane-name',
    canFilter ? withAttributes(name, { tabindex: '-1' }) : name,
    others.length > 0 && element('span.note', 'with ', keepingEnd(others.join(', '))),
  );
}

function describe({ catalogue, state }: Explorer, { first, ms, request, mark }: Item): string {
  const took = ms === undefined ? undefined : formatDuration(ms, state.isExact);
  const { status, failed, user, client } = request?.facts ?? {};
  const what = request ? [request.name, failed && `failed ${status ?? ''}`, user ?? client] : [mark && nameOf(mark)];
  return [catalogue.clock(first), took, ...what].filter(Boolean).join('  ');
}

function describeBand({ catalogue }: Explorer, { freezes, stalls }: Track, time: number): string | undefined {
  const moment = { first: time, last: time };
  const freeze = freezes.find((each) => overlaps(each, moment));
  if (freeze) return `Probably the server stood still, ${describePeriod(catalogue, freeze)}`;
  const stall = stalls.find((each) => overlaps(each, moment));
  return stall && `${describeFact(catalogue, 'stall', stall.key)}, ${describePeriod(catalogue, stall)}`;
}
