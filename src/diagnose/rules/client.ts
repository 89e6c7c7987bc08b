import { sum } from '../../common/collections.ts';
import { counted } from '../../common/text.ts';
import type { Cause } from '../../model/findings.ts';
import { formatShare } from '../format.ts';
import {
  basisOf,
  holdsMost,
  is,
  leaderOf,
  type Rule,
  type Ruling,
  ranking,
  type Scene,
  shareOf,
  type Test,
} from './scene.ts';

/** One client's lists are the cause, rather than what was hit first, from this many and this share of the time. */
const FLOOD = { lists: 3, share: 2 / 3 };

/** The time is in filtering, encoding and sending what was asked for. */
export const largeResponses: Rule = (scene) => {
  const test = is('client');
  if (!holdsMost(scene, test)) return undefined;
  const culprit = leaderOf(scene, test, (_blame, { who }) => who);
  // Nothing about one small object is slow to send to many clients, unless the server is.
  if (!culprit && !holdsMost(scene, (blame, { traits }) => blame.id === 'client' && traits.sort === 'list'))
    return undefined;
  const basis = basisOf(scene, test);
  const name = culprit ? scene.setting.show(culprit) : 'several clients';
  if (holdsMost(scene, ({ spentOn }) => spentOn === 'cache'))
    return {
      cause: { id: 'client', culprit, basis },
      headline: `busy listing from the watch cache for ${name}`,
      next: `Check the API server's CPU, and how often ${name} lists: each list goes through all that is cached.`,
    };
  return {
    cause: { id: 'client', culprit, basis },
    headline: `large responses to ${name}, or a slow link`,
    next: `Check what is asked for by ${name}: lists without a limit, or read over a slow link.`,
  };
};

/** Large lists make the store slow, for others too, though nothing is wrong with it. */
export const floodOfLists: Rule = (scene) => {
  const etcd = scene.spells.flatMap(({ meanwhile }) => meanwhile.etcd ?? []);
  const isSlowToCommit = sum(etcd, ({ waits }) => waits) > sum(etcd, ({ scans }) => scans);
  return isSlowToCommit ? undefined : oneClientsLists(scene, ({ id }) => id === 'etcd' || id === 'client', 'inferred');
};

export function oneClientsLists(scene: Scene, test: Test, basis: Cause['basis']): Ruling | undefined {
  const inList: Test = (blame, operation, meanwhile) =>
    operation.traits.sort === 'list' && test(blame, operation, meanwhile);
  const [first] = ranking(scene, inList, (_blame, { who }) => who);
  const share = (first?.share ?? 0) * shareOf(scene, inList);
  const lists = scene.operations.filter(({ who, traits }) => who === first?.name && traits.sort === 'list');
  // An outage also fails the lists of a client that asks for nothing else.
  const haveFailed = lists.filter(({ traits }) => traits.hasFailed).length > lists.length / 2;
  if (!first || share < FLOOD.share || lists.length < FLOOD.lists || haveFailed) return undefined;
  const mayReadSlowly = !holdsMost(scene, is('etcd'));
  const name = scene.setting.show(first.name);
  const advice = `Have ${name} watch instead, or list in pages: with a limit, and without resourceVersion=0, at which the limit is ignored.`;
  return {
    cause: { id: 'client', culprit: first.name, basis },
    headline: `large or ${mayReadSlowly ? 'slowly read' : 'many'} lists from ${name}`,
    because: `Its ${counted(lists.length, 'list')} have ${formatShare(share)} of the slow time.`,
    next: mayReadSlowly ? `${advice} If they are small, check its link and its CPU.` : advice,
  };
}
