// Sorts what the timeline draws into its lanes.

import { largestFirst } from '../../../common/collections.ts';
import { periodFrom } from '../../../common/periods.ts';
import type { Period } from '../../../common/time.ts';
import type { Catalogue } from '../catalogue.ts';
import type { EtcdMark, PageRequest, PageStall } from '../data.ts';

/** Of the servers, and again of etcd's members. The least busy past it share one. */
const MOST_LANES = 8;

/** A request or one of etcd's marks. It is drawn higher the longer it took. */
export interface Item extends Period {
  /** Undefined for a warning that has no duration. */
  ms?: number;
  request?: PageRequest;
  mark?: EtcdMark;
}

export interface Track {
  label: string;
  /** False when it stands for several lanes. */
  isOneServer: boolean;
  isEtcd: boolean;
  items: Item[];
  stalls: PageStall[];
  /** The durations at its bottom and top. Lanes of one sort share them, so that they can be compared. */
  lowMs: number;
  highMs: number;
}

export function tracksOf(catalogue: Catalogue): Track[] {
  const { lanes, requests, etcd, stalls } = catalogue.data;
  const filled = lanes.map((lane) => ({ ...lane, isOneServer: true, items: [] as Item[] }));
  for (const request of requests.filter(({ facts }) => facts.kind === undefined))
    filled[request.lane]?.items.push({ ...periodFrom(request), ms: request.durationMs, request });
  // Where etcd's log is alone, its records are there already, as requests.
  const isDrawn = ({ number, lane }: EtcdMark): boolean => number !== undefined && !!filled[lane]?.items[0]?.request;
  for (const mark of etcd?.marks.filter((each) => !isDrawn(each)) ?? [])
    filled[mark.lane]?.items.push({ first: mark.first, last: mark.last, ms: mark.worstMs, mark });

  return [false, true].flatMap((isEtcd) => {
    const alike = filled.filter((lane) => lane.isEtcd === isEtcd);
    const rest =
      alike.length > MOST_LANES ? largestFirst(alike, ({ items }) => items.length).slice(MOST_LANES - 1) : [];
    const lumped = new Set(rest);
    const others = { label: `${rest.length} more`, isOneServer: false, items: rest.flatMap(({ items }) => items) };
    const durations = alike.flatMap(({ items }) => items.flatMap(({ ms }) => (ms ? Math.max(1, ms) : [])));
    const highMs = durations.reduce((highest, ms) => Math.max(highest, ms), 0);
    const lowMs = durations.reduce((lowest, ms) => Math.min(lowest, ms), highMs);
    return [...alike.filter((lane) => !lumped.has(lane)), ...(rest.length > 0 ? [others] : [])].map((lane) => {
      // A stall is shaded where it has requests, and over etcd's evidence.
      const keys = new Set(lane.items.map(({ request }) => request?.facts.stall));
      const isWitness = isEtcd && !lane.items.some(({ request }) => request);
      return { ...lane, isEtcd, stalls: stalls.filter(({ key }) => isWitness || keys.has(key)), lowMs, highMs };
    });
  });
}
