import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toOtlpJson } from '../../src/index.ts';
import { printEntry } from '../support/go-printer.js';
import { request, SEED, step } from '../support/models.js';
import { scratch } from '../support/processes.js';
import { idOf, read } from '../support/read.js';
import { WRAPPERS } from '../support/wrappers.js';
import { byId, Harness } from './harness.js';

const POD = 'kube-system_api-a_0a1b/api';

/** A container that logs, and whatever rotates its log. All it writes is also kept, unrotated, under `truth`. */
class Writer {
  run = 0;
  entries = 0;
  rotations = 0;
  unwritten = Buffer.alloc(0);

  constructor(directory, { wrapper, dialect }) {
    Object.assign(this, { directory, wrapper, dialect });
    for (const root of ['logs', 'truth']) mkdirSync(join(directory, root, POD), { recursive: true });
    this.target = this.live;
  }

  get live() {
    return join(this.directory, 'logs', POD, `${this.run}.log`);
  }

  /** A dialect without END is whole once the log is quiet, so its blocks are not written in parts. */
  write(length) {
    while (this.unwritten.length < length) {
      const index = this.entries++;
      const items =
        this.dialect === 'F' && index % 2
          ? undefined
          : [step('s', 0, 600, this.dialect === 'F' ? { err: `two\nlines ${index}` } : {})];
      const entry = printEntry(request(index, { items }), this.dialect);
      const ordinary = { ...entry, klog: entry.klog.replace('trace.go', 'other.go'), text: 'an ordinary line' };
      this.unwritten = Buffer.concat([
        this.unwritten,
        Buffer.from(WRAPPERS[this.wrapper].wrap(index % 3 ? [entry] : [ordinary, entry])),
      ]);
    }
    const bytes = this.dialect === 'F' ? this.unwritten.subarray(0, length) : this.unwritten;
    this.unwritten = this.unwritten.subarray(bytes.length);
    appendFileSync(this.target, bytes);
    appendFileSync(join(this.directory, 'truth', POD, `${this.run}.log`), bytes);
  }

  /** Until `reopen`, a renamed file is still the one written to. */
  rotate(kind) {
    if (this.target !== this.live || !existsSync(this.live)) return;
    const count = ++this.rotations;
    if (kind !== 'kubelet') {
      for (let older = count - 1; older > 0; older--) {
        for (const gz of ['', '.gz'])
          if (existsSync(`${this.live}.${older}${gz}`))
            renameSync(`${this.live}.${older}${gz}`, `${this.live}.${older + 1}${gz}`);
      }
    }
    const rotated = kind === 'kubelet' ? `${this.live}.20240101-${String(count).padStart(6, '0')}` : `${this.live}.1`;
    if (kind === 'copytruncate') {
      copyFileSync(this.live, rotated);
      truncateSync(this.live);
    } else {
      renameSync(this.live, rotated);
      this.target = rotated;
    }
  }

  reopen() {
    appendFileSync(this.live, '');
    this.target = this.live;
  }

  /** The kubelet takes a rotation back when the runtime will not reopen. */
  renameBack() {
    if (this.target === this.live) return;
    renameSync(this.target, this.live);
    this.target = this.live;
  }

  compress() {
    const directory = join(this.directory, 'logs', POD);
    const plain = readdirSync(directory)
      .map((name) => join(directory, name))
      .filter((path) => /\.log\.[\d-]+$/.test(path) && path !== this.target);
    for (const path of plain) {
      writeFileSync(`${path}.tmp`, gzipSync(readFileSync(path)));
      renameSync(`${path}.tmp`, `${path}.gz`);
      rmSync(path);
    }
  }

  /** What it had not yet written is lost with it. */
  restart() {
    [this.run, this.rotations, this.unwritten] = [this.run + 1, 0, Buffer.alloc(0)];
    this.reopen();
  }
}

const ACTIONS = {
  write: ({ writer }, amount) => writer.write(amount),
  trickle: ({ writer }, amount) => writer.write(1 + (amount % 90)),
  rotate: ({ writer, rotation }) => writer.rotate(rotation),
  reopen: ({ writer }) => writer.reopen(),
  renameBack: ({ writer }) => writer.renameBack(),
  compress: ({ writer }) => writer.compress(),
  restartContainer: ({ writer }) => writer.restart(),
  poll: ({ harness }) => harness.run(1),
  outage: ({ harness }) => {
    harness.answer = () => ({ kind: 'retry', cause: 'down' });
  },
  recover: ({ harness }) => {
    harness.answer = () => undefined;
  },
  kill: ({ harness }) => harness.restart(),
  stop: ({ harness }) => {
    harness.follower.save();
    harness.restart();
  },
  // The backend has the spans, and the follower dies before it hears so.
  killWhileSending: async ({ harness }) => {
    const { answer } = harness;
    harness.answer = (spans) => {
      harness.delivered.push(...spans);
      throw new Error('killed');
    };
    await harness.run(1).catch(() => {});
    harness.answer = answer;
    harness.restart();
  },
};
const LIKELY = ['write', 'write', 'write', 'trickle', 'poll', 'poll', 'poll', 'rotate', 'reopen', 'recover'];

test('whatever happens, the spans delivered are those of converting all that was written', async () => {
  const setUp = fc.record({
    wrapper: fc.constantFrom('plain', 'cri', 'cri in pieces', 'klog json'),
    dialect: fc.constantFrom('F', 'F', 'C'),
    rotation: fc.constantFrom('kubelet', 'numbered', 'copytruncate'),
  });
  const action = fc.tuple(fc.constantFrom(...Object.keys(ACTIONS), ...LIKELY), fc.integer({ min: 1, max: 2500 }));
  const property = fc.asyncProperty(
    setUp,
    fc.array(action, { maxLength: 70, size: 'max' }),
    async (options, actions) => {
      const directory = scratch();
      const world = { ...options, writer: new Writer(directory, options), harness: new Harness(directory) };
      const { writer, harness } = world;
      writer.write(1);
      for (const [name, amount] of actions) await ACTIONS[name](world, amount);
      writer.restart();
      ACTIONS.recover(world);
      await harness.run(14);

      const expected = byId((await read({ paths: [join(directory, 'truth')] })).spans);
      expect([...new Set(harness.delivered.map(idOf))].sort()).toEqual([...expected.keys()].sort());
      expect(harness.delivered.filter((span) => toOtlpJson([span]) !== expected.get(idOf(span)))).toEqual([]);
      expect(harness.messages.filter((message) => /lost/.test(message))).toEqual([]);
      expect(harness.counts.bytesBehind).toBe(0);
    },
  );
  await fc.assert(property, { seed: Number(process.env.FUZZ_SEED ?? SEED), numRuns: 150 });
}, 240_000);
