// Makes what was asked for from one reading of the logs: requests, incidents, a report or the traffic. Each loads only
// the code that it needs.

import type { Traceable } from './model/incident-trace.ts';
import type { LogRecord } from './model/record.ts';
import type { Request } from './model/request.ts';
import type { Top, TrafficQuery } from './model/traffic.ts';
import { JOIN_KINDS, TRAFFIC_KINDS, UNJOINED_KINDS } from './parse/kinds.ts';
import { type Counting, Pipeline, type PipelineSettings, type ReadOptions } from './pipeline.ts';
import type { Output } from './redact/redactor.ts';
import type { Report } from './report/findings.ts';
import type { PageStore } from './report/html/page-data.ts';
import type { Source } from './sources/sources.ts';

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
    const { reportOn } = await import('./explain.ts');
    return reportOn(this.pipeline, sources, options, store);
  }

  /** Gives the requests as `requests` does. If asked, it gives the incidents last, most impact first. */
  async *traceables(sources: Source[], options: ReadOptions & { incidents?: boolean }): AsyncGenerator<Traceable> {
    if (options.incidents) yield* (await import('./explain.ts')).requestsAndIncidents(this.pipeline, sources, options);
    else for await (const requests of this.requests(sources, options)) yield { requests, incidents: [] };
  }

  /** Counts every request of an audit log, or of httplog lines. */
  async top(sources: Source[], query: TrafficQuery, options: ReadOptions = {}): Promise<Top> {
    const { TrafficTables } = await import('./evidence/top/tables.ts');
    const { redactFigures } = await import('./redact/traffic.ts');
    const { topOf } = await import('./report/top.ts');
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
    const { readAllKinds } = await import('./explain.ts');
    for await (const _requests of readAllKinds(this.pipeline, sources, options, onDated));
  }
}
