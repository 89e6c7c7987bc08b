/** V8 looks for a longer text by another method, which takes several times as long however rare that is. */
const LONGEST_NEEDLE = 6;
/** A shorter one would be found too often, and each find has to be checked. */
const SHORTEST_NEEDLE = 3;

/** Text that makes a line worth reading. A search is as fast as its first character is rare, so it is for a part. */
export class Marker {
  readonly #text: string;
  #needleAt = 0;
  #needle: string;
  #next = -1;

  constructor(text: string) {
    this.#text = text;
    this.#needle = text;
  }

  /** `counts` says how often the log has each byte. */
  tune(counts: Uint32Array): void {
    const countAt = (at: number): number => counts[this.#text.charCodeAt(at)] ?? 0;
    this.#needleAt = 0;
    for (let at = 1; at + SHORTEST_NEEDLE <= this.#text.length; at++) {
      if (countAt(at) < countAt(this.#needleAt)) this.#needleAt = at;
    }
    this.#needle = this.#text.slice(this.#needleAt, this.#needleAt + LONGEST_NEEDLE);
  }

  /** The next search is in other bytes. */
  reset(): void {
    this.#next = -1;
  }

  /** Where the next match begins, or the length of `bytes`. Each byte is searched once. */
  find(bytes: string, from: number): number {
    if (this.#next >= from) return this.#next;
    let at = bytes.indexOf(this.#needle, from + this.#needleAt);
    while (at !== -1 && !bytes.startsWith(this.#text, at - this.#needleAt)) at = bytes.indexOf(this.#needle, at + 1);
    this.#next = at === -1 ? bytes.length : at - this.#needleAt;
    return this.#next;
  }
}

export function tuneMarkers(markers: Marker[], sample: Buffer): void {
  const counts = new Uint32Array(256);
  for (const byte of sample) counts[byte] = (counts[byte] ?? 0) + 1;
  for (const marker of markers) marker.tune(counts);
}
