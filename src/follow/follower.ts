import { dirname, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { sum } from '../common/collections.ts';
import { describeError } from '../common/errors.ts';
import { describeProblem, type Problem } from '../common/problem.ts';
import { clamp, SECOND_MS } from '../common/time.ts';
import type { Backend } from '../export/backend.ts';
import { alone } from '../model/request.ts';
import type { Trace } from '../model/trace.ts';
import type { ParseSettings } from '../read/log-parser.ts';
import type { Selector } from '../read/selector.ts';
import { dropFields } from '../spans/drop-fields.ts';
import type { ToSpans } from '../spans/to-spans.ts';
import { Discovery } from './discovery.ts';
import { Outbox } from './outbox.ts';
import { loadState, type SavedLog, saveState } from './state.ts';
import type { Status } from './status.ts';
import { Tail, type TailEvents } from './tail.ts';

export interface FollowSettings extends Pick<ParseSettings, 'zone'> {
  droppedFields: ReadonlySet<string>;
  paths: string[];
  /** It must exist, and be locked. */
  stateDirectory: string;
  selector: Selector;
  toSpans: ToSpans;
  backend: Backend;
  status: Status;
  /** A clock that never goes back. */
  now(): number;
}

/** A search for new files is repeated this many times its own length later, so that a large tree stays cheap. */
const DISCOVERY = { restFactor: 400, leastMs: SECOND_MS, mostMs: 3 * SECOND_MS };
/** One log's backlog keeps the others waiting this long at most. */
const TURN_MS = 250;
/** Saving syncs the disk that etcd may be on. Saving late only costs repeats after a crash. */
const SAVE_AFTER_MS = { delivering: SECOND_MS, otherwise: 10 * SECOND_MS };

/** Reads, delivers and saves, in that order. It never sleeps, so a test can drive it by its own clock. */
export class Follower {
  readonly #settings: FollowSettings;
  readonly #paths: string[];
  readonly #discovery: Discovery;
  readonly #outbox: Outbox;
  readonly #tails = new Map<string, Tail>();
  /** The logs in which something has happened since the backend last had everything. */
  readonly #changed = new Set<Tail>();
  /** The logs that a new search of changed PATHs has yet to find. */
  readonly #unconfirmed = new Map<string, SavedLog>();
  #discoverAtMs = -Infinity;
  #saved = { atMs: -Infinity, blocksRead: 0, isCurrent: false };

  constructor(settings: FollowSettings) {
    const { paths, stateDirectory, status } = settings;
    this.#settings = settings;
    this.#paths = paths.map((path) => resolve(path));
    this.#discovery = new Discovery(paths, stateDirectory);
    this.#outbox = new Outbox(settings);
    const state = loadState(stateDirectory, status.say);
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
    const isFlowing = (await this.#deliver(signal)) && (await this.#giveTurns(signal)) && (await this.#deliver(signal));
    const isBehind = [...this.#tails.values()].some((tail) => tail.hasMore && !tail.failure);
    this.#updateStatus();
    this.#saveIfDue();
    if (isFlowing && isBehind) return 'behind';
    return isActive || isBehind ? 'active' : 'idle';
  }

  /** Saves what has been acknowledged. */
  save(): void {
    const { stateDirectory, status, now } = this.#settings;
    this.#saved = { atMs: now(), blocksRead: status.counts.blocksRead, isCurrent: true };
    const logs = [...this.#tails.values()].map((tail) => tail.toSaved()).filter(({ files }) => files.length > 0);
    try {
      saveState(stateDirectory, { paths: this.#paths, logs });
      status.setTrouble('state', undefined);
    } catch (error) {
      this.#saved = { atMs: now(), blocksRead: -1, isCurrent: false };
      const effect = 'sending goes on, and a restart would send some spans again';
      status.setTrouble('state', `cannot save progress in ${stateDirectory}: ${describeError(error)}; ${effect}`);
    }
  }

  /** It goes on through an outage and a slow request, to know how far behind we are and what is deleted unread. */
  async #look(): Promise<void> {
    const { now } = this.#settings;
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
    const { zone, selector, status } = this.#settings;
    const onProblem = (problem: Problem): void => {
      this.#noteChange(tail);
      status.counts[problem.kind === 'limit' ? 'blocksRefused' : 'linesUnused'] += problem.lines ?? 1;
      status.sayRarely(problem.kind, describeProblem(problem));
    };
    const events: TailEvents = {
      onRecord: (record) => {
        this.#noteChange(tail);
        if (record.kind === 'trace' && selector.keeps(record)) this.#take(record.trace);
      },
      onLoss: (message) => {
        status.counts.filesLost++;
        status.say(message);
      },
      onNotice: status.say,
      onProgress: () => this.#noteChange(tail),
    };
    const tail: Tail = new Tail(log, { zone, onProblem }, events);
    this.#tails.set(log.path, tail);
  }

  #take(trace: Trace): void {
    const { status, toSpans, droppedFields } = this.#settings;
    status.counts.blocksRead++;
    if (trace.incomplete) status.counts.blocksIncomplete++;
    dropFields(trace, droppedFields);
    this.#outbox.add(toSpans(alone(trace)));
  }

  #noteChange(tail: Tail): void {
    this.#changed.add(tail);
    this.#saved.isCurrent = false;
  }

  /** Logs share a batch, and one that fills it goes to the back of the line. False when the backend holds things up. */
  async #giveTurns(signal: AbortSignal | undefined): Promise<boolean> {
    const { now } = this.#settings;
    for (const tail of [...this.#tails.values()]) {
      const turnEndMs = now() + TURN_MS;
      // Reading never waits, and signals and /healthz need their turn too.
      while (!this.#outbox.isFull && now() <= turnEndMs && (await tail.readChunk())) await setImmediate();
      tail.expire();
      if (signal?.aborted) return false;
      if (!this.#outbox.isFull) continue;
      if (this.#tails.delete(tail.path)) this.#tails.set(tail.path, tail);
      if (!(await this.#deliver(signal))) return false;
      this.#saveIfDue();
    }
    return true;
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
    for (const tail of this.#changed) {
      tail.acknowledge();
      this.#saved.isCurrent = false;
      if (!tail.isGone) continue;
      this.#tails.delete(tail.path);
      this.#discovery.forgetAll();
    }
    this.#changed.clear();
    return true;
  }

  #saveIfDue(): void {
    const { status, now } = this.#settings;
    const { atMs, blocksRead, isCurrent } = this.#saved;
    const waitMs = SAVE_AFTER_MS[status.counts.blocksRead === blocksRead ? 'otherwise' : 'delivering'];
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
