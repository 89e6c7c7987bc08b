// The library. Everything exported here is promised to later releases; docs/reference/library.md describes it.
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { Analysis } from './analyze.ts';
import { describeProblem, isFailure, type Problem } from './common/problem.ts';
import { printable } from './common/text.ts';
import { resolveDestination } from './export/destination.ts';
import { openBackend } from './export/open-backend.ts';
import type { DestinationOptions } from './export/options.ts';
import { DEFAULT_RETRY_FOR_MS, describeFailure, Sender } from './export/sender.ts';
import type { Findings } from './model/findings.ts';
import { UNUSED_AUDIT } from './model/record.ts';
import { alone, type Request } from './model/request.ts';
import type { BlockTrace } from './model/trace.ts';
import type { Top, TrafficQuery } from './model/traffic.ts';
import type { ReadOptions as Reading } from './pipeline.ts';
import type { Selection } from './read/selector.ts';
import { Pseudonyms } from './redact/pseudonyms/pseudonyms.ts';
import type { ByteSource } from './sources/bytes.ts';
import { findSources, type Source, streamSource } from './sources/sources.ts';
import { createToTraces } from './spans/incident-spans.ts';
import { toJsonLines } from './spans/json-lines.ts';
import { createToSpans, type ToSpans } from './spans/to-spans.ts';
import { parseZone } from './timing/zone.ts';

export type { Problem } from './common/problem.ts';
export type { Comparison } from './model/comparison.ts';
export type { Findings } from './model/findings.ts';
export type { Cause, Incident } from './model/incident.ts';
export type { Part, Request } from './model/request.ts';
export type {
  BlockNode as TraceNode,
  BlockTrace as Trace,
  Trace as JoinedTrace,
  TraceNode as JoinedNode,
} from './model/trace.ts';
export type { Top } from './model/traffic.ts';

export interface ReadOptions extends Selection {
  /** An IANA name or an offset. Default: what the log's wrapper shows, else UTC. */
  timezone?: string;
  /** Fields or attributes to leave out, with what derives from them. */
  dropFields?: string[];
  /** Gives each name of the cluster's own a pseudonym, and withholds all unknown text. Each of the next two implies it. */
  redact?: boolean;
  /** For pseudonyms that last. Default: KLOGTRACE_REDACT_KEY, else a random key for this process. */
  redactKey?: string;
  /** Told the way back, for each pseudonym at least once. */
  onPseudonym?(pseudonym: string, name: string): void;
  /**
   * Told of all that gave no span. Without it, damaged lines are process warnings, and an unreadable file or a
   * passed limit is thrown once the rest has been given.
   */
  onProblem?(problem: Problem): void;
  /** Told of a guess, of pieces left apart, and of a dropped key that no block has. Without it, that is a process warning. */
  onNotice?(message: string): void;
}

export type RequestOptions = ReadOptions;

export interface TopOptions extends ReadOptions, TrafficQuery {}

export interface SpanOptions {
  /** Default: what the log shows. */
  serviceName?: string;
  resource?: Record<string, string>;
}

export interface ReadSpansOptions extends ReadOptions, SpanOptions {
  /** Adds a trace for each incident, after the requests'. */
  incidents?: boolean;
}

export interface SendOptions extends DestinationOptions {
  /** How long to retry a backend that is down or busy. Default: 30 seconds. */
  retryForMs?: number;
}

type Input = string | string[] | Uint8Array | AsyncIterable<Uint8Array | string> | Iterable<Uint8Array>;

const MOST_WARNINGS = 5;

/** Reads a file, directory, archive or glob, a list of them, bytes or a stream, and gives each block alone. */
export async function* readTraces(input: Input, options: ReadOptions = {}): AsyncGenerator<BlockTrace> {
  // Without joining, every request is one block.
  for await (const { lead } of read(input, options, false)) yield lead as BlockTrace;
}

/** Reads the same, and joins what all the logs say of each request. */
export function readRequests(input: Input, options: RequestOptions = {}): AsyncGenerator<Request> {
  return read(input, options, true);
}

/** Reads the same, and gives the spans that `klogtrace convert` writes. */
export async function* readSpans(input: Input, options: ReadSpansOptions = {}): AsyncGenerator<ReadableSpan> {
  const { analysis, sources, reading, finish } = prepare(input, options, true);
  const toTraces = createToTraces({ resource: resourceOf(options) });
  for await (const traceable of analysis.traceables(sources, { ...reading, incidents: options.incidents }))
    yield* toTraces(traceable).flat();
  finish();
}

/** Reads the same, and gives what `klogtrace report --json` prints. */
export async function diagnose(input: Input, options: RequestOptions = {}): Promise<Findings> {
  const { analysis, sources, reading, finish } = prepare(input, options, true);
  const { findings } = await analysis.report(sources, reading);
  finish();
  return asPrinted(findings);
}

/** Reads the same, and gives what `klogtrace top --json` prints. */
export async function top(input: Input, options: TopOptions = {}): Promise<Top> {
  const { analysis, sources, reading, finish } = prepare(input, options, true);
  const figures = await analysis.top(sources, options, { onRecord: reading.onRecord });
  finish();
  return asPrinted(figures);
}

/** So that no key is there with the value undefined. */
function asPrinted<T>(result: T): T {
  return JSON.parse(JSON.stringify(result));
}

async function* read(input: Input, options: RequestOptions, join: boolean): AsyncGenerator<Request> {
  const { analysis, sources, reading, finish } = prepare(input, options, join);
  for await (const requests of analysis.requests(sources, reading)) yield* requests;
  finish();
}

interface Prepared {
  analysis: Analysis;
  sources: Source[];
  reading: Reading;
  /** Throws for what could not be read, unless the caller has been told. */
  finish(): void;
}

function prepare(input: Input, options: RequestOptions, join: boolean): Prepared {
  let failure: Problem | undefined;
  let warnings = 0;
  let hasRequests = false;
  const warnOrKeep = (problem: Problem): void => {
    if (isFailure(problem)) failure ??= problem;
    else if (warnings++ < MOST_WARNINGS) warn(describeProblem(problem));
  };
  const { timezone, dropFields: droppedFields, onProblem = warnOrKeep, onNotice = warn } = options;
  const zone = timezone === undefined ? undefined : parseZone(timezone);
  const pseudonyms = pseudonymsFor(options);
  const analysis = new Analysis({ zone, selection: options, droppedFields, pseudonyms, join, onProblem, onNotice });
  const { pipeline } = analysis;
  const bytes = input instanceof Uint8Array ? [input] : input;
  return {
    analysis,
    sources: isPaths(bytes) ? findSources([bytes].flat(), pipeline.onProblem) : [streamSource('stream', () => bytes)],
    reading: {
      onRequest: () => {
        hasRequests = true;
      },
      onRecord: (record) => {
        if (record.kind !== 'unused-audit') return;
        const { file, line } = record.position;
        onProblem({
          kind: 'unused-line',
          file: pipeline.redactor.show('file', file),
          line,
          message: UNUSED_AUDIT[record.why],
        });
      },
    },
    finish: () => {
      const { redactor } = pipeline;
      if (hasRequests || redactor.hasCountedRequests)
        for (const warning of redactor.describeUnmetKeys()) onNotice(warning);
      if (failure) throw new Error(describeProblem(failure));
    },
  };
}

function pseudonymsFor({ redact, redactKey, onPseudonym }: ReadOptions): Pseudonyms | undefined {
  const isAsked = redact ?? (redactKey !== undefined || onPseudonym !== undefined);
  return isAsked ? new Pseudonyms(redactKey || process.env.KLOGTRACE_REDACT_KEY, onPseudonym) : undefined;
}

function warn(message: string): void {
  process.emitWarning(printable(message), 'KlogtraceWarning');
}

function isPaths(input: ByteSource): input is string | string[] {
  return typeof input === 'string' || (Array.isArray(input) && input.every((path) => typeof path === 'string'));
}

function resourceOf({ serviceName, resource }: SpanOptions): Record<string, string> {
  return serviceName ? { ...resource, 'service.name': serviceName } : { ...resource };
}

// Spans share a Resource object only within one converter, and exporters group them by it.
let converter: { key: string; convert: ToSpans } | undefined;

/** The span of a block or request and then those inside it, parents first, ready for any OpenTelemetry exporter. */
export function toSpans(read: BlockTrace | Request, options: SpanOptions = {}): ReadableSpan[] {
  const resource = resourceOf(options);
  const key = JSON.stringify(resource);
  if (converter?.key !== key) converter = { key, convert: createToSpans({ resource }) };
  return converter.convert('lead' in read ? read : alone(read));
}

/** OTLP JSON Lines of spans from `toSpans`. Given one trace's at a time, it is what `klogtrace convert` writes. */
export const toOtlpJson: (spans: ReadableSpan[]) => string = toJsonLines;

/** Sends as `klogtrace send` does, and resolves to the number of spans. Rejects if any was not delivered. */
export async function sendSpans(
  spans: AsyncIterable<ReadableSpan> | Iterable<ReadableSpan>,
  options: SendOptions = {},
): Promise<number> {
  const backend = await openBackend(resolveDestination(options, process.env));
  const sender = new Sender(backend, { retryForMs: options.retryForMs ?? DEFAULT_RETRY_FOR_MS, onNotice: () => {} });
  try {
    for await (const span of spans) {
      await sender.add([span]);
      if (sender.hasGivenUp) break;
    }
  } finally {
    await sender.finish().finally(backend.close);
  }
  const { delivery } = sender;
  if (delivery.undelivered > 0) throw new Error(`At least ${describeFailure(delivery, backend.label)}`);
  return delivery.delivered;
}
