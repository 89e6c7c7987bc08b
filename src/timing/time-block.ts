import { DAY_MS, modulo, NANOS_PER_MILLI, SECOND_MS } from '../common/time.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import { type BlockNode, type BlockTrace, UNKNOWN_NAME } from '../model/trace.ts';
import type { PrintedBlock } from '../parse/block.ts';
import { instantsOf } from '../parse/stamps.ts';
import { type Anchor, anchorBlock } from './anchor.ts';
import { placeItems } from './clocks.ts';
import { buildNodes, errorOf, markEstimated, unrecoveredWrite } from './tree.ts';
import { offsetShownBy, type Zone } from './zone.ts';

export type TimedBlock = Pick<BlockTrace, 'start' | 'offsetMs' | 'zone' | 'root'>;

/** A runtime stamps a line at once, and an export may round that to seconds. */
const PROMPT_STAMP_MS = 5 * SECOND_MS;

/**
 * Works out a block's real times; docs/spans.md has the rule and its reasons.
 * `undated` asks for `nearbyClockMs`. Undefined means that too little is left to place the block in time.
 */
export function timeBlock(
  block: PrintedBlock,
  zone: Zone | undefined,
  nearbyClockMs?: number,
): TimedBlock | 'undated' | undefined {
  const anchor = anchorBlock(block, nearbyClockMs);
  if (!anchor || anchor === 'undated') return anchor;
  const { start, duration } = anchor;
  const { offsetMs, zone: source, isGuess } = findOffset(block, anchor, zone);
  if (start.ms - offsetMs <= 0) return undefined;

  const startMs = modulo(start.ms, DAY_MS) + start.nanos / NANOS_PER_MILLI;
  const children = buildNodes(placeItems(block, { startMs, durationMs: duration / NANOS_PER_MILLI }), 0, duration);
  const root: BlockNode = {
    kind: 'block',
    name: block.name || UNKNOWN_NAME,
    fields: block.fields,
    start: 0,
    end: duration,
    estimated: anchor.estimated,
    error: errorOf(block.fields) ?? children.find(({ kind, error }) => kind === 'step' && error)?.error,
    children,
  };
  if (meaningOf(root).role === 'handler') root.error ??= unrecoveredWrite([root]);
  // Steps without clocks of their own are no surer than the start they are counted from.
  if (isGuess || (!block.start && block.dialect !== 'modern')) markEstimated(root);
  return { start: { ms: start.ms - offsetMs, nanos: start.nanos }, offsetMs, zone: source, root };
}

type Offset = Pick<BlockTrace, 'offsetMs' | 'zone'> & { isGuess?: boolean };

function findOffset(block: PrintedBlock, { start, duration }: Anchor, zone: Zone | undefined): Offset {
  if (start.offsetMs !== undefined) return { offsetMs: start.offsetMs, zone: 'printed' };
  const endClockMs = start.ms + duration / NANOS_PER_MILLI;
  const instants = instantsOf(block.line);
  const shown = instants.map((instant) => offsetShownBy(instant, endClockMs)).find((offset) => offset !== undefined);
  if (zone) {
    const offsets = zone(start.ms);
    if (shown !== undefined && offsets.includes(shown)) return { offsetMs: shown, zone: 'option' };
    return { offsetMs: offsets[0] ?? 0, zone: 'option', isGuess: offsets.length > 1 };
  }
  if (shown === undefined) return { offsetMs: 0, zone: 'assumed' };
  // A CI job that prints an old log stamps it too, and then some blocks are a zone away by chance.
  const isPrompt = instants.some((instant) => Math.abs(endClockMs - shown - instant) <= PROMPT_STAMP_MS);
  return { offsetMs: shown, zone: 'wrapper', isGuess: shown !== 0 && !isPrompt };
}
