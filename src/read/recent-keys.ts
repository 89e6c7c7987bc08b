import { hash } from 'node:crypto';

/** Remembers at least the last `reach` keys, in fixed memory: 64 bits of each one's hash, in two tables that take turns. */
export class RecentKeys {
  readonly #reach: number;
  #current: BigUint64Array;
  #previous: BigUint64Array | undefined;
  #count = 0;

  constructor(reach: number) {
    this.#reach = reach;
    // Half empty, so that a search soon meets a free slot.
    this.#current = new BigUint64Array(2 * reach);
  }

  /** Remembers the key, and says whether it is new. */
  add(key: string): boolean {
    const digest = BigInt(`0x${hash('sha1', key).slice(0, 16)}`) || 1n;
    const slot = slotOf(digest, this.#current);
    if (this.#current[slot] === digest) return false;
    if (this.#previous?.[slotOf(digest, this.#previous)] === digest) return false;
    this.#current[slot] = digest;
    if (++this.#count === this.#reach) this.#turn();
    return true;
  }

  #turn(): void {
    const emptied = this.#previous?.fill(0n) ?? new BigUint64Array(this.#current.length);
    this.#previous = this.#current;
    this.#current = emptied;
    this.#count = 0;
  }
}

/** Where the digest is, or else where it belongs. */
function slotOf(digest: bigint, table: BigUint64Array): number {
  let slot = Number(digest % BigInt(table.length));
  while (table[slot] !== 0n && table[slot] !== digest) slot = (slot + 1) % table.length;
  return slot;
}
