// FUZZ_SECONDS=600 runs it for ten minutes in all. FUZZ_SEED starts it somewhere else.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diagnose, readRequests, toOtlpJson, toSpans } from '../../src/index.ts';
import { TRAFFIC_KEYS } from '../../src/model/traffic.ts';
import { renderText } from '../../src/report/text.ts';
import { asShownBy, DIALECTS, printEntry } from '../support/go-printer.js';
import { expectValidSpans, sameRecords, soundReport, soundTop, total } from '../support/invariants.js';
import { chunkSizes, inChunks, modelsFor, SEED, START_MS } from '../support/models.js';
import { bytesOf, mutated, mutation } from '../support/mutations.js';
import { EXAMPLE, fixture } from '../support/processes.js';
import { parse, read } from '../support/read.js';
import { ORDINARY, SAMPLES } from '../support/records.js';
import { auditLine, httplogLine, logsOf, served } from '../support/request-logs.js';
import { SCENES, together } from '../support/scenes.js';
import { WRAPPERS } from '../support/wrappers.js';

const TARGETS = 4;
const SECONDS_EACH = Number(process.env.FUZZ_SECONDS ?? 0) / TARGETS;
const FIRST_SEED = Number(process.env.FUZZ_SEED ?? SEED);
const LIMIT = { timeout: (SECONDS_EACH + 120) * 1000 };

const someMutations = (maxLength) => fc.array(mutation, { minLength: 1, maxLength });
const sizesOver = (least) => fc.noShrink(chunkSizes.map((sizes) => sizes.map((size) => size + least)));

/**
 * A round tries `numRuns` of each of the arbitraries that `casesFor` gives. There is one round, or more until the time
 * is up. `check` gets a case with its `logs`, and gives the names of what it reached. This returns how many those were.
 */
async function fuzz(numRuns, casesFor, check) {
  const endMs = Date.now() + 1000 * SECONDS_EACH;
  const reached = new Set();
  let [seed, runs] = [FIRST_SEED, 0];
  do {
    for (const [index, cases] of casesFor(seed).entries()) {
      const property = fc.asyncProperty(cases, async (each) => {
        for (const name of await check(each)) reached.add(name);
      });
      const result = await fc.check(property, { seed: seed + index, numRuns, unbiased: true });
      if (result.failed) throw failureOf(result, seed);
      runs += numRuns;
    }
    seed = (seed + 1_000_003) % 2 ** 31;
  } while (Date.now() < endMs);
  if (SECONDS_EACH > 0) console.log(`${runs} runs reached ${reached.size} kinds`);
  return reached.size;
}

function failureOf({ counterexample: [{ logs, sizes }], errorInstance }, seed) {
  const directory = mkdtempSync(join(tmpdir(), 'klogtrace-fuzz-'));
  for (const [name, bytes] of Object.entries(logs)) writeFileSync(join(directory, name), bytes);
  return new Error(`FUZZ_SEED=${seed} fails on ${directory}, whole or in chunks of ${sizes}`, { cause: errorInstance });
}

const ofKind = (records, kind) => records.filter((record) => record.kind === kind);

function corpus(seed) {
  const printed = DIALECTS.flatMap((dialect) =>
    Object.values(WRAPPERS).map(({ wrap }, index) => {
      const [models] = fc.sample(modelsFor(dialect), { seed: seed + index, numRuns: 1 });
      return Buffer.from(wrap(models.map((model) => printEntry(asShownBy(model, dialect), dialect))));
    }),
  );
  const real = [EXAMPLE, fixture('kube-apiserver-1.17.5.log'), fixture('kube-apiserver-1.20.3.log')];
  const models = [
    served(0, { waits: { queue: 300 }, webhookMs: 2000, fails: 'open' }),
    served(1, { at: 500, verb: 'get' }),
  ];
  const mixed = [20, 22, 25, 28].map((minor) =>
    Buffer.from(Object.values(logsOf(models, minor)).join('') + httplogLine(models[0]).text),
  );
  // As often as each dialect.
  const joinable = Array(10).fill(mixed).flat();
  return [...printed, ...joinable, ...real.map((path) => readFileSync(path).subarray(-12_000, -4000))].map((bytes) =>
    bytes.toString('latin1'),
  );
}

function damagedBlocks(seed) {
  const texts = corpus(seed);
  const inputs = fc.tuple(fc.nat(texts.length - 1), someMutations(), sizesOver(20));
  return [
    inputs.map(([index, mutations, sizes]) => ({
      logs: { 'a.log': bytesOf(mutated(texts[index], mutations)) },
      sizes,
    })),
  ];
}

test('blocks: no mutation crashes the parser, gives an invalid span, or makes chunks matter', LIMIT, async () => {
  const dialects = await fuzz(500, damagedBlocks, async ({ logs: { 'a.log': bytes }, sizes }) => {
    const whole = await read([bytes]);
    expectValidSpans(whole.spans);
    expect(whole.problems.filter(({ kind }) => kind !== 'unused-line')).toEqual([]);
    expect(toOtlpJson(parse(inChunks(bytes, sizes)).spans)).toBe(toOtlpJson(whole.spans));

    const quietly = { onProblem() {}, onNotice() {} };
    for await (const request of readRequests([bytes], quietly))
      expectValidSpans(toSpans(request), request.parts.length > 0);
    expect(renderText(await diagnose([bytes], quietly), 100)).not.toMatch(/NaN|undefined|[^\P{Cc}\n]/u);
    return whole.traces.map(({ dialect }) => dialect);
  });
  expect(dialects).toBeGreaterThanOrEqual(4);
});

/** Several copies of a row's sample, each damaged in its own way. */
function damagedSamples(sample) {
  const copies = fc.array(someMutations(2), { minLength: 6, maxLength: 12 });
  const file = fc.constantFrom('kube-apiserver.log', 'etcd.log', 'kube-scheduler.log', 'a.log');
  return fc
    .tuple(copies, fc.constantFrom(...Object.values(WRAPPERS)), file, sizesOver(200))
    .map(([all, { wrap }, name, sizes]) => {
      const entries = all.map((mutations) => ({ ...sample.entry, text: mutated(sample.entry.text, mutations) }));
      return { sample, logs: { [name]: bytesOf(wrap([ORDINARY, ...entries, ORDINARY])) }, sizes };
    });
}

test(
  "signals: every row's sample, mutated, gives the same events in any chunks, and a sound report",
  LIMIT,
  async () => {
    const rows = await fuzz(
      1,
      () => SAMPLES.map(damagedSamples),
      async ({ sample, logs, sizes }) => {
        const events = ofKind(sameRecords(logs, sizes), 'event');
        for (const { event } of events) expect(event.tookMs ?? 0).toSatisfy(Number.isFinite);
        await soundReport(logs, sizes);
        return events.some(({ event }) => event.signal === sample.expected.event.signal) ? [sample] : [];
      },
    );
    expect(rows).toBeGreaterThan(0.9 * SAMPLES.length);
  },
);

/** Only a report reads all of a log's last lines, and so may rejoin a wrapped event that the others pass over. */
const UNDATED_END = `${'log '.repeat(256)}\n`;

const call = fc.record({
  pause: fc.constantFrom(1, 20, 300, 1500),
  user: fc.constantFrom('alice', 'bob', 'system:node:a'),
  verb: fc.constantFrom('get', 'update'),
  status: fc.constantFrom(200, 200, 200, 201, 401, 403, 404, 429, 500, 504),
  etcdMs: fc.constantFrom(1, 1, 1, 60, 200, 1200),
  damage: fc.option(someMutations(3), { freq: 2 }),
});

/** A damaged line is a stranger's, so that all other users' figures are known. An httplog line has only the agent. */
function damagedTraffic([source, lineOf]) {
  const calls = fc.array(fc.noShrink(call), { minLength: 1, maxLength: 40, size: 'max' });
  return fc.tuple(calls, fc.subarray([...TRAFFIC_KEYS], { minLength: 1 }), sizesOver(200)).map(([all, by, sizes]) => {
    let at = 0;
    const models = all.map(({ pause, damage, user, ...given }, index) => {
      at += pause;
      return served(index, { ...given, at, damage, user: damage ? 'stranger' : user });
    });
    const lines = models
      .sort((a, b) => a.endAt - b.endAt)
      .map((model) => `${mutated(lineOf(model).text.replace('app/v1', model.user).trimEnd(), model.damage ?? [])}\n`);
    const intact = models.filter(({ damage }) => !damage);
    return {
      source,
      logs: { 'a.log': bytesOf(lines.join('') + UNDATED_END) },
      intact,
      damaged: all.length - intact.length,
      by,
      sizes,
    };
  });
}

function expectOwnRows({ rows }, intact) {
  for (const name of new Set(intact.map(({ user }) => user))) {
    const own = intact.filter(({ user }) => user === name);
    const having = (...statuses) => own.filter(({ status }) => statuses.includes(status)).length;
    expect(rows.find((row) => row['user-agent'] === name)).toMatchObject({
      requests: own.length,
      clientErrors: having(401, 403, 404),
      throttled: having(429),
      serverErrors: having(500, 504),
    });
  }
}

/** Only of an audit log. klog prints no year, so there a damaged date may move the lines around it. */
function expectOwnTimes({ rows, covers }, { audited }, seconds, intact) {
  const secondOf = (ms) => Math.floor(ms / 1000);
  const stepOf = ({ endAt }) => Math.floor((START_MS + endAt - Date.parse(covers.firstStep)) / covers.stepMs);
  for (const { user, endAt } of intact) {
    const own = intact.filter((each) => each.user === user);
    const { overTime } = rows.find((row) => row['user-agent'] === user);
    expect(overTime).toEqual(overTime.map((_, step) => own.filter((each) => stepOf(each) === step).length));
    expect(audited.users.find(({ name }) => name === user).requests).toBe(own.length);

    const isThen = (ms) => secondOf(ms) === secondOf(START_MS + endAt);
    const counted = seconds.filter(({ period }) => isThen(period.first) && isThen(period.last));
    expect(total(counted, 'requests')).toBeGreaterThanOrEqual(
      intact.filter((each) => isThen(START_MS + each.endAt)).length,
    );
  }
}

test('traffic: a damaged audit event or httplog line changes no count but its own', LIMIT, async () => {
  const cases = Object.entries({ audit: auditLine, httplog: httplogLine }).map(damagedTraffic);
  const fates = await fuzz(
    20,
    () => cases,
    async ({ source, logs, intact, damaged, by, sizes }) => {
      const top = await soundTop(logs, ['user-agent']);
      expect(await soundTop(logs, ['user-agent'], sizes)).toEqual(top);
      const findings = await soundReport(logs);
      const seconds = ofKind(sameRecords(logs, sizes), 'traffic');
      expect((await soundTop(logs, by)).covers?.requests).toBe(top.covers?.requests);
      expect(total(seconds, 'requests')).toBe(findings.audited?.requests ?? 0);
      expectOwnRows(top, intact);
      if (source === 'audit') expectOwnTimes(top, findings, seconds, intact);

      const counted = total(top.rows, 'requests') - intact.length;
      return [counted > 0 ? `${source} counted` : [], counted < damaged ? `${source} lost` : []].flat();
    },
  );
  expect(fates).toBe(4);
});

const CONDITION_IDS = Object.keys(SCENES);

/** One condition's logs and up to three others', with some lines damaged, and perhaps a whole file. */
function damagedIncident(ownId) {
  const scene = (id) => fc.tuple(id, fc.nat(400), fc.integer({ min: 6, max: 10 }));
  const somewhere = fc.noShrink(fc.tuple(fc.nat(), mutation));
  const inputs = fc.record({
    own: scene(fc.constant(ownId)),
    others: fc.array(scene(fc.constantFrom(...CONDITION_IDS)), { maxLength: 3 }),
    ofLines: fc.oneof(fc.constant([]), fc.array(somewhere, { maxLength: 3 }), fc.array(somewhere, { maxLength: 12 })),
    ofFile: fc.option(somewhere, { freq: 2 }),
    sizes: sizesOver(200),
  });
  return inputs.map(({ own, others, ofLines, ofFile, sizes }) => {
    const scenes = [own, ...others].map(([id, tenths, seconds]) => SCENES[id](tenths / 10, tenths / 10 + seconds));
    const files = Object.entries(together(...scenes)).map(([name, lines]) => ({
      name,
      lines: lines.flat(Infinity).sort((a, b) => a.second - b.second),
    }));
    for (const [pick, change] of ofLines) {
      const { lines } = files[pick % files.length];
      const line = lines[Math.floor(pick / files.length) % lines.length];
      line.text = mutated(line.text, [change]);
    }
    const logs = files.map(({ name, lines }, index) => {
      const changes = ofFile && ofFile[0] % files.length === index ? [ofFile[1]] : [];
      return [name, bytesOf(mutated(lines.map(({ text }) => text).join(''), changes))];
    });
    return { logs: Object.fromEntries(logs), sizes, isIntact: ofLines.length === 0 && !ofFile };
  });
}

test('detectors: every condition, beside others and mutated, gives a sound report', LIMIT, async () => {
  const conditions = await fuzz(
    1,
    () => CONDITION_IDS.map(damagedIncident),
    async ({ logs, sizes, isIntact }) => {
      sameRecords(logs, sizes);
      const [whole, chunked] = [await soundReport(logs), await soundReport(logs, sizes)];
      // A report also reads a chunk's last lines, to date the log. A damaged one may be read only there.
      if (isIntact) expect(chunked).toEqual(whole);
      return whole.incidents.flatMap((incident) => incident.conditions.map(({ id }) => id));
    },
  );
  expect(conditions).toBeGreaterThan(0.8 * CONDITION_IDS.length);
});
