// An audit log is written as things happen, so the order of its events says what no single one does.

import type { Position } from '../../common/problem.ts';
import { MINUTE_MS, type Period, SECOND_MS } from '../../common/time.ts';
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
  /** It is no watch or stream, so its answer should come soon. */
  isBrief: boolean;
  /** It is a write that surely reached etcd. */
  wasStored: boolean;
  /** Set for a slow response, to be filled in. */
  clues: OrderClues | undefined;
  position: Position;
}

/** The requests that had waited long when a log ended, from the first one's arrival. */
interface Unanswered extends Period {
  count: number;
  position: Position;
}

export interface OrderListeners {
  onSilence(silence: Silence): void;
  onUnanswered(requests: Unanswered): void;
}

interface Running {
  afterMs: number;
  before: { ms: number };
  /** Undefined for a watch or a stream. */
  position: Position | undefined;
}

/** Events of one server are written out of order by less. */
export const JITTER_MS = 50;
/** When a stall ends, new writes can finish just before the last that waited. */
const OVERTAKING_MS = 100;
const MOST_RUNNING = 50_000;
const MOST_ARRIVALS = 1000;
/** Any log ends with a few requests running. One from long before has lost its answer to a crash or a filter. */
const UNANSWERED = { requests: 10, leastMs: 5 * SECOND_MS, mostMs: 2 * MINUTE_MS };

/** Takes events in the order in which they were written. */
export class EventOrder {
  lastResponseMs = -Infinity;
  readonly #listeners: OrderListeners;
  /** By the microsecond of its arrival: between which events a running request's first one was written. */
  readonly #running = new Map<number, Running>();
  /** Shared by the arrivals since the last response, and filled in by the next. */
  #nextResponse: { ms: number } | undefined;
  #lastEventMs = -Infinity;
  /** The latest quick writes, OVERTAKING_MS apart or more. */
  #writes: Pick<TimedEvent, 'receivedMs' | 'stagedMs'>[] = [];
  #silence: Silence | undefined;

  constructor(listeners: OrderListeners) {
    this.#listeners = listeners;
  }

  add(event: TimedEvent): void {
    const { isArrival, receivedMs, stagedMs, clues } = event;
    if (isArrival) {
      if (this.#running.size >= MOST_RUNNING) this.#running.clear();
      this.#nextResponse ??= { ms: Infinity };
      this.#running.set(receivedMs, {
        afterMs: this.#lastEventMs,
        before: this.#nextResponse,
        position: event.isBrief ? event.position : undefined,
      });
      this.#lastEventMs = Math.max(this.#lastEventMs, stagedMs);
      return;
    }
    if (stagedMs < this.lastResponseMs - JITTER_MS) this.#running.clear();
    if (this.#nextResponse) this.#nextResponse.ms = stagedMs;
    this.#nextResponse = undefined;
    if (clues) Object.assign(clues, this.#cluesOf(event));
    else this.#noteWrite(event);
    // Most policies log no arrivals, and hashing a fraction is slow.
    if (this.#running.size > 0) this.#running.delete(receivedMs);
    this.#noteSilence(event);
    this.lastResponseMs = Math.max(this.lastResponseMs, stagedMs);
    this.#lastEventMs = Math.max(this.#lastEventMs, stagedMs);
  }

  end(): void {
    this.pause();
    this.#running.clear();
  }

  /** Tells what it would if the log ended here. */
  pause(): void {
    this.#endSilence();
    const last = this.#lastEventMs;
    const waiting = [...this.#running].filter(
      ([receivedMs, { position }]) =>
        position && last - receivedMs >= UNANSWERED.leastMs && last - receivedMs <= UNANSWERED.mostMs,
    );
    const [[first, { position }] = [0, { position: undefined }]] = waiting;
    if (position && waiting.length >= UNANSWERED.requests && this.lastResponseMs > -Infinity)
      this.#listeners.onUnanswered({ first, last, count: waiting.length, position });
  }

  #endSilence(): void {
    if (this.#silence) this.#listeners.onSilence(this.#silence);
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
    if (this.#silence && stagedMs - this.#silence.last >= SLOW_REQUEST_MS) this.#endSilence();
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
