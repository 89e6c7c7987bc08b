// Feeds growing logs to the analysis, and turns what it lets go into spans.

import { setImmediate } from 'node:timers/promises';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { Analysis, type AnalysisSettings } from '../analyze.ts';
import { describeProblem, type Problem } from '../common/problem.ts';
import { MINUTE_MS, SECOND_MS } from '../common/time.ts';
import { isJoined } from '../join/joiner.ts';
import type { LogRecord } from '../model/record.ts';
import { alone } from '../model/request.ts';
import type { ParseSettings } from '../read/log-parser.ts';
import { Intake, type IntakeSettings } from './intake.ts';
import { ReadingOrder } from './reading-order.ts';
import { Holds } from './sending/holds.ts';
import { Journal } from './sending/journal.ts';
import type { Bookmark, Tail } from './tailing/tail.ts';
import { surveyZones } from './zone-survey.ts';

export interface FeedSettings
  extends Omit<IntakeSettings, 'join'>,
    Pick<AnalysisSettings, 'zone' | 'selection' | 'droppedFields' | 'join'> {
  /** It must exist, and be locked. */
  stateDirectory: string;
  /** The calendar's. */
  epochMs(): number;
}

/** A runtime or a batching audit backend writes within a second or two. */
const PATIENCE_MS = 3 * SECOND_MS;
/** A sidecar has little memory, and a live log has no far-off copies. */
const HOLDING = { runningPieces: 6000, rememberedRecords: 10_000, sightings: 4000 };
/** A log is in the order of its records' ends. A request lasts a minute by default, and a log may lag by as much again. */
const REACH_MS = 2 * MINUTE_MS;
/** A release can be of thousands, whose spans should not all exist at once. */
const RELEASES_AT_ONCE = 200;

export class Feed {
  readonly journal: Journal;
  readonly intake: Intake;
  readonly #analysis: Analysis;
  readonly #joins: boolean;
  /** Without joining the metrics still need whole requests: alone, a handler's block blames etcd for a webhook's time. */
  readonly #needsRequests: boolean;
  readonly #epochMs: () => number;
  readonly #order: ReadingOrder;
  readonly #holds = new Holds();
  #hasCaughtUp = false;
  #hasSurveyed = false;

  /** `hasProgress` is false when the logs are read from their start, and so are to be sent from there. */
  constructor(settings: FeedSettings, hasProgress: boolean) {
    const { zone, selection, droppedFields = [], join = true, stateDirectory, status, resource, epochMs } = settings;
    const onProblem = (problem: Problem): void => {
      status.counts[problem.kind === 'limit' ? 'blocksRefused' : 'linesUnused'] += problem.lines ?? 1;
      status.sayRarely(problem.kind, describeProblem(problem));
    };
    const live = { holding: HOLDING, patienceMs: PATIENCE_MS, epochMs, onNotice: join ? status.say : () => {} };
    this.#analysis = new Analysis({ ...live, zone, selection, droppedFields, onProblem });
    this.#analysis.joiner.expectLatePieces();
    this.#joins = join;
    this.#needsRequests = join || settings.metrics !== undefined;
    this.#epochMs = epochMs;
    this.#order = new ReadingOrder(this.#analysis.clock, join);
    this.intake = new Intake({ ...settings, join }, this.#analysis);
    this.journal = new Journal(stateDirectory);
    const flags = JSON.stringify([resource ?? {}, [...droppedFields].sort()]);
    if (!hasProgress || !this.journal.isMadeWith(flags)) this.journal.beginAgain(flags);
  }

  get parseSettings(): ParseSettings {
    return this.#analysis.parseSettings();
  }

  get hasReleased(): boolean {
    return this.#analysis.released.length > 0;
  }

  /** Returns the spans that are to go at once. */
  add(record: LogRecord, tail: Tail): ReadableSpan[] {
    const { admit, joiner } = this.#analysis;
    if (!admit(record)) return [];
    if (isJoined(record) || record.kind === 'traffic') this.#order.note(record, tail);
    // It went into a request before a restart.
    if (this.journal.has(record)) {
      this.#analysis.clock.date(record);
      joiner.addGiven(record);
      return [];
    }
    const spans = !this.#joins && record.kind === 'trace' ? this.intake.spansOf(alone(record.trace)) : [];
    this.intake.noteRecord(record);
    if (this.#joins) this.#holds.note(record, tail);
    if (this.#needsRequests) joiner.add(record);
    return spans;
  }

  /** Reads until there is something to send, or no more to read. */
  async read(tails: Tail[], mayGoOn: () => boolean, signal: AbortSignal | undefined): Promise<boolean> {
    let unread = tails.filter(({ hasMore }) => hasMore);
    for (let tail = this.#order.next(unread); tail; tail = this.#order.next(unread)) {
      if (this.hasReleased || !mayGoOn()) return true;
      if (await this.#surveyIfNeeded(tails, unread, signal)) continue;
      if (this.#joins) this.#analysis.joiner.advanceTo(this.#order.readToMs(tail) - REACH_MS);
      const canGoOn = await tail.readChunk();
      // It has moved, and the others must not get ahead of it before the next look.
      if (!canGoOn && !tail.failure && this.#joins) return false;
      if (!canGoOn || !tail.hasMore) unread = unread.filter((other) => other !== tail);
      // Reading never waits, and signals and /healthz need their turn too.
      await setImmediate();
    }
    return false;
  }

  /** Every log has been read as far as it went at this time. */
  catchUp(tails: Tail[], lookedMs: number): void {
    const { joiner } = this.#analysis;
    if (!this.#hasCaughtUp) joiner.endBacklog(this.#epochMs());
    this.#hasCaughtUp = true;
    joiner.expire(
      lookedMs,
      tails.some((tail) => this.#order.readToMs(tail) === -Infinity),
    );
  }

  releaseAll(): void {
    this.#analysis.joiner.end();
  }

  /** The spans of the next few requests, once they are in the journal. */
  take(): ReadableSpan[] {
    const made = this.#analysis.released.splice(0, RELEASES_AT_ONCE).filter(({ requests }) => requests.length > 0);
    const requests = made.flatMap((release) => release.requests);
    for (const request of requests) this.intake.measure(request);
    const spans = this.#joins ? requests.flatMap((request) => this.intake.spansOf(request)) : [];
    const records = made.flatMap((release) => release.records);
    if (spans.length > 0) this.journal.add(records, spans);
    return spans;
  }

  /** For each log that has records whose spans are not yet taken: the bookmark before the first. */
  findHolds(): Map<Tail, Bookmark> {
    const { released, joiner } = this.#analysis;
    return this.#holds.before([...released.flatMap(({ records }) => records), ...joiner.held]);
  }

  async #surveyIfNeeded(tails: Tail[], unread: Tail[], signal: AbortSignal | undefined): Promise<boolean> {
    const isDue = this.#joins && !this.#hasSurveyed && !this.#hasCaughtUp && this.intake.hasAuditEvents;
    const writers = isDue ? this.#order.writersOfUnknownZone(tails) : [];
    if (writers.length === 0) return false;
    this.#hasSurveyed = true;
    const logs = unread.map((tail) => tail.toSaved());
    await surveyZones(logs, writers, this.#analysis.clock, this.parseSettings, signal);
    return true;
  }
}
