import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { counted } from '../../common/text.ts';
import { formatMs, MINUTE_MS, SECOND_MS } from '../../common/time.ts';
import type { Backend } from '../../export/backend.ts';
import { Batch } from '../../export/batch.ts';
import { DeliveryQueue, type Receipt } from '../../export/delivery.ts';
import type { Status } from '../status.ts';
import { keepRejected } from './rejects.ts';

export interface OutboxSettings {
  backend: Backend;
  status: Status;
  stateDirectory: string;
  now(): number;
}

/** Logs rotate away meanwhile, so a Retry-After is obeyed only this far. */
const LONGEST_WAIT_MS = 5 * MINUTE_MS;

/** The spans read last, until the backend has answered for each. It never gives up: the log is the queue behind it. */
export class Outbox {
  readonly #settings: OutboxSettings;
  readonly #batch = new Batch();
  readonly #queue: DeliveryQueue;
  #notBeforeMs = 0;

  constructor(settings: OutboxSettings) {
    this.#settings = settings;
    this.#queue = new DeliveryQueue(settings.backend, (receipt) => this.#count(receipt));
  }

  get isFull(): boolean {
    return this.#queue.batches.length > 0;
  }

  add(spans: ReadableSpan[]): void {
    for (const span of spans) this.#enqueue(this.#batch.add(span));
  }

  /** Sends what it can without waiting, and says whether that was everything. */
  async flush(signal: AbortSignal | undefined): Promise<boolean> {
    const { backend, status, now } = this.#settings;
    this.#enqueue(this.#batch.take());
    while (this.#queue.batches.length > 0) {
      if (now() < this.#notBeforeMs) return false;
      const hold = await this.#queue.sendNext(signal);
      if (!hold) {
        status.setTrouble('backend', undefined);
        continue;
      }
      if (signal?.aborted) return false;
      const askedMs = Math.min(hold.askedMs, LONGEST_WAIT_MS);
      const reason = `${backend.label}${hold.isRefusal ? ' refuses' : ''}: ${hold.cause}`;
      status.counts.retries++;
      status.setTrouble(
        'backend',
        `${reason}; holding progress and retrying${askedMs ? ` in ${formatMs(askedMs)}` : ''}`,
      );
      this.#notBeforeMs = now() + Math.max(askedMs, hold.backoffMs);
    }
    return true;
  }

  #enqueue(batch: ReadableSpan[] | undefined): void {
    if (batch) this.#queue.batches.push(batch);
  }

  #count({ delivered, rejected, message, span }: Receipt): void {
    const { backend, status, stateDirectory } = this.#settings;
    status.counts.spansSent += delivered;
    status.counts.spansRejected += rejected;
    if (delivered > 0) status.counts.lastSuccessSeconds = Date.now() / SECOND_MS;
    if (span) {
      const fate = keepRejected(stateDirectory, span);
      status.sayRarely(fate, `${backend.label} rejected a span (${message}); ${fate}`);
    } else if (rejected > 0) {
      status.sayRarely('partial', `${backend.label} rejected ${counted(rejected, 'span')} of a batch: ${message}`);
    } else if (message) status.sayRarely('warning', `${backend.label} warns: ${message}`);
  }
}
