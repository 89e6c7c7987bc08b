import { type Count, Counts, getOrAdd } from '../common/collections.ts';
import { MINUTE_MS } from '../common/time.ts';
import { overlaps, type Period } from './line-times.ts';
import { type Episode, forEachDuring } from './stalls.ts';
import type { Server, Survey } from './survey.ts';

/** etcd logs an operation as it ends, which is just about when the API server's wait for it does. */
const MARGIN_MS = 50;

/** Adds what etcd logged to each episode. Its silence means something only where its log covers the time. */
export function addEtcdEvidence(episodes: Episode[], witnesses: Server[], { otherLines }: Survey): void {
  if (witnesses.length === 0 && otherLines.etcdWriters.size === 0) return;
  const traced = witnesses.flatMap(({ blocks }) =>
    blocks.map(({ action, start, end }) => ({
      name: `${action} trace`,
      first: start,
      last: end,
      count: 1,
      worstMs: end - start,
    })),
  );
  for (const server of new Set(episodes.map((episode) => episode.server))) {
    const own = episodes.filter((episode) => episode.server === server);
    const warned = [...otherLines.etcdWarnings].flatMap(([name, occurrences]) =>
      occurrences.resolve(server.clock).map((burst) => ({ ...burst, name })),
    );
    const counts = new Map<Episode, Counts>();
    forEachDuring(own, [...warned, ...traced], MARGIN_MS, (episode, { name, count, worstMs }) => {
      getOrAdd(counts, episode, () => new Counts()).add(name, count, worstMs);
    });
    const logs = [
      ...witnesses.map(({ start, end }) => ({ first: start, last: end })),
      ...[...otherLines.etcdWriters].map((writer) => otherLines.extentOf(writer, server.clock)),
    ];
    for (const episode of own) {
      const around = { first: episode.start - MINUTE_MS, last: episode.end + MINUTE_MS };
      episode.stall.etcd = counts.get(episode)?.list() ?? [];
      episode.stall.etcdLogCovers = counts.has(episode) || logs.some((log) => overlaps(log, around));
    }
  }
}

export function countEtcdWarnings({ otherLines, servers }: Survey, period: Period): Count[] {
  // With no block to tell the zone, it is UTC, as for a block.
  const [first] = servers.values();
  const clock = first?.clock ?? { nearMs: 0, offsetMs: 0 };
  const counts = new Counts();
  for (const [name, occurrences] of otherLines.etcdWarnings) {
    for (const burst of occurrences.resolve(clock)) {
      if (overlaps(burst, period)) counts.add(name, burst.count, burst.worstMs);
    }
  }
  return counts.list();
}
