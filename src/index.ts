// The library. Everything exported here is promised to later releases; docs/library.md describes it.
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { describeProblem, isFailure, type Problem } from './common/problem.ts';
import { printable } from './common/text.ts';
import { openBackend } from './export/backend.ts';
import { resolveDestination } from './export/destination.ts';
import type { DestinationOptions } from './export/options.ts';
import { DEFAULT_RETRY_FOR_MS, describeFailure, Sender } from './export/sender.ts';
import { tracesOf } from './model/record.ts';
import type { Trace } from './model/trace.ts';
import { readSources } from './read/read.ts';
import { type Selection, Selector } from './read/selector.ts';
import type { ByteSource } from './sources/bytes.ts';
import { findSources, streamSource } from './sources/sources.ts';
import { toJsonLines } from './spans/json-lines.ts';
import { createToSpans, type ToSpans } from './spans/to-spans.ts';
import { parseZone } from './timing/zone.ts';

export type { Problem } from './common/problem.ts';
export type { Trace, TraceNode } from './model/trace.ts';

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

export interface SpanOptions {
  /** Default: what the log shows. */
  serviceName?: string;
  resource?: Record<string, string>;
}

export interface SendOptions extends DestinationOptions {
  /** How long to retry a backend that is down or busy. Default: 30 seconds. */
  retryForMs?: number;
}

const MOST_WARNINGS = 5;

/** Reads a file, directory or glob, a list of them, bytes or a stream, in any form that the CLI reads. */
export async function* readTraces(
  input: string | string[] | Uint8Array | AsyncIterable<Uint8Array | string> | Iterable<Uint8Array>,
  options: ReadOptions = {},
): AsyncGenerator<Trace> {
  let failure: Problem | undefined;
  let warnings = 0;
  const onProblem =
    options.onProblem ??
    ((problem: Problem): void => {
      if (isFailure(problem)) failure ??= problem;
      else if (warnings++ < MOST_WARNINGS) process.emitWarning(printable(describeProblem(problem)), 'KlogtraceWarning');
    });
  const zone = options.timezone === undefined ? undefined : parseZone(options.timezone);
  const bytes = input instanceof Uint8Array ? [input] : input;
  const sources = isPaths(bytes) ? findSources([bytes].flat(), onProblem) : [streamSource('stream', () => bytes)];
  const settings = { zone, onProblem, droppedFields: new Set(options.dropFields), selector: new Selector(options) };
  for await (const records of readSources(sources, settings)) yield* tracesOf(records);
  if (failure) throw new Error(describeProblem(failure));
}

function isPaths(input: ByteSource): input is string | string[] {
  return typeof input === 'string' || (Array.isArray(input) && input.every((path) => typeof path === 'string'));
}

// Spans share a Resource object only within one converter, and exporters group them by it.
let converter: { key: string; convert: ToSpans } | undefined;

/** The block's span and then those inside it, parents first, ready for any OpenTelemetry exporter. */
export function toSpans(trace: Trace, { serviceName, resource }: SpanOptions = {}): ReadableSpan[] {
  const attributes = serviceName ? { ...resource, 'service.name': serviceName } : resource;
  const key = JSON.stringify(attributes ?? {});
  if (converter?.key !== key) converter = { key, convert: createToSpans({ resource: { ...attributes } }) };
  return converter.convert(trace);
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
