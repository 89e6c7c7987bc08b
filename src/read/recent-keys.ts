import { hash } from 'node:crypto';

const FIRST_CAPACITY = 1024;
const GROWTH = 16;

/** Remembers at least the last `reach` keys, in bounded memory: 64 bits of each one's hash, in a few tables. */
export class RecentKeys {
  readonly #reach: number;
  #newest: DigestTable;
  #older: DigestTable[] = [];

  constructor(reach: number) {
    this.#reach = reach;
    this.#newest = new DigestTable(Math.min(reach, FIRST_CAPACITY));
  }

  /** Remembers the key, and says whether it is new. */
  add(key: string): boolean {
    const hex = hash('sha256', key);
    const digest = { high: Number.parseInt(hex.slice(0, 8), 16) || 1, low: Number.parseInt(hex.slice(8, 16), 16) };
    if (this.#newest.has(digest) || this.#older.some((table) => table.has(digest))) return false;
    this.#newest.add(digest);
    if (this.#newest.isFull) this.#beginTable();
    return true;
  }

  #beginTable(): void {
    const full = this.#newest;
    this.#older = full.capacity === this.#reach ? [full] : [...this.#older, full];
    this.#newest = new DigestTable(Math.min(this.#reach, GROWTH * full.capacity));
  }
}

/** `high` is never 0, which marks a free slot. */
interface Digest {
  high: number;
  low: number;
}

class DigestTable {
  readonly capacity: number;
  #size = 0;
  readonly #highs: Uint32Array;
  readonly #lows: Uint32Array;

  constructor(capacity: number) {
    this.capacity = capacity;
    // Half empty, so that a search soon meets a free slot.
    this.#highs = new Uint32Array(2 * capacity);
    this.#lows = new Uint32Array(2 * capacity);
  }

  get isFull(): boolean {
    return this.#size >= this.capacity;
  }

  has(digest: Digest): boolean {
    return this.#highs[this.#slotOf(digest)] !== 0;
  }

  add(digest: Digest): void {
    const slot = this.#slotOf(digest);
    this.#highs[slot] = digest.high;
    this.#lows[slot] = digest.low;
    this.#size++;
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
