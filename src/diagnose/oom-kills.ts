// A process that is killed logs nothing of it. A snapshot has the kubelet's reason for each container's last exit.

import { overlaps } from '../common/periods.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Clue, Condition } from './condition.ts';
import { LONGEST_BACKOFF_MS } from './detectors/api-server.ts';

/** Its clues, with `oom-killed` in the place of `killed` where the kubelet says so. */
export function cluesWithOomKill({ clues, events, first, last }: Condition, snapshot: Snapshot | undefined): Clue[] {
  // A pod's log goes by NAMESPACE/POD/CONTAINER.
  const pods = events.flatMap(({ signal, writer }) => (signal.endsWith('-starting') ? writer.split('/') : []));
  const isOomKilled = snapshot?.observations.some(
    ({ observed, name = '', detail = '', end }) =>
      observed === 'container-restarted' &&
      detail.startsWith('OOMKilled') &&
      pods.includes(name) &&
      overlaps({ first: Date.parse(end), last: Date.parse(end) + LONGEST_BACKOFF_MS }, { first, last }),
  );
  return clues.map((clue) => (clue === 'killed' && isOomKilled ? 'oom-killed' : clue));
}
