import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toOtlpJson } from '../../src/index.ts';
import { SEED } from '../support/models.js';
import { scratch } from '../support/processes.js';
import { idOf, read } from '../support/read.js';
import { byId, Harness } from './harness.js';
import { DOWN, UP } from './set-up.js';
import { Writer } from './writer.js';

/** What may happen to the files, at any moment. */
const CHANGES = {
  write: ({ writer }, amount) => writer.write(amount),
  trickle: ({ writer }, amount) => writer.write(1 + (amount % 90)),
  rotate: ({ writer, rotation }) => writer.rotate(rotation),
  reopen: ({ writer }) => writer.reopen(),
  renameBack: ({ writer }) => writer.renameBack(),
  compress: ({ writer }) => writer.compress(),
  // All at once, which shifts the numbered files, and leaves a tiny or empty one when little was written.
  logrotate: ({ writer, rotation }, amount) => {
    writer.rotate(rotation);
    writer.reopen();
    writer.compress();
    if (amount % 3) writer.write(1 + (amount % 40));
  },
  restartContainer: ({ writer }) => writer.restart(),
};

const HARM = {
  damage: (world, amount) => {
    world.isHarmed = world.writer.damage(amount) || world.isHarmed;
  },
  makeUnreadable: (world, amount) => {
    world.isHarmed = world.writer.makeUnreadable(amount) || world.isHarmed;
  },
  makeReadable: ({ writer }) => writer.makeReadable(),
  // Nobody can miss the files of a log that they never saw.
  deleteOldest: (world) => {
    if (world.harness.hasSaved(world.writer.live)) world.isHarmed = world.writer.deleteOldest() || world.isHarmed;
  },
};

const EVENTS = {
  poll: ({ harness }) => harness.run(1),
  outage: ({ harness }) => {
    harness.answer = DOWN;
  },
  recover: ({ harness }) => {
    harness.answer = UP;
  },
  kill: ({ harness }) => harness.restart(),
  stop: ({ harness }) => {
    harness.follower.save();
    harness.restart();
  },
  killWhileSending: ({ harness }) => harness.killWhileSending(),
  cutPower: ({ harness }, amount) => harness.cutPower(amount % 2 ? 0 : amount),
  changeAfterLook: async (world, amount) => {
    const { harness, writer } = world;
    writer.write(1200);
    await harness.run(1);
    CHANGES.logrotate(world, amount);
    writer.write(amount);
    harness.afterLook = () => {
      const changes = Object.values(CHANGES);
      (amount % 2 ? CHANGES.logrotate : changes[(amount >> 1) % changes.length])(world, amount >> 4);
    };
    await harness.run(1);
  },
};
const { FUZZ_SEED = SEED, FUZZ_SCHEDULES = 200 } = process.env;
const ACTIONS = { ...CHANGES, ...HARM, ...EVENTS };
const LIKELY = [
  'write',
  'write',
  'write',
  'trickle',
  'poll',
  'poll',
  'poll',
  'rotate',
  'reopen',
  'logrotate',
  'recover',
];

test(
  'whatever happens, it delivers the spans of converting all that was written, or counts a loss',
  async () => {
    const setUp = fc.record({
      wrapper: fc.constantFrom('plain', 'cri', 'cri in pieces', 'klog json'),
      dialect: fc.constantFrom('F', 'F', 'C'),
      rotation: fc.constantFrom('kubelet', 'numbered', 'copytruncate'),
      mayHarm: fc.boolean(),
      settings: fc.record({ spoolBytes: fc.constantFrom(1, 5000, 2 ** 28), hasMetrics: fc.boolean() }),
    });
    const action = fc.tuple(fc.constantFrom(...Object.keys(ACTIONS), ...LIKELY), fc.integer({ min: 1, max: 2500 }));
    const property = fc.asyncProperty(
      setUp,
      fc.array(action, { maxLength: 70, size: 'max' }),
      async (options, actions) => {
        const directory = scratch();
        const writer = new Writer(directory, options);
        const harness = new Harness(directory, undefined, options.settings);
        const world = { ...options, writer, harness };
        writer.write(1);
        for (const [name, amount] of actions) if (options.mayHarm || !HARM[name]) await ACTIONS[name](world, amount);
        writer.restart();
        EVENTS.recover(world);
        await harness.run(14);
        // A small spool takes one chunk in each round.
        for (let round = 0; round < 200 && harness.counts.bytesBehind > 0; round++) await harness.run(1);

        expect(harness.status.troubles).toEqual([]);
        if (world.isHarmed && harness.lossCount > 0) {
          const delivered = new Set(harness.delivered.map(({ attributes }) => String(attributes['klogtrace.number'])));
          expect(writer.surviving.filter((number) => !delivered.has(number))).toEqual([]);
          return;
        }
        expect(harness.counts.bytesBehind).toBe(0);
        const expected = byId((await read({ paths: [join(directory, 'truth')] })).spans);
        expect([...new Set(harness.delivered.map(idOf))].sort()).toEqual([...expected.keys()].sort());
        expect(harness.delivered.filter((span) => toOtlpJson([span]) !== expected.get(idOf(span)))).toEqual([]);
        expect([harness.lossCount, harness.messages.filter((message) => /lost/.test(message))]).toEqual([0, []]);
      },
    );
    await fc.assert(property, { seed: Number(FUZZ_SEED), numRuns: Number(FUZZ_SCHEDULES) });
  },
  1200 * FUZZ_SCHEDULES,
);
