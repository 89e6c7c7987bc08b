import type { Position } from '../../common/problem.ts';
import type { LineEvent } from '../../model/event.ts';
import type { CallStage } from '../../model/traffic.ts';
import { CountedSecond, type OnReading } from './counted-second.ts';
import { EventSorter } from './event-sorter.ts';
import { type Answered, eventOfAnswer, eventOfEdit } from './request-events.ts';

export interface TrafficSettings {
  /** Whether to note who asked for what, and what went wrong. Only a diagnosis needs that. */
  isDetailed: boolean;
  /** Gets every audit event. Unless `isDetailed`, that is in place of any record of it. */
  onStage?(event: CallStage): void;
  /** The line that is being read. */
  where(): Position;
  /** False for a request that some log of the same reading has had. */
  isNew(auditId: string, endMs: number): boolean;
  onReading: OnReading;
}

/** Counts the requests of an audit log by the second, which is all that is kept of the fast ones that went well. */
export class TrafficCounter {
  readonly settings: TrafficSettings;
  readonly order = new EventSorter({
    onSilence: (silence) => {
      const identity = `silence|${silence.first}|${silence.last}|${silence.arrivals.length}`;
      // Just before the response that ended it, so that the requests before it have been counted by then.
      this.settings.onReading({ kind: 'silence', silence, identity }, silence.position, silence.last - 1);
    },
    onUnanswered: ({ first, last, count, position }) => {
      const phrase = 'a request that arrived, and has no answer in this log';
      const folded = { count, totalMs: 0, spreadMs: last - first };
      const event: LineEvent = { signal: 'unanswered', quote: phrase, phrase, folded };
      if (this.settings.isDetailed)
        this.settings.onReading({ kind: 'event', event, identity: `unanswered|${first}` }, position, first);
    },
  });
  #second: CountedSecond | undefined;
  #hasArrivals = false;
  #hasEnds = false;

  constructor(settings: TrafficSettings) {
    this.settings = settings;
  }

  /** The requests go to `onStage`, and become no records. */
  get isOnlyCounted(): boolean {
    return this.settings.onStage !== undefined && !this.settings.isDetailed;
  }

  noteArrival(): void {
    this.#hasArrivals = true;
  }

  add(auditId: string, endMs: number, request: Answered, position: Position): void {
    const { isNew, isDetailed, onReading } = this.settings;
    this.#hasEnds = true;
    if (!isNew(auditId, endMs)) return;
    const ms = Math.floor(endMs);
    if (!this.#second?.includes(ms)) this.#flush();
    this.#second ??= new CountedSecond(ms, position);
    this.#second.count(ms);
    if (!isDetailed) return;
    const event = eventOfAnswer(request, 'audited-failure') ?? eventOfEdit(request);
    if (event) onReading({ kind: 'event', event }, position, endMs);
    this.#second.addDetails(request, endMs, position, event?.signal === 'audited-failure');
  }

  /** For a live log that has gone quiet, where no later event may come to end the second. */
  pause(): void {
    this.#flush();
    this.order.pause();
  }

  end(): void {
    const { onReading, where } = this.settings;
    if (this.#hasArrivals && !this.#hasEnds) onReading({ kind: 'unused-audit', why: 'unended' }, where());
    this.#flush();
    this.order.end();
  }

  #flush(): void {
    this.#second?.give(this.settings.onReading);
    this.#second = undefined;
  }
}
