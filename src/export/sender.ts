import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { counted, shorten } from '../common/text.ts';
import { clamp, formatMs } from '../common/time.ts';
import type { Backend } from './backend.ts';
import { Batch } from './batch.ts';
import { DeliveryQueue, type Receipt } from './delivery.ts';

export interface SenderSettings {
  retryForMs: number;
  /** Told of the first retry of a batch, and of the first few rejections and warnings. */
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
/** This many rejected one by one, with none taken between them, mean that the backend takes none. */
const MOST_REJECTED_IN_A_ROW = 1000;
const MOST_NOTICES = 5;

/** Delivers spans in order, one request at a time, and makes the caller wait rather than drop any. */
export class Sender {
  /** From then on, spans are only counted. */
  hasGivenUp = false;
  readonly #label: string;
  readonly #queue: DeliveryQueue;
  readonly #settings: SenderSettings;
  readonly #batch = new Batch();
  readonly delivery: Delivery = { delivered: 0, undelivered: 0 };
  /** Settles when the last batch handed over is done with, and `#room` when the one before it is. */
  #done: Promise<void> = Promise.resolve();
  #room: Promise<void> = Promise.resolve();
  #linger: NodeJS.Timeout | undefined;
  #rejectedInARow = 0;
  readonly #said = new Set<string>();

  constructor(backend: Backend, settings: SenderSettings) {
    this.#label = backend.label;
    this.#queue = new DeliveryQueue(backend, (receipt) => this.#count(receipt));
    this.#settings = settings;
  }

  async add(spans: ReadableSpan[]): Promise<void> {
    await this.#room;
    for (const span of spans) {
      const full = this.#batch.add(span);
      if (!full) continue;
      await this.#handOver(full);
      // The request leaves only on a turn of the event loop, and the backend can work on it while the caller reads on.
      await setImmediate();
    }
    if (spans.length > 0) this.#linger ??= setTimeout(() => this.#handOver(this.#batch.take()), LINGER_MS);
  }

  async finish(): Promise<Delivery> {
    await this.#handOver(this.#batch.take());
    await this.#done;
    return this.delivery;
  }

  #handOver(spans: ReadableSpan[] | undefined): Promise<void> {
    clearTimeout(this.#linger);
    this.#linger = undefined;
    this.#room = this.#done;
    if (spans) this.#done = this.#done.then(() => this.#deliver(spans));
    return this.#room;
  }

  async #deliver(spans: ReadableSpan[]): Promise<void> {
    const { batches } = this.#queue;
    batches.push(spans);
    while (batches.length > 0 && !this.hasGivenUp) {
      const cause = await this.#sendNextWithRetries();
      if (cause !== undefined) this.delivery.cause = cause;
      this.hasGivenUp = cause !== undefined || this.#rejectedInARow >= MOST_REJECTED_IN_A_ROW;
    }
    this.delivery.undelivered += batches.splice(0).flat().length;
  }

  /** Returns why it gave up, if it did. */
  async #sendNextWithRetries(): Promise<string | undefined> {
    const { retryForMs, onNotice, signal } = this.#settings;
    const startMs = performance.now();
    for (let isFirst = true; ; isFirst = false) {
      const hold = await this.#queue.sendNext(signal);
      if (!hold || hold.isRefusal) return hold?.cause;
      if (signal?.aborted) return 'interrupted';
      const { cause, askedMs, backoffMs } = hold;
      const leftMs = startMs + retryForMs - performance.now();
      if (leftMs <= 0) return `${cause} (tried for ${formatMs(retryForMs - leftMs)})`;
      if (askedMs > leftMs) return `${cause} (it asks for a wait of ${formatMs(askedMs)}, past the time to retry for)`;
      if (isFirst) onNotice(`${this.#label}: ${cause}; retrying for up to ${formatMs(retryForMs)}`);
      await sleep(clamp(backoffMs, askedMs, Math.ceil(leftMs) + 1), undefined, { signal }).catch(() => {});
    }
  }

  #count({ delivered, rejected, message, span }: Receipt): void {
    this.delivery.delivered += delivered;
    this.delivery.undelivered += rejected;
    this.#rejectedInARow = span ? this.#rejectedInARow + 1 : 0;
    if (rejected > 0) this.delivery.cause = message;
    const what = span ? `the span "${shorten(span.name, 100)}"` : counted(rejected, 'span');
    const notice = `${this.#label} ${rejected > 0 ? `rejected ${what}` : 'warns'}: ${message}`;
    if (!message || this.#said.has(notice) || this.#said.size >= MOST_NOTICES) return;
    this.#said.add(notice);
    this.#settings.onNotice(notice);
  }
}

export function describeFailure({ delivered, undelivered, cause }: Delivery, label: string): string {
  return `${counted(undelivered, 'span')} not delivered to ${label}${delivered > 0 ? ` (${delivered} were)` : ''}: ${cause}`;
}
