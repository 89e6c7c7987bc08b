// The one pipeline, for the CLI, the library and follow:
//   bytes -> records, each once -> dated -> joined into requests -> selected

import { setImmediate } from 'node:timers/promises';
import { flatMap } from './common/collections.ts';
import { FREE_HEAP_KB } from './common/heap.ts';
import { LIMITS } from './common/limits.ts';
import type { OnProblem } from './common/problem.ts';
import { clamp } from './common/time.ts';
import { OmissionCounter } from './evidence/omissions.ts';
import { Backlog } from './join/backlog.ts';
import { isJoined, Joiner, type Release } from './join/joiner.ts';
import { isOfAuditLog, type LogRecord, type RecordOf } from './model/record.ts';
import { alone, type Request } from './model/request.ts';
import { JOIN_KINDS } from './parse/kinds.ts';
import type { RecordKind } from './parse/record-kind.ts';
import { AuditParts } from './read/audit-parts.ts';
import type { ParseSettings } from './read/log-parser.ts';
import { Pace } from './read/pace.ts';
import { type ReadSettings, readSources } from './read/read.ts';
import { type Selection, Selector } from './read/selector.ts';
import { type Redaction, Redactor } from './redact/redactor.ts';
import type { Source } from './sources/sources.ts';
import { LogClock } from './timing/log-clock.ts';
import type { Zone } from './timing/zone.ts';

const PIECE_KB = 10;
const OPERATION_KB = 1;
/** How much is held at each stage. docs/reference/limits.md says what happens past each bound. */
const HOLDING = {
  /** For telling copies. */
  rememberedRecords: LIMITS.rememberedRecords,
  sightings: 50_000,
  looseRecords: clamp(Math.floor(FREE_HEAP_KB / PIECE_KB), 1000, 10_000),
  packedBytes: 32 * 1024 * 1024,
  pipedRecords: LIMITS.pipedRecords,
  runningPieces: clamp(Math.floor(FREE_HEAP_KB / PIECE_KB), 3000, LIMITS.runningPieces),
  operations: clamp(Math.floor(FREE_HEAP_KB / OPERATION_KB), 5000, LIMITS.operations),
  crowdedOperations: LIMITS.crowdedOperations,
};
/** A release can be of thousands, whose spans should not all exist at once. */
const LIST_LENGTH = 100;

export interface PipelineSettings extends Redaction {
  zone?: Zone;
  selection?: Selection;
  /** False gives each block alone and at once. */
  join?: boolean;
  holding?: Partial<Record<keyof typeof HOLDING, number>>;
  /** How long a live log gets to bring the rest of a request that has ended. */
  patienceMs?: number;
  longestHoldMs?: number;
  /** The calendar's. */
  epochMs?(): number;
  onProblem: OnProblem;
  onNotice(message: string): void;
}

export interface ReadOptions extends Pick<ReadSettings, 'isPrompt' | 'signal' | 'onBytes' | 'onUnpacked'> {
  /** Gets each record as it is read, so its time may not be final. */
  onRecord?(record: LogRecord): void;
  onRequest?(request: Request): void;
}

/** For counting every request, and not only the slow ones. */
export interface Counting extends Pick<ParseSettings, 'onStage'> {
  /** Takes each httplog line's call undated, since millions would be slow to hold and put in order. */
  onCall?(record: RecordOf<'call'>): void;
}

export class Pipeline {
  readonly selector: Selector;
  readonly clock: LogClock;
  readonly joiner: Joiner;
  readonly redactor: Redactor;
  readonly omissions = new OmissionCounter();
  /** What the joiner has let go, and nobody has taken yet. */
  readonly released: Release[] = [];
  readonly #settings: PipelineSettings;
  readonly #auditParts = new AuditParts();
  readonly holding: Record<keyof typeof HOLDING, number>;

  constructor(settings: PipelineSettings) {
    const { zone, selection = {}, patienceMs, longestHoldMs, epochMs = Date.now, onNotice } = settings;
    const holding = { ...HOLDING, ...settings.holding };
    const onRelease = (release: Release): void => {
      this.released.push(release);
    };
    this.#settings = settings;
    this.holding = holding;
    this.selector = new Selector(selection, holding.rememberedRecords);
    this.clock = new LogClock({ zone, period: this.selector.period, mostSightings: holding.sightings, epochMs });
    this.joiner = new Joiner({
      clock: this.clock,
      mostHeld: holding.runningPieces,
      patienceMs,
      longestHoldMs,
      onRelease,
      onNotice,
    });
    this.redactor = new Redactor(settings);
  }

  /** For whoever reads the bytes itself, and gives the records to `admit`. */
  parseSettings(kinds: RecordKind[] = JOIN_KINDS): ParseSettings {
    return { zone: this.#settings.zone, kinds, isNewRequest: this.selector.isNewRequest, onProblem: this.onProblem };
  }

  readonly onProblem: OnProblem = (problem) => {
    this.omissions.addProblem(problem);
    this.#settings.onProblem(this.redactor.problem(problem));
  };

  onNotice(message: string): void {
    this.#settings.onNotice(message);
  }

  /** Takes each record in the order of its log. False for a copy of an earlier one. */
  readonly admit = (record: LogRecord): boolean => {
    const isNew = this.selector.isNew(record);
    if (!isNew) return false;
    this.clock.note(record);
    this.redactor.pseudonyms?.note(record);
    return true;
  };

  /** Gives the wanted requests in lists, some of them empty, and not yet redacted. */
  async *read(
    sources: Source[],
    kinds: RecordKind[],
    options: ReadOptions & Counting,
    onDated?: (record: LogRecord) => void,
  ): AsyncGenerator<Request[]> {
    const backlog = new Backlog(this.clock, this.holding);
    const pipes = sources.filter(({ isLive }) => isLive);
    // Pipes are read last, and one after the other. So only a lone one can show that no more is coming.
    const livePipe = pipes.length === 1 && options.isPrompt ? pipes[0]?.log.name : undefined;
    const pace = new Pace();
    let isCaughtUp = false;
    const lists = readSources(sources, {
      ...this.parseSettings(kinds),
      ...options,
      keeps: this.admit,
      isNewRequest: (request, log) => {
        this.#auditParts.noteRequest((request.high ^ request.low) >>> 0, log.name);
        return this.selector.isNewRequest(request);
      },
      onBytes: (count) => {
        this.omissions.bytes += count;
        options.onBytes?.(count);
      },
      onPause: () => {
        isCaughtUp = pace.isLive(performance.now());
      },
    });
    try {
      for await (const records of lists) {
        for (const record of records) {
          options.onRecord?.(record);
          if (record.kind === 'traffic') this.#auditParts.noteTraffic(record);
          if (record.time && record.position.file === livePipe) pace.note(record.time.ms, performance.now());
          if (this.#settings.join === false) this.#giveAlone(record);
          else if (record.kind === 'call' && options.onCall) options.onCall(record);
          else if (isJoined(record) || (onDated && mayYetChange(record))) backlog.add(record);
          else onDated?.(record);
        }
        // A pipe may never end.
        if (isCaughtUp || (pipes.length > 0 && backlog.size >= this.holding.pipedRecords)) {
          this.joiner.expectLatePieces();
          yield* this.#join(backlog, options, onDated);
        }
        if (isCaughtUp) this.joiner.expire(performance.now());
        isCaughtUp = false;
        yield* this.#takeReleased(options);
      }
      yield* this.#join(backlog, options, onDated);
      this.joiner.end();
      yield* this.#takeReleased(options);
    } finally {
      backlog.close();
    }
  }

  #giveAlone(record: LogRecord): void {
    if (record.kind === 'trace') this.released.push({ records: [record], requests: [alone(record.trace)] });
  }

  async *#join(
    backlog: Backlog,
    options: ReadOptions,
    onDated: ((record: LogRecord) => void) | undefined,
  ): AsyncGenerator<Request[]> {
    this.#auditParts.linkPages();
    for (const { records, untilMs } of backlog.drain()) {
      for (const record of records) {
        if (isOfAuditLog(record)) record.writer = this.#auditParts.nameOf(record.writer);
        onDated?.(record);
        this.joiner.add(record);
      }
      this.joiner.advanceTo(untilMs);
      yield* this.#takeReleased(options);
      // Nothing else here waits, and signals need their turn.
      await setImmediate();
    }
  }

  /** At least one list, so that a reader can stop between any two steps. */
  *#takeReleased({ onRequest }: ReadOptions): Generator<Request[]> {
    do {
      const made = flatMap(this.released.splice(0, LIST_LENGTH), ({ requests }) => requests);
      const wanted = made.filter((request) => this.selector.wantsRequest(request));
      for (const request of wanted) onRequest?.(request);
      yield wanted;
    } while (this.released.length > 0);
  }
}

/** Its time, or its writer, is known only once all has been read. */
function mayYetChange(record: LogRecord): boolean {
  return record.time?.open !== undefined || isOfAuditLog(record);
}
