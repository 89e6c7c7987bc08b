// The one delivery policy: what each answer means for the spans. `send` and `follow` differ only in how they wait.
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { halves } from '../common/collections.ts';
import type { Backend } from './backend.ts';
import type { Outcome } from './outcome.ts';

const BACKOFF = { firstMs: 250, longestMs: 5000, jitter: 0.2 };

/** The backend's last word on some spans. */
export interface Receipt {
  delivered: number;
  rejected: number;
  /** Why some were rejected, or else the backend's warning. */
  message?: string;
  /** The rejected span, where it is known which. */
  span?: ReadableSpan;
}

/** Why nothing can be sent for now. No span is given up. */
export interface Hold {
  cause: string;
  /** Waiting will not mend it, as with wrong credentials. */
  isRefusal: boolean;
  /** The wait that the backend asked for, or 0. */
  askedMs: number;
  /** Ours, which grows with each failure in a row. */
  backoffMs: number;
}

/** Batches in order, until the backend has answered for each of their spans. */
export class DeliveryQueue {
  readonly batches: ReadableSpan[][] = [];
  readonly #backend: Backend;
  readonly #onReceipt: (receipt: Receipt) => void;
  #failures = 0;
  /** The first batch's refusal, while the backend is too busy to show whether the spans were at fault. */
  #refusal: Outcome | undefined;

  constructor(backend: Backend, onReceipt: (receipt: Receipt) => void) {
    this.#backend = backend;
    this.#onReceipt = onReceipt;
  }

  /** Tries the first batch once. Unless that gives a hold, it has been settled or halved. */
  async sendNext(signal: AbortSignal | undefined): Promise<Hold | undefined> {
    const [batch = []] = this.batches;
    const outcome = this.#refusal ?? (await this.#backend.send(batch, signal));
    if (outcome.kind === 'retry' || (outcome.kind === 'refused' && outcome.about === 'other'))
      return this.#hold(outcome);
    if (outcome.kind === 'refused') {
      // A backend that refuses an empty request too has nothing against these spans.
      const probe = await this.#backend.send([], signal);
      this.#refusal = probe.kind === 'retry' ? outcome : undefined;
      if (probe.kind !== 'accepted') return this.#hold(probe.kind === 'retry' ? probe : outcome);
    }
    this.#failures = 0;
    this.batches.shift();
    if (outcome.kind === 'accepted')
      this.#onReceipt({ delivered: batch.length, rejected: 0, message: outcome.warning });
    else if (outcome.kind === 'partial') {
      const rejected = Math.min(outcome.rejected, batch.length);
      this.#onReceipt({ delivered: batch.length - rejected, rejected, message: outcome.cause });
    } else if (batch.length > 1) this.batches.unshift(...halves(batch));
    else this.#onReceipt({ delivered: 0, rejected: 1, message: outcome.cause, span: batch[0] });
    return undefined;
  }

  #hold({ kind, cause, afterMs = 0 }: { kind: string; cause: string; afterMs?: number }): Hold {
    const fullMs = Math.min(BACKOFF.firstMs * 2 ** this.#failures++, BACKOFF.longestMs);
    const backoffMs = fullMs * (1 - BACKOFF.jitter * Math.random());
    return { cause, isRefusal: kind === 'refused', askedMs: afterMs, backoffMs };
  }
}
