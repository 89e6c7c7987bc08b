import { hash } from 'node:crypto';

const FIRST_CAPACITY = 1024;

/** 64 bits that stand for a key, as two 32-bit words. */
export interface Digest {
  high: number;
  low: number;
}

/** Remembers at least the last `reach` keys, in 11 to 22 bytes each. */
export class RecentKeys {
  readonly #reach: number;
  #newest: DigestTable;
  #older: DigestTable | undefined;

  constructor(reach: number) {
    this.#reach = reach;
    this.#newest = new DigestTable(Math.min(reach, FIRST_CAPACITY));
  }

  has(key: string): boolean {
    return this.#holds(digestOf(key));
  }

  /** Remembers the key, and says whether it is new. */
  add(key: string | Digest): boolean {
    const digest = typeof key === 'string' ? digestOf(key) : key;
    if (this.#holds(digest)) return false;
    this.#newest.add(digest);
    if (this.#newest.isFull) this.#makeRoom();
    return true;
  }

  #holds(digest: Digest): boolean {
    return this.#newest.has(digest) || this.#older?.has(digest) === true;
  }

  #makeRoom(): void {
    const full = this.#newest;
    this.#newest = new DigestTable(Math.min(this.#reach, 2 * full.capacity));
    if (full.capacity === this.#reach) this.#older = full;
    else full.copyTo(this.#newest);
  }
}

/** Taken of every request in an audit log, so it is quicker than a key's. A client can reuse an id. */
export function digestOfRequest(auditId: string, endMs: number): Digest {
  // FNV-1a. For so few bytes, a call into native code costs more.
  let high = 0x811c9dc5;
  for (let at = 0; at < auditId.length; at++) high = Math.imul(high ^ auditId.charCodeAt(at), 0x01000193);
  return { high: high >>> 0, low: Math.round(endMs * 1000) % 2 ** 32 };
}

function digestOf(key: string): Digest {
  const bytes = hash('sha256', key, 'binary');
  return { high: wordAt(bytes, 0), low: wordAt(bytes, 4) };
}

/** Of a string with a character for each byte, which costs less to make than a Buffer. */
function wordAt(bytes: string, at: number): number {
  let word = 0;
  for (let index = at; index < at + 4; index++) word = word * 256 + bytes.charCodeAt(index);
  return word;
}

/** A high word of 0 marks a free slot, so a digest that has one is kept with 1. */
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

  has({ high, low }: Digest): boolean {
    return this.#highs[this.#slotOf(high || 1, low)] !== 0;
  }

  add({ high, low }: Digest): void {
    const slot = this.#slotOf(high || 1, low);
    this.#highs[slot] = high || 1;
    this.#lows[slot] = low;
    this.#size++;
  }

  copyTo(larger: DigestTable): void {
    this.#highs.forEach((high, slot) => {
      if (high !== 0) larger.add({ high, low: this.#lows[slot] ?? 0 });
    });
  }

  /** Where the digest is, or else where it belongs. */
  #slotOf(high: number, low: number): number {
    const { length } = this.#highs;
    let slot = ((high ^ low) >>> 0) % length;
    while (this.#highs[slot] !== 0 && (this.#highs[slot] !== high || this.#lows[slot] !== low))
      slot = (slot + 1) % length;
    return slot;
  }
}
