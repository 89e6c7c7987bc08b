import { lengthOf, overlaps } from '../../../common/periods.ts';
import { clamp, formatMs, type Period } from '../../../common/time.ts';
import type { Catalogue } from '../catalogue.ts';
import type { PageStall } from '../data.ts';
import { button, labelled, withAttributes } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { shareAt } from './zoom.ts';

const CHARACTER_WIDTH = 6.3;
const PADDING = 18;
const GAP = 3;
const WIDEST = 460;

/** A tab above each stall in view, as far as there is room. The worst are placed first, and get their cause if it fits. */
export function renderStallTabs(explorer: Explorer, stripWidth: number): HTMLElement[] {
  const { catalogue, state, view } = explorer;
  const chosen = catalogue.stall(state.facts.stall);
  const inView = [...new Set([...(chosen ? [chosen] : []), ...catalogue.data.stalls])].filter((stall) =>
    overlaps(stall, view),
  );
  const tabs = new Map<PageStall, Period & { text: string }>();
  const tryToPlace = (stall: PageStall, text: string): void => {
    const width = Math.min(text.length * CHARACTER_WIDTH + PADDING, WIDEST, stripWidth);
    const middle = (Math.max(stall.first, view.first) + Math.min(stall.last, view.last)) / 2;
    const first = clamp(shareAt(view, middle) * stripWidth - width / 2, 0, stripWidth - width);
    const room = { first: first - GAP, last: first + width + GAP };
    const isFree = [...tabs].every(([other, tab]) => other === stall || !overlaps(tab, room));
    if (isFree) tabs.set(stall, { first, last: first + width, text });
  };
  const withCause = (stall: PageStall): string => `${stall.title}: ${stall.cause}`;
  for (const stall of inView.slice(0, 1)) tryToPlace(stall, withCause(stall));
  for (const stall of inView.slice(1)) tryToPlace(stall, stall.key);
  for (const stall of tabs.keys()) tryToPlace(stall, withCause(stall));

  return [...tabs].map(([stall, place]) => {
    const toggle = (): void => explorer.setFact('stall', stall === chosen ? undefined : stall.key);
    const tab = labelled(button('stall-tab', toggle, place.text), describeStall(catalogue, stall));
    Object.assign(tab.style, { left: `${place.first}px`, width: `${lengthOf(place)}px` });
    return withAttributes(tab, { tabindex: '-1', 'aria-pressed': String(stall === chosen) });
  });
}

export function describeStall({ clock }: Catalogue, stall: PageStall): string {
  const { title, cause, operations, first } = stall;
  return `${title}: ${cause}, ${operations} operations in ${formatMs(lengthOf(stall))} from ${clock(first)}`;
}
