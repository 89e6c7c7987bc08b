// An audit log is written as things happen, so the order of its events says what no single one does. In a log that is
// newest first or shuffled, this finds nothing.

import { intern } from '../../common/collections.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import { programOf } from '../../kubernetes/requests.ts';
import type { OrderClues } from '../../model/access.ts';
import type { Silence } from '../../model/record.ts';

/** An event of any stage. Most are skimmed rather than parsed, so a text is looked for only when it is needed. */
export interface TimedEvent {
  stage: unknown;
  status: number;
  receivedMs: number;
  stagedMs: number;
  textOf(key: 'verb' | 'requestURI' | 'userAgent'): string;
}

/** Events of one server are written out of order by less. */
const JITTER_MS = 50;
/** When a stall ends, new writes can finish just before the last that waited. */
const OVERTAKING_MS = 100;
const MOST_RUNNING = 50_000;
const MOST_ARRIVALS = 1000;
const CREATED = 201;
const NEVER_STORED = /reviews|\/token|dryRun/;

export class EventOrder {
  readonly #onSilence: (silence: Silence) => void;
  /** By the microsecond of its arrival: between which events a running request's first one was written. */
  readonly #running = new Map<number, { afterMs: number; before: { ms: number } }>();
  /** Shared by the arrivals since the last response, and filled in by the next. */
  #nextResponse = { ms: Infinity };
  #lastEventMs = -Infinity;
  #lastResponseMs = -Infinity;
  /** The latest quick writes, OVERTAKING_MS apart or more. */
  #writes: Pick<TimedEvent, 'receivedMs' | 'stagedMs'>[] = [];
  #silence: Silence | undefined;

  constructor(onSilence: (silence: Silence) => void) {
    this.#onSilence = onSilence;
  }

  /** Returns the clues for a slow request that this event ends. */
  add(event: TimedEvent): OrderClues | undefined {
    const { stage, receivedMs, stagedMs } = event;
    if (stage === 'RequestReceived') {
      if (this.#running.size >= MOST_RUNNING) this.#running.clear();
      this.#running.set(receivedMs, { afterMs: this.#lastEventMs, before: this.#nextResponse });
      this.#lastEventMs = Math.max(this.#lastEventMs, stagedMs);
      return undefined;
    }
    if (stagedMs < this.#lastResponseMs - JITTER_MS) this.#running.clear();
    this.#nextResponse.ms = stagedMs;
    this.#nextResponse = { ms: Infinity };
    const isSlow = stagedMs - receivedMs >= SLOW_REQUEST_MS;
    const clues = isSlow ? this.#cluesOf(event) : undefined;
    // Most policies log no arrivals, and hashing a fraction is slow.
    if (this.#running.size > 0) this.#running.delete(receivedMs);
    this.#noteSilence(event, isSlow);
    if (!isSlow) this.#noteWrite(event);
    this.#lastResponseMs = Math.max(this.#lastResponseMs, stagedMs);
    this.#lastEventMs = Math.max(this.#lastEventMs, stagedMs);
    return clues;
  }

  end(): void {
    if (this.#silence) this.#onSilence(this.#silence);
    this.#silence = undefined;
  }

  #cluesOf({ receivedMs, stagedMs }: TimedEvent): OrderClues {
    const arrival = this.#running.get(receivedMs);
    return {
      isOvertaken: this.#writes.some(
        (write) => write.receivedMs > receivedMs + JITTER_MS && write.stagedMs < stagedMs - OVERTAKING_MS,
      ),
      authentication: arrival && {
        leastMs: Math.max(0, arrival.afterMs - receivedMs),
        mostMs: arrival.before.ms - receivedMs,
      },
    };
  }

  #noteSilence({ receivedMs, stagedMs, textOf }: TimedEvent, isSlow: boolean): void {
    if (this.#silence && stagedMs - this.#silence.last >= SLOW_REQUEST_MS) this.end();
    const silentMs = stagedMs - this.#lastResponseMs;
    if (silentMs >= SLOW_REQUEST_MS && silentMs < Infinity)
      this.#silence = { first: this.#lastResponseMs, last: stagedMs, arrivals: [] };
    const silence = this.#silence;
    if (!silence || isSlow || receivedMs > silence.last + JITTER_MS || silence.arrivals.length >= MOST_ARRIVALS) return;
    silence.arrivals.push({ ms: receivedMs, client: intern(programOf(textOf('userAgent')) ?? '') });
  }

  #noteWrite(event: TimedEvent): void {
    const { receivedMs, stagedMs } = event;
    const isDue = stagedMs - (this.#writes.at(-1)?.stagedMs ?? 0) >= OVERTAKING_MS;
    if (isDue && wasStored(event)) this.#writes = [...this.#writes.slice(-2), { receivedMs, stagedMs }];
  }
}

/** Any other update may have changed nothing, and then needs no etcd. */
function wasStored({ status, textOf }: TimedEvent): boolean {
  if (status === CREATED) return !NEVER_STORED.test(textOf('requestURI'));
  return status === 200 && textOf('verb') === 'update' && textOf('requestURI').includes('/leases/');
}
