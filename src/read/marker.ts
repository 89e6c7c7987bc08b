/** V8 looks for a longer text by another method, which takes several times as long however rare that is. */
const LONGEST_NEEDLE = 6;
/** Checking a find costs about this many times what passing the needle's first character does. */
const FIND_COST = 3;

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

  /** Takes the part that is cheapest to search the sample for. `counts` says how often that has each byte. */
  tune(sample: string, counts: Uint32Array): void {
    let leastCost = Infinity;
    for (let at = 0; at < this.#text.length; at++) {
      const needle = this.#text.slice(at, at + LONGEST_NEEDLE);
      const passes = counts[needle.charCodeAt(0)] ?? 0;
      const cost = passes < leastCost ? passes + FIND_COST * (sample.split(needle).length - 1) : Infinity;
      if (cost >= leastCost) continue;
      leastCost = cost;
      this.#needle = needle;
      this.#needleAt = at;
    }
  }

  isIn(line: string): boolean {
    return line.includes(this.#text);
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

/** The sample has a character for each byte. */
export function tuneMarkers(markers: Marker[], sample: string): void {
  const counts = new Uint32Array(256);
  for (let at = 0; at < sample.length; at++) counts[sample.charCodeAt(at)] = (counts[sample.charCodeAt(at)] ?? 0) + 1;
  for (const marker of markers) marker.tune(sample, counts);
}
