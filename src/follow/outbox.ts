import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { halves } from '../common/collections.ts';
import { describeError } from '../common/errors.ts';
import { counted } from '../common/text.ts';
import { formatMs, MINUTE_MS, SECOND_MS } from '../common/time.ts';
import type { Backend } from '../export/backend.ts';
import { backoffMs } from '../export/backoff.ts';
import { splitIntoBatches } from '../export/batch.ts';
import { lostOf, type Outcome } from '../export/outcome.ts';
import { keepRejected } from './rejects.ts';
import type { Status } from './status.ts';

/** Logs rotate away meanwhile, so a Retry-After is obeyed only this far. */
const LONGEST_WAIT_MS = 5 * MINUTE_MS;

interface Hold {
  reason: string;
  afterMs?: number;
}

/** The spans of the last chunk read, until the backend has answered for each. The log itself is the queue behind it. */
export class Outbox {
  readonly #backend: Backend;
  readonly #status: Status;
  readonly #rejectsPath: string;
  readonly #now: () => number;
  #spans: ReadableSpan[] = [];
  #batches: ReadableSpan[][] = [];
  #failures = 0;
  #notBeforeMs = 0;

  constructor(backend: Backend, status: Status, rejectsPath: string, now: () => number) {
    this.#backend = backend;
    this.#status = status;
    this.#rejectsPath = rejectsPath;
    this.#now = now;
  }

  get isEmpty(): boolean {
    return this.#spans.length === 0 && this.#batches.length === 0;
  }

  add(spans: ReadableSpan[]): void {
    for (const span of spans) this.#spans.push(span);
  }

  /** Sends what it can without waiting, and says whether that was everything. */
  async flush(signal: AbortSignal | undefined): Promise<boolean> {
    this.#batches = this.#batches.concat(splitIntoBatches(this.#spans.splice(0)));
    for (let [batch] = this.#batches; batch; [batch] = this.#batches) {
      if (this.#now() < this.#notBeforeMs) return false;
      const left = await this.#attempt(batch, signal);
      if (Array.isArray(left)) {
        this.#batches.splice(0, 1, ...left);
        this.#failures = 0;
        this.#status.setTrouble('backend', undefined);
        continue;
      }
      if (signal?.aborted) return false;
      this.#status.counts.retries++;
      const askedMs = Math.min(left.afterMs ?? 0, LONGEST_WAIT_MS);
      this.#status.setTrouble(
        'backend',
        `${left.reason}; holding progress and retrying${askedMs ? ` in ${formatMs(askedMs)}` : ''}`,
      );
      this.#notBeforeMs = this.#now() + backoffMs(++this.#failures, askedMs);
      return false;
    }
    return true;
  }

  /** Returns what is left to send of the batch, or why all must wait. */
  async #attempt(batch: ReadableSpan[], signal: AbortSignal | undefined): Promise<ReadableSpan[][] | Hold> {
    const { label } = this.#backend;
    const outcome = await this.#backend.send(batch, signal);
    if (outcome.kind === 'accepted' || outcome.kind === 'partial') {
      this.#count(outcome, batch.length);
      return [];
    }
    if (outcome.kind === 'retry') return { reason: `${label}: ${outcome.cause}`, afterMs: outcome.afterMs };
    // A backend that refuses an empty request too has nothing against these spans.
    if (outcome.about === 'other' || (await this.#backend.send([], signal)).kind !== 'accepted') {
      return { reason: `${label} refuses: ${outcome.cause}` };
    }
    const [span] = batch;
    return span && batch.length === 1 ? this.#reject(span, outcome.cause) : halves(batch);
  }

  #count(outcome: Outcome, spanCount: number): void {
    const { counts } = this.#status;
    const lost = lostOf(outcome, spanCount);
    counts.spansSent += spanCount - lost;
    counts.spansRejected += lost;
    if (lost < spanCount) counts.lastSuccessSeconds = Date.now() / SECOND_MS;
    if (outcome.kind === 'accepted' && outcome.warning)
      this.#status.sayRarely('warning', `${this.#backend.label} warns: ${outcome.warning}`);
    if (outcome.kind !== 'partial') return;
    this.#status.sayRarely(
      'partial',
      `${this.#backend.label} rejected ${counted(lost, 'span')} of a batch: ${outcome.cause}`,
    );
  }

  #reject(span: ReadableSpan, cause: string): [] | Hold {
    try {
      const isKept = keepRejected(this.#rejectsPath, span);
      const fate = isKept
        ? `such spans are kept in ${this.#rejectsPath}`
        : `${this.#rejectsPath} is full, so such spans are only counted`;
      this.#status.counts.spansRejected++;
      this.#status.sayRarely(`rejected ${isKept}`, `${this.#backend.label} rejected a span (${cause}); ${fate}`);
      return [];
    } catch (error) {
      return { reason: `cannot keep a rejected span in ${this.#rejectsPath}: ${describeError(error)}` };
    }
  }
}
