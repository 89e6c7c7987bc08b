import { hash } from 'node:crypto';

/** Remembers at least the last `reach` keys, in fixed memory: 64 bits of each one's hash, in two tables that take turns. */
export class RecentKeys {
  readonly #reach: number;
  #current: DigestTable;
  #previous: DigestTable | undefined;
  #count = 0;

  constructor(reach: number) {
    this.#reach = reach;
    this.#current = new DigestTable(reach);
  }

  /** Remembers the key, and says whether it is new. */
  add(key: string): boolean {
    const hex = hash('sha256', key);
    const digest = { high: Number.parseInt(hex.slice(0, 8), 16) || 1, low: Number.parseInt(hex.slice(8, 16), 16) };
    if (this.#current.has(digest) || this.#previous?.has(digest)) return false;
    this.#current.add(digest);
    if (++this.#count < this.#reach) return true;
    this.#previous = this.#current;
    this.#current = new DigestTable(this.#reach);
    this.#count = 0;
    return true;
  }
}

/** `high` is never 0, which marks a free slot. */
interface Digest {
  high: number;
  low: number;
}

class DigestTable {
  readonly #highs: Uint32Array;
  readonly #lows: Uint32Array;

  constructor(capacity: number) {
    // Half empty, so that a search soon meets a free slot.
    this.#highs = new Uint32Array(2 * capacity);
    this.#lows = new Uint32Array(2 * capacity);
  }

  has(digest: Digest): boolean {
    return this.#highs[this.#slotOf(digest)] !== 0;
  }

  add(digest: Digest): void {
    const slot = this.#slotOf(digest);
    this.#highs[slot] = digest.high;
    this.#lows[slot] = digest.low;
  }

  /** Where the digest is, or else where it belongs. */
  #slotOf({ high, low }: Digest): number {
    const { length } = this.#highs;
    let slot = low % length;
    while (this.#highs[slot] !== 0 && (this.#highs[slot] !== high || this.#lows[slot] !== low))
      slot = (slot + 1) % length;
    return slot;
  }
}
