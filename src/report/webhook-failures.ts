import { Counts, largestFirst, sum } from '../common/collections.ts';
import { isoTime } from '../common/time.ts';
import type { WebhookFailure } from './findings.ts';
import { type Burst, overlaps, type Period } from './line-times.ts';
import { type Episode, forEachDuring } from './stalls.ts';
import type { Survey } from './survey.ts';

const MOST_REASONS = 10;

export function describeWebhookFailures(survey: Survey, episodes: Episode[], period: Period): WebhookFailure[] {
  const failures = [...survey.otherLines.webhooks].map(([webhook, kinds]): WebhookFailure => {
    const reasons = new Counts();
    const failure = { webhook, count: 0, failedOpen: 0, failedClosed: 0, duringStalls: 0 };
    let [first, last] = [Infinity, -Infinity];
    for (const { writer, isOpen, reason, occurrences, total } of kinds.values()) {
      const server = survey.serverOfWriter(writer);
      const all = occurrences.resolve(server?.clock);
      const bursts = all.filter((burst) => overlaps(burst, period));
      // One whose time is not known may lie in the period, so it counts.
      const count = total - countOf(all) + countOf(bursts);
      if (count > 0) reasons.add(reason, count);
      failure.count += count;
      failure[isOpen ? 'failedOpen' : 'failedClosed'] += count;
      for (const burst of bursts) [first, last] = [Math.min(first, burst.first), Math.max(last, burst.last)];
      const stalls = episodes.filter((episode) => episode.server === server && !episode.isLoad);
      forEachDuring(stalls, bursts, 0, (_stall, burst) => {
        failure.duringStalls += burst.count;
      });
    }
    const extent = first <= last ? { first: isoTime(first), last: isoTime(last) } : {};
    return { ...failure, reasons: reasons.list().slice(0, MOST_REASONS), ...extent };
  });
  return largestFirst(failures, ({ count }) => count).filter(({ count }) => count > 0);
}

function countOf(bursts: Burst[]): number {
  return sum(bursts, ({ count }) => count);
}
