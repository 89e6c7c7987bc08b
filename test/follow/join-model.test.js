import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRequests, toOtlpJson, toSpans } from '../../src/index.ts';
import { SEED, START_MS } from '../support/models.js';
import { scratch } from '../support/processes.js';
import { auditLine, etcdLines, served, serverLines } from '../support/request-logs.js';
import { Harness } from './harness.js';
import { DOWN, UP } from './set-up.js';
import { Writer } from './writer.js';

const { FUZZ_SEED = SEED, FUZZ_SCHEDULES = 40 } = process.env;
const PODS = ['kube-system_kube-apiserver-a_0a1b/kube-apiserver', 'audit', 'kube-system_etcd-a_0a1c/etcd'];
const SECONDS = 30;

const request = fc.record({
  verb: fc.constantFrom('update', 'get'),
  etcdMs: fc.constantFrom(5, 150, 700, 2500),
  webhookMs: fc.constantFrom(0, 0, 800, 6000),
  waits: fc.constantFrom({}, {}, { queue: 900 }, { authentication: 600 }),
  fails: fc.constantFrom(undefined, undefined, 'open'),
});

const EVENTS = {
  nothing: () => {},
  rotate: ({ writers, rotation }, log) => {
    writers[log].rotate(rotation);
    writers[log].reopen();
  },
  compress: ({ writers }, log) => writers[log].compress(),
  outage: ({ harness }) => Object.assign(harness, { answer: DOWN }),
  recover: ({ harness }) => Object.assign(harness, { answer: UP }),
  kill: ({ harness }) => harness.restart(),
  stop: ({ harness }) => {
    harness.follower.save();
    harness.restart();
  },
  killWhileSending: (world) => Object.assign(world, { diesWhileSending: true }),
};

/** For each second: how far each log is behind, and what else happens. */
const schedules = (mostLagMs) =>
  fc.record({
    minor: fc.constantFrom(22, 28),
    settings: fc.record({ spoolBytes: fc.constantFrom(20_000, 2 ** 28), hasMetrics: fc.boolean() }),
    rotation: fc.constantFrom('kubelet', 'numbered', 'copytruncate'),
    requests: fc.array(request, { minLength: 1, maxLength: 25, size: 'max' }),
    seconds: fc.array(
      fc.record({
        lagsMs: fc.array(fc.nat(mostLagMs), { minLength: 3, maxLength: 3 }),
        event: fc.constantFrom(...Object.keys(EVENTS), 'nothing', 'nothing', 'nothing', 'recover', 'recover'),
        log: fc.nat(2),
      }),
      { minLength: SECONDS, maxLength: SECONDS },
    ),
    lagsMs: fc.array(fc.constantFrom(0, mostLagMs), { minLength: 3, maxLength: 3 }),
  });

/** The spans that `follow` delivered, repeats included, and those of converting all that was written. */
async function play({ minor, settings, rotation, requests, seconds, lagsMs: leastLagsMs }) {
  const models = requests.map((given, index) => {
    const webhookMs = given.verb === 'get' ? 0 : given.webhookMs;
    return served(index, { ...given, webhookMs, fails: webhookMs ? given.fails : undefined, at: 777 * index });
  });
  const unwritten = [(model) => serverLines(model, minor), auditLine, etcdLines].map((print) =>
    models.flatMap((model) => print(model)).sort((a, b) => a.atMs - b.atMs),
  );
  const directory = scratch();
  const writers = PODS.map((pod) => new Writer(directory, { pod }));
  const world = { writers, rotation };
  const harness = new Harness(directory, undefined, {
    ...settings,
    join: true,
    epochMs: () => START_MS + (world.harness?.nowMs ?? 0),
  });
  world.harness = harness;
  const writeUntil = (log, ms) => {
    while (unwritten[log][0]?.atMs <= ms) writers[log].append(unwritten[log].shift().text);
  };
  // Everyday traffic, by which the follower knows that requests can come.
  writers[1].append(
    auditLine(served(99, { at: -3000, etcdMs: 1 })).text + auditLine(served(98, { at: -1000, etcdMs: 1 })).text,
  );
  for (const { lagsMs, event, log } of seconds) {
    for (const [each, lagMs] of lagsMs.entries())
      writeUntil(each, harness.nowMs + 1000 - Math.max(lagMs, leastLagsMs[each]));
    EVENTS[event](world, log);
    await (world.diesWhileSending ? harness.killWhileSending() : harness.run(1));
    world.diesWhileSending = false;
  }
  for (const log of writers.keys()) writeUntil(log, Infinity);
  harness.answer = UP;
  await harness.run(30);
  harness.nowMs += 70_000;
  await harness.run(2);
  expect([harness.status.troubles, harness.counts.bytesBehind, harness.lossCount]).toEqual([[], 0, 0]);

  const converted = [];
  for await (const found of readRequests(join(directory, 'truth'))) converted.push(...toSpans(found));
  return { delivered: harness.delivered, converted };
}

const distinct = (spans) => [...new Set(spans.map((span) => toOtlpJson([span])))].sort();
const check = (mostLagMs, assertion) => () =>
  fc.assert(
    fc.asyncProperty(schedules(mostLagMs), async (schedule) => {
      assertion(await play(schedule));
    }),
    { seed: Number(FUZZ_SEED), numRuns: Number(FUZZ_SCHEDULES) },
  );

test(
  'with logs that lag each other by up to two seconds, it delivers the spans of convert, whatever happens',
  check(2000, ({ delivered, converted }) => expect(distinct(delivered)).toEqual(distinct(converted))),
  2000 * FUZZ_SCHEDULES,
);

test(
  'with logs that lag by much more, every piece still arrives, and always as the same spans',
  check(12_000, ({ delivered, converted }) => {
    const pieces = (spans) => spans.filter(({ attributes }) => attributes['klogtrace.kind'] !== 'phase');
    const idsOf = (spans) => [...new Set(spans.map((span) => span.spanContext().spanId))].sort();
    expect(idsOf(pieces(delivered))).toEqual(idsOf(pieces(converted)));
    expect(distinct(delivered)).toHaveLength(idsOf(delivered).length);
  }),
  2000 * FUZZ_SCHEDULES,
);
