import { dirname } from 'node:path';
import { sum } from '../../common/collections.ts';
import type { Problem } from '../../common/problem.ts';
import { clamp, SECOND_MS } from '../../common/time.ts';
import type { LogRecord } from '../../model/record.ts';
import type { ParseSettings } from '../../read/log-parser.ts';
import type { Checkpoint, SavedLog } from '../state.ts';
import { Discovery } from './discovery.ts';
import type { LossEvents } from './losses.ts';
import { type Bookmark, Tail } from './tail.ts';

export interface TailsSettings {
  /** Absolute. */
  paths: string[];
  /** It must exist, and be locked. */
  stateDirectory: string;
  /** A clock that never goes back. */
  now(): number;
}

export interface TailsEvents extends LossEvents {
  onRecord(record: LogRecord, tail: Tail): void;
}

/** A search for new files is repeated this many times its own length later, so that a large tree stays cheap. */
const DISCOVERY = { restFactor: 400, leastMs: SECOND_MS, mostMs: 3 * SECOND_MS };

/** All the logs under PATHs, as they come and go. */
export class Tails {
  lookedMs = -Infinity;
  readonly #settings: TailsSettings;
  readonly #parseSettings: ParseSettings;
  readonly #events: TailsEvents;
  readonly #discovery: Discovery;
  readonly #byPath = new Map<string, Tail>();
  /** Those in which something has happened since the last acknowledgement. */
  readonly #changed = new Set<Tail>();
  /** The logs that a new search of changed PATHs has yet to find. */
  readonly #unconfirmed = new Map<string, SavedLog>();
  #holds = new Map<Tail, Bookmark>();
  #discoverAtMs = -Infinity;

  constructor(settings: TailsSettings, from: Checkpoint, parseSettings: ParseSettings, events: TailsEvents) {
    this.#settings = settings;
    this.#parseSettings = parseSettings;
    this.#events = events;
    this.#discovery = new Discovery(settings.paths, settings.stateDirectory);
    // With the same PATHs, a log still counts while only its rotations exist, which a glob may not match.
    const hasSamePaths = from.paths.join('\0') === settings.paths.join('\0');
    for (const log of from.logs) {
      if (hasSamePaths) this.#add(log);
      else this.#unconfirmed.set(log.path, log);
    }
  }

  get all(): Tail[] {
    return [...this.#byPath.values()];
  }

  /** Those that have more, and can be read. */
  get behind(): Tail[] {
    return this.all.filter((tail) => tail.hasMore && !tail.failure);
  }

  get hasChanged(): boolean {
    return this.#changed.size > 0;
  }

  get failure(): string | undefined {
    const { failure } = this.#discovery;
    return failure
      ? `${this.#events.nameOf(failure.path)}: ${failure.message}`
      : this.all.find((tail) => tail.failure)?.failure;
  }

  get bytesBehind(): number {
    return sum(this.all, (tail) => tail.bytesBehind);
  }

  /** What has been acknowledged. */
  get checkpoint(): Checkpoint {
    const logs = this.all.map((tail) => tail.toSaved()).filter(({ files }) => files.length > 0);
    return { paths: this.#settings.paths, logs };
  }

  async look(): Promise<void> {
    const { now } = this.#settings;
    this.lookedMs = now();
    if (now() >= this.#discoverAtMs) this.#discover();
    for (const tail of this.#byPath.values()) await tail.look(now());
  }

  /** All that was read is done with, but for what follows these bookmarks. Says whether the checkpoint may have moved. */
  acknowledge(holds: Map<Tail, Bookmark>): boolean {
    for (const [tail, bookmark] of this.#holds) if (holds.get(tail) !== bookmark) this.#changed.add(tail);
    this.#holds = holds;
    const hasMoved = this.hasChanged;
    for (const tail of this.#changed) {
      tail.acknowledge(holds.get(tail));
      if (!tail.isGone) continue;
      this.#byPath.delete(tail.path);
      this.#discovery.forgetAll();
    }
    this.#changed.clear();
    return hasMoved;
  }

  #discover(): void {
    const { now } = this.#settings;
    const startMs = now();
    const found = this.#discovery.findNew();
    this.#discoverAtMs = startMs + clamp(DISCOVERY.restFactor * (now() - startMs), DISCOVERY.leastMs, DISCOVERY.mostMs);
    // A new file may be a neighbour's rotation, or its successor.
    const changed = new Set(found.map(({ path }) => dirname(path)));
    for (const tail of changed.size > 0 ? this.#byPath.values() : []) {
      if (changed.has(dirname(tail.path))) tail.files.isStale = true;
    }
    for (const { path, foundAs } of found) {
      if (!this.#byPath.has(path)) this.#add(this.#unconfirmed.get(path) ?? { path, foundAs, files: [] });
    }
    this.#unconfirmed.clear();
  }

  #add(log: SavedLog): void {
    const { onRecord, onLoss, onNotice, nameOf } = this.#events;
    const onProgress = (): void => {
      this.#changed.add(tail);
    };
    const onProblem = (problem: Problem): void => {
      onProgress();
      this.#parseSettings.onProblem(problem);
    };
    const give = (record: LogRecord): void => {
      onProgress();
      onRecord(record, tail);
    };
    const tail: Tail = new Tail(
      log,
      { ...this.#parseSettings, onProblem },
      { onRecord: give, onLoss, onNotice, nameOf, onProgress },
    );
    this.#byPath.set(log.path, tail);
  }
}
