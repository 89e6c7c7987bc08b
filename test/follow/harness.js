import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Follower } from '../../src/follow/follower.ts';
import { ClusterMetrics } from '../../src/follow/judging/cluster-metrics.ts';
import { Segments } from '../../src/follow/sending/segments.ts';
import { Status } from '../../src/follow/status.ts';
import { Tails } from '../../src/follow/tailing/tails.ts';
import { toOtlpJson } from '../../src/index.ts';
import { idOf } from '../support/read.js';

export const byId = (spans) => new Map(spans.map((span) => [idOf(span), toOtlpJson([span])]));

/** The harness whose follower is running. */
let running;

const { look } = Tails.prototype;
Tails.prototype.look = async function () {
  await look.call(this);
  const { afterLook } = running;
  running.afterLook = undefined;
  afterLook?.();
};

const { sync } = Segments.prototype;
Segments.prototype.sync = function () {
  sync.call(this);
  for (const path of running.spoolFiles) running.syncedBytes.set(path, statSync(path).size);
};

/** A follower on real files, with a clock and a backend that the test controls. */
export class Harness {
  nowMs = 0;
  /** Every span that the backend took, repeats included. */
  delivered = [];
  messages = [];
  earlierLosses = 0;
  /** Returns an outcome, or nothing to accept. */
  answer = () => undefined;
  /** Runs once, between a look at the files and the reading of what that found. */
  afterLook;
  syncedBytes = new Map();

  constructor(directory, paths = [join(directory, 'logs')], settings = {}) {
    this.settings = settings;
    this.paths = paths;
    this.stateDirectory = join(directory, 'state');
    mkdirSync(this.stateDirectory, { recursive: true });
    this.restart();
  }

  get counts() {
    return this.status.counts;
  }

  /** The numbers of the blocks delivered, with `?` after an incomplete one. */
  get blocks() {
    const roots = this.delivered.filter(({ parentSpanContext }) => !parentSpanContext);
    return roots
      .map(
        ({ attributes }) =>
          `${(attributes['klogtrace.number'] - 1e9) / 7919}${attributes['klogtrace.incomplete'] ? '?' : ''}`,
      )
      .join(' ');
  }

  get spoolFiles() {
    const directory = join(this.stateDirectory, 'spool');
    const names = statSync(directory, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(directory) : [];
    return names.filter((name) => name.endsWith('.jsonl')).map((name) => join(directory, name));
  }

  /** The series that are not zero, without `klogtrace_`. */
  async metrics() {
    const lines = (await this.clusterMetrics.registry.metrics()).match(/(?<=^klogtrace_).*(?<! 0)$/gm) ?? [];
    return Object.fromEntries(lines.map((line) => line.split(/ (?=\S+$)/)).map(([key, value]) => [key, Number(value)]));
  }

  /** Of this follower and those before it. */
  get lossCount() {
    return this.earlierLosses + this.counts.filesLost;
  }

  /** Whether the state on disk knows a file of this log by more than the bytes that every line begins with. */
  hasSaved(path) {
    const state = join(this.stateDirectory, 'state.json');
    const log = existsSync(state) && JSON.parse(readFileSync(state)).logs.find((saved) => saved.path === path);
    return log?.files?.some(({ head }) => head.end >= 64) === true;
  }

  /** As after kill -9: nothing is saved first. */
  restart() {
    running = this;
    this.clusterMetrics = this.settings.hasMetrics ? new ClusterMetrics() : undefined;
    this.earlierLosses += this.status?.counts.filesLost ?? 0;
    this.status = new Status((message) => this.messages.push(message));
    const send = async (spans) => {
      const outcome = await this.answer(spans);
      if (!outcome) this.delivered.push(...spans);
      return outcome ?? { kind: 'accepted' };
    };
    this.follower = new Follower({
      paths: this.paths,
      stateDirectory: this.stateDirectory,
      join: false,
      backend: { label: 'backend', send },
      spoolBytes: 2 ** 28,
      metrics: this.clusterMetrics,
      status: this.status,
      now: () => this.nowMs,
      epochMs: Date.now,
      ...this.settings,
    });
  }

  /** Of what was not synced, only this many bytes are left. */
  cutPower(keptBytes) {
    for (const path of this.spoolFiles)
      truncateSync(path, Math.min(statSync(path).size, (this.syncedBytes.get(path) ?? 0) + keptBytes));
    this.restart();
  }

  /** The backend gets the next spans, and the follower dies before it hears so. */
  async killWhileSending() {
    const { answer } = this;
    this.answer = (spans) => {
      this.delivered.push(...spans);
      throw new Error('killed');
    };
    await this.run(1).catch(() => {});
    this.answer = answer;
    this.restart();
  }

  /** Polls and delivers once for each of `seconds`, a second apart. */
  async run(seconds = 2) {
    for (let second = 0; second < seconds; second++) {
      this.nowMs += 1000;
      running = this;
      await this.follower.poll();
      await this.follower.deliver();
    }
    return this.blocks;
  }
}
