// An audit log is written as things happen, so the order of its events says what no single one does.

import type { Position } from '../../common/problem.ts';
import { SLOW_REQUEST_MS } from '../../kubernetes/operations.ts';
import type { OrderClues } from '../../model/access.ts';
import type { Silence } from '../../model/record.ts';

/** What the order of events needs of one, whatever its stage. */
export interface TimedEvent {
  /** It is a `RequestReceived` event. Any other is a response. */
  isArrival: boolean;
  receivedMs: number;
  stagedMs: number;
  /** The program that sent it. */
  client: string;
  /** It is a write that surely reached etcd. */
  wasStored: boolean;
  /** Set for a slow response, to be filled in. */
  clues: OrderClues | undefined;
  position: Position;
}

/** Events of one server are written out of order by less. */
export const JITTER_MS = 50;
/** When a stall ends, new writes can finish just before the last that waited. */
const OVERTAKING_MS = 100;
const MOST_RUNNING = 50_000;
const MOST_ARRIVALS = 1000;

/** Takes events in the order in which they were written. */
export class EventOrder {
  lastResponseMs = -Infinity;
  readonly #onSilence: (silence: Silence) => void;
  /** By the microsecond of its arrival: between which events a running request's first one was written. */
  readonly #running = new Map<number, { afterMs: number; before: { ms: number } }>();
  /** Shared by the arrivals since the last response, and filled in by the next. */
  #nextResponse = { ms: Infinity };
  #lastEventMs = -Infinity;
  /** The latest quick writes, OVERTAKING_MS apart or more. */
  #writes: Pick<TimedEvent, 'receivedMs' | 'stagedMs'>[] = [];
  #silence: Silence | undefined;

  constructor(onSilence: (silence: Silence) => void) {
    this.#onSilence = onSilence;
  }

  add(event: TimedEvent): void {
    const { isArrival, receivedMs, stagedMs, clues } = event;
    if (isArrival) {
      if (this.#running.size >= MOST_RUNNING) this.#running.clear();
      this.#running.set(receivedMs, { afterMs: this.#lastEventMs, before: this.#nextResponse });
      this.#lastEventMs = Math.max(this.#lastEventMs, stagedMs);
      return;
    }
    if (stagedMs < this.lastResponseMs - JITTER_MS) this.#running.clear();
    this.#nextResponse.ms = stagedMs;
    this.#nextResponse = { ms: Infinity };
    if (clues) Object.assign(clues, this.#cluesOf(event));
    else this.#noteWrite(event);
    // Most policies log no arrivals, and hashing a fraction is slow.
    if (this.#running.size > 0) this.#running.delete(receivedMs);
    this.#noteSilence(event);
    this.lastResponseMs = Math.max(this.lastResponseMs, stagedMs);
    this.#lastEventMs = Math.max(this.#lastEventMs, stagedMs);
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

  #noteSilence(event: TimedEvent): void {
    const { receivedMs, stagedMs, clues } = event;
    if (this.#silence && stagedMs - this.#silence.last >= SLOW_REQUEST_MS) this.end();
    if (stagedMs - this.lastResponseMs >= SLOW_REQUEST_MS)
      this.#silence = { first: this.lastResponseMs, last: stagedMs, arrivals: [], position: event.position };
    const silence = this.#silence;
    if (!silence || clues || receivedMs > silence.last + JITTER_MS || silence.arrivals.length >= MOST_ARRIVALS) return;
    silence.arrivals.push({ ms: receivedMs, client: event.client });
  }

  #noteWrite(event: TimedEvent): void {
    const { receivedMs, stagedMs } = event;
    const isDue = stagedMs - (this.#writes.at(-1)?.stagedMs ?? 0) >= OVERTAKING_MS;
    if (isDue && event.wasStored) this.#writes = [...this.#writes.slice(-2), { receivedMs, stagedMs }];
  }
}
