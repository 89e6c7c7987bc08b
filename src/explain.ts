// From one reading of the logs to a report, or to the incidents' traces:
//   requests and records -> evidence -> diagnosed -> redacted -> worded

import { formatMs } from './common/time.ts';
import { diagnose } from './diagnose/diagnose.ts';
import { byImpact, findIncidents } from './diagnose/incidents.ts';
import { outlookOf } from './diagnose/outlook.ts';
import { Evidence, type EvidenceSettings } from './evidence/evidence.ts';
import type { Traceable } from './model/incident-trace.ts';
import type { LogRecord } from './model/record.ts';
import type { Request } from './model/request.ts';
import type { Counting, Pipeline, ReadOptions } from './pipeline.ts';
import { Runs } from './read/runs.ts';
import { Aliases } from './redact/aliases.ts';
import { redactDiagnosis, redactIncident, redactOutlook } from './redact/diagnosis.ts';
import { findingsOf, type Report } from './report/findings.ts';
import type { PageStore } from './report/html/page-data.ts';
import { incidentTraceOf } from './report/incident-trace.ts';
import { ALL_KINDS } from './signals/signals.ts';
import type { Source } from './sources/sources.ts';

export async function reportOn(
  pipeline: Pipeline,
  sources: Source[],
  options: ReadOptions,
  store: PageStore | undefined,
): Promise<Report> {
  const aliases = new Aliases(pipeline.redactor);
  const evidence = evidenceFor(pipeline, sources, store && storingIn(store, pipeline, aliases));
  const reading = { ...options, onStage: store?.calls.addStage, onCall: store?.calls.addLine };
  for await (const _requests of readInto(evidence, aliases, pipeline, sources, reading));
  for (const line of store?.calls.end(pipeline.clock) ?? []) evidence.addRecord(line);
  const diagnosis = diagnose(evidence, pipeline.omissions.describe(pipeline.selector.filtered));
  redactDiagnosis(diagnosis, aliases);
  return { findings: findingsOf(diagnosis), diagnosis, evidence, aliases };
}

/** The incidents come last, most impact first. */
export async function* requestsAndIncidents(
  pipeline: Pipeline,
  sources: Source[],
  options: ReadOptions,
): AsyncGenerator<Traceable> {
  const { omissions, selector, redactor } = pipeline;
  const aliases = new Aliases(redactor);
  const evidence = evidenceFor(pipeline, sources);
  for await (const requests of readInto(evidence, aliases, pipeline, sources, options))
    yield { requests: requests.map((request) => redactor.request(request)), incidents: [] };
  const incidents = findIncidents(evidence).incidents.sort(byImpact);
  const outlook = redactOutlook(outlookOf(evidence, omissions.describe(selector.filtered)), redactor);
  for (const incident of incidents) {
    redactIncident(incident, aliases);
    yield { requests: [], incidents: [incidentTraceOf(incident, outlook)] };
  }
}

/** Gives each record to `onDated`, and yields the requests. */
export function readAllKinds(
  pipeline: Pipeline,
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
  return pipeline.read(sources, ALL_KINDS, { ...options, onRecord }, onDated);
}

function evidenceFor({ selector, holding }: Pipeline, sources: Source[], more?: Partial<EvidenceSettings>): Evidence {
  const operationLimits = { crowded: holding.crowdedOperations, most: holding.operations };
  return new Evidence({ logs: sources.map(({ log }) => log), period: selector.period, operationLimits, ...more });
}

/** A page keeps each request up to the limit, so a summary before that would save nothing. */
function storingIn({ requests: store }: PageStore, { holding }: Pipeline, aliases: Aliases): Partial<EvidenceSettings> {
  return {
    operationLimits: { crowded: Infinity, most: holding.operations },
    onMeasured(shown, measure) {
      if (store.requests.length < holding.operations) store.add(shown, measure, aliases);
      else store.unstored++;
    },
  };
}

async function* readInto(
  evidence: Evidence,
  aliases: Aliases,
  pipeline: Pipeline,
  sources: Source[],
  options: ReadOptions & Counting,
): AsyncGenerator<Request[]> {
  const reading: typeof options = { ...options, onUnpacked: (log) => evidence.logs.forget(log) };
  const addRecord = (record: LogRecord): void => {
    evidence.addRecord(record);
    aliases.noteRecord(record);
  };
  for await (const requests of readAllKinds(pipeline, sources, reading, addRecord)) {
    for (const request of requests) evidence.addRequest(request, aliases.request(request));
    yield requests;
  }
  const { withinMs } = evidence.summary;
  if (withinMs) pipeline.onNotice(`the incidents are from a summary, so their edges may be ${formatMs(withinMs)} off`);
}
