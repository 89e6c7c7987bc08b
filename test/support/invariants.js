// What holds of the outputs for any logs at all.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect } from 'vitest';
import { Analysis } from '../../src/analyze.ts';
import { JOIN_KINDS } from '../../src/parse/kinds.ts';
import { LogParser } from '../../src/read/log-parser.ts';
import { renderMarkdown } from '../../src/report/markdown/markdown.ts';
import { renderText } from '../../src/report/text.ts';
import { renderTop } from '../../src/report/top-text.ts';
import { signalLines } from '../../src/signals/signals.ts';
import { inChunks, START_MS } from './models.js';
import { ROOT } from './processes.js';
import { idOf } from './read.js';

const schemaOf = (command) => JSON.parse(readFileSync(join(ROOT, `schemas/${command}.json`), 'utf8'));
const ajv = new Ajv({ schemas: { report: schemaOf('report'), top: schemaOf('top') }, allowUnionTypes: true });
/** A report's, but for the lines that only date a log. Each list is compiled once and kept, so there is just one. */
const KINDS = [...JOIN_KINDS, signalLines];
const MISPRINT = /NaN|undefined|Infinity|Invalid Date|\[object |[^\P{Cc}\n]/u;

export const total = (list, key) => list.reduce((sum, each) => sum + (key ? each[key] : each), 0);

/** A part that outlasts its request, as after a timeout, keeps its true times. */
export function expectValidSpans(spans, mayOutlast = false) {
  const nanos = ([whole, part]) => BigInt(whole) * 1_000_000_000n + BigInt(part);
  const byId = new Map(spans.map((span) => [idOf(span), span]));
  expect(byId.size).toBe(spans.length);
  for (const span of spans) {
    const isPart = mayOutlast && 'klogtrace.joined_by' in span.attributes;
    const parent =
      span.parentSpanContext && !isPart
        ? byId.get(`${span.spanContext().traceId}/${span.parentSpanContext.spanId}`)
        : span;
    const times = [
      0n,
      nanos(parent.startTime),
      nanos(span.startTime),
      nanos(span.endTime),
      nanos(parent.endTime),
      2n ** 63n,
    ];
    const isValid =
      /^[\da-f]{32}\/[\da-f]{16}$/.test(idOf(span)) && times.every((time, index) => time >= (times[index - 1] ?? 0n));
    if (!isValid) expect.fail(`${span.name} at ${times}`);
  }
}

/** A skimmed line's place has its chunk's byte offset, which nothing reads. */
const asText = (records) =>
  JSON.stringify(
    records,
    (key, value) => (key === 'offset' ? undefined : value instanceof Map || value instanceof Set ? [...value] : value),
    1,
  );

/** The records of each log, which are the same whole and in chunks, though their order may differ. */
export function sameRecords(logs, sizes) {
  const recordsIn = (chunks) => {
    const records = [];
    const settings = { kinds: KINDS, onProblem() {} };
    const parser = new LogParser({ name: 'log' }, settings, (record) => records.push(record));
    parser.beginFile('log');
    for (const chunk of chunks) parser.write(chunk);
    parser.end();
    return records.sort((a, b) => a.kind.localeCompare(b.kind) || a.position.line - b.position.line);
  };
  return Object.values(logs).flatMap((bytes) => {
    const whole = recordsIn([bytes]);
    expect(asText(recordsIn(inChunks(bytes, sizes))), 'in chunks').toBe(asText(whole));
    return whole;
  });
}

/** Runs a command on logs, by name and bytes: in chunks of `sizes`, or without those whole. */
async function outputOf(command, logs, sizes, ...more) {
  const onProblem = (problem) => expect(problem.kind, problem.message).toBe('unused-line');
  const analysis = new Analysis({ onProblem, onNotice() {}, epochMs: () => START_MS + 86_400_000 });
  const sources = Object.entries(logs).map(([name, bytes]) => ({
    log: { name },
    files: [{ name, open: () => (sizes ? inChunks(bytes, sizes) : [bytes]) }],
  }));
  const output = await analysis[command](sources, ...more);
  const json = JSON.stringify(output.findings ?? output);
  // JSON has null for a number that is not finite, and no schema allows that.
  const printed = JSON.parse(json, (key, value) => {
    if (value < 0 && typeof value === 'number' && key !== 'offsetMs') expect.fail(`${key} is ${value}`);
    return value;
  });
  ajv.validate(command, printed);
  expect(ajv.errors).toBeNull();
  expectNoMisprint(json.replace(/\p{Cc}/gu, ''));
  return { output, printed };
}

function expectNoMisprint(text) {
  const at = text.search(MISPRINT);
  if (at !== -1) expect.fail(`A misprint in: ${text.slice(Math.max(0, at - 100), at + 100)}`);
}

function expectInOrder(what, ...values) {
  if (!values.every((value, index) => value >= (values[index - 1] ?? value))) expect.fail(`${what}: ${values}`);
}

/** Checks `report` as JSON, text and Markdown, and gives its findings. */
export async function soundReport(logs, sizes) {
  const { output, printed: findings } = await outputOf('report', logs, sizes);
  expectNoMisprint(renderText(output.findings, 100, true));
  expectNoMisprint(renderMarkdown(output, []));

  const { incidents, audited } = findings;
  const ms = Date.parse;
  expectInOrder('incidents', ...incidents.map(({ start }) => ms(start)));
  expect(incidents.map(({ rank }) => rank).sort((a, b) => a - b)).toEqual(incidents.map((_, index) => index + 1));
  for (const { start, end, cause, conditions, impact } of incidents) {
    expect(conditions[0].id).toBe(cause.condition);
    // That a server warms up after an outage is no part of it.
    for (const condition of conditions.filter(({ id }, index) => index === 0 || id !== 'start-up'))
      expectInOrder(`${condition.id} in its incident`, ...[start, condition.start, condition.end, end].map(ms));
    for (const { action, count, of } of impact.failed) expectInOrder(`failures to ${action}`, 1, count, of);
    expectInOrder("users' slow requests", total(impact.users, 'slow'), impact.slow);
  }

  const impacts = incidents.map(({ impact }) => impact);
  expectInOrder('slow requests', total(impacts, 'slow'), findings.operations + findings.blocks);
  if (audited) {
    const counted = impacts.filter(({ isAudited }) => isAudited);
    for (const key of ['serverErrors', 'throttled']) expectInOrder(key, total(counted, key), audited[key]);
    expectInOrder('failures', audited.serverErrors + audited.throttled, audited.requests);
    if (audited.users.length < 100) expect(total(audited.users, 'requests')).toBe(audited.requests);
  }

  const cited = incidents.flatMap(({ conditions, changes }) => [
    ...conditions.flatMap(({ lines }) => lines),
    ...changes.edits,
  ]);
  const linesOf = Object.fromEntries(Object.entries(logs).map(([name, bytes]) => [name, bytes.toString().split('\n')]));
  for (const { file, line } of [...cited, ...findings.slowest])
    expect(linesOf[file]?.[line - 1]?.trim(), `${file}:${line}`).toBeTruthy();
  return findings;
}

/** Checks `top` as JSON and text, and gives its figures. */
export async function soundTop(logs, by, sizes) {
  const { output, printed: top } = await outputOf('top', logs, sizes, { by });
  expectNoMisprint(renderTop(output, 100));
  expect(total(top.rows, 'requests')).toBe(top.covers?.requests ?? 0);
  for (const { requests, overTime, clientErrors, throttled, serverErrors, p50Ms = 0, p99Ms = 0 } of top.rows) {
    expect(total(overTime)).toBe(requests);
    expectInOrder('errors', clientErrors + throttled + serverErrors, requests);
    expectInOrder('quantiles', p50Ms, p99Ms);
  }
  for (const { overLimit, requests } of top.slo) expectInOrder('SLO', overLimit, requests, top.covers.requests);
  return top;
}
