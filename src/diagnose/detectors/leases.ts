import { MINUTE_MS, SECOND_MS } from '../../common/time.ts';
import type { LogEvent } from '../../evidence/events.ts';
import { isLeaseOf } from '../../kubernetes/leases.ts';
import { conditionOf, type Detector } from '../condition.ts';
import { after, before, of } from './lines.ts';

/** A leader keeps trying for 10 s by default, and its first failure may be logged 5 s into that. */
const TRYING_MS = 15 * SECOND_MS;
/** From the loss until the program exits. */
const EXITING_MS = 10 * SECOND_MS;
const LONGEST_VACANCY_MS = 10 * MINUTE_MS;

/** Only where its log says so: a slow or failed renewal is no loss. */
export const leaseLost: Detector = ({ events, coverage }) => {
  const losses = events.of('lease-lost');
  const exitsAlone = events
    .of('leader-exits')
    .all.filter((exit) => !losses.during(before(exit.last, EXITING_MS)).some(of(exit.writer)));
  // A program that is told to stop gives up its lease in the same words.
  return [...losses.all.filter(({ reason }) => reason !== 'canceled'), ...exitsAlone].map((loss) => {
    const { writer, last: atMs, subject: lock } = loss;
    // The first failure has the cause. The last is only of the deadline that has passed by then.
    const firstFailure = events.of('renewal-failed', 'lease-unread').during(before(atMs, TRYING_MS)).find(of(writer));
    const exit = events.of('leader-exits').during(after(atMs, EXITING_MS)).find(of(writer));
    const isSame = (line: LogEvent): boolean => (lock ? line.subject === lock : line.writer === writer);
    const regained = events.of('lease-acquired').during(after(atMs, LONGEST_VACANCY_MS)).find(isSame);
    const lease = lock?.split('/').at(-1);
    const program = coverage.programOf(writer);
    const isOwnName = loss.isOwnLease ?? isLeaseOf(program, lock);
    return conditionOf('lease-lost', {
      subject: isOwnName ? lease : program,
      names: lease && !isOwnName ? [lease] : undefined,
      lease: lease ?? program,
      events: [...new Set([firstFailure, loss, exit, regained])].filter((line) => line !== undefined),
      last: atMs,
      atMs,
      backMs: regained?.last,
      harm: 'failures',
      reason: firstFailure?.reason,
    });
  });
};
