import { describeError } from '../../common/errors.ts';
import { counted } from '../../common/text.ts';
import { formatMs, MINUTE_MS, SECOND_MS } from '../../common/time.ts';
import type { Backend } from '../../export/backend.ts';
import { Batch } from '../../export/batch.ts';
import { DeliveryQueue, type Hold, type Receipt } from '../../export/delivery.ts';
import type { Status } from '../status.ts';
import { keepRejected } from './rejects.ts';
import type { Spool } from './spool.ts';

export interface CourierSettings {
  backend: Backend;
  spool: Spool;
  status: Status;
  stateDirectory: string;
  now(): number;
}

/** The spool fills meanwhile, so a Retry-After is obeyed only this far. */
const LONGEST_WAIT_MS = 5 * MINUTE_MS;

/** Takes the spool's spans to the backend, oldest first. It never gives up. */
export class Courier {
  readonly #settings: CourierSettings;
  readonly #queue: DeliveryQueue;
  #notBeforeMs = 0;

  constructor(settings: CourierSettings) {
    this.#settings = settings;
    this.#queue = new DeliveryQueue(settings.backend, (receipt) => this.#count(receipt));
  }

  /** Sends until the spool is empty, or the backend has to be waited for. Only one call may be under way. */
  async deliver(signal: AbortSignal | undefined): Promise<void> {
    const { spool, status, now } = this.#settings;
    while (!spool.isEmpty && now() >= this.#notBeforeMs && !signal?.aborted) {
      if (this.#queue.batches.length === 0 && !this.#load()) return;
      const hold = this.#queue.batches.length > 0 ? await this.#queue.sendNext(signal) : undefined;
      if (hold && !signal?.aborted) this.#wait(hold);
      if (!hold) status.setTrouble('backend', undefined);
      if (this.#queue.batches.length === 0) spool.acknowledge();
    }
  }

  /** False when the spool cannot be read. */
  #load(): boolean {
    const { spool, status, stateDirectory } = this.#settings;
    const batch = new Batch();
    try {
      const batches = [...spool.take().map((span) => batch.add(span)), batch.take()];
      this.#queue.batches.push(...batches.filter((spans) => spans !== undefined));
      return true;
    } catch (error) {
      status.setTrouble('backend', `cannot read the spool in ${stateDirectory}: ${describeError(error)}; retrying`);
      return false;
    }
  }

  #wait({ isRefusal, cause, askedMs, backoffMs }: Hold): void {
    const { backend, status, now } = this.#settings;
    const waitMs = Math.min(askedMs, LONGEST_WAIT_MS);
    const reason = `${backend.label}${isRefusal ? ' refuses' : ''}: ${cause}`;
    status.counts.retries++;
    status.setTrouble('backend', `${reason}; keeping the spans and retrying${waitMs ? ` in ${formatMs(waitMs)}` : ''}`);
    this.#notBeforeMs = now() + Math.max(waitMs, backoffMs);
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
