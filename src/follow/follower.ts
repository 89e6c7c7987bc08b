import { resolve } from 'node:path';
import { describeError } from '../common/errors.ts';
import { SECOND_MS } from '../common/time.ts';
import type { Backend } from '../export/backend.ts';
import type { SpanSettings } from '../spans/to-spans.ts';
import type { ClusterMetrics } from './judging/cluster-metrics.ts';
import { Judge } from './judging/judge.ts';
import { Reader, type ReaderSettings } from './reader.ts';
import { Intake } from './sending/intake.ts';
import { Outbox } from './sending/outbox.ts';
import { SilentServers } from './silent-servers.ts';
import { type Checkpoint, loadState, type State, saveState } from './state.ts';
import type { Status } from './status.ts';

export interface FollowSettings extends Omit<ReaderSettings, 'isJudged'>, Pick<SpanSettings, 'resource'> {
  status: Status;
  /** Without one, nothing is sent. */
  backend?: Backend;
  spoolBytes: number;
  metrics?: ClusterMetrics;
  sendsIncidents?: boolean;
}

/** Saving syncs the disk that etcd may be on. Saving late only costs repeats after a crash. */
const SAVE_AFTER_MS = { sending: SECOND_MS, otherwise: 10 * SECOND_MS };

/**
 * Reads, judges and saves in `poll`, and sends in `deliver`. Neither waits for the other, and neither sleeps, so a test
 * can drive it by its own clock.
 *
 * One reader serves both the spans and the judge, unless those need different lines: when the spool is full and the spans
 * must wait in the logs, and after a start, when the judge reads its last minutes again.
 */
export class Follower {
  readonly #settings: FollowSettings & ReaderSettings;
  readonly #outbox: Outbox | undefined;
  readonly #silentServers: SilentServers;
  readonly #intake: Intake;
  readonly #judge: Judge | undefined;
  /** What is saved again as it was, for want of an outbox or a judge. */
  readonly #loaded: State;
  /** The one whose progress is saved. */
  #reader: Reader;
  #judgesReader: Reader | undefined;
  #saved = { atMs: -Infinity, sending: '', isCurrent: false };

  constructor(given: FollowSettings) {
    const { stateDirectory, status, backend, metrics, sendsIncidents } = given;
    const isJudged = metrics !== undefined || sendsIncidents === true;
    const settings = { ...given, isJudged, paths: given.paths.map((path) => resolve(path)) };
    const state = loadState(stateDirectory, status.say);
    this.#settings = settings;
    this.#loaded = state;
    this.#outbox = backend && new Outbox({ ...settings, backend }, state);
    this.#silentServers = new SilentServers(settings, state.silence);
    const intake = new Intake({ ...settings, silentServers: this.#silentServers, spool: this.#outbox?.spool });
    const rewound = this.#outbox?.rewoundTo;
    const start: Checkpoint = rewound ?? { paths: state.paths, logs: state.logs };
    const onIncident = sendsIncidents ? intake.addIncident : undefined;
    const judgement = rewound ? { told: [] } : state.judgement;
    const judge = isJudged ? new Judge({ ...settings, onIncident }, judgement, start) : undefined;
    this.#intake = intake;
    this.#judge = judge;
    this.#judgesReader = judge?.resumesAt && new Reader(settings, judge.resumesAt, { judge });
    this.#reader = new Reader(settings, start, this.#judgesReader ? { intake } : { intake, judge });
    // Otherwise a kill before the first save would have the next start send everything again.
    if (state.isNew) this.save();
  }

  /** Does one round. `behind` means that more can be done at once, and `active` that something was written. */
  async poll(signal?: AbortSignal): Promise<'behind' | 'active' | 'idle'> {
    const readers = [this.#reader, this.#judgesReader].filter((reader) => reader !== undefined);
    for (const { tails } of readers) await tails.look();
    const isActive = readers.some(({ tails }) => tails.hasChanged);
    for (const reader of readers) await reader.read(signal);
    this.#acknowledge();
    this.#updateStatus();
    this.#saveIfDue();
    if (this.#intake.isFull) this.#partReaders();
    else this.#uniteReaders();
    if (readers.some(({ canReadOn }) => canReadOn)) return 'behind';
    return isActive || this.#reader.tails.behind.length > 0 ? 'active' : 'idle';
  }

  /** Sends what the backend will take now. Only one call may be under way. */
  async deliver(signal?: AbortSignal): Promise<void> {
    await this.#outbox?.deliver(() => this.#reader.tails.checkpoint, signal);
    this.#updateStatus();
  }

  /** The last reading. What the joiner holds is left for the next start, unless its file is gone. */
  async finish(signal?: AbortSignal): Promise<void> {
    await this.poll(signal);
    this.#reader.rescueDeparted();
    this.#acknowledge();
  }

  save(): void {
    const { stateDirectory, status, now } = this.#settings;
    const { checkpoint } = this.#reader.tails;
    const silence = this.#silentServers.toSaved();
    const judgement = this.#judge?.toSaved() ?? { told: this.#loaded.judgement.told };
    const saveWith = (spool: State['spool']): void =>
      saveState(stateDirectory, { ...checkpoint, spool, silence, judgement });
    this.#saved = { atMs: now(), sending: this.#sending, isCurrent: true };
    try {
      if (this.#outbox) this.#outbox.save(checkpoint, saveWith);
      else saveWith(this.#loaded.spool);
      status.setTrouble('state', undefined);
    } catch (error) {
      this.#saved.sending = 'unsaved';
      const effect = 'sending goes on, and a restart would send some spans again';
      status.setTrouble('state', `cannot save progress in ${stateDirectory}: ${describeError(error)}; ${effect}`);
    }
  }

  /** The judge keeps the reader, and the spans get another that waits at the checkpoint, as after a restart. */
  #partReaders(): void {
    if (!this.#judge || this.#judgesReader) return;
    this.#reader.rescueDeparted();
    this.#acknowledge();
    this.#judgesReader = this.#reader;
    this.#judgesReader.readFor({ judge: this.#judge });
    this.#reader = new Reader(this.#settings, this.#judgesReader.tails.checkpoint, { intake: this.#intake });
  }

  #uniteReaders(): void {
    if (!this.#judgesReader?.isInStepWith(this.#reader)) return;
    this.#reader.readFor({ intake: this.#intake, judge: this.#judge });
    this.#judgesReader = undefined;
  }

  #acknowledge(): void {
    this.#judgesReader?.acknowledge();
    if (this.#outbox?.spool.isWritten !== false && this.#reader.acknowledge()) this.#saved.isCurrent = false;
  }

  /** It changes with each span that is made or sent, and each incident that is told. */
  get #sending(): string {
    return JSON.stringify([this.#outbox?.spool.front, this.#outbox?.spool.waitingBytes, this.#judge?.toldCount]);
  }

  #saveIfDue(): void {
    const { atMs, sending, isCurrent } = this.#saved;
    const waitMs = sending !== this.#sending ? SAVE_AFTER_MS.sending : isCurrent ? Infinity : SAVE_AFTER_MS.otherwise;
    if (waitMs < Infinity && this.#settings.now() - atMs >= waitMs) this.save();
  }

  #updateStatus(): void {
    const { status, spoolBytes } = this.#settings;
    const { bytesBehind, failure } = this.#reader.tails;
    status.counts.spoolBytes = this.#outbox?.spool.waitingBytes ?? 0;
    status.counts.spoolLimitBytes = spoolBytes;
    status.counts.bytesBehind = bytesBehind + status.counts.spoolBytes;
    status.setTrouble('logs', failure && `cannot read ${failure}`);
  }
}
