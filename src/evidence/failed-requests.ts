// The failed requests that an incident's trace may link to. Their counts are in the events.

import { groupBy, largestFirst, sum } from '../common/collections.ts';
import { Timeline } from '../common/periods.ts';
import type { Period } from '../common/time.ts';
import type { LoggedAccess } from '../join/quick-request.ts';
import type { FaultId } from '../kubernetes/faults.ts';
import { keyOfTopic, type Topic } from '../model/event.ts';
import type { RecordOf } from '../model/record.ts';
import type { LogEvent } from './events.ts';

/** About 10,000 requests. */
const MOST_CHARACTERS = 8_000_000;
const LONGEST = 20_000;

/** Its period is the moment of its answer. */
interface Kept extends Period {
  fault: FaultId | undefined;
  topic: string;
  durationMs: number;
  /** A `LoggedAccess`. As text it is small, and keeps no line of the log in memory. */
  json: string;
}

export class FailedRequests {
  #kept: Kept[] = [];
  #characters = 0;
  #stretchMs = 1;
  #timeline: Timeline<Kept> | undefined;

  /** `topic` is the one that its event is counted under. */
  add({ event: { access }, writer, origin, position: { file, line }, time }: RecordOf<'event'>, topic: Topic): void {
    if (!access || !time) return;
    const logged: LoggedAccess = { ...access, writer, origin, position: { file, line }, time };
    const json = JSON.stringify(logged);
    if (json.length > LONGEST) return;
    const { durationMs } = access;
    this.#kept.push({ first: time.ms, last: time.ms, fault: topic.fault, topic: keyOfTopic(topic), durationMs, json });
    this.#characters += json.length;
    this.#timeline = undefined;
    if (this.#characters > MOST_CHARACTERS) this.#thinOut();
  }

  /** Those that are counted in these events, slowest first. */
  *of(events: LogEvent[]): Generator<LoggedAccess> {
    this.#timeline ??= new Timeline(this.#kept);
    const own = new Set<Kept>();
    for (const event of events) {
      const topic = keyOfTopic(event);
      for (const kept of this.#timeline.during({ first: event.loggedMs, last: event.last }))
        if (kept.topic === topic) own.add(kept);
    }
    for (const { json } of [...own].sort((a, b) => b.durationMs - a.durationMs || a.first - b.first))
      yield JSON.parse(json);
  }

  forget(beforeMs: number): void {
    this.#kept = this.#kept.filter(({ last }) => last >= beforeMs);
    this.#characters = sum(this.#kept, ({ json }) => json.length);
    this.#timeline = undefined;
    if (this.#kept.length === 0) this.#stretchMs = 1;
  }

  /** Keeps the slowest of each fault in each stretch of time, so that a flood does not crowd out a brief outage. */
  #thinOut(): void {
    for (; this.#characters > MOST_CHARACTERS / 2; this.#stretchMs *= 2) {
      const stretches = groupBy(this.#kept, ({ fault, first }) => `${fault} ${Math.floor(first / this.#stretchMs)}`);
      this.#kept = [...stretches.values()].flatMap((alike) =>
        largestFirst(alike, ({ durationMs }) => durationMs).slice(0, 1),
      );
      this.#characters = sum(this.#kept, ({ json }) => json.length);
    }
    // The next time begins with the stretch that was enough this time.
    this.#stretchMs /= 2;
  }
}
