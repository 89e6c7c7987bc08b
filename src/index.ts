// The library. Everything exported here is promised to later releases; docs/library.md describes it.
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { describeProblem, isFailure, type Problem } from './common/problem.ts';
import { printable } from './common/text.ts';
import { diagnose as diagnoseSummary } from './diagnose/diagnose.ts';
import type { Findings } from './diagnose/findings.ts';
import { OmissionCounter } from './diagnose/omissions.ts';
import { summarise } from './diagnose/summarise.ts';
import { openBackend } from './export/backend.ts';
import { resolveDestination } from './export/destination.ts';
import type { DestinationOptions } from './export/options.ts';
import { DEFAULT_RETRY_FOR_MS, describeFailure, Sender } from './export/sender.ts';
import { type Joined, type RequestSettings, readJoined } from './join/read-requests.ts';
import { tracesOf, UNUSED_AUDIT } from './model/record.ts';
import { alone, type Request, tracesIn } from './model/request.ts';
import type { BlockTrace } from './model/trace.ts';
import { ALL_KINDS } from './parse/kinds.ts';
import type { ParseSettings } from './read/log-parser.ts';
import { readSources } from './read/read.ts';
import { type Selection, Selector } from './read/selector.ts';
import type { ByteSource } from './sources/bytes.ts';
import { findSources, type Source, streamSource } from './sources/sources.ts';
import { dropFields } from './spans/drop-fields.ts';
import { toJsonLines } from './spans/json-lines.ts';
import { createToSpans, type ToSpans } from './spans/to-spans.ts';
import { parseZone } from './timing/zone.ts';

export type { Problem } from './common/problem.ts';
export type { Cause, Findings } from './diagnose/findings.ts';
export type { Part, Request } from './model/request.ts';
export type {
  BlockNode as TraceNode,
  BlockTrace as Trace,
  Trace as JoinedTrace,
  TraceNode as JoinedNode,
} from './model/trace.ts';

export interface ReadOptions extends Selection {
  /** An IANA name or an offset. Default: what the log's wrapper shows, else UTC. */
  timezone?: string;
  /** Fields to leave out, with what derives from them. */
  dropFields?: string[];
  /**
   * Told of all that gave no span. Without it, damaged lines are process warnings, and an unreadable file or a
   * passed limit is thrown once the rest has been given.
   */
  onProblem?(problem: Problem): void;
}

export interface RequestOptions extends ReadOptions {
  /** Told of a guess, or of why some pieces may have been left apart. Without it, that is a process warning. */
  onNotice?(message: string): void;
}

export interface SpanOptions {
  /** Default: what the log shows. */
  serviceName?: string;
  resource?: Record<string, string>;
}

export interface SendOptions extends DestinationOptions {
  /** How long to retry a backend that is down or busy. Default: 30 seconds. */
  retryForMs?: number;
}

type Input = string | string[] | Uint8Array | AsyncIterable<Uint8Array | string> | Iterable<Uint8Array>;

const MOST_WARNINGS = 5;

/** Reads a file, directory, archive or glob, a list of them, bytes or a stream, in any form that the CLI reads. */
export async function* readTraces(input: Input, options: ReadOptions = {}): AsyncGenerator<BlockTrace> {
  const { sources, settings, selector, dropped, throwIfFailed } = prepare(input, options);
  for await (const records of readSources(sources, { ...settings, keeps: (record) => selector.keeps(record) })) {
    for (const trace of tracesOf(records)) {
      dropFields(trace, dropped);
      yield trace;
    }
  }
  throwIfFailed();
}

/** Reads the same, and joins what all the logs say of each request, as `--join` does. */
export async function* readRequests(input: Input, options: RequestOptions = {}): AsyncGenerator<Request> {
  const prepared = prepare(input, options);
  for await (const { requests } of join(prepared, options)) {
    for (const trace of requests.flatMap(tracesIn)) dropFields(trace, prepared.dropped);
    yield* requests;
  }
  prepared.throwIfFailed();
}

/** Reads the same, and gives what `klogtrace report --json` prints. */
export async function diagnose(input: Input, options: RequestOptions = {}): Promise<Findings> {
  const prepared = prepare(input, options);
  const { sources, selector, omissions, dropped } = prepared;
  const onBytes = (count: number): void => {
    omissions.bytes += count;
  };
  const steps = join(prepared, options, { kinds: ALL_KINDS, onBytes });
  const logs = sources.map(({ log }) => log);
  const summary = await summarise(steps, { logs, period: selector.period, droppedFields: dropped });
  prepared.throwIfFailed();
  // As printed, so that no key is there with the value undefined.
  return JSON.parse(JSON.stringify(diagnoseSummary(summary, omissions.describe(selector.filtered)).findings));
}

async function* join(
  { sources, settings, selector, onProblem }: Prepared,
  { onNotice = warn }: RequestOptions,
  more: Pick<RequestSettings, 'kinds' | 'onBytes'> = {},
): AsyncGenerator<Joined> {
  for await (const step of readJoined(sources, { ...settings, ...more, selector, onNotice })) {
    for (const record of step.records) {
      const { file, line } = record.position;
      if (record.kind === 'unused-audit')
        onProblem({ kind: 'unused-line', file, line, message: UNUSED_AUDIT[record.why] });
    }
    yield step;
  }
}

interface Prepared {
  sources: Source[];
  settings: ParseSettings;
  selector: Selector;
  dropped: ReadonlySet<string>;
  omissions: OmissionCounter;
  /** Tells the caller, and counts no omission. */
  onProblem(problem: Problem): void;
  throwIfFailed(): void;
}

function prepare(input: Input, options: ReadOptions): Prepared {
  let failure: Problem | undefined;
  let warnings = 0;
  const onProblem =
    options.onProblem ??
    ((problem: Problem): void => {
      if (isFailure(problem)) failure ??= problem;
      else if (warnings++ < MOST_WARNINGS) warn(describeProblem(problem));
    });
  const throwIfFailed = (): void => {
    if (failure) throw new Error(describeProblem(failure));
  };
  const omissions = new OmissionCounter();
  const countProblem = (problem: Problem): void => {
    omissions.addProblem(problem);
    onProblem(problem);
  };
  const zone = options.timezone === undefined ? undefined : parseZone(options.timezone);
  const bytes = input instanceof Uint8Array ? [input] : input;
  return {
    sources: isPaths(bytes) ? findSources([bytes].flat(), countProblem) : [streamSource('stream', () => bytes)],
    settings: { zone, onProblem: countProblem },
    selector: new Selector(options),
    dropped: new Set(options.dropFields),
    omissions,
    onProblem,
    throwIfFailed,
  };
}

function warn(message: string): void {
  process.emitWarning(printable(message), 'KlogtraceWarning');
}

function isPaths(input: ByteSource): input is string | string[] {
  return typeof input === 'string' || (Array.isArray(input) && input.every((path) => typeof path === 'string'));
}

// Spans share a Resource object only within one converter, and exporters group them by it.
let converter: { key: string; convert: ToSpans } | undefined;

/** The span of a block or request and then those inside it, parents first, ready for any OpenTelemetry exporter. */
export function toSpans(read: BlockTrace | Request, { serviceName, resource }: SpanOptions = {}): ReadableSpan[] {
  const attributes = serviceName ? { ...resource, 'service.name': serviceName } : resource;
  const key = JSON.stringify(attributes ?? {});
  if (converter?.key !== key) converter = { key, convert: createToSpans({ resource: { ...attributes } }) };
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
