import { getOrAdd } from '../common/collections.ts';
import { LIMITS } from '../common/limits.ts';
import { type OnProblem, unusedLine } from '../common/problem.ts';
import { SECOND_MS } from '../common/time.ts';
import type { PrintedBlock } from '../parse/block.ts';
import { type TimedBlock, timeBlock } from './time-block.ts';
import type { Zone } from './zone.ts';

/** How long a live log gets to bring a dated block. */
const PATIENCE_MS = 5 * SECOND_MS;

/** Times blocks as they come. One that lost its date waits, to take it from its writer's nearest dated block. */
export class Dater {
  readonly #zone: Zone | undefined;
  readonly #onTimed: (block: PrintedBlock, timed: TimedBlock) => void;
  readonly #onProblem: OnProblem;
  readonly #lastDated = new Map<string, PrintedBlock>();
  readonly #undated = new Map<string, PrintedBlock[]>();
  #undatedCount = 0;
  #waitingSinceMs: number | undefined;

  constructor(zone: Zone | undefined, onTimed: (block: PrintedBlock, timed: TimedBlock) => void, onProblem: OnProblem) {
    this.#zone = zone;
    this.#onTimed = onTimed;
    this.#onProblem = onProblem;
  }

  get isEmpty(): boolean {
    return this.#undatedCount === 0;
  }

  add(block: PrintedBlock): void {
    const { stream } = block.line;
    const timed = timeBlock(block, this.#zone);
    if (timed === 'undated') {
      getOrAdd(this.#undated, stream, () => []).push(block);
      if (++this.#undatedCount >= LIMITS.unfinishedBlocks) this.end();
      return;
    }
    if (timed && block.start) {
      this.#release(stream, block);
      if (this.#lastDated.size >= LIMITS.unfinishedBlocks) this.#lastDated.clear();
      this.#lastDated.set(stream, block);
    }
    this.#pass(block, timed);
  }

  expire(nowMs: number): void {
    this.#waitingSinceMs = this.isEmpty ? undefined : (this.#waitingSinceMs ?? nowMs);
    if (nowMs - (this.#waitingSinceMs ?? nowMs) >= PATIENCE_MS) this.end();
  }

  end(): void {
    for (const stream of this.#undated.keys()) this.#release(stream, undefined);
  }

  #release(stream: string, later: PrintedBlock | undefined): void {
    const waiting = this.#undated.get(stream);
    if (!waiting) return;
    this.#undated.delete(stream);
    this.#undatedCount -= waiting.length;
    const earlier = this.#lastDated.get(stream);
    for (const block of waiting) {
      const nearest = linesBetween(block, later) < linesBetween(block, earlier) ? later : (earlier ?? later);
      this.#pass(block, timeBlock(block, this.#zone, nearest?.start?.ms));
    }
  }

  #pass(block: PrintedBlock, timed: TimedBlock | 'undated' | undefined): void {
    if (timed && timed !== 'undated') {
      this.#onTimed(block, timed);
      return;
    }
    const reason = timed ? 'no block near this one has a date' : 'too little of this block is left to place it in time';
    this.#onProblem({ ...unusedLine(block.line.position, reason, block.line.text), lines: block.lineCount });
  }
}

function linesBetween({ line: { position } }: PrintedBlock, neighbour: PrintedBlock | undefined): number {
  const other = neighbour?.line.position;
  return other?.file === position.file ? Math.abs(other.line - position.line) : Infinity;
}
