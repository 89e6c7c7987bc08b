import { getOrAdd } from '../common/collections.ts';
import { copyOf } from '../common/heap.ts';
import { type Period, SECOND_MS } from '../common/time.ts';
import type { Senders } from '../model/record.ts';
import { OTHERS } from './events.ts';

/** At eight bytes for a user in a second, this is 80 MB, and takes over 10 GB of audit log. */
const MOST = { counts: 10_000_000, users: 100_000 };

interface Second {
  /** Each user's number, and then its count. */
  counts: Uint32Array[];
  /** False when some of its users were left out at a limit. */
  isWhole: boolean;
}

/** How many requests every user has in each second, to say how many of how many failed. */
export class UserSeconds {
  readonly #numbers = new Map<string, number>();
  readonly #seconds = new Map<number, Second>();
  #size = 0;

  add({ users, secondMs }: Senders): void {
    const second = getOrAdd(this.#seconds, secondMs, (): Second => ({ counts: [], isWhole: true }));
    const hasRoom = this.#size < MOST.counts && this.#numbers.size < MOST.users;
    second.isWhole &&= hasRoom && !users.some(({ name }) => name === OTHERS);
    if (!second.isWhole) return;
    const counts = new Uint32Array(2 * users.length);
    for (const [index, { name, count }] of users.entries()) {
      counts[2 * index] = this.#numberOf(name);
      counts[2 * index + 1] = count;
    }
    second.counts.push(counts);
    this.#size += users.length;
  }

  /** For each of the users, in the seconds that the period touches. Undefined where a limit left some uncounted. */
  during({ first, last }: Period, users: string[]): number[] | undefined {
    const totals = new Map(users.map((name) => [this.#numbers.get(name), 0]));
    for (let ms = first - (first % SECOND_MS); ms <= last; ms += SECOND_MS) {
      const second = this.#seconds.get(ms);
      if (second?.isWhole === false) return undefined;
      for (const counts of second?.counts ?? []) {
        for (let at = 0; at < counts.length; at += 2) {
          const total = totals.get(counts[at]);
          if (total !== undefined) totals.set(counts[at], total + (counts[at + 1] ?? 0));
        }
      }
    }
    return users.map((name) => totals.get(this.#numbers.get(name)) ?? 0);
  }

  forget(beforeMs: number): void {
    for (const [ms, { counts }] of this.#seconds) {
      if (ms + SECOND_MS > beforeMs) continue;
      for (const { length } of counts) this.#size -= length / 2;
      this.#seconds.delete(ms);
    }
  }

  #numberOf(name: string): number {
    if (!this.#numbers.has(name)) this.#numbers.set(copyOf(name), this.#numbers.size);
    return this.#numbers.get(name) ?? 0;
  }
}
