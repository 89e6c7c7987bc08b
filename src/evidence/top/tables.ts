import type { Period } from '../../common/time.ts';
import type { LogRecord } from '../../model/record.ts';
import type { Platform } from '../../model/snapshot.ts';
import type { CallStage, TrafficQuery } from '../../model/traffic.ts';
import { EachOnce } from './each-once.ts';
import { filterOf, trafficKeyOf } from './keys.ts';
import { type Figures, TrafficTable } from './table.ts';

export interface CountedTraffic {
  /** Undefined when no request lies in the time that was asked for. */
  figures: Figures | undefined;
  /** The requests that each kind of log has, of any time. */
  audited: number;
  logged: number;
  /** As a bundle's snapshot names it. */
  platform: Platform['name'] | undefined;
  /** What httplog's clock leaves open. */
  clock: { offsetMs: number; isZoneKnown: boolean; isYearGuessed: boolean };
}

/** An audit log and httplog lines have the same requests, and the audit log knows more. So it counts, if it has any. */
export class TrafficTables {
  readonly #audited: TrafficTable;
  readonly #logged: TrafficTable;
  readonly #eachOnce = new EachOnce((call, atMs) => this.#audited.add(call, atMs));
  readonly #clock = { offsetMs: 0, isZoneKnown: true, isYearGuessed: false };
  #platform: CountedTraffic['platform'];

  constructor({ by = [], where }: TrafficQuery, period: Period, minDurationMs = 0) {
    const keys = by.length > 0 ? [...new Set(by.map(trafficKeyOf))] : undefined;
    const settings = { filter: filterOf(where), period, minDurationMs };
    this.#audited = new TrafficTable({ ...settings, source: 'audit', by: keys ?? ['user'] });
    this.#logged = new TrafficTable({ ...settings, source: 'httplog', by: keys ?? ['user-agent'] });
  }

  readonly addStage = (event: CallStage): void => {
    // Only one of a watch's events counts it, and the others show how long the log runs.
    if (event.call.verb === 'watch') this.#audited.cover(event.atMs);
    this.#eachOnce.add(event);
  };

  /** It must be dated. */
  readonly addRecord = (record: LogRecord): void => {
    const { time } = record;
    if (record.kind === 'snapshot') this.#platform = record.snapshot.platform?.name;
    if (record.kind !== 'call' || !time) return;
    this.#logged.add(record.call, time.ms);
    this.#clock.offsetMs = time.offsetMs;
    this.#clock.isZoneKnown &&= time.zone !== 'assumed';
    this.#clock.isYearGuessed ||= time.guessed === 'year';
  };

  /** Ask once all is read. */
  describe(): CountedTraffic {
    this.#eachOnce.end();
    const audited = this.#audited.describe();
    return {
      figures: audited ?? this.#logged.describe(),
      audited: this.#audited.size,
      logged: this.#logged.size,
      platform: this.#platform,
      clock: audited ? { offsetMs: 0, isZoneKnown: true, isYearGuessed: false } : this.#clock,
    };
  }
}
