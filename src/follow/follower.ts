import { dirname, resolve } from 'node:path';
import { sum } from '../common/collections.ts';
import { describeError } from '../common/errors.ts';
import type { Problem } from '../common/problem.ts';
import { clamp, SECOND_MS } from '../common/time.ts';
import { Feed, type FeedSettings } from './feed.ts';
import { Outbox, type OutboxSettings } from './sending/outbox.ts';
import { loadState, type SavedLog, saveState } from './state.ts';
import { Discovery } from './tailing/discovery.ts';
import { type Bookmark, Tail, type TailEvents } from './tailing/tail.ts';

export interface FollowSettings extends FeedSettings, OutboxSettings {
  paths: string[];
}

/** A search for new files is repeated this many times its own length later, so that a large tree stays cheap. */
const DISCOVERY = { restFactor: 400, leastMs: SECOND_MS, mostMs: 3 * SECOND_MS };
/** A backlog is read this long before the files are looked at again. */
const TURN_MS = 250;
/** Saving syncs the disk that etcd may be on. Saving late only costs repeats after a crash. */
const SAVE_AFTER_MS = { delivering: SECOND_MS, otherwise: 10 * SECOND_MS };

/** Reads, delivers and saves, in that order. It never sleeps, so a test can drive it by its own clock. */
export class Follower {
  readonly #settings: FollowSettings;
  readonly #paths: string[];
  readonly #discovery: Discovery;
  readonly #outbox: Outbox;
  readonly #feed: Feed;
  readonly #tails = new Map<string, Tail>();
  /** The logs in which something has happened since the backend last had everything. */
  readonly #changed = new Set<Tail>();
  /** The logs that a new search of changed PATHs has yet to find. */
  readonly #unconfirmed = new Map<string, SavedLog>();
  /** The logs whose progress waits for the joiner, and where. */
  #holds = new Map<Tail, Bookmark>();
  #lookedMs = -Infinity;
  #discoverAtMs = -Infinity;
  #saved = { atMs: -Infinity, spansSent: 0, isCurrent: false };

  constructor(settings: FollowSettings) {
    const { paths, stateDirectory, status } = settings;
    this.#settings = settings;
    this.#paths = paths.map((path) => resolve(path));
    this.#discovery = new Discovery(paths, stateDirectory);
    this.#outbox = new Outbox(settings);
    const state = loadState(stateDirectory, status.say);
    const hasProgress = state.paths.length > 0;
    this.#feed = new Feed(settings, hasProgress);
    // Otherwise a kill before the first save would void the journal.
    if (!hasProgress) this.save();
    this.#outbox.add(this.#feed.journal.pending);
    // With the same PATHs, a log still counts while only its rotations exist, which a glob may not match.
    const hasSamePaths = state.paths.join('\0') === this.#paths.join('\0');
    for (const log of state.logs) {
      if (hasSamePaths) this.#addTail(log);
      else this.#unconfirmed.set(log.path, log);
    }
  }

  /** Does one round. `behind` means that more can be done at once, and `active` that something was written. */
  async poll(signal?: AbortSignal): Promise<'behind' | 'active' | 'idle'> {
    await this.#look();
    const isActive = this.#changed.size > 0;
    const isFlowing = (await this.#deliver(signal)) && (await this.#read(signal)) && (await this.#deliver(signal));
    const isBehind = this.#isBehind;
    if (!isBehind) this.#feed.intake.catchUp();
    this.#updateStatus();
    this.#saveIfDue();
    if (isFlowing && isBehind) return 'behind';
    return isActive || isBehind ? 'active' : 'idle';
  }

  /** The last round. What the joiner holds is left for the next start, unless its file is gone. */
  async finish(signal?: AbortSignal): Promise<void> {
    await this.poll(signal);
    if (![...this.#tails.values()].some((tail) => tail.hasDepartedFile)) return;
    this.#feed.releaseAll();
    await this.#deliverReleased(signal);
    this.#updateStatus();
  }

  /** Saves what has been acknowledged. */
  save(): void {
    const { stateDirectory, status, now } = this.#settings;
    this.#saved = { atMs: now(), spansSent: status.counts.spansSent, isCurrent: true };
    const logs = [...this.#tails.values()].map((tail) => tail.toSaved()).filter(({ files }) => files.length > 0);
    try {
      this.#feed.journal.compactIfDue();
      saveState(stateDirectory, { paths: this.#paths, logs });
      status.setTrouble('state', undefined);
    } catch (error) {
      this.#saved = { atMs: now(), spansSent: -1, isCurrent: false };
      const effect = 'sending goes on, and a restart would send some spans again';
      status.setTrouble('state', `cannot save progress in ${stateDirectory}: ${describeError(error)}; ${effect}`);
    }
  }

  get #isBehind(): boolean {
    return [...this.#tails.values()].some((tail) => tail.hasMore && !tail.failure);
  }

  /** It goes on through an outage and a slow request, to know how far behind we are and what is deleted unread. */
  async #look(): Promise<void> {
    const { now } = this.#settings;
    this.#lookedMs = now();
    if (now() >= this.#discoverAtMs) this.#discover();
    for (const tail of this.#tails.values()) await tail.look(now());
    if (this.#changed.size > 0) this.#updateStatus();
  }

  #discover(): void {
    const { now } = this.#settings;
    const startMs = now();
    const found = this.#discovery.findNew();
    this.#discoverAtMs = startMs + clamp(DISCOVERY.restFactor * (now() - startMs), DISCOVERY.leastMs, DISCOVERY.mostMs);
    // A new file may be a neighbour's rotation, or its successor.
    const changed = new Set(found.map(({ path }) => dirname(path)));
    for (const tail of changed.size > 0 ? this.#tails.values() : []) {
      if (changed.has(dirname(tail.path))) tail.files.isStale = true;
    }
    for (const { path, foundAs } of found) {
      if (!this.#tails.has(path)) this.#addTail(this.#unconfirmed.get(path) ?? { path, foundAs, files: [] });
    }
    this.#unconfirmed.clear();
  }

  #addTail(log: SavedLog): void {
    const { status } = this.#settings;
    const { parseSettings } = this.#feed;
    const onProblem = (problem: Problem): void => {
      this.#noteChange(tail);
      parseSettings.onProblem(problem);
    };
    const events: TailEvents = {
      onRecord: (record) => {
        this.#noteChange(tail);
        this.#outbox.add(this.#feed.add(record, tail));
      },
      onLoss: (message) => {
        status.counts.filesLost++;
        status.say(message);
      },
      onNotice: status.say,
      onProgress: () => this.#noteChange(tail),
    };
    const tail: Tail = new Tail(log, { ...parseSettings, onProblem }, events);
    this.#feed.intake.noteLog(log.path);
    this.#tails.set(log.path, tail);
  }

  #noteChange(tail: Tail): void {
    this.#changed.add(tail);
    this.#saved.isCurrent = false;
  }

  /** False when the backend holds things up. */
  async #read(signal: AbortSignal | undefined): Promise<boolean> {
    const { now } = this.#settings;
    const turnEndMs = now() + TURN_MS;
    const tails = [...this.#tails.values()];
    const mayGoOn = (): boolean => now() <= turnEndMs && !this.#outbox.isFull;
    while ((await this.#feed.read(tails, mayGoOn, signal)) && now() <= turnEndMs) {
      if (!(await this.#deliverReleased(signal)) || !(await this.#deliver(signal))) return false;
      this.#saveIfDue();
    }
    for (const tail of tails) tail.expire();
    if (!this.#isBehind) this.#feed.catchUp(tails, this.#lookedMs);
    return this.#deliverReleased(signal);
  }

  async #deliverReleased(signal: AbortSignal | undefined): Promise<boolean> {
    while (this.#feed.hasReleased) {
      this.#outbox.add(this.#feed.take());
      if (signal?.aborted || !(await this.#deliver(signal))) return false;
    }
    return !signal?.aborted;
  }

  async #deliver(signal: AbortSignal | undefined): Promise<boolean> {
    let looking: Promise<unknown> | undefined;
    const timer = setInterval(() => {
      looking ??= this.#look().then(() => (looking = undefined));
    }, TURN_MS);
    const isFlushed = await this.#outbox.flush(signal).finally(() => clearInterval(timer));
    await looking;
    // A look can end a log, and so give more spans.
    if (!isFlushed || !(await this.#outbox.flush(signal))) return false;
    this.#acknowledge();
    return true;
  }

  #acknowledge(): void {
    this.#feed.journal.acknowledge();
    const holds = this.#feed.findHolds();
    for (const [tail, bookmark] of this.#holds) if (holds.get(tail) !== bookmark) this.#changed.add(tail);
    this.#holds = holds;
    for (const tail of this.#changed) {
      tail.acknowledge(holds.get(tail));
      this.#saved.isCurrent = false;
      if (!tail.isGone) continue;
      this.#tails.delete(tail.path);
      this.#discovery.forgetAll();
    }
    this.#changed.clear();
  }

  #saveIfDue(): void {
    const { status, now } = this.#settings;
    const { atMs, spansSent, isCurrent } = this.#saved;
    const waitMs = SAVE_AFTER_MS[status.counts.spansSent === spansSent ? 'otherwise' : 'delivering'];
    if (!isCurrent && now() - atMs >= waitMs) this.save();
  }

  #updateStatus(): void {
    const { status } = this.#settings;
    const tails = [...this.#tails.values()];
    const failure = this.#discovery.failure ?? tails.find((tail) => tail.failure)?.failure;
    status.counts.bytesBehind = sum(tails, (tail) => tail.bytesBehind);
    status.setTrouble('logs', failure && `cannot read ${failure}`);
  }
}
