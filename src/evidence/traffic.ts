import { dropOldest, MOST_NAMES } from '../common/collections.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../common/time.ts';
import type { Topic } from '../model/event.ts';
import type { RecordOf } from '../model/record.ts';
import { countOf, Events } from './events.ts';

/** Over a day of one log's seconds. A longer one is counted in longer stretches. */
const MOST_SECONDS = 100_000;

/** How many requests the audit logs have for each second, failed or not. */
export class Traffic {
  total = 0;
  readonly #counts = new Events(MOST_SECONDS);
  /** By action: when it last failed. Only those are counted apart, to say how many of how many. */
  readonly #failedAtMs = new Map<string, number>();

  /** A second of a log that is out of order comes in pieces, and its failure may be in the last. */
  readonly #pieces: RecordOf<'traffic'>[] = [];

  /** In order of time. */
  add(piece: RecordOf<'traffic'>): void {
    if (this.#pieces[0] && secondOf(this.#pieces[0]) !== secondOf(piece)) this.#countPieces();
    this.#pieces.push(piece);
    this.total += piece.requests;
    for (const action of piece.failedActions) this.#failedAtMs.set(action, secondOf(piece));
    dropOldest(this.#failedAtMs, MOST_NAMES);
  }

  /** In the seconds that the period touches. */
  during(period: Period): number {
    this.#countPieces();
    return countOf(this.#counts.of('requests').during(period));
  }

  /** The same for one action, from the second in which it first failed. */
  ofActionDuring(action: string, period: Period): number {
    this.#countPieces();
    const seconds = this.#counts.of('requests-of-action').during(period);
    return countOf(seconds.filter((second) => second.action === action));
  }

  forget(beforeMs: number): void {
    this.#counts.forget(beforeMs);
  }

  #countPieces(): void {
    for (const piece of this.#pieces.splice(0)) {
      const count = (topic: Topic, amount: number): void => {
        const folded = { count: amount, totalMs: 0, spreadMs: SECOND_MS - 1 };
        this.#counts.add({ folded, quote: '', phrase: '', ...topic }, '', piece.position, secondOf(piece));
      };
      count({ signal: 'requests' }, piece.requests);
      for (const [action, amount] of piece.actions)
        if (secondOf(piece) - (this.#failedAtMs.get(action) ?? -Infinity) <= MINUTE_MS)
          count({ signal: 'requests-of-action', action }, amount);
    }
  }
}

function secondOf({ period: { first } }: RecordOf<'traffic'>): number {
  return first - (first % SECOND_MS);
}
