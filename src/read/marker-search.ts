// One pass finds every marker, however many there are. It looks at the bytes two at a time, and a table says which
// pairs may be part of a marker. Wherever a marker begins, some of its pairs are looked at, so the table needs only two
// of each: one for an even start, and one for an odd.

import { getOrAdd, largestFirst, sum } from '../common/collections.ts';
import type { Marker } from '../parse/record-kind.ts';

/** Two bytes as one number, the first in its low half. */
type Pair = number;

/** A pair's place in a marker. It is -1 when only its second byte is the marker's. */
interface Probe {
  bytes: Buffer;
  notBefore: RegExp | undefined;
  offset: number;
}

interface Choice {
  probe: Probe;
  pairs: Pair[];
}

export interface MarkedLine {
  /** The end of the search when no line has a marker. */
  start: number;
  linesPassed: number;
}

const NEWLINE = 0x0a;
const PAIRS = 0x10000;
const BYTES = Array.from({ length: 0x100 }, (_, byte) => byte);
const STRIDE = 8;
const LONGEST_SHORT_MARKER = 4;
/** More than the newlines of a stride, so that one sum shows both. */
const SUSPECT = 16;
/** How much of what follows a marker its `notBefore` sees. */
const LOOKAHEAD = 4;
/** A small log is not worth tuning the search for, and a large one can change its character. */
const TUNING_BYTES = { first: 256 * 1024, every: 64 * 1024 * 1024, sample: 32 * 1024 };

/** It holds nothing of a log, so logs can share one. Tuning changes only its speed. */
export class MarkerSearch {
  /** For each marker, the probes to choose from. */
  readonly #choices: Choice[][];
  /** By pair: its newlines, plus SUSPECT if it has probes. */
  readonly #weights = new Uint8Array(PAIRS);
  readonly #probes = new Map<Pair, Probe[]>();
  #bytesUntilTuning = TUNING_BYTES.first;
  /** In the search that is running. */
  #linesPassed = 0;

  constructor(markers: Marker[]) {
    this.#choices = [...new Set(markers)].map((marker) => {
      const { text, notBefore } = typeof marker === 'string' ? { text: marker, notBefore: undefined } : marker;
      const bytes = Buffer.from(text);
      return offsetsIn(bytes).map((offset) => ({ probe: { bytes, notBefore, offset }, pairs: pairsAt(bytes, offset) }));
    });
    this.#chooseProbes(() => 0);
  }

  /** Show it each chunk. Now and then it chooses the pairs that are rarest there. */
  tune(chunk: Buffer): void {
    this.#bytesUntilTuning -= chunk.length;
    if (this.#bytesUntilTuning > 0) return;
    const sample = chunk.subarray(0, TUNING_BYTES.sample);
    // A live log's small chunks say little, so the next try comes sooner.
    this.#bytesUntilTuning = (TUNING_BYTES.every * sample.length) / TUNING_BYTES.sample;
    const counts = new Uint16Array(PAIRS);
    for (let at = 0; at < sample.length - 1; at++) {
      const pair = pairOf(sample[at] ?? 0, sample[at + 1] ?? 0);
      counts[pair] = (counts[pair] ?? 0) + 1;
    }
    this.#chooseProbes((pair) => counts[pair] ?? 0);
  }

  /** The first line with a marker. Between `from` and `to` stand whole lines, with their newlines. */
  find(bytes: Buffer, view: DataView, from: number, to: number): MarkedLine {
    this.#linesPassed = 0;
    let at = from;
    while (at < to - 1) {
      at = this.#skipClearStrides(view, at, to);
      for (const end = Math.min(at + STRIDE, to - 1); at < end; at += 2) {
        const pair = view.getUint16(at, true);
        const weight = this.#weights[pair] ?? 0;
        const markerAt = weight >= SUSPECT ? markerAround(this.#probes.get(pair), bytes, at) : -1;
        if (markerAt !== -1) {
          const start = startOfLine(bytes, markerAt);
          return { start, linesPassed: this.#linesPassed + (start > at ? 1 : 0) };
        }
        this.#linesPassed += weight % SUSPECT;
      }
    }
    // A byte that is left over is the last newline.
    return { start: to, linesPassed: this.#linesPassed + to - at };
  }

  /** Nearly all of a log goes through this loop and no other. */
  #skipClearStrides(view: DataView, from: number, to: number): number {
    const weights = this.#weights;
    let lines = 0;
    let at = from;
    for (const last = to - STRIDE; at <= last; at += STRIDE) {
      const weight = weightOf(view.getInt32(at, true), weights) + weightOf(view.getInt32(at + 4, true), weights);
      if (weight >= SUSPECT) break;
      lines += weight;
    }
    this.#linesPassed += lines;
    return at;
  }

  #chooseProbes(countOf: (pair: Pair) => number): void {
    this.#probes.clear();
    for (const choices of this.#choices) {
      const ranked = choices.map((choice) => ({ choice, count: sum(choice.pairs, countOf) }));
      const rarestFirst = largestFirst(ranked, ({ count }) => -count).map(({ choice }) => choice);
      for (const parity of [0, 1]) {
        const choice = rarestFirst.find(({ probe }) => Math.abs(probe.offset % 2) === parity);
        if (choice) for (const pair of choice.pairs) getOrAdd(this.#probes, pair, () => []).push(choice.probe);
      }
    }
    this.#weights.fill(0);
    for (const byte of BYTES) {
      this.#addWeight(pairOf(byte, NEWLINE), 1);
      this.#addWeight(pairOf(NEWLINE, byte), 1);
    }
    for (const pair of this.#probes.keys()) this.#addWeight(pair, SUSPECT);
  }

  #addWeight(pair: Pair, weight: number): void {
    this.#weights[pair] = (this.#weights[pair] ?? 0) + weight;
  }
}

export function startOfLine(bytes: Buffer, at: number): number {
  return at > 0 ? bytes.lastIndexOf(NEWLINE, at - 1) + 1 : 0;
}

function pairOf(first: number, second: number): Pair {
  return first | (second << 8);
}

function weightOf(twoPairs: number, weights: Uint8Array): number {
  return (weights[twoPairs & 0xffff] ?? 0) + (weights[twoPairs >>> 16] ?? 0);
}

/** A short marker has few pairs of its own, so those that overlap its ends come next. No byte need follow a newline. */
function offsetsIn(marker: Buffer): number[] {
  const last = marker.length - 1;
  const own = Array.from({ length: last }, (_, offset) => offset);
  if (marker.length > LONGEST_SHORT_MARKER) return own;
  return marker[last] === NEWLINE ? [...own, -1] : [...own, -1, last];
}

/** Beside the marker, any byte may stand. */
function pairsAt(marker: Buffer, offset: number): Pair[] {
  const bytesAt = (at: number): number[] => (marker[at] === undefined ? BYTES : [marker[at]]);
  return bytesAt(offset).flatMap((first) => bytesAt(offset + 1).map((second) => pairOf(first, second)));
}

/** Where a marker begins that has one of these probes at this place, or -1. */
function markerAround(probes: Probe[] | undefined, bytes: Buffer, at: number): number {
  if (probes) for (const probe of probes) if (standsAt(probe, bytes, at - probe.offset)) return at - probe.offset;
  return -1;
}

function standsAt({ bytes: marker, notBefore }: Probe, bytes: Buffer, start: number): boolean {
  const end = start + marker.length;
  if (start < 0 || end > bytes.length) return false;
  for (let at = start; at < end; at++) if (bytes[at] !== marker[at - start]) return false;
  return !notBefore?.test(bytes.toString('latin1', end, end + LOOKAHEAD));
}
