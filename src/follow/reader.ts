// Feeds growing logs to the pipeline, and passes on what it lets go.

import { setImmediate } from 'node:timers/promises';
import { MINUTE_MS, SECOND_MS } from '../common/time.ts';
import { isJoined } from '../join/joiner.ts';
import { isOfAuditLog, type LogRecord } from '../model/record.ts';
import { alone, type Request } from '../model/request.ts';
import { JOIN_KINDS } from '../parse/kinds.ts';
import { Pipeline, type PipelineSettings } from '../pipeline.ts';
import { ALL_KINDS } from '../signals/signals.ts';
import { FileZones } from './file-zones.ts';
import { Holds } from './holds.ts';
import type { Judge, Progress } from './judging/judge.ts';
import { ReadingOrder } from './reading-order.ts';
import type { Intake } from './sending/intake.ts';
import type { Checkpoint } from './state.ts';
import type { Tail } from './tailing/tail.ts';
import { Tails, type TailsSettings } from './tailing/tails.ts';
import { surveyZones } from './zone-survey.ts';

export interface ReaderSettings
  extends TailsSettings,
    Pick<PipelineSettings, 'zone' | 'selection' | 'droppedFields' | 'pseudonyms'> {
  /** False sends each block alone and at once. */
  join: boolean;
  /** Whether there is a judge. Any reader may come to read for it, and it needs every line's meaning and whole requests. */
  isJudged: boolean;
  /** The calendar's. */
  epochMs(): number;
}

/** Whom a reader reads for. Only an intake hears of losses and problems, so that each is told once. */
export interface Audience {
  intake?: Intake;
  judge?: Judge;
}

/** A runtime or a batching audit backend writes within a second or two. */
const PATIENCE_MS = 3 * SECOND_MS;
/** A sidecar has little memory, and a live log has no far-off copies. */
const HOLDING = { runningPieces: 6000, rememberedRecords: 10_000, sightings: 4000 };
/** A log is in the order of its records' ends. A request lasts a minute by default, and a log may lag by as much again. */
const REACH_MS = 2 * MINUTE_MS;
/** The judge keeps all of a backlog's evidence from the oldest request that it has yet to get. */
const LONGEST_HOLD_MS = 10 * MINUTE_MS;
/** A backlog is read this long before the files are looked at again. */
const TURN_MS = 250;
/** By then, two readers of the same lines have the same timers running. */
const SETTLED_MS = 10 * SECOND_MS;

export class Reader {
  readonly tails: Tails;
  readonly #settings: ReaderSettings;
  readonly #pipeline: Pipeline;
  readonly #joins: boolean;
  readonly #order: ReadingOrder;
  readonly #fileZones: FileZones | undefined;
  readonly #holds = new Holds();
  readonly #readToEnd = new WeakSet<Tail>();
  /** Those that have grown since they were read to their ends. */
  readonly #live = new WeakSet<Tail>();
  #audience: Audience;
  #caughtUpAtMs = Infinity;
  #hasAuditEvents = false;
  #hasSurveyed = false;

  constructor(settings: ReaderSettings, from: Checkpoint, audience: Audience) {
    const { zone, selection, droppedFields, pseudonyms, join, isJudged, epochMs } = settings;
    this.#settings = settings;
    this.#audience = audience;
    this.#joins = join || isJudged;
    const say = (message: string): void => this.#audience.intake?.say(message);
    this.#pipeline = new Pipeline({
      zone,
      selection,
      droppedFields,
      pseudonyms,
      epochMs,
      holding: HOLDING,
      patienceMs: PATIENCE_MS,
      longestHoldMs: LONGEST_HOLD_MS,
      onProblem: (problem) => this.#audience.intake?.noteProblem(problem),
      onNotice: (message) => join && say(message),
    });
    this.#pipeline.joiner.expectLatePieces();
    this.#order = new ReadingOrder(this.#pipeline.clock, this.#joins);
    const nameOf = (path: string): string => this.#pipeline.redactor.show('file', path);
    this.#fileZones = zone
      ? undefined
      : new FileZones(this.#pipeline.clock, (path, news) => say(`${nameOf(path)} ${news}`));
    this.tails = new Tails(settings, from, this.#pipeline.parseSettings(isJudged ? ALL_KINDS : JOIN_KINDS), {
      onRecord: (record, tail) => this.#add(record, tail),
      onLoss: (message) => this.#audience.intake?.noteLoss(message),
      onNotice: say,
      nameOf,
    });
  }

  /** It has more to read, and room for it. */
  get canReadOn(): boolean {
    return this.tails.behind.length > 0 && !this.#audience.intake?.isFull;
  }

  readFor(audience: Audience): void {
    this.#audience = audience;
  }

  /** Reads what the last look found, for one turn. It stops early when the intake has no room. */
  async read(signal: AbortSignal | undefined): Promise<void> {
    const { now } = this.#settings;
    const turnEndMs = now() + TURN_MS;
    const mayGoOn = (): boolean => now() <= turnEndMs && !this.#audience.intake?.isFull && !signal?.aborted;
    for (const tail of this.tails.behind) this.#fileZones?.check(tail, now());
    await this.#readChunks(mayGoOn, signal);
    for (const tail of this.tails.all) tail.expire();
    const isCaughtUp = this.tails.behind.length === 0;
    if (isCaughtUp) this.#expire();
    this.#passOn();
    this.#audience.judge?.review(this.#progress());
    if (!isCaughtUp) return;
    for (const tail of this.tails.all) this.#readToEnd.add(tail);
    this.#audience.intake?.catchUp(
      this.tails.all.map(({ path }) => path),
      this.#pipeline.clock,
    );
  }

  /** Call it once what was passed on is safe. Says whether the checkpoint may have moved. */
  acknowledge(): boolean {
    return this.tails.acknowledge(this.#holds.before(this.#pipeline.joiner.held));
  }

  /** Before it stops reading for the intake: a piece that waits can be read again, unless its file is gone. */
  rescueDeparted(): void {
    if (!this.tails.all.some((tail) => tail.hasDepartedFile)) return;
    this.#pipeline.joiner.end();
    this.#passOn();
  }

  /** Both have read the same, and hold the same, so that either can go on for both. */
  isInStepWith(other: Reader): boolean {
    const isSettled = (reader: Reader): boolean =>
      this.#settings.now() - reader.#caughtUpAtMs >= SETTLED_MS && reader.tails.behind.length === 0;
    const placeOf = (reader: Reader): string => {
      const logs = reader.tails.all.map(({ path, bytesRead }) => `${path} ${bytesRead}`);
      return [...logs.sort(), [...reader.#pipeline.joiner.held].length].join('\n');
    };
    return isSettled(this) && isSettled(other) && placeOf(this) === placeOf(other);
  }

  async #readChunks(mayGoOn: () => boolean, signal: AbortSignal | undefined): Promise<void> {
    let unread = this.tails.all.filter(({ hasMore }) => hasMore);
    for (let tail = this.#order.next(unread); tail && mayGoOn(); tail = this.#order.next(unread)) {
      if (await this.#surveyIfNeeded(unread, signal)) continue;
      if (this.#joins) this.#pipeline.joiner.advanceTo(this.#order.readToMs(tail) - REACH_MS);
      const { bytesRead } = tail;
      const canGoOn = await tail.readChunk();
      if (tail.bytesRead > bytesRead && this.#readToEnd.has(tail)) this.#live.add(tail);
      this.#passOn();
      // It has moved, and the others must not get ahead of it before the next look.
      if (!canGoOn && !tail.failure && this.#joins) return;
      if (!canGoOn || !tail.hasMore) unread = unread.filter((other) => other !== tail);
      // Reading never waits, and the backend, signals and /healthz need their turn too.
      await setImmediate();
    }
  }

  #add(record: LogRecord, tail: Tail): void {
    const { admit, joiner, clock } = this.#pipeline;
    const { join } = this.#settings;
    if (!admit(record)) return;
    this.#order.note(record, tail);
    this.#hasAuditEvents ||= isOfAuditLog(record);
    this.#audience.judge?.addRecord(record);
    this.#audience.intake?.noteRecord(record, tail.path);
    if (isJoined(record)) clock.date(record);
    if (isJoined(record) && this.#audience.intake?.hasSpooled(record)) {
      joiner.addGiven(record);
      return;
    }
    if (join) this.#holds.note(record, tail);
    else if (record.kind === 'trace') this.#audience.intake?.add([record], this.#wanted([alone(record.trace)]));
    if (this.#joins) joiner.add(record);
  }

  #passOn(): void {
    for (const { records, requests } of this.#pipeline.released.splice(0)) {
      const wanted = this.#wanted(requests);
      for (const request of wanted) this.#audience.judge?.addRequest(request);
      if (this.#settings.join) this.#audience.intake?.add(records, wanted);
    }
    this.#audience.intake?.flush();
  }

  #wanted(requests: Request[]): Request[] {
    return requests.filter((request) => this.#pipeline.selector.wantsRequest(request));
  }

  /** Every log has been read as far as it went at the last look. */
  #expire(): void {
    const { joiner } = this.#pipeline;
    const { epochMs, now } = this.#settings;
    if (this.#caughtUpAtMs === Infinity) joiner.endBacklog(epochMs());
    this.#caughtUpAtMs = Math.min(this.#caughtUpAtMs, now());
    joiner.expire(
      this.tails.lookedMs,
      this.tails.all.some((tail) => !this.#order.hasShownPiece(tail)),
    );
  }

  #progress(): Progress {
    const { clock, joiner } = this.#pipeline;
    const readToMs = (tail: Tail): number => this.#order.readToMs(tail);
    const { all, behind } = this.tails;
    let backlogMs = behind.reduce((least, tail) => Math.min(least, readToMs(tail) - REACH_MS), Infinity);
    if (behind.length > 0) for (const { time } of joiner.held) backlogMs = Math.min(backlogMs, time?.ms ?? Infinity);
    return {
      logTimes: all.map((tail) => ({
        path: tail.path,
        readToMs: readToMs(tail),
        isLive: this.#live.has(tail) && !tail.hasMore,
      })),
      backlogMs,
      logs: all.map(({ log }) => log),
      clock,
      checkpoint: () => this.tails.checkpoint,
    };
  }

  async #surveyIfNeeded(unread: Tail[], signal: AbortSignal | undefined): Promise<boolean> {
    const isDue = this.#joins && !this.#hasSurveyed && this.#caughtUpAtMs === Infinity && this.#hasAuditEvents;
    const writers = isDue ? this.#order.writersOfUnknownZone(this.tails.all) : [];
    if (writers.length === 0) return false;
    this.#hasSurveyed = true;
    const logs = unread.map((tail) => tail.toSaved());
    await surveyZones(logs, writers, this.#pipeline.clock, this.#pipeline.parseSettings(), signal);
    return true;
  }
}
