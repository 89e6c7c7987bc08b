import { describeProblem, isFailure, type Problem } from '../common/problem.ts';
import { counted, formatCount, WHY_NO_BLOCKS } from '../common/text.ts';
import { formatZone } from '../common/time.ts';
import type { Trace } from '../model/trace.ts';
import type { Selector } from '../read/selector.ts';
import { say } from './messages.ts';

const MOST_SHOWN = { 'unused-line': 5, limit: 20, unreadable: Infinity, binary: 20, 'dead-link': 3 };

/** Counts what a reading gave and what it could not use, and says so. */
export class Tally {
  blocks = 0;
  bytes = 0;
  /** Files that were passed over, and may hold logs. */
  packedFiles = 0;
  #hasLost = false;
  #incomplete = 0;
  #assumedUtc = 0;
  /** How many blocks a wrapper has moved by each offset. */
  readonly #moved = new Map<number, number>();
  readonly problems = { 'unused-line': 0, limit: 0, unreadable: 0, binary: 0, 'dead-link': 0 };
  readonly #shown = { ...this.problems };

  get hasFailed(): boolean {
    return this.#hasLost || this.#hasPassedOverAll;
  }

  get #hasPassedOverAll(): boolean {
    return this.bytes === 0 && this.problems.binary + this.problems['dead-link'] > 0;
  }

  addTrace({ incomplete, zone, offsetMs }: Trace): void {
    this.blocks++;
    if (incomplete) this.#incomplete++;
    if (zone === 'assumed') this.#assumedUtc++;
    if (zone === 'wrapper' && offsetMs !== 0) this.#moved.set(offsetMs, (this.#moved.get(offsetMs) ?? 0) + 1);
  }

  addProblem(problem: Problem): void {
    const { kind, lines = 1, mayHoldLogs } = problem;
    if (isFailure(problem)) this.#hasLost = true;
    this.problems[kind] += lines;
    if (mayHoldLogs) this.packedFiles++;
    // A bundle is full of images and programs.
    if (kind === 'binary' && !mayHoldLogs) return;
    if (this.#shown[kind] < MOST_SHOWN[kind]) say(describeProblem(problem));
    this.#shown[kind] += lines;
  }

  /** `done` is what became of the blocks, such as "138 spans". */
  summarise({ repeated, filtered }: Selector, done?: string): void {
    const { 'unused-line': unused, limit, unreadable, binary, 'dead-link': deadLinks } = this.problems;
    const forSome = (count: number): string => (count < this.blocks ? ` for ${formatCount(count)}` : '');
    const notes = [
      this.#incomplete > 0 && `${formatCount(this.#incomplete)} incomplete`,
      repeated > 0 && `${formatCount(repeated)} repeated and counted once`,
      filtered > 0 && `${formatCount(filtered)} left out by --since, --until or --min-duration`,
      unused > 0 && `${counted(unused, 'Trace line')} could not be used`,
      limit > 0 && `${formatCount(limit)} refused at a limit`,
      unreadable > 0 && `${counted(unreadable, 'file')} not read in full`,
      binary > 0 && `${counted(binary, 'binary file')} passed over`,
      deadLinks > 0 && `${counted(deadLinks, 'dead link')} passed over`,
      ...[...this.#moved].map(([ms, count]) => `zone ${formatZone(ms)}${forSome(count)} by the wrapper's times`),
      this.#assumedUtc > 0 && `zone assumed UTC${forSome(this.#assumedUtc)} (set it with --timezone)`,
    ].filter(Boolean);
    const isEmpty = this.blocks + filtered + unused === 0 && !this.hasFailed;
    const finding = this.bytes === 0 ? 'the input is empty, so no Trace blocks' : 'no Trace blocks found';
    if (this.#hasPassedOverAll) say('nothing could be read: no file there is a text log');
    if (isEmpty) say(`${finding}. ${WHY_NO_BLOCKS}`);
    if (!isEmpty || notes.length > 0)
      say([[counted(this.blocks, 'block'), done].filter(Boolean).join(', '), ...notes].join('; '));
  }
}
