import { readTraces, toSpans } from '../../src/index.ts';
import { Joiner } from '../../src/join/joiner.ts';
import { LogParser } from '../../src/read/log-parser.ts';
import { Selector } from '../../src/read/selector.ts';
import { parseZone } from '../../src/timing/zone.ts';

/** Reads text, a list of chunks, or `{ paths }`. */
export async function read(input, options = {}) {
  const problems = [];
  const traces = [];
  const source = input.paths ?? (Array.isArray(input) ? input : [Buffer.from(input)]);
  for await (const trace of readTraces(source, { ...options, onProblem: (problem) => problems.push(problem) })) {
    traces.push(trace);
  }
  return { traces, problems, spans: traces.flatMap((trace) => toSpans(trace)) };
}

/** A node as `name start-end`, in milliseconds, with `~` where it is estimated, and its children indented. */
export function outline(node, indent = '') {
  const ms = (nanos) => Math.round(nanos / 1e6);
  const own = `${indent}${node.name} ${ms(node.start)}-${ms(node.end)}${node.estimated ? '~' : ''}`;
  return [own, ...node.children.flatMap((child) => outline(child, `${indent} `))];
}

export const startOf = (trace) => new Date(trace.start.ms).toISOString();
export const idOf = (span) => `${span.spanContext().traceId}/${span.spanContext().spanId}`;

/** Text from lines. */
export const log = (...lines) => `${lines.join('\n')}\n`;

export function joined(traces) {
  const requests = [];
  const joiner = new Joiner((request) => requests.push(request));
  for (const trace of traces) joiner.add(trace);
  joiner.end();
  return requests;
}

/** As `read`, for text in chunks, but by the parser alone: awaiting thousands of tiny chunks takes longer than parsing. */
export function parse(chunks, { timezone } = {}) {
  const problems = [];
  const traces = [];
  const selector = new Selector({}, 1000);
  const settings = {
    zone: timezone && parseZone(timezone),
    droppedFields: new Set(),
    onProblem: (problem) => problems.push(problem),
  };
  const parser = new LogParser(
    { name: 'stream' },
    settings,
    (record) => selector.keeps(record) && traces.push(record.trace),
  );
  parser.beginFile('stream');
  for (const chunk of chunks) parser.write(Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk));
  parser.end();
  return { traces, problems, spans: traces.flatMap((trace) => toSpans(trace)) };
}
