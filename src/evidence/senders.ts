import { largestFirst } from '../common/collections.ts';
import { copyOf } from '../common/heap.ts';
import { compareText } from '../common/text.ts';
import { type Period, SECOND_MS } from '../common/time.ts';
import type { RecordOf } from '../model/record.ts';
import { Events, type LogEvent } from './events.ts';
import { UserSeconds } from './user-seconds.ts';

/** Of a crowded second only the busiest users are kept, since a large cluster has thousands that ask now and then. */
const BUSY = { users: 10, seconds: 50_000 };
/** Past this many, the quieter half is forgotten. */
const MOST_USERS = 20_000;

/** How many requests each user has in the audit logs, and in which seconds it was busy. */
export class Senders {
  readonly bySecond = new UserSeconds();
  readonly #busySeconds = new Events(BUSY.seconds);
  #totals = new Map<string, number>();

  /** In any order. */
  add({ users, secondMs, position }: RecordOf<'senders'>): void {
    this.bySecond.add({ users, secondMs });
    for (const { name, count } of users) {
      const known = this.#totals.get(name);
      this.#totals.set(known === undefined ? copyOf(name) : name, (known ?? 0) + count);
    }
    if (this.#totals.size > MOST_USERS) this.#totals = new Map(this.busiest(MOST_USERS / 2));
    const busy = users.length > BUSY.users ? users.filter(({ count }) => count > 1) : users;
    for (const { name, count, action } of largestFirst(busy, (user) => user.count).slice(0, BUSY.users)) {
      const folded = { count, totalMs: 0, spreadMs: SECOND_MS - 1 };
      const event = { signal: 'requests-of-user', subject: copyOf(name), folded, quote: action, phrase: '' } as const;
      this.#busySeconds.add(event, '', position, secondMs);
    }
  }

  /** The subject of each is a user, and its quote what that user did. */
  busySecondsDuring(period: Period): LogEvent[] {
    return this.#busySeconds.of('requests-of-user').during(period);
  }

  /** The totals stay, as what is usual for each user. */
  forget(beforeMs: number): void {
    this.#busySeconds.forget(beforeMs);
    this.bySecond.forget(beforeMs);
  }

  totalOf(user: string): number {
    return this.#totals.get(user) ?? 0;
  }

  busiest(most: number): [user: string, requests: number][] {
    return [...this.#totals].sort(([a, first], [b, second]) => second - first || compareText(a, b)).slice(0, most);
  }
}
