import type { Request } from '../model/request.ts';
import type { Trace } from '../model/trace.ts';
import { findLeads } from './find-leads.ts';

/** A request's blocks are found when they are logged within this many of each other. It keeps memory flat. */
const REACH = 10_000;

/** Puts blocks together into requests, which come out in the order in which their leads went in. */
export class Joiner {
  readonly #onRequest: (request: Request) => void;
  #held: Trace[] = [];
  /** How many of those were held through the last release. */
  #oldCount = 0;

  constructor(onRequest: (request: Request) => void) {
    this.#onRequest = onRequest;
  }

  add(trace: Trace): void {
    if (this.#held.push(trace) >= this.#oldCount + REACH) this.#release(this.#oldCount);
  }

  end(): void {
    this.#release(this.#held.length);
  }

  /** Gives the requests that are led by one of the first `count` blocks. */
  #release(count: number): void {
    const leads = findLeads(this.#held);
    const due = this.#held.slice(0, count).filter((block) => !leads.has(block));
    const requests = new Map(due.map((lead): [Trace, Request] => [lead, { lead, parts: [] }]));
    for (const [part, lead] of leads) requests.get(lead)?.parts.push(part);
    this.#held = this.#held.filter((block) => !requests.has(leads.get(block) ?? block));
    this.#oldCount = this.#held.length;
    for (const request of requests.values()) this.#onRequest(request);
  }
}
