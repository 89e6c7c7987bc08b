import { type Count, Counts, getOrAdd, groupBy } from '../common/collections.ts';
import type { Period } from '../common/time.ts';
import { DAY_MS, MINUTE_MS } from '../common/time.ts';
import type { LogClock, LogRecord } from '../model/record.ts';
import { type LogExtents, Occurrences } from './line-times.ts';
import { sumDuring, sumDuringChain, timelineOf } from './periods.ts';
import type { Server } from './server.ts';
import type { Episode } from './stalls.ts';

/** etcd logs an operation as it ends, which is just about when the API server's wait for it does. */
const MARGIN_MS = 50;

/** What etcd warned of and traced. Its silence means something only where its log covers the time. */
export class EtcdEvidence {
  readonly #warnings = new Map<string, Occurrences>();
  readonly #writers = new Set<string>();

  addWarning({ name, time, tookMs, writer }: LogRecord & { kind: 'etcd-warning' }): void {
    this.#writers.add(writer);
    if (time) getOrAdd(this.#warnings, name, () => new Occurrences()).add(time, tookMs);
  }

  /** With no block to tell the zone, it is UTC, as for a block. */
  countWarnings(period: Period, clock: LogClock = { nearMs: 0, offsetMs: 0 }): Count[] {
    const counts = new Counts();
    for (const [name, occurrences] of this.#warnings) {
      const { count, worstMs } = sumDuring(timelineOf(occurrences.resolve(clock)), period);
      if (count > 0) counts.add(name, count, worstMs);
    }
    return counts.list();
  }

  /** Tells each stall what etcd logged meanwhile. `witnesses` are the servers of etcd's traces. */
  addTo(episodes: Episode[], witnesses: Server[], extents: LogExtents): void {
    if (witnesses.length === 0 && this.#writers.size === 0) return;
    const operations = witnesses.flatMap((server) => server.operations);
    const traced = [...groupBy(operations, ({ action }) => action)].map(([action, alike]) => {
      const bursts = alike.map(({ start, end }) => ({ first: start, last: end, count: 1, worstMs: end - start }));
      return [`${action} trace`, timelineOf(bursts)] as const;
    });
    const witnessed = witnesses.map(({ start, end }) => ({ first: start, last: end }));
    // etcd's lines are read on each server's clock, and most servers share theirs.
    const byClock = groupBy(
      episodes,
      ({ server: { clock } }) => `${clock.offsetMs} ${Math.floor(clock.nearMs / DAY_MS)}`,
    );
    for (const alike of byClock.values()) {
      const { clock } = alike[0].server;
      const warned = [...this.#warnings].map(([name, times]) => [name, timelineOf(times.resolve(clock))] as const);
      const covered = [...witnessed, ...[...this.#writers].map((writer) => extents.of(writer, clock))];
      const coverage = timelineOf(covered.map((period) => ({ ...period, count: 1 })));
      for (const episode of alike) {
        const counts = new Counts();
        for (const [name, timeline] of [...warned, ...traced]) {
          const { count, worstMs } = sumDuringChain(timeline, episode, MARGIN_MS);
          if (count > 0) counts.add(name, count, worstMs);
        }
        const around = { first: episode.start - MINUTE_MS, last: episode.end + MINUTE_MS };
        episode.stall.etcd = counts.list();
        episode.stall.etcdLogCovers = episode.stall.etcd.length > 0 || sumDuring(coverage, around).count > 0;
      }
    }
  }
}
