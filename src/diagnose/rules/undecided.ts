// Where the logs do not settle it: what they do show, and what would.

import { TO_LOG_WAITS } from '../../evidence/advice.ts';
import { formatShare, listInWords } from '../format.ts';
import {
  askForBlocks,
  causeRanking,
  holdsMost,
  is,
  leaderOf,
  type Ruling,
  rangeOf,
  ranking,
  type Scene,
  type Share,
  UNKNOWN,
} from './scene.ts';

/** A cause with less of the time is not one of several. */
const NOTABLE_SHARE = 0.15;

export function undecided(scene: Scene): Ruling {
  const { show } = scene.setting;
  const causes = causeRanking(scene).filter(isNotable);
  if (causes.length > 1 && !holdsMost(scene, is('unknown'))) return mixed(causes);
  if (holdsMost(scene, is('operation')))
    return mixed(ranking(scene, is('operation')).map(({ name, share }) => ({ name: show(name), share })));
  if (holdsMost(scene, (_blame, { traits }) => traits.sort === 'client-list'))
    return {
      cause: UNKNOWN,
      headline: scene.operations.some(({ traits }) => traits.hasFailed)
        ? "a client's lists were slow, and failed"
        : 'a client waited for its lists, and its log does not say why',
      next: scene.setting.hasApiServerLog
        ? `The API server logged nothing as slow, so check the network to it and the client's CPU, ${rangeOf(scene)}.`
        : `Add the API server's log or its audit log for ${rangeOf(scene)}.`,
    };
  const step = leaderOf(
    scene,
    () => true,
    ({ id, spentOn }) => (id === 'unknown' ? spentOn : undefined),
  );
  return {
    cause: UNKNOWN,
    headline: step ? `most time is in ${show(step)}, which names no cause` : 'the logs do not say where the time went',
    next: whatWouldTell(scene),
  };
}

export function isNotable({ name, share }: Share): boolean {
  return name !== 'unknown' && share >= NOTABLE_SHARE;
}

export function mixed(causes: Share[]): Ruling {
  const shares = causes.slice(0, 3).map(({ name, share }) => `${name} (${formatShare(share)})`);
  return {
    cause: { id: 'mixed', basis: 'inferred' },
    headline: 'no single cause',
    because: `The causes are ${listInWords(shares)}.`,
    next: 'Take one at a time, with --since and --until. If all are slow at once, check the CPU of the node that they share.',
  };
}

function whatWouldTell(scene: Scene): string {
  const { setting } = scene;
  const isBlockless = holdsMost(scene, (_blame, { traits }) => traits.isBlockless);
  if (isBlockless && scene.spells.some(({ meanwhile }) => meanwhile.logsBlocks))
    return `They have no block. To see their waits, ${TO_LOG_WAITS}.`;
  if (isBlockless) return `Blocks would show the steps inside a request. ${askForBlocks(setting)}`;
  if (!setting.hasAuditLog)
    return `Add the audit log for ${rangeOf(scene)}, which measures etcd, webhooks and the response.`;
  return `At --v=4 a block prints every step. Check the API server's CPU too, ${rangeOf(scene)}.`;
}
