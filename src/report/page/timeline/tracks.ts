// Sorts what the timeline draws into its lanes.

import { groupBy, largestFirst } from '../../../common/collections.ts';
import { clamp, type Period } from '../../../common/time.ts';
import type { Catalogue } from '../catalogue.ts';
import type { EtcdMark, Lane, PageCondition, PageIncident, PageRequest, PageStall } from '../data.ts';

/** Of the servers, of etcd's members, and of what has no log. The least busy past it share one. */
const MOST_LANES = 8;
/** Anything quicker is drawn at this height, which leaves the room to the slow. */
export const QUICK_MS = 100;

/** A request or one of etcd's marks. It is drawn higher the longer it took. */
export interface Item extends Period {
  /** Undefined for a warning that has no duration. */
  ms?: number;
  request?: PageRequest;
  mark?: EtcdMark;
}

export interface ChainBar {
  condition: PageCondition;
  incident: PageIncident;
}

export interface Track extends Omit<Lane, 'offsetMs'> {
  /** False when it stands for several lanes. */
  isOneServer: boolean;
  items: Item[];
  /** Those of the incident with most impact first. */
  bars: ChainBar[];
  freezes: Period[];
  stalls: PageStall[];
  /** The durations at its bottom and top. Lanes of one sort share them, so that they can be compared. */
  lowMs: number;
  highMs: number;
}

type Filled = Omit<Track, 'stalls' | 'lowMs' | 'highMs'>;

export function tracksOf(catalogue: Catalogue): Track[] {
  const lanes = withinBound(fillLanes(catalogue));
  const scaleOf = (isEtcd: boolean): Pick<Track, 'lowMs' | 'highMs'> => {
    let [lowMs, highMs] = [Infinity, QUICK_MS];
    for (const { items } of lanes.filter((lane) => lane.isEtcd === isEtcd))
      for (const { ms } of items) if (ms) [lowMs, highMs] = [Math.min(lowMs, ms), Math.max(highMs, ms)];
    return { lowMs: clamp(lowMs, QUICK_MS, highMs), highMs };
  };
  const [ofEtcd, ofOthers] = [scaleOf(true), scaleOf(false)];
  return lanes.map((lane) => {
    const keys = new Set(lane.items.map(({ request }) => request?.facts.stall));
    const stalls = catalogue.data.stalls.filter(({ key }) => keys.has(key));
    return { ...lane, stalls, ...(lane.isEtcd ? ofEtcd : ofOthers) };
  });
}

function fillLanes(catalogue: Catalogue): Filled[] {
  const { lanes, requests, etcd, incidents } = catalogue.data;
  const filled = lanes.map(
    (lane, index): Filled => ({ ...lane, isOneServer: true, items: [], bars: [], freezes: catalogue.freezesOn(index) }),
  );
  for (const request of requests) {
    const { start, durationMs: ms, lane, facts } = request;
    if (facts.kind === undefined) filled[lane]?.items.push({ first: start, last: start + ms, ms, request });
  }
  // Where etcd's log is alone, its records are there already, as requests.
  const isDrawn = ({ number, lane }: EtcdMark): boolean => number !== undefined && !!filled[lane]?.items[0]?.request;
  for (const mark of etcd?.marks.filter((each) => !isDrawn(each)) ?? [])
    filled[mark.lane]?.items.push({ first: mark.first, last: mark.last, ms: mark.worstMs, mark });
  for (const incident of incidents)
    for (const condition of incident.conditions)
      for (const lane of condition.lanes) filled[lane]?.bars.push({ condition, incident });
  return filled;
}

/** A lane with a condition keeps its name longest. */
function withinBound(lanes: Filled[]): Filled[] {
  const crowds = [...groupBy(lanes, ({ isEtcd, logs }) => isEtcd || (logs.length > 0 ? 'logs' : 'names')).values()]
    .filter(({ length }) => length > MOST_LANES)
    .map((alike) => largestFirst(alike, ({ items, bars }) => (bars.length > 0 ? Number.MAX_VALUE : items.length)))
    .map((busiestFirst) => busiestFirst.slice(MOST_LANES - 1));
  const lumped = new Set(crowds.flat());
  return lanes.flatMap((lane) => {
    const rest = crowds.find((crowd) => crowd.at(-1) === lane);
    return rest ? lumpOf(rest) : lumped.has(lane) ? [] : lane;
  });
}

function lumpOf(lanes: Filled[]): Filled {
  return {
    label: `${lanes.length} more`,
    isOneServer: false,
    isEtcd: lanes.some(({ isEtcd }) => isEtcd),
    logs: [],
    items: lanes.flatMap(({ items }) => items),
    bars: lanes.flatMap(({ bars }) => bars),
    freezes: [],
  };
}
