// The one pipeline, for the CLI, the library and follow:
//   bytes -> records, each once -> dated -> joined into requests -> selected -> diagnosed -> redacted -> worded

import { setImmediate } from 'node:timers/promises';
import { FREE_HEAP_KB } from './common/heap.ts';
import { LIMITS } from './common/limits.ts';
import { limitPassed, type OnProblem } from './common/problem.ts';
import { clamp } from './common/time.ts';
import { diagnose } from './diagnose/diagnose.ts';
import { byImpact, findIncidents } from './diagnose/incidents.ts';
import { outlookOf } from './diagnose/outlook.ts';
import { Evidence, type EvidenceSettings, LIMIT, refusePastLimit } from './evidence/evidence.ts';
import { OmissionCounter } from './evidence/omissions.ts';
import { TrafficTables } from './evidence/top/tables.ts';
import { Backlog } from './join/backlog.ts';
import { isJoined, Joiner, type Release } from './join/joiner.ts';
import type { Traceable } from './model/incident-trace.ts';
import { isOfAuditLog, type LogRecord } from './model/record.ts';
import { alone, type Request } from './model/request.ts';
import type { Top, TrafficQuery } from './model/traffic.ts';
import { JOIN_KINDS, type RecordKind, TRAFFIC_KINDS, UNJOINED_KINDS } from './parse/kinds.ts';
import { AuditParts } from './read/audit-parts.ts';
import type { ParseSettings } from './read/log-parser.ts';
import { Pace } from './read/pace.ts';
import { type ReadSettings, readSources } from './read/read.ts';
import { Runs } from './read/runs.ts';
import { type Selection, Selector } from './read/selector.ts';
import { Aliases } from './redact/aliases.ts';
import { redactDiagnosis, redactIncident } from './redact/diagnosis.ts';
import { type Output, Redactor } from './redact/redactor.ts';
import { redactFigures } from './redact/traffic.ts';
import { findingsOf, type Report } from './report/findings.ts';
import { incidentTraceOf } from './report/incident-trace.ts';
import { topOf } from './report/top.ts';
import { ALL_KINDS } from './signals/signals.ts';
import type { Source } from './sources/sources.ts';
import { LogClock } from './timing/log-clock.ts';
import type { Zone } from './timing/zone.ts';

const PIECE_KB = 10;
/** How much is held at each stage. docs/joining.md gives the reasons. */
const HOLDING = {
  /** For telling copies. */
  rememberedRecords: LIMITS.rememberedRecords,
  sightings: 50_000,
  looseRecords: clamp(Math.floor(FREE_HEAP_KB / PIECE_KB), 1000, 10_000),
  packedBytes: 32 * 1024 * 1024,
  pipedRecords: LIMITS.pipedRecords,
  runningPieces: clamp(Math.floor(FREE_HEAP_KB / PIECE_KB), 3000, LIMITS.runningPieces),
};
/** A release can be of thousands, whose spans should not all exist at once. */
const LIST_LENGTH = 100;
const TOO_MANY_FOR_INCIDENTS = `no incidents were traced: they have a limit of ${LIMIT}. Narrow the log with --since, --until or --min-duration`;

export interface AnalysisSettings {
  zone?: Zone;
  selection?: Selection;
  droppedFields?: Iterable<string>;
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

export interface ReadOptions extends Pick<ReadSettings, 'isPrompt' | 'signal' | 'onBytes'> {
  /** Gets each record as it is read, so its time may not be final. */
  onRecord?(record: LogRecord): void;
  onRequest?(request: Request): void;
}

export class Analysis {
  readonly selector: Selector;
  readonly clock: LogClock;
  readonly joiner: Joiner;
  readonly redactor: Redactor;
  readonly omissions = new OmissionCounter();
  /** What the joiner has let go, and nobody has taken yet. */
  readonly released: Release[] = [];
  readonly #settings: AnalysisSettings;
  readonly #auditParts = new AuditParts();
  readonly #holding: Record<keyof typeof HOLDING, number>;

  constructor(settings: AnalysisSettings) {
    const { zone, selection = {}, droppedFields, patienceMs, longestHoldMs, epochMs = Date.now, onNotice } = settings;
    const holding = { ...HOLDING, ...settings.holding };
    const onRelease = (release: Release): void => {
      this.released.push(release);
    };
    this.#settings = settings;
    this.#holding = holding;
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
    this.redactor = new Redactor(droppedFields);
  }

  /** For whoever reads the bytes itself, and gives the records to `admit`. */
  parseSettings(kinds: RecordKind[] = JOIN_KINDS): ParseSettings {
    return { zone: this.#settings.zone, kinds, isNewRequest: this.selector.isNewRequest, onProblem: this.onProblem };
  }

  readonly onProblem: OnProblem = (problem) => {
    this.omissions.addProblem(problem);
    this.#settings.onProblem(this.redactor.problem(problem));
  };

  /** Takes each record in the order of its log. False for a copy of an earlier one. */
  readonly admit = (record: LogRecord): boolean => {
    const isNew = this.selector.isNew(record);
    if (isNew) this.clock.note(record);
    return isNew;
  };

  /** Gives the requests in lists, some of them empty, as they may be shown. */
  async *requests(sources: Source[], options: ReadOptions = {}, output?: Output): AsyncGenerator<Request[]> {
    const kinds = this.#settings.join === false ? UNJOINED_KINDS : JOIN_KINDS;
    for await (const requests of this.#read(sources, kinds, options))
      yield requests.map((request) => this.redactor.request(request, output));
  }

  async report(sources: Source[], options: ReadOptions & Pick<EvidenceSettings, 'onMeasured'> = {}): Promise<Report> {
    const { onMeasured, onRecord } = options;
    const evidence = new Evidence({ logs: sources.map(({ log }) => log), period: this.selector.period, onMeasured });
    const aliases = new Aliases(this.redactor);
    let handlerCount = 0;
    const noteRead = (record: LogRecord): void => {
      // Each will be an operation, so there is no need to read on to know.
      if (record.kind === 'trace' && record.trace.request && this.selector.wantsAll) refusePastLimit(++handlerCount);
      onRecord?.(record);
    };
    for await (const requests of this.#readAll(sources, { ...options, onRecord: noteRead }, evidence, aliases))
      for (const request of requests) this.#addRequest(request, evidence, aliases);
    const diagnosis = diagnose(evidence, this.omissions.describe(this.selector.filtered));
    redactDiagnosis(diagnosis, aliases);
    return { findings: findingsOf(diagnosis), evidence, members: diagnosis.members, show: aliases.show };
  }

  /** Gives the requests as `requests` does. If asked, it gives the incidents last, most impact first. */
  async *traceables(sources: Source[], options: ReadOptions & { incidents?: boolean }): AsyncGenerator<Traceable> {
    if (options.incidents) return yield* this.#requestsAndIncidents(sources, options);
    for await (const requests of this.requests(sources, options)) yield { requests, incidents: [] };
  }

  async *#requestsAndIncidents(sources: Source[], options: ReadOptions): AsyncGenerator<Traceable> {
    const evidence = new Evidence({ logs: sources.map(({ log }) => log), period: this.selector.period });
    const aliases = new Aliases(this.redactor);
    let refused: Request | undefined;
    for await (const requests of this.#readAll(sources, options, evidence, aliases)) {
      for (const request of requests) {
        if (evidence.isFull) refused ??= request;
        else this.#addRequest(request, evidence, aliases);
      }
      yield { requests: requests.map((request) => this.redactor.request(request)), incidents: [] };
    }
    // The requests' own spans need no such limit, and the incidents of only some of them would mislead.
    if (refused) return this.onProblem(limitPassed(refused.lead.position, TOO_MANY_FOR_INCIDENTS));
    const incidents = findIncidents(evidence).incidents.sort(byImpact);
    const outlook = outlookOf(evidence, this.omissions.describe(this.selector.filtered));
    for (const incident of incidents) {
      redactIncident(incident, aliases);
      yield { requests: [], incidents: [incidentTraceOf(incident, outlook)] };
    }
  }

  /** Counts every request of an audit log, or of httplog lines. */
  async top(sources: Source[], query: TrafficQuery, options: ReadOptions = {}): Promise<Top> {
    const tables = new TrafficTables(query, this.selector.period, this.#settings.selection?.minDurationMs);
    for await (const _requests of this.#read(
      sources,
      TRAFFIC_KINDS,
      { ...options, onStage: tables.addStage },
      tables.addRecord,
    ));
    const traffic = tables.describe();
    if (traffic.figures) redactFigures(traffic.figures, this.redactor);
    return topOf(traffic, query.by);
  }

  /** Reads every kind of record into the evidence, and gives the requests. */
  #readAll(sources: Source[], options: ReadOptions, evidence: Evidence, aliases: Aliases): AsyncGenerator<Request[]> {
    const runs = new Runs();
    const onRecord = (record: LogRecord): void => {
      if (record.kind === 'trace') record.trace.run = runs.add(record.trace);
      options.onRecord?.(record);
    };
    return this.#read(sources, ALL_KINDS, { ...options, onRecord }, (record) => {
      evidence.addRecord(record);
      aliases.noteRecord(record);
    });
  }

  #addRequest(request: Request, evidence: Evidence, aliases: Aliases): void {
    const shown = this.redactor.request(request, 'report');
    evidence.addRequest(request, shown);
    aliases.noteRequest(request, shown);
  }

  async *#read(
    sources: Source[],
    kinds: RecordKind[],
    options: ReadOptions & Pick<ParseSettings, 'onStage'>,
    onDated?: (record: LogRecord) => void,
  ): AsyncGenerator<Request[]> {
    const backlog = new Backlog(this.clock, this.#holding);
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
          else if (isJoined(record) || (onDated && mayYetChange(record))) backlog.add(record);
          else onDated?.(record);
        }
        // A pipe may never end.
        if (isCaughtUp || (pipes.length > 0 && backlog.size >= this.#holding.pipedRecords)) {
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
      const made = this.released.splice(0, LIST_LENGTH).flatMap(({ requests }) => requests);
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
