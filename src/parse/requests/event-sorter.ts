// Puts an audit log's events back in the order in which they were written. A cloud exports them newest first, and people
// put files end to end in any order.

import { SECOND_MS } from '../../common/time.ts';
import { EventOrder, JITTER_MS, type OrderListeners, type TimedEvent } from './event-order.ts';

/** Time that goes back by more than this, for several responses in a row, is another copy or file beginning. */
const REWIND = { ms: 2 * SECOND_MS, responses: 4 };
/** This many events show which way a log runs. */
const FIRST_SAMPLE = 256;
/** With more of its responses out of place than this, a log's order is not the server's. */
const MOST_MISPLACED = 0.1;

/** Events as they stand, or reversed, cut wherever time goes back. */
interface Reading {
  stretches: TimedEvent[][];
  misplaced: number;
}

/** Events pass straight through while the log runs oldest first. Any others are held until `flush`. */
export class EventSorter {
  readonly #listeners: OrderListeners;
  #order: EventOrder;
  #held: TimedEvent[] | undefined = [];
  #sampleSize = FIRST_SAMPLE;

  constructor(listeners: OrderListeners) {
    this.#listeners = listeners;
    this.#order = new EventOrder(listeners);
  }

  /** Their clues are not filled in yet. */
  get heldCount(): number {
    return this.#held?.length ?? 0;
  }

  add(event: TimedEvent): void {
    if (!event.isArrival && event.stagedMs < this.#order.lastResponseMs - REWIND.ms) this.#held ??= [];
    if (!this.#held) {
      this.#order.add(event);
      return;
    }
    // A copy, which does not keep the event's line.
    const { isArrival, receivedMs, stagedMs, client, isBrief, wasStored, clues, position } = event;
    if (
      this.#held.push({ isArrival, receivedMs, stagedMs, client, isBrief, wasStored, clues, position }) <
      this.#sampleSize
    )
      return;
    this.#sampleSize *= 2;
    if (this.#runsForwards(this.#held)) this.flush();
  }

  flush(): void {
    const held = this.#held;
    if (!held?.length) return;
    const isForwards = this.#runsForwards(held);
    for (const [index, stretch] of this.#stretchesOf(held).entries()) {
      if (index > 0) this.#beginAgain();
      for (const event of stretch) this.#order.add(event);
    }
    this.#held = isForwards ? undefined : [];
    this.#sampleSize = FIRST_SAMPLE;
  }

  end(): void {
    this.flush();
    this.#order.end();
  }

  pause(): void {
    this.flush();
    this.#order.pause();
  }

  #beginAgain(): void {
    this.#order.end();
    this.#order = new EventOrder(this.#listeners);
  }

  /** In a busy log the sample can be too short to be out of place in either direction. */
  #runsForwards(events: TimedEvent[]): boolean {
    const { misplaced } = readingOf(events, -Infinity);
    return misplaced <= MOST_MISPLACED && readingOf(events.toReversed(), -Infinity).misplaced > 2 * MOST_MISPLACED;
  }

  /** The first goes on from the events before it. */
  #stretchesOf(events: TimedEvent[]): TimedEvent[][] {
    const { lastResponseMs } = this.#order;
    const forwards = readingOf(events, lastResponseMs);
    const backwards = readingOf(events.toReversed(), lastResponseMs);
    const likelier = backwards.misplaced < forwards.misplaced ? backwards : forwards;
    return (likelier.misplaced <= MOST_MISPLACED ? likelier : readingOf(responsesByTime(events), lastResponseMs))
      .stretches;
  }
}

function readingOf(events: TimedEvent[], afterMs: number): Reading {
  const responses = events.filter(({ isArrival }) => !isArrival);
  const rewinds = new Set<TimedEvent>();
  let misplaced = 0;
  let latestMs = afterMs;
  for (const [index, response] of responses.entries()) {
    const isBehind = ({ stagedMs }: TimedEvent): boolean => stagedMs < latestMs - REWIND.ms;
    // Where the sample begins says nothing of its own order.
    if (index > 0 && response.stagedMs < latestMs - JITTER_MS) misplaced++;
    if (isBehind(response) && responses.slice(index, index + REWIND.responses).every(isBehind)) {
      rewinds.add(response);
      latestMs = -Infinity;
    }
    latestMs = Math.max(latestMs, response.stagedMs);
  }
  const stretches: TimedEvent[][] = [[]];
  for (const event of events) {
    if (rewinds.has(event)) stretches.push([]);
    stretches.at(-1)?.push(event);
  }
  return { stretches, misplaced: misplaced / Math.max(1, responses.length) };
}

/** Each once. An arrival's event has no time of its own writing, so a shuffled log has lost what those show. */
function responsesByTime(events: TimedEvent[]): TimedEvent[] {
  const sorted = events.filter(({ isArrival }) => !isArrival).sort((a, b) => a.stagedMs - b.stagedMs);
  return sorted.filter(
    ({ stagedMs, receivedMs }, index) =>
      stagedMs !== sorted[index - 1]?.stagedMs || receivedMs !== sorted[index - 1]?.receivedMs,
  );
}
