import { getOrAdd, largestFirst } from '../common/collections.ts';
import { roundMs } from '../common/time.ts';
import type { SlowTime } from '../model/findings.ts';

export class SlowTimes {
  readonly #totals = new Map<string, SlowTime>();

  add(name: string, ms: number): void {
    getOrAdd(this.#totals, name, () => ({ name, ms: 0 })).ms += ms;
  }

  /** Largest first. */
  list(): SlowTime[] {
    return largestFirst(this.#totals.values(), ({ ms }) => ms).map(({ name, ms }) => ({ name, ms: roundMs(ms) }));
  }
}
