// It polls, since that works on every file system.

import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '../common/time.ts';
import type { Follower } from './follower.ts';

/** Polling works on every file system and has no limit on watches. Looking at an unchanged log costs one stat. */
const POLL_MS = { active: 100, idle: 700 };
const STAYS_ACTIVE_MS = 2 * SECOND_MS;

/** Polls until `stop`, then delivers what it can until `deadline`, and saves. */
export async function runFollower(follower: Follower, stop: AbortSignal, deadline: AbortSignal): Promise<void> {
  let activeUntilMs = 0;
  let delivering: Promise<unknown> | undefined;
  while (!stop.aborted) {
    const result = await follower.poll(deadline);
    delivering ??= follower.deliver(deadline).then(() => (delivering = undefined));
    if (result !== 'idle') activeUntilMs = performance.now() + STAYS_ACTIVE_MS;
    const waitMs = result === 'behind' ? 0 : POLL_MS[performance.now() < activeUntilMs ? 'active' : 'idle'];
    await sleep(waitMs, undefined, { signal: stop }).catch(() => {});
  }
  await follower.finish(deadline);
  await delivering;
  await follower.deliver(deadline);
  follower.save();
}
