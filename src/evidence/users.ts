import { getOrAdd, keyWithinBound, largestFirst } from '../common/collections.ts';
import { lengthOf } from '../common/periods.ts';
import { compareText } from '../common/text.ts';
import { roundMs } from '../common/time.ts';
import type { UserFinding } from '../model/findings.ts';
import type { LogEvent } from './events.ts';
import type { Operation } from './operation.ts';
import { waitedMsOf, weightOf } from './operation.ts';

const MOST_USERS = 10_000;

/** What each user of an audit log waited for, and was refused. */
export function describeUsers(operations: Operation[], failures: LogEvent[]): UserFinding[] {
  const users = new Map<string, UserFinding>();
  const userOf = (given: string): UserFinding => {
    const name = keyWithinBound(users, given, 'others', MOST_USERS);
    return getOrAdd(users, name, () => ({
      name,
      operations: 0,
      waitedMs: 0,
      worstMs: 0,
      throttled: 0,
      serverErrors: 0,
    }));
  };
  for (const { subject = '', status = 0, count } of failures) {
    if (status >= 500) userOf(subject).serverErrors += count;
    if (status === 429) userOf(subject).throttled += count;
  }
  for (const operation of operations) {
    if (operation.user === undefined) continue;
    const user = userOf(operation.user);
    user.operations += weightOf(operation);
    user.waitedMs = roundMs(user.waitedMs + waitedMsOf(operation));
    user.worstMs = Math.max(user.worstMs, roundMs(lengthOf(operation)));
  }
  const byName = [...users.values()].sort((a, b) => compareText(a.name, b.name));
  return largestFirst(byName, (user) => user.waitedMs + user.throttled + user.serverErrors);
}
