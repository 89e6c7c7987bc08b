import { largestFirst, sum } from '../common/collections.ts';
import { shorten } from '../common/text.ts';
import { NANOS_PER_MILLI, roundMs } from '../common/time.ts';
import { meaningOf } from '../kubernetes/operations.ts';
import { startMsOf, type Trace, type TraceNode } from '../model/trace.ts';
import type { TimeShare } from './findings.ts';

/** Where spans overlap, the time goes to the cause listed first. Other steps follow under their own names. */
export const CAUSES = {
  webhook: 'webhooks',
  transaction: 'etcd transactions',
  response: 'serialising and writing responses',
  cache: 'the watch cache',
  read: 'storage reads',
  'request-body': 'reading requests',
  write: 'storage writes and admission',
} as const;
export const UNEXPLAINED = 'unexplained';

const OTHER_STEPS = 'other steps';
const MOST_CAUSES = 200;

/** Triples of a claim, a start and an end, flat because a million blocks each have some. */
export type Slices = number[];

/** Sorts the time of operations into causes. A claim is twice a cause's index, plus one if it is inferred. */
export class TimeLedger {
  readonly #causes: string[] = Object.values(CAUSES);
  readonly #msByClaim: number[] = [];
  #totalMs = 0;

  slice(trace: Trace): Slices {
    const slices: Slices = [];
    const startMs = startMsOf(trace);
    const visit = (node: TraceNode): void => {
      const found = causeOf(node, trace);
      if (found && node.end > node.start) {
        const claim = 2 * this.#indexOf(found[0]) + Number(found[1] || node.estimated);
        slices.push(claim, startMs + node.start / NANOS_PER_MILLI, startMs + node.end / NANOS_PER_MILLI);
      }
      node.children.forEach(visit);
    };
    visit(trace.root);
    // A copy has no spare capacity.
    return slices.slice();
  }

  /** Books one operation. Each of its moments counts once, for the first cause that claims it. */
  add(slices: Slices, durationMs: number): void {
    this.#totalMs += durationMs;
    const spans = Array.from({ length: slices.length / 3 }, (_, index) => {
      const [claim = 0, from = 0, to = 0] = slices.slice(3 * index, 3 * index + 3);
      return { claim, from, to };
    }).sort((a, b) => a.from - b.from);
    let claimedMs = 0;
    for (const claim of [...new Set(spans.map((span) => span.claim))].sort((a, b) => a - b)) {
      const coveredMs = lengthOfUnion(spans.filter((span) => span.claim <= claim));
      this.#msByClaim[claim] = (this.#msByClaim[claim] ?? 0) + coveredMs - claimedMs;
      claimedMs = coveredMs;
    }
  }

  shares(): TimeShare[] {
    const share = (name: string, ms: number, measuredMs: number, inferredMs: number): TimeShare => ({
      name,
      ms: roundMs(ms),
      share: Math.round((ms / this.#totalMs) * 10_000) / 10_000,
      measuredMs: roundMs(measuredMs),
      inferredMs: roundMs(inferredMs),
    });
    const explained = this.#causes.map((name, index) => {
      const [measuredMs = 0, inferredMs = 0] = this.#msByClaim.slice(2 * index, 2 * index + 2);
      return share(name, measuredMs + inferredMs, measuredMs, inferredMs);
    });
    const rest = share(UNEXPLAINED, this.#totalMs - sum(explained, ({ ms }) => ms), 0, 0);
    return largestFirst([...explained, rest], ({ ms }) => ms).filter(({ ms }) => ms >= 0.01);
  }

  #indexOf(cause: string): number {
    const index = this.#causes.indexOf(cause);
    if (index !== -1) return index;
    return this.#causes.length < MOST_CAUSES || cause === OTHER_STEPS
      ? this.#causes.push(cause) - 1
      : this.#indexOf(OTHER_STEPS);
  }
}

function causeOf(node: TraceNode, trace: Trace): [cause: string, isInferred: boolean] | undefined {
  const { role, cause, isInferred = false, onlyIf, readsOnError } = meaningOf(node);
  const isWholeRequest = node === trace.root && trace.request !== undefined && !trace.incomplete;
  const isElsewhere =
    (role === 'handler' && !isWholeRequest) ||
    (onlyIf?.hasNoSteps && node.children.length > 0) ||
    onlyIf?.blockName?.test(trace.root.name) === false;
  if (cause && !isElsewhere) return [CAUSES[readsOnError?.test(node.error ?? '') ? 'read' : cause], isInferred];
  return node.kind === 'step' ? [`step "${shorten(node.name, 60).replace(/\d+/g, '#')}"`, false] : undefined;
}

function lengthOfUnion(byStart: { from: number; to: number }[]): number {
  let [length, reached] = [0, -Infinity];
  for (const { from, to } of byStart) {
    length += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return length;
}
