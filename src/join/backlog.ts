// Logs come in any order and in any zone, and a zone may show only in the last of them. So all are read before anything is
// joined, and then their records are dated and given in the order in which they began.

import { deserialize, serialize } from 'node:v8';
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { firstWhere } from '../common/collections.ts';
import { compareText } from '../common/text.ts';
import { identityOf, type LogRecord } from '../model/record.ts';
import { ScratchSpace } from '../sources/scratch-space.ts';
import type { Assumption, LogClock } from '../timing/log-clock.ts';
import { periodOfRecord } from './assemble.ts';
import { FlatBlocks } from './flat-blocks.ts';

export interface BacklogLimits {
  /** Past this many, records are sorted and packed, in runs of this length. */
  looseRecords: number;
  /** Past this, packed records go to a temporary file. */
  packedBytes: number;
}

/** Records in order, and a time before which none of those that follow began. */
export interface Stretch {
  records: LogRecord[];
  untilMs: number;
}

interface Entry {
  startMs: number;
  record: LogRecord;
  /** What `startMs` rests on, until the record is dated. */
  assumption?: Assumption;
}

interface StoredEntry extends Omit<Entry, 'record'> {
  stored: string | LogRecord;
}

interface Pack {
  startMs: number;
  assumptions: Assumption[];
  fetch(): Buffer;
}

/** One pack of each sorted run is open at a time, and a shuffled log has many runs. */
const PACKS_IN_RUN = 40;

export class Backlog {
  size = 0;
  readonly #clock: LogClock;
  readonly #limits: BacklogLimits;
  readonly #flatBlocks = new FlatBlocks();
  #space: ScratchSpace;
  #loose: Entry[] = [];
  #run: StoredEntry[] = [];
  #packs: Pack[] = [];
  #lastEndMs = 0;

  constructor(clock: LogClock, limits: BacklogLimits) {
    this.#clock = clock;
    this.#limits = limits;
    this.#space = new ScratchSpace(limits.packedBytes);
  }

  /** A line that shows no time goes where the record before it ended. */
  add(record: LogRecord): void {
    const assumption = this.#clock.assume(record);
    const { first, last } = periodOfRecord(record) ?? { first: this.#lastEndMs, last: this.#lastEndMs };
    const entry = { startMs: first, record, assumption };
    this.#lastEndMs = last;
    // A large log's blocks are flattened as they come, so that they die young and cost the garbage collector little.
    if (++this.size <= this.#limits.looseRecords) this.#loose.push(entry);
    else {
      for (const early of this.#loose.splice(0)) this.#store(early);
      this.#store(entry);
    }
  }

  /** Gives all that it has, dated, and is then empty. */
  *drain(): Generator<Stretch> {
    this.#repackMoved();
    const packs = this.#packs.splice(0).sort((a, b) => a.startMs - b.startMs);
    let waiting = this.#loose.splice(0).map((entry) => this.#dated(entry));
    for (const pack of [...packs, undefined]) {
      const untilMs = pack?.startMs ?? Infinity;
      waiting.sort(byStart);
      const dueCount = firstWhere(waiting.length, (index) => (waiting[index]?.startMs ?? 0) >= untilMs);
      const due = waiting.splice(0, dueCount);
      yield { records: due.map(({ record }) => record), untilMs: due.at(-1)?.startMs ?? -Infinity };
      if (pack) waiting = waiting.concat(this.#unpack(pack));
    }
    this.close();
  }

  close(): void {
    this.#space.close();
    this.#space = new ScratchSpace(this.#limits.packedBytes);
    this.size = 0;
  }

  #store({ startMs, record, assumption }: Entry): void {
    const stored = record.kind === 'trace' ? this.#flatBlocks.flatten(record) : record;
    this.#run.push({ startMs, assumption, stored });
    if (this.#run.length >= this.#limits.looseRecords) this.#packRun();
  }

  #packRun(): void {
    const run = this.#run.splice(0).sort((a, b) => a.startMs - b.startMs);
    const length = Math.ceil(this.#limits.looseRecords / PACKS_IN_RUN);
    for (let at = 0; at < run.length; at += length) {
      const entries = run.slice(at, at + length);
      const bytes = serialize(entries.map(({ startMs, stored }) => [startMs, stored]));
      this.#packs.push({
        startMs: entries[0]?.startMs ?? 0,
        assumptions: [...new Set(entries.flatMap(({ assumption }) => assumption ?? []))],
        fetch: this.#space.put(deflateRawSync(bytes, { level: constants.Z_BEST_SPEED })),
      });
    }
  }

  /** A pack's place rests on the times that its records had when they were read. */
  #repackMoved(): void {
    this.#packRun();
    for (const pack of this.#packs.splice(0)) {
      if (pack.assumptions.every((assumption) => this.#clock.stillHolds(assumption))) this.#packs.push(pack);
      else for (const entry of this.#unpack(pack)) this.#store(entry);
    }
    this.#packRun();
  }

  #unpack({ fetch }: Pack): Entry[] {
    const entries: [number, StoredEntry['stored']][] = deserialize(inflateRawSync(fetch()));
    return entries.map(([startMs, stored]) =>
      this.#dated({ startMs, record: typeof stored === 'string' ? this.#flatBlocks.restore(stored) : stored }),
    );
  }

  #dated({ startMs, record }: Entry): Entry {
    this.#clock.date(record);
    return { startMs: periodOfRecord(record)?.first ?? startMs, record };
  }
}

function byStart(a: Entry, b: Entry): number {
  return a.startMs - b.startMs || compareText(identityOf(a.record) ?? '', identityOf(b.record) ?? '');
}
