import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diagnose, readRequests, readSpans, toOtlpJson } from '../../src/index.ts';
import { Pseudonyms } from '../../src/redact/pseudonyms/pseudonyms.ts';
import { Harness } from '../follow/harness.js';
import { call } from '../support/call.js';
import { SEED } from '../support/models.js';
import { dataIn } from '../support/page-data.js';
import { PLANTED, plant, plantings } from '../support/planted-names.js';
import { klogtrace, scratch } from '../support/processes.js';
import { served } from '../support/request-logs.js';
import { storyOf } from '../support/stories.js';

const KEY = 'a key';
const env = { KLOGTRACE_REDACT_KEY: KEY };
const RUNS = {
  seed: Number(process.env.FUZZ_SEED ?? SEED),
  numRuns: Number(process.env.FUZZ_RUNS ?? 3),
  endOnFailure: true,
};

/** All that leaves klogtrace, by the way it leaves. */
async function outputsOf(cwd, logs, isRedacted) {
  const flags = isRedacted ? ['--redact'] : [];
  const run = async (...args) => Object.values(await call([...args, ...flags], { cwd, env })).join('\n');
  const told = [];
  const options = {
    redact: isRedacted,
    redactKey: KEY,
    onNotice: (notice) => told.push(notice),
    onProblem: (problem) => told.push(problem),
  };
  const [requests, spans] = [[], []];
  for await (const request of readRequests(join(cwd, logs), options)) requests.push(request);
  for await (const span of readSpans(join(cwd, logs), { ...options, incidents: true })) spans.push(span);
  // Before the logs by the calendar, so that their conditions hold for a while.
  const judging = { join: true, hasMetrics: true, sendsIncidents: true, epochMs: () => 0 };
  const follower = new Harness(scratch(), [join(cwd, logs)], {
    ...judging,
    pseudonyms: isRedacted ? new Pseudonyms(KEY) : undefined,
  });
  await follower.run(10);
  const metrics = JSON.stringify(await follower.metrics());
  await follower.run(20);
  const page = await klogtrace(['report', logs, `${logs}-missing`, '--html', `${logs}.html`, ...flags], { cwd, env });
  return {
    convert: await run('convert', logs, '--incidents'),
    'convert --no-join': await run('convert', logs, '--no-join'),
    report: await run('report', logs, '--details'),
    json: await run('report', logs, '--json'),
    markdown: await run('report', logs, '--markdown'),
    drawing: await run('report', logs, '--trace', served(0).id),
    top: await run('top', logs, '--json', '--by', 'user,verb,resource,namespace,user-agent'),
    compare: await run('compare', logs, logs, '--json'),
    page:
      readFileSync(join(cwd, `${logs}.html`), 'utf8').replace(/id="data">[^<]*/, '') +
      JSON.stringify(dataIn(join(cwd, `${logs}.html`))),
    stderr: page.stderr,
    requests: inspect(requests, { depth: Infinity, maxArrayLength: null, maxStringLength: null }),
    spans: toOtlpJson(spans),
    diagnose: JSON.stringify(await diagnose(join(cwd, logs), options)),
    problems: JSON.stringify(told),
    follow: toOtlpJson(follower.delivered),
    "follow's messages": follower.messages.join(),
    metrics,
  };
}

const leaksIn = (outputs) =>
  Object.entries(outputs).flatMap(([name, text]) => (PLANTED.test(text) ? [[name, PLANTED.exec(text)[0]]] : []));

/** Its figures, times and ids of causes, and the shape that they stand in. */
const withoutWords = (value) =>
  JSON.parse(
    JSON.stringify(value, (key, part) =>
      typeof part === 'string' && !/^(?:id|condition|basis|harm|start|end|time|number)$/.test(key) ? '' : part,
    ),
  );

test('without --redact, every output has planted names, so the search can find them', async () => {
  const { files, directory } = plant(fc.sample(plantings, RUNS)[0]);
  const outputs = await outputsOf(scratch(files), directory, false);
  expect(leaksIn(outputs).map(([name]) => name)).toEqual(Object.keys(outputs));
});

test('with it none has, nor has a bundle, and no figure or cause changes', {
  timeout: RUNS.numRuns * 60_000,
}, async () => {
  const property = fc.asyncProperty(plantings, async (planting) => {
    const { files, directory } = plant(planting);
    const cwd = scratch(files);
    const collected = await call(['collect', '--redact', directory, '-o', `${directory}.tgz`], { cwd, env });
    const bundle = gunzipSync(readFileSync(join(cwd, `${directory}.tgz`))).toString();
    expect(leaksIn({ ...(await outputsOf(cwd, directory, true)), bundle, collect: collected.stderr })).toEqual([]);

    const findingsOf = (path, redact) => diagnose(join(cwd, path), { redact, onProblem() {}, onNotice() {} });
    const real = await findingsOf(directory, false);
    expect(withoutWords(await findingsOf(directory, true))).toEqual(withoutWords(real));
    expect(storyOf(await findingsOf(`${directory}.tgz`, false))).toEqual(storyOf(real));
  });
  await fc.assert(property, RUNS);
});

test('a name has one pseudonym in every output, which the map leads back from', async () => {
  const { files, directory, names } = plant(fc.sample(plantings, RUNS)[0]);
  const cwd = scratch(files);
  await call(['convert', directory, '--redact-map', 'map'], { cwd, env });
  const entries = readFileSync(join(cwd, 'map'), 'utf8').trim().split('\n').map(JSON.parse);
  const outputs = await outputsOf(cwd, directory, true);
  const expected = {
    user: ['convert', 'report', 'json', 'markdown', 'drawing', 'top', 'page', 'requests', 'follow'],
    webhook: ['convert', 'report', 'json', 'markdown', 'drawing', 'page', 'requests', 'follow', 'metrics'],
    namespace: ['convert', 'json', 'markdown', 'top', 'page', 'requests', 'follow'],
  };
  for (const [kind, places] of Object.entries(expected)) {
    const pseudonyms = entries.filter(({ name }) => name === names[kind]).map(({ pseudonym }) => pseudonym);
    expect(pseudonyms).toEqual([expect.stringMatching(new RegExp(`^${kind}-[\\da-f]{10}$`))]);
    expect(places.filter((place) => !outputs[place].includes(pseudonyms[0]))).toEqual([]);
  }
});
