import { dropOldest, largestFirst, MOST_NAMES } from '../common/collections.ts';
import { copyOf } from '../common/heap.ts';
import { compareText } from '../common/text.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../common/time.ts';
import type { Topic } from '../model/event.ts';
import type { RecordOf } from '../model/record.ts';
import { countOf, Events, type LogEvent } from './events.ts';

type Piece = RecordOf<'traffic'>;

/** Over a day of one log's seconds. A longer one is counted in longer stretches. */
const MOST_SECONDS = 100_000;
/** Only a second's busiest users are kept by it, since a large cluster has thousands that ask now and then. */
const BUSY = { requests: 2, users: 10, seconds: 30_000 };
/** Past this many, the quieter half is forgotten. */
const MOST_USERS = 20_000;

/** How many requests the audit logs have for each second, failed or not. */
export class Traffic {
  total = 0;
  readonly #counts = new Events(MOST_SECONDS);
  readonly #busySeconds = new Events(BUSY.seconds);
  #totals = new Map<string, number>();
  /** By action: when it last failed. Only those are counted apart, to say how many of how many. */
  readonly #failedAtMs = new Map<string, number>();
  /** A second comes in pieces from several servers, or from a log that is out of order. */
  readonly #pieces: Piece[] = [];

  /** In order of time. */
  add(piece: Piece): void {
    if (this.#pieces[0] && secondOf(this.#pieces[0]) !== secondOf(piece)) this.#countSecond();
    this.#pieces.push(piece);
    this.total += piece.requests;
    for (const action of piece.failedActions) this.#failedAtMs.set(action, secondOf(piece));
    dropOldest(this.#failedAtMs, MOST_NAMES);
    for (const { name, count } of piece.users) {
      const known = this.#totals.get(name);
      this.#totals.set(known === undefined ? copyOf(name) : name, (known ?? 0) + count);
    }
    if (this.#totals.size > MOST_USERS) this.#totals = new Map(this.busiestUsers(MOST_USERS / 2));
  }

  /** In the seconds that the period touches. */
  during(period: Period): number {
    this.#countSecond();
    return countOf(this.#counts.of('requests').during(period));
  }

  /** The same for one action, from the second in which it first failed. */
  ofActionDuring(action: string, period: Period): number {
    this.#countSecond();
    const seconds = this.#counts.of('requests-of-action').during(period);
    return countOf(seconds.filter((second) => second.action === action));
  }

  /** The subject of each is a user, and its phrase what that user did. */
  busySecondsDuring(period: Period): LogEvent[] {
    this.#countSecond();
    return this.#busySeconds.of('requests-of-user').during(period);
  }

  totalOf(user: string): number {
    return this.#totals.get(user) ?? 0;
  }

  busiestUsers(most: number): [user: string, requests: number][] {
    return [...this.#totals].sort(([a, first], [b, second]) => second - first || compareText(a, b)).slice(0, most);
  }

  #countSecond(): void {
    const pieces = this.#pieces.splice(0);
    const [first] = pieces;
    if (!first) return;
    const secondMs = secondOf(first);
    const count = (events: Events, topic: Topic, amount: number, phrase = ''): void => {
      const folded = { count: amount, totalMs: 0, spreadMs: SECOND_MS - 1 };
      events.add({ ...topic, folded, quote: '', phrase }, '', first.position, secondMs);
    };
    const users = new Map<string, Piece['users'][number]>();
    for (const piece of pieces) {
      count(this.#counts, { signal: 'requests' }, piece.requests);
      for (const [action, amount] of piece.actions)
        if (secondMs - (this.#failedAtMs.get(action) ?? -Infinity) <= MINUTE_MS)
          count(this.#counts, { signal: 'requests-of-action', action }, amount);
      for (const user of piece.users)
        users.set(user.name, { ...user, count: user.count + (users.get(user.name)?.count ?? 0) });
    }
    const busy = [...users.values()].filter((user) => user.count >= BUSY.requests);
    for (const user of largestFirst(busy, (each) => each.count).slice(0, BUSY.users))
      count(this.#busySeconds, { signal: 'requests-of-user', subject: user.name }, user.count, copyOf(user.action));
  }
}

function secondOf({ period: { first } }: Piece): number {
  return first - (first % SECOND_MS);
}
