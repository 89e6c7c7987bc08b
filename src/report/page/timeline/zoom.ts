// The arithmetic of a view: the period that the timeline shows.

import { lengthOf, widened } from '../../../common/periods.ts';
import { clamp, type Period } from '../../../common/time.ts';

const SHORTEST_VIEW_MS = 20;
const MARGIN = 0.25;

/** The view, moved or cut to lie inside the extent. Without one, all of it. */
export function within(extent: Period, view = extent): Period {
  const length = Math.min(Math.max(lengthOf(view), SHORTEST_VIEW_MS), lengthOf(extent));
  const first = clamp(view.first, extent.first, extent.last - length);
  return { first, last: first + length };
}

/** With some of the calm before and after. */
export function around(period: Period): Period {
  return widened(period, Math.max(lengthOf(period) * MARGIN, SHORTEST_VIEW_MS));
}

/** `factor` times as long. The time at `anchor`, a share of the width, stays where it is. */
export function scaled(view: Period, factor: number, anchor = 0.5): Period {
  const length = Math.max(lengthOf(view) * factor, SHORTEST_VIEW_MS);
  const first = timeAt(view, anchor) - anchor * length;
  return { first, last: first + length };
}

export function panned(view: Period, share: number): Period {
  return { first: timeAt(view, share), last: timeAt(view, 1 + share) };
}

export function timeAt(view: Period, share: number): number {
  return view.first + share * lengthOf(view);
}

export function shareAt(view: Period, time: number): number {
  return (time - view.first) / lengthOf(view);
}
