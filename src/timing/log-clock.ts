// The one clock of a reading. It gives a record the year and the zone that its own line leaves open, from what all the
// other records show.

import { firstWhere, largestFirst, memoise } from '../common/collections.ts';
import type { Period } from '../common/time.ts';
import type { LogRecord, LogTime } from '../model/record.ts';
import type { BlockTrace } from '../model/trace.ts';
import { Sightings } from './sightings.ts';
import { possibleOffsets } from './summer-time.ts';
import { type Year, Years } from './years.ts';
import type { Sighting, Zone } from './zone.ts';

export interface ClockSettings {
  zone: Zone | undefined;
  /** The time that was asked for, which shows a year where no log does. */
  period: Period;
  mostSightings: number;
  epochMs(): number;
}

/** That a writer's clock is in the zone that was asked for, and perhaps the year of one of its days. */
export type Assumption = { writer: string } | Year;

const zoneAssumptionOf = memoise((writer): Assumption => ({ writer }));

type Offset = Pick<LogTime, 'offsetMs' | 'zone'> & { isGuess: boolean };

/** In the hour that a clock repeats, the sightings of both passes are mixed. */
const NEARBY_SIGHTINGS = 8;

export class LogClock {
  readonly #zone: Zone | undefined;
  readonly #years: Years;
  readonly #sightings: Sightings;
  readonly #fileOffsets = new Map<string, number>();

  constructor({ zone, period, mostSightings, epochMs }: ClockSettings) {
    this.#zone = zone;
    this.#years = new Years(epochMs);
    this.#sightings = new Sightings(mostSightings);
    for (const ms of [period.first, period.last].filter(Number.isFinite)) this.#years.noteDate(ms);
  }

  /** Show it every record, in the order of its log. */
  note(record: LogRecord): void {
    const { time, writer } = record;
    if (!time) return;
    if (time.open?.lacksYear) time.open.afterMs = this.#years.noteYearless(time.open.clockMs, writer);
    else this.#years.noteDate(time.ms, writer);
    this.noteZone(record);
  }

  /** For a record that is read ahead, and will be noted again in its place. */
  noteZone(record: LogRecord): void {
    this.#sightings.note(record);
  }

  /** What the time of a writer's file shows, which anything else overrules. Says whether that is news. */
  noteFileOffset(writer: string, offsetMs: number): boolean {
    const isNews = offsetMs !== (this.#fileOffsets.get(writer) ?? 0);
    if (isNews) this.#fileOffsets.set(writer, offsetMs);
    return isNews;
  }

  /** Whether anything has shown this writer's offset from UTC. */
  knowsOffsetOf(writer: string): boolean {
    return this.#sightings.of(writer).length > 0;
  }

  /**
   * Gives a record the likeliest year so far, and the zone that was asked for or else UTC. Unlike `date`, this is quick
   * while logs are still being read. Undefined when its time was never open.
   */
  assume(record: LogRecord): Assumption | undefined {
    const { time, writer } = record;
    if (!time?.open) return undefined;
    if (!time.open.lacksYear) return zoneAssumptionOf(writer);
    const year = this.#years.of(time.open.clockMs, writer, time.open.afterMs);
    const clockMs = time.open.clockMs + year.shiftMs;
    const offsetMs = this.#givenOffsetAt(clockMs);
    record.time = { ...time, ms: clockMs - offsetMs, offsetMs };
    return year;
  }

  /** False when dating may move the records that rest on it. */
  stillHolds(assumption: Assumption): boolean {
    if ('shiftMs' in assumption && !this.#years.stillHolds(assumption)) return false;
    const sightings = this.#sightings.of(assumption.writer);
    return sightings.every(({ clockMs, offsetMs }) => offsetMs === this.#givenOffsetAt(clockMs));
  }

  /** Moves the record to its time, as far as that is known by now. It can be done again when more is. */
  date(record: LogRecord): void {
    const { time, writer } = record;
    if (!time?.open) return;
    const { open } = time;
    const year = open.lacksYear ? this.#years.of(open.clockMs, writer, open.afterMs) : undefined;
    const clockMs = open.clockMs + (year?.shiftMs ?? 0);
    const { offsetMs, zone, isGuess } = this.#offsetOf(record, clockMs);
    const guessed = year?.isGuess ? 'year' : isGuess ? 'zone' : undefined;
    record.time = { ms: clockMs - offsetMs, offsetMs, zone, guessed, open };
    if (record.kind !== 'trace') return;
    const { trace } = record;
    trace.start = { ms: trace.start.ms + trace.offsetMs - offsetMs, nanos: trace.start.nanos };
    trace.offsetMs = offsetMs;
    trace.zone = zone as BlockTrace['zone'];
  }

  #givenOffsetAt(clockMs: number): number {
    return this.#zone?.(clockMs)[0] ?? 0;
  }

  #offsetOf(record: LogRecord, clockMs: number): Offset {
    const given = this.#zone?.(clockMs);
    const seen = this.#seenOffsetOf(record, clockMs);
    const ofFile = this.#fileOffsets.get(record.writer) ?? 0;
    if (!given) return seen ?? { offsetMs: ofFile, zone: ofFile ? 'wrapper' : 'assumed', isGuess: false };
    if (seen && this.#isZoneWrongFor(record.writer)) return seen;
    const isSettled = seen !== undefined && given.includes(seen.offsetMs);
    const offsetMs = isSettled ? seen.offsetMs : (given[0] ?? 0);
    return { offsetMs, zone: 'option', isGuess: given.length > 1 && (!isSettled || seen.isGuess) };
  }

  /** One flag is for all the logs, and a request that is in the audit log too is proof. */
  #isZoneWrongFor(writer: string): boolean {
    const [sighting] = this.#sightings.of(writer);
    return sighting !== undefined && this.#zone?.(sighting.clockMs).includes(sighting.offsetMs) === false;
  }

  #seenOffsetOf(record: LogRecord, clockMs: number): Offset | undefined {
    const sightings = this.#sightings.of(record.writer);
    if (sightings.length === 0) return undefined;
    const own = this.#sightings.ownOf(record);
    if (own) return { offsetMs: own.offsetMs, zone: own.zone, isGuess: false };

    const next = firstWhere(sightings.length, (index) => (sightings[index]?.clockMs ?? 0) >= clockMs);
    const around = (count: number): Sighting[] => sightings.slice(Math.max(0, next - count), next + count);
    const neighbours = around(1);
    const [offsetMs = 0, ...others] = possibleOffsets(clockMs, neighbours);
    if (others.length === 0) return { offsetMs, zone: neighbours[0]?.zone ?? 'audit', isGuess: false };
    const { file, line } = record.position;
    const linesOff = ({ position }: Sighting): number =>
      position.file === file ? Math.abs(position.line - line) : Number.MAX_SAFE_INTEGER;
    const [nearest] = largestFirst(around(NEARBY_SIGHTINGS), (sighting) => -linesOff(sighting));
    return nearest && { offsetMs: nearest.offsetMs, zone: nearest.zone, isGuess: true };
  }
}
