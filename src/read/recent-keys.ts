import { hash } from 'node:crypto';

const FIRST_CAPACITY = 1024;

/** 64 bits that stand for a key, as two signed 32-bit words. V8 is slow with all digests once one has a larger number. */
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
    const digest = digestOf(key);
    return this.#newest.has(digest) || this.#older?.has(digest) === true;
  }

  /** Remembers the key, and says whether it is new. */
  add(key: string | Digest): boolean {
    const digest = typeof key === 'string' ? digestOf(key) : key;
    if (this.#older?.has(digest) || !this.#newest.add(digest)) return false;
    if (this.#newest.isFull) this.#makeRoom();
    return true;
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
  let high = 0x811c9dc5 | 0;
  for (let at = 0; at < auditId.length; at++) high = Math.imul(high ^ auditId.charCodeAt(at), 0x01000193);
  return { high, low: Math.round(endMs * 1000) | 0 };
}

function digestOf(key: string): Digest {
  const bytes = hash('sha256', key, 'binary');
  return { high: wordAt(bytes, 0), low: wordAt(bytes, 4) };
}

/** Of a string with a character for each byte, which costs less to make than a Buffer. */
function wordAt(bytes: string, at: number): number {
  let word = 0;
  for (let index = at; index < at + 4; index++) word = (word << 8) | bytes.charCodeAt(index);
  return word;
}

/** A high word of 0 marks a free slot, so a digest that has one is kept with 1. */
class DigestTable {
  readonly capacity: number;
  #size = 0;
  /** Each slot's high word and then its low one, so that one fetch from memory has both. */
  readonly #words: Int32Array;

  constructor(capacity: number) {
    this.capacity = capacity;
    // A quarter stays empty, so that a search soon meets a free slot.
    this.#words = new Int32Array(2 * Math.ceil((4 * capacity) / 3));
  }

  get isFull(): boolean {
    return this.#size >= this.capacity;
  }

  has({ high, low }: Digest): boolean {
    return this.#words[this.#placeOf(high || 1, low)] !== 0;
  }

  /** Says whether it is new. */
  add({ high, low }: Digest): boolean {
    const at = this.#placeOf(high || 1, low);
    if (this.#words[at] !== 0) return false;
    this.#words[at] = high || 1;
    this.#words[at + 1] = low;
    this.#size++;
    return true;
  }

  copyTo(larger: DigestTable): void {
    for (let at = 0; at < this.#words.length; at += 2) {
      const high = this.#words[at] ?? 0;
      if (high !== 0) larger.add({ high, low: this.#words[at + 1] ?? 0 });
    }
  }

  /** Where the digest is, or else where it belongs. */
  #placeOf(high: number, low: number): number {
    const words = this.#words;
    let at = 2 * (((high ^ low) & 0x7fffffff) % (words.length / 2));
    while (words[at] !== 0 && (words[at] !== high || words[at + 1] !== low)) at = (at + 2) % words.length;
    return at;
  }
}
