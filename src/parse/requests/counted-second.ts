import { getOrAdd, keyWithinBound } from '../../common/collections.ts';
import type { Position } from '../../common/problem.ts';
import { type Period, SECOND_MS } from '../../common/time.ts';
import { actionOfRequest } from '../../kubernetes/requests.ts';
import type { Reading } from '../../model/record.ts';
import { type Answered, eventOfRequest, senderOf } from './request-events.ts';

export type OnReading = (reading: Reading, position: Position, endMs?: number) => void;

interface Client {
  count: number;
  failed: number;
  earliest: { request: Answered; action: string; endMs: number; position: Position };
}

/** The most that a client asks for in a second, at client-go's usual limits. */
const BUSY_REQUESTS = 30;

/** The requests that ended in one second of an audit log. */
export class CountedSecond {
  readonly #startMs: number;
  readonly #period: Period;
  readonly #position: Position;
  readonly #actions = new Map<string, number>();
  readonly #failedActions = new Set<string>();
  readonly #clients = new Map<string, Client>();
  #requests = 0;

  /** Takes the time and the place of its first request. */
  constructor(ms: number, position: Position) {
    this.#startMs = Math.floor(ms / SECOND_MS) * SECOND_MS;
    this.#period = { first: ms, last: ms };
    this.#position = position;
  }

  includes(ms: number): boolean {
    return ms >= this.#startMs && ms < this.#startMs + SECOND_MS;
  }

  count(ms: number): void {
    this.#requests++;
    this.#period.first = Math.min(this.#period.first, ms);
    this.#period.last = Math.max(this.#period.last, ms);
  }

  /** Notes who asked for what. */
  addDetails(request: Answered, endMs: number, position: Position, hasFailed: boolean): void {
    const action = keyWithinBound(this.#actions, actionOfRequest(request.verb, request.path));
    this.#actions.set(action, (this.#actions.get(action) ?? 0) + 1);
    const earliest = { request, action, endMs, position };
    const sender = keyWithinBound(this.#clients, senderOf(request));
    const client = getOrAdd(this.#clients, sender, () => ({ count: 0, failed: 0, earliest }));
    if (endMs < client.earliest.endMs) client.earliest = earliest;
    client.count++;
    if (!hasFailed) return;
    this.#failedActions.add(action);
    client.failed++;
  }

  /** Gives its traffic, its senders, and an event for each client that was busy. */
  give(onReading: OnReading): void {
    const period = this.#period;
    const counts = { requests: this.#requests, actions: this.#actions, failedActions: this.#failedActions };
    onReading({ kind: 'traffic', ...counts, period }, this.#position, period.last);
    const users = [...this.#clients].map(([name, { count, earliest }]) => ({ name, count, action: earliest.action }));
    if (users.length > 0) onReading({ kind: 'senders', users, secondMs: this.#startMs }, this.#position, period.last);
    for (const [who, { count, failed, earliest }] of this.#clients) {
      // A client whose requests fail is busy retrying.
      if (count - failed < BUSY_REQUESTS || who !== senderOf(earliest.request)) continue;
      const event = eventOfRequest(earliest.request, 'busy-client');
      event.status = undefined;
      event.tookMs = undefined;
      event.folded = { count: count - failed, totalMs: 0, spreadMs: period.last - period.first };
      onReading({ kind: 'event', event }, earliest.position, period.first);
    }
  }
}
