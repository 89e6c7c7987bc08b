import { clamp, NANOS_PER_MILLI } from '../common/time.ts';
import type { Fields } from '../kubernetes/requests.ts';
import type { TraceNode } from '../model/trace.ts';
import { type Placed, SLACK_MS } from './clocks.ts';

/** The last thing that each kind of nested trace does before it ends. */
const CLOSING_STEP =
  /^(?:Request completed|Txn call (?:succeeded|failed|completed)|Write call (?:succeeded|failed)|decode succeeded)$/;
/** What `GuaranteedUpdate etcd3` runs inside itself, though it is printed beside it. */
const INSIDE_UPDATE = /^(?:Call \w+ webhook|About to apply patch|About to check admission control)$/;
const VALIDATING_WEBHOOK = 'Call validating webhook';
/** Keeps the search for a bound linear in a block of thousands of items. Real blocks have a few dozen. */
const MOST_SIBLINGS_AHEAD = 200;
const SLACK_NS = SLACK_MS * NANOS_PER_MILLI;

/** Gives each item its start and end, inside a parent that runs from `from` to `to`. */
export function buildNodes(siblings: Placed[], from: number, to: number): TraceNode[] {
  return siblings.map((placed, index) => {
    const { kind, name, fields } = placed.item;
    const extent = kind === 'step' ? stepExtent(placed) : nestedExtent(siblings, index, placed, to);
    const start = clamp(extent.start, from, to);
    const end = clamp(extent.end, start, to);
    const wasMoved = Math.abs(start - extent.start) > SLACK_NS || Math.abs(end - extent.end) > SLACK_NS;
    const estimated = extent.estimated || placed.isGuess || wasMoved;
    const children = buildNodes(placed.children, start, end);
    return { kind, name, fields, start, end, estimated, error: errorOf(fields), children };
  });
}

export function errorOf(fields: Fields): string | undefined {
  if (fields.size === 0) return undefined;
  return [fields.get('err'), fields.get('error')].find((text) => text && text !== '<nil>');
}

interface Extent {
  start: number;
  end: number;
  estimated: boolean;
}

function stepExtent({ item, at }: Placed): Extent {
  return { start: at - Math.max(0, item.duration), end: at, estimated: item.duration < 0 };
}

/** The printed duration of a nested trace runs until the block was logged, so it says nothing of its end. */
function nestedExtent(siblings: Placed[], index: number, nested: Placed, parentEnd: number): Extent {
  const latest = latestClock(nested);
  const last = nested.children.at(-1)?.item;
  if (last?.kind === 'step' && CLOSING_STEP.test(last.name)) return { start: nested.at, end: latest, estimated: false };
  const later = siblings.slice(index + 1, index + 1 + MOST_SIBLINGS_AHEAD);
  return { start: nested.at, end: Math.max(latest, estimateEnd(nested, later, latest) ?? parentEnd), estimated: true };
}

function estimateEnd({ item: { name } }: Placed, later: Placed[], latest: number): number | undefined {
  const [next] = later;
  // A step is timed from the end of the item before it, even when that end came after the step.
  if (next?.item.kind === 'step' && next.item.duration < 0) return next.at - next.item.duration;
  if (name === 'GuaranteedUpdate etcd3') {
    return later.find(({ item, at }) => at >= latest && !INSIDE_UPDATE.test(item.name))?.at;
  }
  // Validating webhooks run in parallel.
  const following = name === VALIDATING_WEBHOOK ? later.filter(({ item }) => item.name !== name) : later;
  return following.map(startOf).find((start) => start >= latest - NANOS_PER_MILLI);
}

function startOf(placed: Placed): number {
  return placed.item.kind === 'step' ? stepExtent(placed).start : placed.at;
}

function latestClock({ at, children }: Placed): number {
  return children.reduce((latest, child) => Math.max(latest, latestClock(child)), at);
}
