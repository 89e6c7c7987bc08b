import { keyWithinBound } from '../../common/collections.ts';
import type { Position } from '../../common/problem.ts';
import { type Period, SECOND_MS, stretchOver } from '../../common/time.ts';
import { actionOfRequest } from '../../kubernetes/requests.ts';
import type { LineEvent } from '../../model/event.ts';
import type { CallStage } from '../../model/traffic.ts';
import type { LineReading } from '../kinds.ts';
import { EventSorter } from './event-sorter.ts';
import { type Answered, eventOfAnswer, eventOfEdit, eventOfRequest, senderOf } from './request-events.ts';

export interface TrafficSettings {
  /** Whether to note who asked for what, and what went wrong. Only a diagnosis needs that. */
  isDetailed: boolean;
  /** Gets every audit event, in place of any record of it. */
  onStage?(event: CallStage): void;
  /** The line that is being read. */
  where(): Position;
  /** False for a request that some log of the same reading has had. */
  isNew(auditId: string, endMs: number): boolean;
  onReading(reading: LineReading, position: Position): void;
}

interface Second extends Period {
  position: Position;
  requests: number;
  actions: Map<string, number>;
  failedActions: Set<string>;
  /** Each with its earliest request. */
  clients: Map<
    string,
    { count: number; failed: number; action: string; endMs: number; first: Answered; position: Position }
  >;
}

/** The most that a client asks for in a second, at client-go's usual limits. */
const BUSY_REQUESTS = 30;

/** Counts the requests of an audit log by the second, which is all that is kept of the fast ones that went well. */
export class TrafficCounter {
  readonly settings: TrafficSettings;
  readonly order = new EventSorter({
    onSilence: (silence) => {
      const identity = `silence|${silence.first}|${silence.last}|${silence.arrivals.length}`;
      // Just before the response that ended it, so that the requests before it have been counted by then.
      this.settings.onReading({ kind: 'silence', silence, identity, endMs: silence.last - 1 }, silence.position);
    },
    onUnanswered: ({ first, last, count, position }) => {
      const phrase = 'a request that arrived, and has no answer in this log';
      const folded = { count, totalMs: 0, spreadMs: last - first };
      const event: LineEvent = { signal: 'unanswered', quote: phrase, phrase, folded };
      if (this.settings.isDetailed)
        this.settings.onReading({ kind: 'event', event, identity: `unanswered|${first}`, endMs: first }, position);
    },
  });
  #second: Second | undefined;
  #hasArrivals = false;
  #hasEnds = false;

  constructor(settings: TrafficSettings) {
    this.settings = settings;
  }

  noteArrival(): void {
    this.#hasArrivals = true;
  }

  add(auditId: string, exactEndMs: number, request: Answered): void {
    this.#hasEnds = true;
    if (!this.settings.isNew(auditId, exactEndMs)) return;
    const second = this.#secondAt(Math.floor(exactEndMs));
    second.requests++;
    if (this.settings.isDetailed) this.#addDetails(second, request, exactEndMs);
  }

  end(): void {
    const { onReading, where } = this.settings;
    if (this.#hasArrivals && !this.#hasEnds) onReading({ kind: 'unused-audit', why: 'unended' }, where());
    this.#flush();
    this.order.end();
  }

  #secondAt(ms: number): Second {
    if (this.#second && Math.floor(ms / SECOND_MS) !== Math.floor(this.#second.first / SECOND_MS)) this.#flush();
    this.#second ??= {
      first: ms,
      last: ms,
      position: this.settings.where(),
      requests: 0,
      actions: new Map(),
      failedActions: new Set(),
      clients: new Map(),
    };
    stretchOver(this.#second, { first: ms, last: ms });
    return this.#second;
  }

  #addDetails({ actions, failedActions, clients }: Second, request: Answered, endMs: number): void {
    const { onReading, where } = this.settings;
    const action = keyWithinBound(actions, actionOfRequest(request.verb, request.path));
    actions.set(action, (actions.get(action) ?? 0) + 1);
    const event = eventOfAnswer(request, 'audited-failure') ?? eventOfEdit(request);
    if (event) onReading({ kind: 'event', event, endMs }, where());
    const sender = keyWithinBound(clients, senderOf(request));
    let client = clients.get(sender);
    if (!client || endMs < client.endMs) {
      client = { count: 0, failed: 0, ...client, action, endMs, first: request, position: where() };
      clients.set(sender, client);
    }
    client.count++;
    if (event?.signal !== 'audited-failure') return;
    failedActions.add(action);
    client.failed++;
  }

  #flush(): void {
    if (!this.#second) return;
    const { first, last, position, requests, actions, failedActions, clients } = this.#second;
    const { onReading } = this.settings;
    this.#second = undefined;
    const users = [...clients].map(([name, { count, action }]) => ({ name, count, action }));
    onReading({ kind: 'traffic', requests, actions, failedActions, period: { first, last }, endMs: last }, position);
    if (users.length > 0)
      onReading({ kind: 'senders', users, secondMs: first - (first % SECOND_MS), endMs: last }, position);
    for (const [who, client] of clients) {
      // A client whose requests fail is busy retrying.
      const count = client.count - client.failed;
      if (count < BUSY_REQUESTS || who !== senderOf(client.first)) continue;
      const folded = { count, totalMs: 0, spreadMs: last - first };
      const event: LineEvent = {
        ...eventOfRequest(client.first, 'busy-client'),
        status: undefined,
        tookMs: undefined,
        folded,
      };
      onReading({ kind: 'event', event, endMs: first }, client.position);
    }
  }
}
