// Makes what was asked for from one reading of the logs: requests, incidents, a report or the traffic.
//   requests and records -> diagnosed -> redacted -> worded

import { limitPassed } from './common/problem.ts';
import { diagnose } from './diagnose/diagnose.ts';
import { byImpact, findIncidents } from './diagnose/incidents.ts';
import { outlookOf } from './diagnose/outlook.ts';
import { Evidence, LIMIT, refusePastLimit } from './evidence/evidence.ts';
import { TrafficTables } from './evidence/top/tables.ts';
import type { Traceable } from './model/incident-trace.ts';
import type { LogRecord } from './model/record.ts';
import type { Request } from './model/request.ts';
import type { Top, TrafficQuery } from './model/traffic.ts';
import { JOIN_KINDS, TRAFFIC_KINDS, UNJOINED_KINDS } from './parse/kinds.ts';
import { type Counting, Pipeline, type PipelineSettings, type ReadOptions } from './pipeline.ts';
import { Runs } from './read/runs.ts';
import { Aliases } from './redact/aliases.ts';
import { redactDiagnosis, redactIncident, redactOutlook } from './redact/diagnosis.ts';
import type { Output } from './redact/redactor.ts';
import { redactFigures } from './redact/traffic.ts';
import { findingsOf, type Report } from './report/findings.ts';
import type { PageStore } from './report/html/page-data.ts';
import { incidentTraceOf } from './report/incident-trace.ts';
import { topOf } from './report/top.ts';
import { ALL_KINDS } from './signals/signals.ts';
import type { Source } from './sources/sources.ts';

const TOO_MANY_FOR_INCIDENTS = `no incidents were traced: they have a limit of ${LIMIT}. Narrow the log with --since, --until or --min-duration`;

export class Analysis {
  readonly pipeline: Pipeline;
  readonly #settings: PipelineSettings;

  constructor(settings: PipelineSettings) {
    this.pipeline = new Pipeline(settings);
    this.#settings = settings;
  }

  /** Gives the requests in lists, some of them empty, as they may be shown. */
  async *requests(sources: Source[], options: ReadOptions = {}, output?: Output): AsyncGenerator<Request[]> {
    const kinds = this.#settings.join === false ? UNJOINED_KINDS : JOIN_KINDS;
    for await (const requests of this.pipeline.read(sources, kinds, options))
      yield requests.map((request) => this.pipeline.redactor.request(request, output));
  }

  /** `store` is filled with what a page shows beside the findings. */
  async report(sources: Source[], options: ReadOptions = {}, store?: PageStore): Promise<Report> {
    const aliases = new Aliases(this.pipeline.redactor);
    const evidence = new Evidence({
      logs: sources.map(({ log }) => log),
      period: this.pipeline.selector.period,
      onMeasured: store && ((shown, measure) => store.requests.add(shown, measure, aliases)),
    });
    let handlerCount = 0;
    const noteRead = (record: LogRecord): void => {
      // Each will be an operation, so there is no need to read on to know.
      if (record.kind === 'trace' && record.trace.request && this.pipeline.selector.wantsAll)
        refusePastLimit(++handlerCount);
      options.onRecord?.(record);
    };
    const reading = { ...options, onRecord: noteRead, onStage: store?.calls.addStage, onCall: store?.calls.addLine };
    for await (const requests of this.#readInto(evidence, aliases, sources, reading))
      for (const request of requests) evidence.addRequest(request, aliases.request(request));
    for (const line of store?.calls.end(this.pipeline.clock) ?? []) evidence.addRecord(line);
    const diagnosis = diagnose(evidence, this.pipeline.omissions.describe(this.pipeline.selector.filtered));
    redactDiagnosis(diagnosis, aliases);
    return { findings: findingsOf(diagnosis), diagnosis, evidence, aliases };
  }

  /** Gives the requests as `requests` does. If asked, it gives the incidents last, most impact first. */
  async *traceables(sources: Source[], options: ReadOptions & { incidents?: boolean }): AsyncGenerator<Traceable> {
    if (options.incidents) return yield* this.#requestsAndIncidents(sources, options);
    for await (const requests of this.requests(sources, options)) yield { requests, incidents: [] };
  }

  async *#requestsAndIncidents(sources: Source[], options: ReadOptions): AsyncGenerator<Traceable> {
    const evidence = new Evidence({ logs: sources.map(({ log }) => log), period: this.pipeline.selector.period });
    const aliases = new Aliases(this.pipeline.redactor);
    let refused: Request | undefined;
    for await (const requests of this.#readInto(evidence, aliases, sources, options)) {
      for (const request of requests) {
        if (evidence.isFull) refused ??= request;
        else evidence.addRequest(request, aliases.request(request));
      }
      yield { requests: requests.map((request) => this.pipeline.redactor.request(request)), incidents: [] };
    }
    // The requests' own spans need no such limit, and the incidents of only some of them would mislead.
    if (refused) return this.pipeline.onProblem(limitPassed(refused.lead.position, TOO_MANY_FOR_INCIDENTS));
    const incidents = findIncidents(evidence).incidents.sort(byImpact);
    const { omissions, selector, redactor } = this.pipeline;
    const outlook = redactOutlook(outlookOf(evidence, omissions.describe(selector.filtered)), redactor);
    for (const incident of incidents) {
      redactIncident(incident, aliases);
      yield { requests: [], incidents: [incidentTraceOf(incident, outlook)] };
    }
  }

  /** Counts every request of an audit log, or of httplog lines. */
  async top(sources: Source[], query: TrafficQuery, options: ReadOptions = {}): Promise<Top> {
    const tables = new TrafficTables(query, this.pipeline.selector.period, this.#settings.selection?.minDurationMs);
    for await (const _requests of this.pipeline.read(
      sources,
      TRAFFIC_KINDS,
      { ...options, onStage: tables.addStage },
      tables.addRecord,
    ));
    const traffic = tables.describe();
    if (traffic.figures) redactFigures(traffic.figures, this.pipeline.redactor);
    return topOf(traffic, query.by);
  }

  /** Gives every record once it is dated, with its real names. */
  async records(
    sources: Source[],
    options: ReadOptions & Counting,
    onDated: (record: LogRecord) => void,
  ): Promise<void> {
    for await (const _requests of this.#readAll(sources, options, onDated));
  }

  #readInto(
    evidence: Evidence,
    aliases: Aliases,
    sources: Source[],
    options: ReadOptions & Counting,
  ): AsyncGenerator<Request[]> {
    return this.#readAll(sources, { ...options, onUnpacked: (log) => evidence.logs.forget(log) }, (record) => {
      evidence.addRecord(record);
      aliases.noteRecord(record);
    });
  }

  /** Reads every kind of record, and gives the requests. */
  #readAll(
    sources: Source[],
    options: ReadOptions & Counting,
    onDated: (record: LogRecord) => void,
  ): AsyncGenerator<Request[]> {
    const runs = new Runs();
    const onRecord = (record: LogRecord): void => {
      // A redacted bundle's blocks are in order of time, and have theirs already.
      if (record.kind === 'trace') record.trace.run ??= runs.add(record.trace);
      options.onRecord?.(record);
    };
    return this.pipeline.read(sources, ALL_KINDS, { ...options, onRecord }, onDated);
  }
}
