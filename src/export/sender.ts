import { setTimeout as sleep } from 'node:timers/promises';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { halves } from '../common/collections.ts';
import { counted } from '../common/text.ts';
import { formatMs } from '../common/time.ts';
import type { Backend } from './backend.ts';
import { backoffMs } from './backoff.ts';
import { Batch } from './batch.ts';
import { lostOf, type Outcome } from './outcome.ts';

export interface SenderSettings {
  retryForMs: number;
  /** Told of the first retry of a batch, and of each rejection that does not stop the sending. */
  onNotice(message: string): void;
  /** Gives up on what is not yet delivered. */
  signal?: AbortSignal;
}

export interface Delivery {
  delivered: number;
  undelivered: number;
  /** Why, when some are undelivered. */
  cause?: string;
}

export const DEFAULT_RETRY_FOR_MS = 30_000;
/** How long a batch that is not full waits for more spans. */
const LINGER_MS = 200;
/** One refused batch may hold a bad span. This many in a row mean that the backend takes none. */
const MOST_REFUSALS_IN_A_ROW = 3;

/** Delivers spans in order, one request at a time, and makes the caller wait rather than drop any. */
export class Sender {
  readonly #backend: Backend;
  readonly #settings: SenderSettings;
  readonly #batch = new Batch();
  readonly #delivery: Delivery = { delivered: 0, undelivered: 0 };
  /** Settles when the last batch handed over is done with, and `#room` when the one before it is. */
  #done: Promise<void> = Promise.resolve();
  #room: Promise<void> = Promise.resolve();
  #linger: NodeJS.Timeout | undefined;
  #refusals = 0;
  #hasGivenUp = false;
  #hasWarned = false;

  constructor(backend: Backend, settings: SenderSettings) {
    this.#backend = backend;
    this.#settings = settings;
  }

  /** From then on, spans are only counted. */
  get hasGivenUp(): boolean {
    return this.#hasGivenUp;
  }

  async add(spans: ReadableSpan[]): Promise<void> {
    await this.#room;
    for (const span of spans) {
      const full = this.#batch.add(span);
      if (full) await this.#handOver(full);
    }
    if (spans.length > 0) this.#linger ??= setTimeout(() => this.#handOver(this.#batch.take()), LINGER_MS);
  }

  async finish(): Promise<Delivery> {
    await this.#handOver(this.#batch.take());
    await this.#done;
    return this.#delivery;
  }

  #handOver(spans: ReadableSpan[] | undefined): Promise<void> {
    clearTimeout(this.#linger);
    this.#linger = undefined;
    this.#room = this.#done;
    if (spans) this.#done = this.#done.then(() => this.#deliver(spans));
    return this.#room;
  }

  async #deliver(spans: ReadableSpan[]): Promise<void> {
    if (this.#hasGivenUp) {
      this.#delivery.undelivered += spans.length;
      return;
    }
    const outcome = await this.#sendWithRetries(spans);
    if (outcome.kind === 'refused' && outcome.about === 'size' && spans.length > 1) {
      for (const half of halves(spans)) await this.#deliver(half);
      return;
    }
    const lost = lostOf(outcome, spans.length);
    this.#delivery.delivered += spans.length - lost;
    this.#delivery.undelivered += lost;
    this.#refusals = outcome.kind === 'refused' ? this.#refusals + 1 : 0;
    if (outcome.kind === 'accepted') return this.#warn(outcome.warning);
    this.#delivery.cause = outcome.cause;
    const isAboutSpans = outcome.kind === 'partial' || (outcome.kind === 'refused' && outcome.about !== 'other');
    this.#hasGivenUp = !isAboutSpans || this.#refusals >= MOST_REFUSALS_IN_A_ROW;
    if (!this.#hasGivenUp)
      this.#settings.onNotice(`${this.#backend.label} rejected ${counted(lost, 'span')}: ${outcome.cause}`);
  }

  #warn(warning: string | undefined): void {
    if (!warning || this.#hasWarned) return;
    this.#hasWarned = true;
    this.#settings.onNotice(`${this.#backend.label} warns: ${warning}`);
  }

  async #sendWithRetries(spans: ReadableSpan[]): Promise<Outcome> {
    const { retryForMs, onNotice, signal } = this.#settings;
    const startMs = performance.now();
    for (let failures = 1; ; failures++) {
      const outcome = await this.#backend.send(spans, signal);
      if (outcome.kind !== 'retry') return outcome;
      if (signal?.aborted) return { ...outcome, cause: 'interrupted' };
      const leftMs = startMs + retryForMs - performance.now();
      const askedMs = outcome.afterMs ?? 0;
      if (leftMs <= 0) return { ...outcome, cause: `${outcome.cause} (tried for ${formatMs(retryForMs - leftMs)})` };
      if (askedMs > leftMs)
        return {
          ...outcome,
          cause: `${outcome.cause} (it asks for a wait of ${formatMs(askedMs)}, past the time to retry for)`,
        };
      if (failures === 1)
        onNotice(`${this.#backend.label}: ${outcome.cause}; retrying for up to ${formatMs(retryForMs)}`);
      await sleep(Math.min(backoffMs(failures, askedMs), Math.ceil(leftMs) + 1), undefined, { signal }).catch(() => {});
    }
  }
}

export function describeFailure({ delivered, undelivered, cause }: Delivery, label: string): string {
  return `${counted(undelivered, 'span')} not delivered to ${label}${delivered > 0 ? ` (${delivered} were)` : ''}: ${cause}`;
}
