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
    const bytes = hash('sha256', key, 'binary');
    const digest = { high: wordAt(bytes, 0) || 1, low: wordAt(bytes, 4) };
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

/** Of a string with a character for each byte, which costs less to make than a Buffer. */
function wordAt(bytes: string, at: number): number {
  let word = 0;
  for (let index = at; index < at + 4; index++) word = word * 256 + bytes.charCodeAt(index);
  return word;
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
    // A quarter stays empty, so that a search soon meets a free slot.
    const slots = Math.ceil((4 * capacity) / 3);
    this.#highs = new Uint32Array(slots);
    this.#lows = new Uint32Array(slots);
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
