// A lane's conditions, as bars. Each sort has a row of its own, so nothing jumps while the view changes.

import { largestFirst } from '../../../common/collections.ts';
import { lengthOf, overlaps } from '../../../common/periods.ts';
import { clamp, type Period } from '../../../common/time.ts';
import { button, element, fill, labelled, withAttributes } from '../dom.ts';
import type { Explorer } from '../explorer.ts';
import { briefNameOf, describePeriod } from '../wording.ts';
import type { LaneView } from './lane-canvas.ts';
import type { ChainBar } from './tracks.ts';
import { shareAt } from './zoom.ts';

const MOST_ROWS = 6;
const NARROWEST = 7;
const CHARACTER_WIDTH = 7;
const PADDING = 10;

/** In pixels. */
interface Placed extends Period, ChainBar {
  row: number;
}

export function createChainBars(explorer: Explorer, bars: ChainBar[], onPick: () => void): LaneView {
  const { catalogue } = explorer;
  const sortOf = ({ condition }: ChainBar): string => `${condition.id} ${condition.subject}`;
  const sorts = [...new Set(bars.toSorted((a, b) => a.condition.first - b.condition.first).map(sortOf))];
  const strip = element('div.chain-bars');
  strip.style.setProperty('--rows', String(Math.min(sorts.length, MOST_ROWS)));
  const hasSeveralIncidents = catalogue.data.incidents.length > 1;

  /** Where bars would cover each other, the chosen incident's is drawn, and else the worse one's. */
  function place(view: Period, width: number): Placed[] {
    const placed: Placed[] = [];
    const inView = bars.filter(({ condition }) => overlaps(condition, view));
    for (const bar of largestFirst(inView, ({ incident }) => Number(incident === explorer.focus))) {
      const first = clamp(shareAt(view, bar.condition.first) * width, 0, width - NARROWEST);
      const last = clamp(shareAt(view, bar.condition.last) * width, first + NARROWEST, width);
      const own = { ...bar, first, last, row: sorts.indexOf(sortOf(bar)) % MOST_ROWS };
      if (!placed.some((other) => other.row === own.row && overlaps(other, own))) placed.push(own);
    }
    return placed;
  }

  function render(bar: Placed, taken: Placed[], width: number): HTMLElement {
    const { condition, incident, first, last, row } = bar;
    const text = (hasSeveralIncidents ? `${incident.key} · ` : '') + briefNameOf(condition.title);
    const needed = text.length * CHARACTER_WIDTH + PADDING;
    const isFree = (room: Period): boolean =>
      room.first >= 0 &&
      room.last <= width &&
      !taken.some((other) => other !== bar && other.row === row && overlaps(other, room));
    const sides = {
      after: { first: last + 1, last: last + needed },
      before: { first: first - needed, last: first - 1 },
      across: { first, last: first + needed },
    };
    const [side = 'inside', room] =
      (lengthOf(bar) < needed && Object.entries(sides).find(([, each]) => isFree(each))) || [];
    if (room) taken.push({ ...bar, ...room });

    const isChosen = explorer.state.facts.condition === condition.key;
    const choose = (): void => {
      explorer.filter(explorer.targetOf({ condition: condition.key }));
      onPick();
    };
    const look = `chain-bar.${incident.harm}.${condition.isInferred ? 'inferred' : ''}.${side}`;
    const node = button(look, choose, element('span', text));
    node.classList.toggle('root', condition.isRoot);
    Object.assign(node.style, { left: `${first}px`, width: `${lengthOf(bar)}px` });
    node.style.setProperty('--row', String(row));
    labelled(node, `Incident ${incident.key}: ${condition.title}, ${describePeriod(catalogue, condition)}`);
    // The keyboard has the same steps in the incident's own card.
    return withAttributes(node, { tabindex: '-1', 'aria-pressed': String(isChosen) });
  }

  return {
    element: strip,
    draw({ view }) {
      const width = strip.clientWidth;
      const placed = place(view, width);
      const taken = [...placed];
      fill(strip, ...placed.map((bar) => render(bar, taken, width)));
    },
  };
}
