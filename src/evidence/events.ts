// When each thing was logged. Memory is bounded: past a limit, the busiest topics are counted in longer stretches.

import { getOrAdd, groupBy } from '../common/collections.ts';
import { copyOf } from '../common/heap.ts';
import { Timeline } from '../common/periods.ts';
import type { Position } from '../common/problem.ts';
import { type Period, SECOND_MS, stretchOver } from '../common/time.ts';
import type { FaultId } from '../kubernetes/faults.ts';
import { keyOfTopic, type LineEvent, type SignalId, type Topic } from '../model/event.ts';

/** One line, or several of one topic and writer. Its period is that of what they report, which ends as they are logged. */
export interface LogEvent extends Topic, Period, Pick<LineEvent, 'quote' | 'note' | 'phrase' | 'outOf' | 'isOwnLease'> {
  writer: string;
  count: number;
  /** When the first was logged, and where. */
  loggedMs: number;
  position: Position;
  /** Of the durations that the lines give. */
  worstMs: number;
  totalMs: number;
  /** How many of the lines a running total has had. */
  tallied?: number;
}

interface Series {
  /** Zero while each line is kept apart. */
  stretchMs: number;
  events: Map<number, LogEvent>;
}

const MOST_TOPICS = 5000;
export const OTHERS = 'others';

export class Events {
  /** How many lines it has been given. */
  count = 0;
  readonly #most: number;
  readonly #series = new Map<string, Series>();
  readonly #answers = new Map<string, Timeline<LogEvent>>();
  #bySignal: Map<SignalId, LogEvent[]> | undefined;
  #size = 0;

  constructor(most: number) {
    this.#most = most;
  }

  /** Returns the topic that it is counted under. */
  add(line: LineEvent, writer: string, { file, line: lineNumber }: Position, loggedMs: number): Topic {
    const topic = this.#withinBound(line, writer);
    const { signal, subject, fault, culprit, reason, status, action } = topic;
    const { tookMs = 0, folded: { count, totalMs, spreadMs } = { count: 1, totalMs: tookMs, spreadMs: 0 } } = line;
    const series = getOrAdd(this.#series, keyOf(topic, writer), () => ({ stretchMs: 0, events: new Map() }));
    const event: LogEvent = {
      signal,
      subject,
      fault,
      culprit,
      reason,
      status,
      action,
      first: loggedMs - tookMs,
      last: loggedMs + spreadMs,
      loggedMs,
      worstMs: tookMs,
      totalMs,
      writer,
      count,
      quote: copyOf(line.quote),
      note: line.note && copyOf(line.note),
      phrase: line.phrase,
      outOf: line.outOf,
      isOwnLease: line.isOwnLease,
      position: { file, line: lineNumber },
    };
    this.#size += put(series, event);
    this.count += count;
    this.#bySignal = undefined;
    if (this.#size > this.#most) this.#coarsen();
    return topic;
  }

  /** Says whether any had ended before then. */
  forget(beforeMs: number): boolean {
    const size = this.#size;
    for (const [topic, { events }] of this.#series) {
      for (const [key, { last }] of events) if (last < beforeMs && events.delete(key)) this.#size--;
      if (events.size === 0) this.#series.delete(topic);
    }
    if (this.#size < size) this.#bySignal = undefined;
    return this.#size < size;
  }

  of(...signals: SignalId[]): Timeline<LogEvent> {
    return this.#ask(`of ${signals}`, (bySignal) => signals.flatMap((signal) => bySignal.get(signal) ?? []));
  }

  /** Those whose error names one of these, whatever their signal. */
  naming(...faults: FaultId[]): Timeline<LogEvent> {
    const isNamed = ({ fault }: LogEvent): boolean => fault !== undefined && faults.includes(fault);
    return this.#ask(`naming ${faults}`, (bySignal) => [...bySignal.values()].flatMap((some) => some.filter(isNamed)));
  }

  #ask(question: string, select: (bySignal: Map<SignalId, LogEvent[]>) => LogEvent[]): Timeline<LogEvent> {
    if (!this.#bySignal) this.#answers.clear();
    // In the order of their keys, so that the order of the logs changes nothing.
    const all = (): LogEvent[] =>
      [...this.#series.keys()].sort().flatMap((key) => [...(this.#series.get(key)?.events.values() ?? [])]);
    this.#bySignal ??= groupBy(all(), ({ signal }) => signal);
    const bySignal = this.#bySignal;
    return getOrAdd(this.#answers, question, () => new Timeline(select(bySignal)));
  }

  /** Names come from the log. Who asked for what is given up first, and then whom an error names. */
  #withinBound(topic: Topic, writer: string): Topic {
    if (this.#series.size < MOST_TOPICS || this.#series.has(keyOf(topic, writer))) return topic;
    const vaguer = { ...topic, subject: topic.subject && OTHERS, action: undefined };
    const hasRoom = this.#series.size < 2 * MOST_TOPICS || this.#series.has(keyOf(vaguer, writer));
    return hasRoom ? vaguer : { ...vaguer, culprit: topic.culprit && OTHERS };
  }

  #coarsen(): void {
    while (this.#size > Math.max(0.75 * this.#most, this.#series.size)) {
      const average = this.#size / this.#series.size;
      for (const series of this.#series.values()) {
        if (series.events.size < average) continue;
        const events = [...series.events.values()];
        series.stretchMs = series.stretchMs === 0 ? SECOND_MS : 2 * series.stretchMs;
        series.events = new Map();
        this.#size -= events.length;
        for (const event of events) this.#size += put(series, event);
      }
    }
  }
}

function keyOf(topic: Topic, writer: string): string {
  return `${keyOfTopic(topic)}\n${writer}`;
}

/** Returns how many events the series has gained. */
function put({ stretchMs, events }: Series, event: LogEvent): number {
  const key = stretchMs === 0 ? event.loggedMs : Math.floor(event.loggedMs / stretchMs);
  const known = events.get(key);
  if (!known) events.set(key, event);
  else if (known.loggedMs <= event.loggedMs) absorb(known, event);
  else events.set(key, absorb(event, known));
  return known ? 0 : 1;
}

function absorb(event: LogEvent, later: LogEvent): LogEvent {
  stretchOver(event, later);
  event.count += later.count;
  event.totalMs += later.totalMs;
  if (later.tallied) event.tallied = (event.tallied ?? 0) + later.tallied;
  event.worstMs = Math.max(event.worstMs, later.worstMs);
  return event;
}

export function countOf(events: Iterable<LogEvent>): number {
  let total = 0;
  for (const { count } of events) total += count;
  return total;
}

export function worstOf(events: LogEvent[]): number {
  return events.reduce((worst, { worstMs }) => Math.max(worst, worstMs), 0);
}
