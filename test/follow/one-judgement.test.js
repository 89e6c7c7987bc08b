import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { groupBy, sum } from '../../src/common/collections.ts';
import { diagnose, readSpans, toOtlpJson } from '../../src/index.ts';
import { ROOT } from '../support/processes.js';
import { follow } from './set-up.js';

const { RECORDINGS } = process.env;
const PARENTS = RECORDINGS?.split(',') ?? ['examples/incidents', 'examples/chains'].map((path) => join(ROOT, path));
const EXAMPLES = PARENTS.flatMap((parent) => readdirSync(parent).map((name) => [name, join(parent, name)]));
const JUDGING = { join: true, hasMetrics: true, sendsIncidents: true };

function logsIn(example) {
  const directory = existsSync(join(example, 'logs')) ? join(example, 'logs') : example;
  return Object.fromEntries(
    readdirSync(directory)
      .filter((name) => /\.log(\.gz)?$/.test(name))
      .map((name) => {
        const bytes = readFileSync(join(directory, name));
        return [name.replace(/\.gz$/, ''), String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes)];
      }),
  );
}

const ofIncidents = (spans) => spans.filter(({ resource }) => resource.attributes['service.name'] === 'incidents');
const asText = (spans) => [...new Set(spans.map((span) => toOtlpJson([span])))].sort();

/** The totals of one metric, by some of its labels. */
function totalsBy(metrics, name, ...labels) {
  const series = Object.entries(metrics).filter(([key]) => key.startsWith(`${name}{`));
  const groups = groupBy(series, ([key]) => labels.map((label) => key.match(`${label}="(.*?)"`)[1]).join(' '));
  return Object.fromEntries([...groups].map(([key, own]) => [key, sum(own, ([, value]) => value)]));
}

function totalsOf(incidents, keyOf, amountOf) {
  const totals = [...groupBy(incidents, keyOf)].map(([key, own]) => [key, sum(own, amountOf)]);
  return Object.fromEntries(totals.filter(([, total]) => total > 0));
}

async function expectTheReportsCounts(harness, directory) {
  const { incidents, causes } = await diagnose(join(directory, 'logs'));
  const metrics = await harness.metrics();
  const rootOf = ({ cause, harm }) => `${cause.id} ${cause.condition} ${harm}`;
  expect(totalsBy(metrics, 'incidents_total', 'cause', 'condition', 'harm')).toEqual(
    totalsOf(incidents, rootOf, () => 1),
  );
  return { incidents, causes, metrics };
}

describe.each(EXAMPLES)('%s', (_name, example) => {
  test('gives the incidents of report and the spans of convert, and no condition of the past holds', async () => {
    const { harness, directory } = follow(logsIn(example), JUDGING);
    for (let second = 0; second < 12; second++) {
      await harness.run(1);
      expect(totalsBy(await harness.metrics(), 'condition', 'condition')).toEqual({});
    }

    const { incidents, causes, metrics } = await expectTheReportsCounts(harness, directory);
    const failedIn = ({ impact }) => impact.serverErrors + impact.throttled;
    expect(totalsBy(metrics, 'failed_requests_total', 'cause')).toMatchObject(
      totalsOf(incidents, ({ cause }) => cause.id, failedIn),
    );
    expect(causes.map(({ name }) => name)).toEqual(
      expect.arrayContaining(Object.keys(totalsBy(metrics, 'slow_seconds_total', 'cause'))),
    );
    const converted = [];
    for await (const span of readSpans(join(directory, 'logs'), { incidents: true })) converted.push(span);
    expect(asText(ofIncidents(harness.delivered))).toEqual(asText(ofIncidents(converted)));
    expect(asText(harness.delivered)).toEqual(asText(converted));
  });

  test.each([
    ['', () => false],
    [', and across kills', (second) => second % 7 === 3],
  ])('gives those incidents while it is being written%s', async (name, killsAt) => {
    const texts = logsIn(example);
    const [, year] = Object.values(texts)
      .join()
      .match(/(?:"(?:ts|stageTimestamp)":"|\(\d\d-\w{3}-)(\d{4})/) ?? ['', new Date().getUTCFullYear()];
    const logs = Object.entries(texts).map(([file, text]) => [file, timedLines(text, year)]);
    const times = logs.flatMap(([, lines]) => lines.map(({ ms }) => ms)).filter(Number.isFinite);
    const [startMs, endMs] = [Math.min, Math.max].map((pick) => times.reduce((a, b) => pick(a, b)));
    let epochMs = startMs;
    const { harness, directory, append } = follow({}, { ...JUDGING, epochMs: () => epochMs });
    mkdirSync(join(directory, 'logs'));
    const held = new Set();
    for (let second = 0; epochMs < endMs + 30_000; second++) {
      epochMs += 1000;
      for (const [file, lines] of logs) {
        const due = lines.splice(0, lines.findLastIndex(({ ms }) => !(ms > epochMs)) + 1);
        append(file, due.map(({ text }) => text).join(''));
      }
      if (epochMs < endMs && killsAt(second)) harness.restart();
      await harness.run(1);
      for (const condition of Object.keys(totalsBy(await harness.metrics(), 'condition', 'condition')))
        held.add(condition);
    }

    const { incidents } = await (name ? diagnose(join(directory, 'logs')) : expectTheReportsCounts(harness, directory));
    const roots = ofIncidents(harness.delivered).filter((span) => !span.parentSpanContext);
    const told = roots.map(({ attributes: has }) => [
      has['klogtrace.condition'],
      has['klogtrace.harm'],
      has['klogtrace.impact.server_errors'],
    ]);
    expect(told.sort()).toEqual(
      incidents.map(({ cause, harm, impact }) => [cause.condition, harm, impact.serverErrors]).sort(),
    );
    const unseen = incidents.filter(({ conditions }) => !conditions.some(({ id }) => held.has(id)));
    expect(unseen.filter(({ harm }) => harm === 'failures')).toEqual([]);
    expect(totalsBy(await harness.metrics(), 'condition', 'condition')).toEqual({});
  });
});

/** A line with no time of its own was written with the one before it. */
function timedLines(text, year) {
  let ms = -Infinity;
  return (text.match(/.*\n/g) ?? []).map((line) => {
    const [, month, day, time] = line.match(/^[IWEF](\d\d)(\d\d) (\S+)/) ?? [];
    const stamp = time ? `${year}-${month}-${day}T${time}Z` : line.match(/"(?:ts|stageTimestamp)":"([^"]+)"/)?.[1];
    ms = Math.max(ms, Date.parse(stamp) || ms);
    return { ms, text: line };
  });
}
