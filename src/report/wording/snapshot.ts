// What a cluster said that is no incident, but may explain one.

import { groupBy, largestFirst } from '../../common/collections.ts';
import { spanning } from '../../common/periods.ts';
import { counted, formatCount } from '../../common/text.ts';
import { formatMs, type Period } from '../../common/time.ts';
import type { Outlook } from '../../diagnose/outlook.ts';
import type { SnapshotFindings } from '../../model/findings.ts';
import type { Observation, Snapshot } from '../../model/snapshot.ts';
import { listSome } from '../format.ts';
import { describeGaps } from './gaps.ts';
import { said, when } from './phrases.ts';

const MOST_NAMED = 3;
/** Of each kind. */
const MOST_NOTES = 5;

export function describeSnapshot(snapshot: Snapshot, logs: Outlook): SnapshotFindings {
  const { context, since, end, observations } = snapshot;
  const byKind = groupBy(observations, ({ observed }) => observed);
  const all = (kind: Observation['observed']): Observation[] => byKind.get(kind) ?? [];
  const timeOf = (...some: Observation[]): string =>
    when(spanning(some.map(periodOf)), { ...logs, isZoneKnown: true, isYearGuessed: false });
  const each = (kind: Observation['observed'], word: (observation: Observation) => string): string[] => {
    const more = all(kind).length - MOST_NOTES;
    const first = largestFirst(all(kind), ({ count = 0 }) => count).slice(0, MOST_NOTES);
    return said([...first.map(word), more > 0 && `And ${formatCount(more)} more like that.`]);
  };
  const nodes = all('node-not-ready');
  const nodeNames = [...new Set(nodes.map(({ name = '' }) => name))];
  const notes = said([
    ...each('webhook-failed-earlier', (found) => {
      const { name, count = 0, outOf = 0, start } = found;
      const started = timeOf({ ...found, end: start });
      const calls = `${formatCount(count)} of ${counted(outOf, 'call')} to the webhook ${name} failed`;
      return `${calls} at some time since the API server started ${started}. ${count < outOf ? 'None failed in the sample.' : 'It never answered, so it is probably still down, unless it has been removed.'}`;
    }),
    ...each('container-restarted', (found) => {
      const { name, count = 1, detail } = found;
      return `${name} exited ${timeOf(found)}${detail ? ` (${detail})` : ''}, and has had ${counted(count, 'restart')}.`;
    }),
    ...each(
      'lease-expired',
      (found) => `Nobody holds the lease ${found.name}. It expired ${timeOf({ ...found, end: found.start })}.`,
    ),
    ...each('leader-elected', (found) => {
      const { name, count = 1 } = found;
      return `A new leader took the lease ${name}${count > 1 ? ` ${formatCount(count)} times` : ''} ${timeOf(found)}.`;
    }),
    nodes.length > 0 &&
      `${counted(nodeNames.length, 'node')} became NotReady ${timeOf(...nodes)}: ${listSome(nodeNames, MOST_NAMED)}.`,
    ...each('sample', (found) => {
      const { first, last } = periodOf(found);
      return `One API server's /metrics were sampled over ${formatMs(last - first)}, ${timeOf(found)}. It served ${counted(found.count ?? 0, 'request')}.`;
    }),
  ]);
  return { context, since, end, notes, unseen: describeGaps(snapshot) };
}

function periodOf({ start, end }: Observation): Period {
  return { first: Date.parse(start), last: Date.parse(end) };
}
